import csv
import shutil

import slrkit


def test_clips_of_one_and_five_frames_are_flagged_and_scored_by_every_stream(small_demo, tmp_path):
    data = shutil.copytree(small_demo, tmp_path / "data")
    with (data / "labels.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    ends = {"move-tap": 1 / 16, "move-wave": 4.5 / 16}
    with (data / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[*header, "end"], *([*r, ends.get(r[1], "")] for r in rows)])
    settings = {
        "video.fps": None,
        "streams.tssi": {"use": "tssi", "weights": "none", "width": 0.125, "rows": 32},
        "streams.lite": {"use": "lite", "width": 8},
        "streams.*.epochs": 1,
    }
    metrics = slrkit.run(
        "ours5", data=data, out=tmp_path / "run", preset="quick", settings=settings
    ).metrics
    test = metrics["splits"]["test"]
    assert (test["clips"], len(test["streams"]), metrics["failed"]) == (6, 5, [])
    flagged = [clip for p in metrics["problems"] if p["kind"] == "too_short" for clip in p["clips"]]
    assert sum("move-tap" in clip for clip in flagged) == 4
