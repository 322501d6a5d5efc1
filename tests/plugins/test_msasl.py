import json

import pytest

from data_samples import load, put_video
from slrkit import check
from slrkit.data.official import youtube_id

ENTRY = {
    "label": 1, "text": "nice", "signer_id": 7, "signer": -1, "start": 15, "end": 45,
    "url": "www.youtube.com/watch?v=-bcdefghij_&t=54s", "box": [0.1, 0.2, 0.9, 0.8],
}  # fmt: skip
TIMES = {"start_time": 0.501, "end_time": 1.502}


@pytest.mark.parametrize(
    ("listing", "times", "video", "options", "span"),
    [
        ("MSASL_train", TIMES, "-bcdefghij_", {}, (0.501, 1.502)),
        ("MSASL_train", TIMES, "Nice [-bcdefghij_]", {}, (0.501, 1.502)),
        ("MSASL_train", TIMES, "-bcdefghij__15_45", {}, (0, None)),
        (
            "MSASL_train",
            TIMES,
            "train_0_nice",
            {"pattern": "{split}_{index}_{text}.mp4"},
            (0, None),
        ),
        ("MS_ASL_SI_ASL100_train", {}, "-bcdefghij_", {}, (0.5, 1.5)),
    ],
)
def test_whole_downloads_are_cut_and_cut_ones_are_not(
    tmp_path, listing, times, video, options, span
):
    (tmp_path / f"{listing}.json").write_text(json.dumps([ENTRY | times]))
    (tmp_path / "MSASL_classes.json").write_text('["hello", "nice"]')
    put_video(tmp_path / "videos" / f"{video}.mp4", fps=30, duration_s=2)
    dataset = load(tmp_path, options=options)
    [clip] = dataset.clips
    assert dataset.glosses == ("hello", "nice")
    assert (clip.id, clip.gloss, clip.signer) == ("-bcdefghij__15_45", "nice", "7")
    assert (clip.start_s, clip.end_s, clip.box) == (*span, (0.2, 0.1, 0.8, 0.9))


@pytest.mark.parametrize(
    "url", ["https://youtu.be/abcdefghijk?t=1", "youtube.com/watch?list=x&v=abcdefghijk&t=5s"]
)
def test_the_video_id_is_found_in_any_form_of_address(url):
    assert youtube_id(url) == "abcdefghijk"


def test_the_real_annotations_read_with_every_clip_missing(shared_data):
    report = check(shared_data / "formats" / "msasl")
    facts, dataset = report.to_json(), report.dataset
    assert (facts["name"], facts["clips"], facts["classes"]) == ("MS-ASL1000", 0, 1000)
    assert facts["listed_splits"] == {"train": 100, "val": 300, "test": 300}
    clip = next(clip for clip in dataset.missing if clip.id == "wX78EPtSuzU_0_59")
    assert (dataset.glosses.index(clip.gloss), clip.split, clip.signer) == (805, "test", "20")
    assert clip.box == pytest.approx((0.29041, 0.04679, 0.82331, 1.0), abs=1e-5)
