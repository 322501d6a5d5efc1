import pytest

from data_samples import kinds, load, message, put, put_video
from slrkit import Clip, InputError


def loaded(root, text, encoding="utf-8"):
    (root / "labels.csv").write_bytes(text.encode(encoding))
    return load(root / "labels.csv")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("video,gloss,split,signer,start,end\nv/año.mp4,007,train,ana,0.5,1.25\n", "utf-8"),
        (
            "Video;Gloss;Split;Signer;Start;End\r\nv\\año.mp4;007;Train;Ana;0,5;1,25\r\n;;\r\n",
            "utf-8-sig",
        ),
        (
            "File name;Label;Set;Participant;Start (s);End (s)\n"
            "V/AÑO;007;training;ana;0:00,5;0:00:01.25",
            "cp1252",
        ),
    ],
)
def test_a_row_as_excel_saves_it_is_the_same_clip(tmp_path, text, encoding):
    video = put_video(tmp_path / "v" / "año.mp4", duration_s=2)
    expected = Clip("v/año.mp4@0.5-1.25", video, None, "007", "train", "ana", 0.5, 1.25)
    assert loaded(tmp_path, text, encoding).clips == (expected,)


def test_glosses_that_look_like_numbers_or_gaps_stay_text(tmp_path):
    glosses = ["1", "01", "1.0", "NA", "nan", "None", "null", "TRUE"]
    put(tmp_path, *(f"{n}.pose" for n in range(8)))
    rows = "".join(f"{n}.pose,{gloss}\n" for n, gloss in enumerate(glosses))
    assert [clip.gloss for clip in loaded(tmp_path, "video,gloss\n" + rows).clips] == glosses


def test_an_id_that_lost_its_zeros_gets_a_suggestion_and_no_guess(tmp_path):
    put(tmp_path, "00335.pose", "00412.pose", "clips/b.pose")
    dataset = loaded(tmp_path, "video,gloss\n335,a\n00412,a\nb.pose,a\n")
    assert [clip.id for clip in dataset.clips] == ["00412.pose"]
    assert message(dataset, "misnamed").splitlines() == [
        "labels.csv, row 2: there is no '335'. Did you mean '00335.pose'?",
        "labels.csv, row 4: there is no 'b.pose'. Did you mean 'clips/b.pose'?",
    ]


def test_ids_hold_no_absolute_path(tmp_path):
    put(tmp_path, "set/a/1.pose", "other/b/2.pose", "3.pose")
    text = f"video,gloss\n{tmp_path}/set/a/1.pose,a\n{tmp_path}/other/b/2.pose,b\n../3.pose,c"
    ids = [clip.id for clip in loaded(tmp_path / "set", text).clips]
    assert ids == ["../3.pose", "a/1.pose", "b/2.pose"]


def test_addresses_are_missing_files(tmp_path):
    dataset = loaded(tmp_path, "video,gloss\nhttps://example.invalid/a.mp4,a\nconcat:a|b,a\n")
    assert (dataset.clips, len(dataset.missing)) == ((), 2)


def test_a_row_without_a_gloss_is_left_out_and_named(tmp_path):
    dataset = loaded(put(tmp_path, "a.pose", "b.pose"), "video,gloss,mirrored\na,x,Yes\nb,\n")
    assert [(clip.id, clip.mirrored) for clip in dataset.clips] == [("a.pose", True)]
    assert message(dataset, "unlabelled") == "labels.csv, row 3 is left out: it has no gloss."


def test_a_span_outside_its_video_is_reported(tmp_path):
    put_video(tmp_path / "v.mp4")
    dataset = loaded(tmp_path, "video,gloss,start,end\nv,a,0,1.1\nv,a,0.5,3\nv,a,2,3\n")
    assert [clip.id for clip in dataset.clips] == ["v.mp4@0-1.1", "v.mp4@0.5-3"]
    assert kinds(dataset) == {"span": [("v.mp4@0.5-3",), ("v.mp4@2-3",)]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("split\na,b,trian", "row 2, column 'split': expected train, val or test"),
        ("start,end\na,b,2,1", "row 2, column 'end': 1 is not after the start"),
        ("start\na,b,-3", "row 2, column 'start'"),
        ("start (ms),end (ms)\na,b,0,900", r"'start \(ms\)' is not in seconds"),
        ("frame_start,frame_end\na,b,1,9", "'frame_start' is not in seconds"),
        ('signer\na,"b,c\nd,e,f', "row 2.*quote"),
        ("signer\na,,c", "no row has both"),
        ("signer\n", "lists no clips"),
    ],
)
def test_a_faulty_table_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        loaded(tmp_path, f"video,gloss,{text}")


def test_a_folder_is_read_through_its_tables(tmp_path):
    put(tmp_path, "videos/a.pose", "videos/b.pose", "scores.csv")
    (tmp_path / "train.csv").write_text("video,gloss\nvideos/a.pose,x")
    (tmp_path / "test_labels.tsv").write_text("video\tgloss\nvideos/b.pose\tx")
    assert [(c.gloss, c.split) for c in load(tmp_path).clips] == [("x", "train"), ("x", "test")]
    (tmp_path / "old.csv").write_text("video,gloss\nvideos/a.pose,y")
    with pytest.raises(InputError, match="several tables"):
        load(tmp_path)


def test_a_folder_with_a_dot_in_its_name_keeps_its_name(tmp_path):
    put(root := tmp_path / "signs v1.2", "a.pose")
    (root / "labels.csv").write_text("video,gloss\na.pose,x")
    assert load(root).name == "signs v1.2"


@pytest.mark.parametrize(
    "times", ["start_sec,end_sec", "StartSeconds,StopSeconds", "begin_time_s,stop", "Begin,End"]
)
def test_times_under_other_headings_still_cut_the_video(tmp_path, times):
    put_video(tmp_path / "v.mp4")
    [clip] = loaded(tmp_path, f"video,gloss,{times}\nv,a,0.25,0.75").clips
    assert (clip.start_s, clip.end_s) == (0.25, 0.75)


def test_columns_that_are_not_used_are_named(tmp_path):
    dataset = loaded(put(tmp_path, "a.pose"), "video,gloss,Who,,from\na,x,ana,,1")
    assert dataset.notes == ("These columns are not used: 'Who', 'from'.",)
