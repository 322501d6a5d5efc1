import json
import shutil

import pytest

from data_samples import kinds, load, put, put_video
from slrkit import InputError, check
from slrkit.data.summary import coverage, fingerprint
from slrkit_plugins.wlasl.reader import Wlasl


def annotate(root, instances, glosses=("book", "drink", "apple")):
    entries = [
        {"gloss": gloss, "instances": [{"split": "train"} | i for i in instances.get(gloss, [])]}
        for gloss in glosses
    ]
    (root / "WLASL_v0.3.json").write_text(json.dumps(entries))
    return root


def ranged(id, start, end, url="http://example.invalid/a.mp4", **fields):
    return {"video_id": id, "frame_start": start, "frame_end": end, "url": url, **fields}


def test_missing_videos_keep_class_ids_and_mark_the_score_partial(tmp_path):
    splits = ["train", "val", "test"]
    instances = {
        gloss: [{"video_id": f"000{g}{n}", "split": split} for n, split in enumerate(splits)]
        for g, gloss in enumerate(["book", "drink", "apple"])
    }
    for seed, instance in enumerate(i for listed in instances.values() for i in listed):
        put_video(tmp_path / "videos" / f"{instance['video_id']}.mp4", seed)
    whole = load(annotate(tmp_path, instances))
    gone = ("00000", "00001", "00002", "00012")
    for id in gone:
        (tmp_path / "videos" / f"{id}.mp4").unlink()
    partial = load(tmp_path)
    assert whole.glosses == partial.glosses == ("book", "drink", "apple")
    assert coverage(partial) == {"train": (2, 3), "val": (2, 3), "test": (1, 3)}
    assert kinds(partial) == {"missing": [gone]}
    assert whole.notes == ()
    assert "5 of 9 clips" in partial.notes[0] and "partial" in partial.notes[0]
    assert fingerprint(whole) != fingerprint(partial) and fingerprint(partial) in partial.notes[0]


def test_ranges_cut_raw_downloads_by_time_and_never_trimmed_clips(tmp_path):
    url = "https://www.youtube.com/watch?v=abcdefghijk&t=3s"
    put_video(tmp_path / "raw_videos" / "abcdefghijk.mp4", fps=30, duration_s=3)
    put_video(tmp_path / "videos" / "00004.mp4", 1)
    ranges = [(26, 50), (51, -1), (3732, 3800), (3732, 3800)]
    instances = [ranged(f"0000{n}", *span, url) for n, span in enumerate(ranges, 1)]
    dataset = load(annotate(tmp_path, {"book": instances}))
    spans = {clip.id: (clip.start_s, clip.end_s) for clip in dataset.clips}
    assert spans == {"00001": (1.0, 2.0), "00002": (2.0, None), "00004": (0.0, None)}
    assert kinds(dataset) == {"span": [("00003",)]}
    assert kinds(load(tmp_path, options={"trim": True}))["span"] == [("00003",), ("00004",)]


def test_a_box_drawn_on_a_larger_copy_is_dropped(tmp_path):
    boxes = [[1, 2, 60, 64], [3, 4, 50, 60], [10, 0, 400, 480]]
    for n in range(3):
        put_video(tmp_path / f"0000{n}.mp4", n)
    annotate(tmp_path, {"book": [ranged(f"0000{n}", 1, -1, bbox=b) for n, b in enumerate(boxes)]})
    assert [clip.box for clip in load(tmp_path).clips] == [(1, 2, 60, 64), (3, 4, 50, 60), None]


def test_the_subset_is_the_least_that_holds_the_clips(tmp_path):
    glosses = [f"g{n}" for n in range(2000)]
    annotate(tmp_path, {g: [{"video_id": f"{n:05}"}] for n, g in enumerate(glosses)}, glosses)
    put(tmp_path, "pose_per_individual_videos/00100/image_00001_keypoints.json")
    dataset = load(tmp_path)
    assert (dataset.name, len(dataset.glosses), len(dataset.missing)) == ("WLASL300", 300, 299)
    assert dataset.clips[0].keypoints == tmp_path / "pose_per_individual_videos" / "00100"
    assert load(tmp_path, options={"subset": 1000}).name == "WLASL1000"
    with pytest.raises(InputError, match="list only 2000 glosses"):
        load(tmp_path, options={"subset": 3000})


@pytest.mark.parametrize(
    ("content", "cause"),
    [("<html>", "not JSON"), ('[{"gloss": "a", "instances": [{}]}]', r"\[0\]\['instances'\]\[0\]")],
)
def test_damaged_annotations_are_named(tmp_path, content, cause):
    (tmp_path / "WLASL_v0.3.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        load(tmp_path)


def test_the_nslt_list_agrees_with_the_main_annotations(shared_data, tmp_path):
    for name in ("nslt_100.json", "wlasl_class_list.txt"):
        shutil.copy(shared_data / "wlasl100" / name, tmp_path)
    main, nslt = Wlasl().read(shared_data / "wlasl100"), Wlasl().read(tmp_path)
    assert (nslt.name, nslt.glosses) == ("WLASL100", main.glosses)
    labels = [{(c.id, c.gloss, c.split) for c in d.clips + d.missing} for d in (main, nslt)]
    assert labels[0] == labels[1]


def test_the_real_sample_has_its_published_counts_and_ten_identical_pairs(shared_data):
    report = check(shared_data / "wlasl100")
    dataset, problems = report.dataset, kinds(report)
    assert (dataset.name, dataset.glosses[:3]) == ("WLASL100", ("book", "drink", "computer"))
    assert coverage(dataset) == {"train": (586, 1442), "val": (98, 338), "test": (85, 258)}
    assert problems.keys() == {"missing", "duplicate", "signer_overlap"}
    assert len(problems["signer_overlap"][0]) == 83
    assert " ".join("/".join(pair) for pair in problems["duplicate"]) == (
        "00633/64090 05741/32253 05742/32255 05743/32257 17721/17722 24954/24955 24960/24961 "
        "26980/57283 33273/49181 57948/57949"
    )
