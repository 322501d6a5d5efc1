import csv
import io
import json

import numpy as np
import pytest
from scipy import stats

import slrkit
from made_up_runs import write_hits, write_run


def series(folder, hits_by_seed):
    runs = [write_hits(folder / f"seed-{n}", hits, seed=n) for n, hits in enumerate(hits_by_seed)]
    metrics = json.loads((runs[0] / "metrics.json").read_bytes())
    metrics |= {"runs": [{"folder": run.name} for run in runs], "seeds": list(range(len(runs)))}
    (folder / "metrics.json").write_text(json.dumps(metrics))
    return folder


def first(count, total=100):
    return np.arange(total) < count


def test_a_consistent_gain_is_told_from_an_equal_gain_that_is_noise(tmp_path):
    base = write_hits(tmp_path / "base", first(50))
    steady = write_hits(tmp_path / "steady", first(58))
    churned = write_hits(tmp_path / "churned", np.roll(first(58), 20))
    _, one, other = slrkit.compare(base, steady, churned).scores.rows
    assert one["difference"] == other["difference"] == pytest.approx(0.08)
    assert (one["won"], one["lost"], one["verdict"]) == (8, 0, "better")
    assert (other["won"], other["lost"], other["verdict"]) == (28, 20, "could be noise")
    assert one["p"] == pytest.approx(2 * 2 / 2**8)  # Two-sided, and the smaller of two tests.
    assert other["p"] == pytest.approx(stats.binomtest(28, 48).pvalue)
    assert slrkit.compare(steady, base).scores.rows[1]["verdict"] == "worse"


def test_a_gain_within_the_spread_of_seeds_could_be_noise(tmp_path):
    base = series(tmp_path / "base", map(first, (50, 52, 48)))
    lucky = series(tmp_path / "lucky", map(first, (50, 49, 80)))
    solid = series(tmp_path / "solid", map(first, (60, 62)))
    _, one, other = slrkit.compare(base, lucky, solid).scores.rows
    assert one["p_clips"] < 0.001 and one["verdict"] == "could be noise"
    assert (other["difference"], other["verdict"]) == (pytest.approx(0.11), "better")


def test_runs_are_paired_on_the_clips_that_they_share(tmp_path):
    base, fewer = write_hits(tmp_path / "a", first(50)), write_hits(tmp_path / "b", first(50, 60))
    apart = write_run(tmp_path / "c", ["x", "y"], [0], {"s": np.float32([[1, 0]])})
    scores = slrkit.compare(base, fewer, apart).scores
    assert [row.get("difference") for row in scores.rows] == [None, 0, None]
    assert scores.rows[2]["verdict"] == "no shared clips"
    assert "b and a scored different clips, and share 60." in scores.notes


def test_only_settings_that_differ_are_listed(tmp_path):
    probs = np.float32([[1, 0]])
    runs = [write_run(tmp_path / "a", "xy", [0], {"s": probs})]
    runs.append(write_run(tmp_path / "b", "xy", [0], {"s": probs, "t": probs}, video={"fps": 8}))
    runs.append(write_run(tmp_path / "c", "xy", [0], {"s": probs}, fusion={"use": "weighted"}))
    assert slrkit.compare(*runs).settings.cells() == [
        ["video.fps", "none", "8.0", "none"],
        ["streams.t", "none", "stgcn", "none"],
        ["fusion", "mean", "mean", "weighted"],
    ]


def test_the_command_writes_numbers_as_numbers_and_names_as_text(tmp_path, cli):
    runs = write_hits(tmp_path / "a", first(60)), write_hits(tmp_path / "=b", first(50), seed=3)
    _, row = csv.DictReader(io.StringIO(cli("compare", *runs, "--format", "csv").stdout))
    assert (row["run"], float(row["difference"])) == ("'=b", pytest.approx(-0.1))
    shown = cli("compare", *runs).stdout
    assert all(text in shown for text in ("Made-up scores.", "seed", "-10.0", "worse"))
    assert json.loads(cli("compare", *runs, "--json").stdout)["scores"]["rows"][1]["lost"] == 10
    assert cli("compare", runs[0]).exit_code == 2
