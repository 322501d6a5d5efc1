import pympi
import pytest

from data_samples import kinds, load, message, put, put_video
from slrkit import InputError


def document(url="file:///C:/Users/x/my%20talk.mp4", tiers=("RH-IDgloss",), **media):
    eaf = pympi.Eaf()
    eaf.add_linked_file("file:///sound.wav", mimetype="audio/x-wav")
    eaf.add_linked_file(url, mimetype="video/mp4", **media)
    for tier in tiers:
        eaf.add_tier(tier, part="Ana")
        for start, end, value in [(0, 500, "MAÑANA"), (500, 600, " "), (600, 1250, "BOOK")]:
            eaf.add_annotation(tier, start, end, value)
    return eaf


def saved(root, eaf):
    put_video(root / "my talk.mp4", duration_s=2)
    eaf.to_file(root / "talk.eaf")
    return root / "talk.eaf"


def spans(dataset):
    return [(clip.gloss, clip.start_s, clip.end_s) for clip in dataset.clips]


def test_each_annotation_is_a_span_of_the_video_beside_a_moved_file(tmp_path):
    dataset = load(saved(tmp_path, document(tiers=["RH-IDgloss", "Translation"])))
    assert spans(dataset) == [("MAÑANA", 0, 0.5), ("BOOK", 0.6, 1.25)]
    assert [clip.id for clip in dataset.clips] == ["talk.eaf@0-0.5", "talk.eaf@0.6-1.25"]
    assert {(c.video, c.signer) for c in dataset.clips} == {(tmp_path / "my talk.mp4", "ana")}
    assert load(tmp_path).clips == dataset.clips


def test_the_relative_link_the_camera_and_its_offset_are_followed(tmp_path):
    eaf = document()
    eaf.add_linked_file("file:///gone/b.mp4", "./side/b.mp4", "video/mp4", time_origin=500)
    side = put_video(tmp_path / "side" / "b.mp4", duration_s=2)
    dataset = load(saved(tmp_path, eaf), options={"camera": 2})
    assert spans(dataset) == [("MAÑANA", 0.5, 1), ("BOOK", 1.1, 1.75)]
    assert dataset.clips[0].video == side


def test_a_dependent_tier_takes_its_parents_times_unless_it_subdivides_them(tmp_path):
    eaf = document()
    eaf.add_linguistic_type("words", "Symbolic_Subdivision", timealignable=False)
    eaf.add_tier("English", "words", parent="RH-IDgloss")
    for time, value in [(100, "tomorrow"), (700, "open"), (700, "book")]:
        eaf.add_ref_annotation("English", "RH-IDgloss", time, value)
    dataset = load(saved(tmp_path, eaf), options={"tier": "english"})
    assert (spans(dataset), dataset.clips[0].signer) == ([("tomorrow", 0, 0.5)], "ana")
    assert len(kinds(dataset)["span"]) == 2


def test_a_tier_takes_the_participant_of_the_nearest_one_above_it(tmp_path):
    eaf = document()
    eaf.add_linguistic_type("note", "Symbolic_Association", timealignable=False)
    for tier, parent in [("lemma", "RH-IDgloss"), ("English", "lemma")]:
        eaf.add_tier(tier, "note", parent=parent)
        eaf.add_ref_annotation(tier, parent, 100, "tomorrow")
    dataset = load(saved(tmp_path, eaf), options={"tier": "English"})
    assert (spans(dataset), dataset.clips[0].signer) == ([("tomorrow", 0, 0.5)], "ana")


def test_tiers_of_two_signers_on_one_video_are_reported(tmp_path):
    eaf = document()
    eaf.add_tier("B", part="Bo")
    eaf.add_annotation("B", 1300, 1900, "YES")
    dataset = load(saved(tmp_path, eaf), options={"tier": ["RH-IDgloss", "B"]})
    assert "Ana, Bo all come from one video" in message(dataset, "second_person")


def test_a_damaged_file_in_a_corpus_costs_only_its_own_clips(tmp_path):
    (tmp_path / "cut.eaf").write_bytes(saved(tmp_path, document()).read_bytes()[:300])
    dataset = load(tmp_path)
    assert len(dataset.clips) == 2
    assert message(dataset, "unreadable").startswith("cut.eaf is left out: not an ELAN file")


def test_an_unclear_or_misspelt_tier_lists_the_choices(tmp_path):
    path = saved(tmp_path, document(tiers=["Gloss left", "Gloss right"]))
    with pytest.raises(InputError, match=r"'Gloss left', 'Gloss right'.*data\.options\.tier"):
        load(path)
    with pytest.raises(InputError, match="Did you mean 'Gloss right'"):
        load(path, options={"tier": "Gloss rigth"})
    assert len(load(path, options={"tier": ["Gloss left", "Gloss right"]}).clips) == 4


def test_a_video_that_is_not_on_disk_is_missing(tmp_path):
    dataset = load(saved(tmp_path, document("https://example.invalid/other.mp4")))
    assert (dataset.clips, len(dataset.missing)) == ((), 2)
    assert "'other.mp4' is not there" in message(dataset, "missing_video")


@pytest.mark.parametrize(
    "content",
    [
        "<html></html>",
        "<ANNOTATION_DOCUMENT>",
        '<!DOCTYPE a [<!ENTITY e SYSTEM "b.txt">]><ANNOTATION_DOCUMENT>&e;</ANNOTATION_DOCUMENT>',
    ],
)
def test_another_kind_of_file_is_refused(tmp_path, content):
    (put(tmp_path, "b.txt") / "a.eaf").write_text(content)
    with pytest.raises(InputError, match=r"a\.eaf: not an ELAN file"):
        load(tmp_path / "a.eaf")
