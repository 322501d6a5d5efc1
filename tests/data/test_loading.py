import os
import shutil
import subprocess
import sys

import av
import pytest

from data_samples import kinds, load, message, put, put_video
from slrkit import Clip, InputError, video
from slrkit.data.summary import clip_mark, fingerprint


def folders(root, glosses, takes=3):
    return put(root, *(f"{gloss}/{take}.pose" for gloss in glosses for take in range(takes)))


def test_numbered_glosses_are_in_numeric_order_from_any_directory(tmp_path, monkeypatch):
    folders(tmp_path / "set", ["10", "2", "1"])
    absolute = load(tmp_path / "set")
    monkeypatch.chdir(tmp_path / "set")
    assert absolute.glosses == ("1", "2", "10")
    assert load(type(tmp_path)()) == absolute


def test_a_test_gloss_unknown_in_training_is_reported_and_keeps_its_clip(tmp_path):
    folders(tmp_path / "train", ["1", "2"])
    dataset = load(put(tmp_path, "test/1/a.pose", "test/10/b.pose"))
    assert dataset.glosses == ("1", "2")
    assert [clip.gloss for clip in dataset.split("test")] == ["1", "10"]
    assert kinds(dataset) == {"unknown_gloss": [("test/10/b.pose",)]}


@pytest.mark.parametrize("options", [{}, {"glosses": 2}])
def test_validation_comes_from_training_and_test_labels_change_nothing(tmp_path, options):
    def loaded(test_glosses):
        rows = [f"{g}{n}.pose,{g},train" for g in "bcd" for n in range(7)]
        rows += [f"t{n}.pose,{gloss},test" for n, gloss in enumerate(test_glosses)]
        put(tmp_path, *(row.partition(",")[0] for row in rows))
        (tmp_path / "a.csv").write_text("\n".join(["video,gloss,split", *rows]))
        dataset = load(tmp_path / "a.csv", **options)
        return dataset.glosses, dataset.split("train"), dataset.split("val")

    glosses, train, val = loaded("bbccdd" * 2)
    assert [clip.gloss for clip in val] == list(glosses)
    assert len(train) == 6 * len(glosses)
    assert loaded("a" + "B" * 11) == (glosses, train, val)


def test_only_the_first_glosses_are_kept(tmp_path):
    dataset = load(folders(tmp_path, "cab"), glosses=2)
    assert (dataset.glosses, len(dataset.clips)) == (("a", "b"), 6)
    assert "Only the first 2 of 3 glosses are used." in dataset.notes


def test_spellings_of_one_gloss_are_one_class(tmp_path):
    glosses = ["mañana", "man\u0303ana", " mañana\u200b", "MAÑANA", "手话"]
    put(tmp_path, *(f"{n}.pose" for n in range(5)))
    rows = [f"{n}.pose,{gloss}" for n, gloss in enumerate(glosses)]
    (tmp_path / "a.csv").write_text("\n".join(["video,gloss", *rows]), encoding="utf-8")
    dataset = load(tmp_path / "a.csv")
    assert dataset.glosses == ("mañana", "手话")
    assert kinds(dataset) == {"gloss_case": [("3.pose",)]}
    assert load(tmp_path / "a.csv", match_case=True).glosses == ("MAÑANA", "mañana", "手话")


def test_non_ascii_names_read_alike_in_an_ascii_locale(tmp_path):
    put_video(tmp_path / "données" / "手话" / "man\u0303ana 1.mp4")
    (tmp_path / "a.csv").write_text("video,gloss\ndonnées/手话/mañana 1.mp4,手话", encoding="utf-8")
    script = (
        "import os, pathlib; from slrkit.data.loading import DataOptions, load_dataset\n"
        "for name in sorted(os.listdir()):\n"
        "    [clip] = load_dataset(pathlib.Path(name), DataOptions()).clips\n"
        "    print(ascii((clip.id, clip.gloss)))"
    )
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | locale, text=True
    )
    expected = [("données/手话/mañana 1.mp4", "手话"), ("手话/mañana 1.mp4", "手话")]
    assert printed.splitlines() == list(map(ascii, expected))


def test_unusable_files_are_left_out_and_named(tmp_path):
    whole = put_video(tmp_path / "a" / "whole.mp4")
    put_video(tmp_path / "a" / "short.mp4", duration_s=0.2)
    (tmp_path / "a" / "page.mp4").write_text("<html>Not found</html>")
    (tmp_path / "a" / "empty.pose").touch()
    cut = tmp_path / "a" / "cut.mp4"
    with av.open(whole) as source, av.open(cut, "w", options={"movflags": "faststart"}) as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 3 // 4])
    dataset = load(tmp_path)
    assert [clip.id for clip in dataset.clips] == ["a/short.mp4", "a/whole.mp4"]
    assert kinds(dataset) == {
        "truncated": [("a/cut.mp4",)],
        "unreadable": [("a/empty.pose",), ("a/page.mp4",)],
        "too_short": [("a/short.mp4",)],
    }
    assert "a/page.mp4 is left out: a web page, not a video" in message(dataset, "unreadable")
    assert len(dataset.missing) == 3


def test_videos_are_probed_again_only_when_one_changes(tmp_path, monkeypatch):
    path = put_video(tmp_path / "a" / "1.mp4")
    first = load(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(video, "probe", None)
        assert load(tmp_path) == first
    path.write_text("<html>")
    assert kinds(load(tmp_path)) == {"unreadable": [("a/1.mp4",)]}


def test_a_cache_that_cannot_be_written_does_not_stop_loading(tmp_path, monkeypatch):
    monkeypatch.setenv("SLRKIT_CACHE", str(put_video(tmp_path / "a" / "1.mp4")))
    assert len(load(tmp_path).clips) == 1


def test_identical_files_are_named_with_their_glosses_and_splits(tmp_path):
    put(folders(tmp_path / "train", "ab").parent, "test/b/9.pose")
    shutil.copy(tmp_path / "train/a/0.pose", tmp_path / "test/b/copy.pose")
    dataset = load(put(tmp_path, "val/a/8.pose"))
    assert kinds(dataset) == {"duplicate": [("test/b/copy.pose", "train/a/0.pose")]}
    assert "different glosses ('b', 'a'), across splits (train, test)" in message(
        dataset, "duplicate"
    )


def test_spans_of_one_file_are_identical_only_if_they_are_the_same_span(tmp_path):
    put_video(tmp_path / "v.mp4", duration_s=2)
    (tmp_path / "a.csv").write_text("video,gloss,start,end\nv,a,0,1\nv,a,1,2\nv,a,0,1\n")
    dataset = load(tmp_path / "a.csv")
    assert kinds(dataset) == {"duplicate": [("v.mp4@0-1", "v.mp4@0-1#2")]}
    assert dataset.clips[0].split == dataset.clips[1].split != dataset.clips[2].split


def test_shared_signers_are_reported_and_can_be_held_out(tmp_path):
    names = [
        f"{s}/signer{p}/{g}/1.pose" for s in ("train", "val", "test") for p in "123" for g in "ab"
    ]
    put(tmp_path, *names)
    assert "6 of 6 test clips show a signer" in message(load(tmp_path), "signer_overlap")
    held_out = load(tmp_path, split="signer")
    assert held_out.problems == ()
    assert len({(clip.signer, clip.split) for clip in held_out.clips}) == 3
    assert fingerprint(held_out) != fingerprint(load(tmp_path))


def test_mirrored_marks_every_clip(tmp_path):
    assert [c.mirrored for c in load(folders(tmp_path, "a"), mirrored=True).clips] == [True] * 3


def test_faulty_calls_say_what_to_do(tmp_path):
    with pytest.raises(InputError, match="nowhere: no such file or folder"):
        load(tmp_path / "nowhere")
    with pytest.raises(InputError, match=r"any reader recognises .* one folder of clips"):
        load(tmp_path)
    folders(tmp_path, "ab")
    with pytest.raises(InputError, match="Did you mean 'folders'"):
        load(tmp_path, reader="folder")
    with pytest.raises(InputError, match=r"data\.options.*Did you mean 'levels'"):
        load(tmp_path, options={"level": ["gloss"]})


def test_openpose_recordings_are_known_by_all_their_frames_under_any_name(tmp_path):
    for prefix, last in [("a/x", "1"), ("a/y", "2"), ("b/z/frame", "1"), ("c/w/image", "1")]:
        for number, text in enumerate(['{"people": []}', last]):
            file = put(tmp_path, name := f"{prefix}_{number:012}_keypoints.json") / name
            file.write_text(text)
    names = ["a/x_000000000000_keypoints.json", "a/y_000000000000_keypoints.json", "b/z", "c/w"]
    x, y, z, w = (clip_mark(Clip.at(tmp_path / name, id=name)) for name in names)
    assert x == z == w != y
    assert ("b/z", "c/w") in kinds(load(tmp_path))["duplicate"]


@pytest.mark.parametrize(
    ("reader", "options", "expected"),
    [
        ("elan", {"tier": 1}, "data.options.tier: expected text, in quotes if YAML would"),
        ("folders", {"levels": "signer,gloss"}, "data.options.levels: expected a list in brackets"),
        ("folders", {"levels": ["gloss", "who"]}, "data.options.levels.1: input should be 'split'"),
    ],
)
def test_a_faulty_reader_option_takes_one_line(tmp_path, reader, options, expected):
    with pytest.raises(InputError) as caught:
        load(tmp_path, reader=reader, options=options)
    [line] = str(caught.value).splitlines()
    assert line.startswith(expected)
    assert line.endswith(f"by the {reader} reader.")
