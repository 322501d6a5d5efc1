import csv
import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import slrkit
from slrkit.data.options import DataOptions
from slrkit.data.splits import assign_splits
from slrkit.training import loop

BRIEF = "streams.tips.epochs=2"


@given(st.integers(2, 5), st.integers(0, 99))
def test_each_known_signer_is_tested_once_and_never_trained_on_then(folds, seed):
    rng = np.random.default_rng(seed)
    signers = [*"abcdefg", *rng.choice([*"aaabbcdefg", None], 60)]
    clips = [slrkit.Clip(f"c{n}", gloss=f"g{n % 5}", signer=s) for n, s in enumerate(signers)]
    tested = Counter()
    for fold in range(1, folds + 1):
        options = DataOptions(split="signer", folds=folds, fold=fold, split_seed=seed)
        dealt, _ = assign_splits(clips, [["c0", "c1"]], options)
        test = [clip for clip in dealt if clip.split == "test"]
        assert test and dealt[0].split == dealt[1].split
        assert not {c.signer for c in test} & {c.signer for c in dealt if c.split != "test"}
        tested.update(clip.id for clip in test)
    assert tested == Counter(clip.id for clip in clips if clip.signer)


def test_folds_share_each_glosss_signers_out():
    clips = [slrkit.Clip(f"{g}{n}", gloss=g, signer=f"{g}{n}") for g in "xyz" for n in range(4)]
    for fold in range(1, 5):
        dealt, _ = assign_splits(clips, [], DataOptions(split="signer", folds=4, fold=fold))
        assert sorted(clip.gloss for clip in dealt if clip.split == "test") == ["x", "y", "z"]


def test_seeds_give_the_mean_and_spread_of_ordinary_runs(
    toy_recipe, small_demo, tmp_path, cli, monkeypatch
):
    command = "run", toy_recipe, "--data", small_demo, "--set", BRIEF, "--out", tmp_path / "s"
    shown = cli(*command, "--seed", "0,1", "--seed", 2).stdout
    monkeypatch.delattr(loop.Trainer, "fit")
    alone = [
        slrkit.run(toy_recipe, data=small_demo, out=tmp_path / f"{n}", seed=n, settings=[BRIEF])
        for n in range(3)
    ]
    top1 = [run.metrics["splits"]["test"]["fused"]["top1"] for run in alone]
    fused = json.loads((tmp_path / "s" / "metrics.json").read_bytes())["splits"]["test"]["fused"]
    assert len(set(top1)) > 1
    assert fused["top1"] == pytest.approx(np.mean(top1))
    assert fused["spread"]["top1"] == pytest.approx(np.std(top1, ddof=1))
    assert f"{np.mean(top1):.1%} ± {100 * np.std(top1, ddof=1):.1f}" in shown
    assert "Synthetic demo" in shown
    assert cli(*command, "--seed", "0,1,2").exit_code == 0
    for other in ("0,1", "0"):
        assert "holds the results of a run with other" in cli(*command, "--seed", other).stderr
    assert "seed-0" in cli("ablate", tmp_path / "s").stderr


def test_cross_validation_scores_every_clip_once(toy_recipe, small_demo, tmp_path):
    series = slrkit.repeat(toy_recipe, folds=3, data=small_demo, out=tmp_path, settings=[BRIEF])
    rows = []
    for run in series.runs:
        assert run.metrics["splits"]["test"]["clips_of_training_signers"] == 0
        with (run.folder / "predictions.csv").open(encoding="utf-8") as file:
            rows += [row for row in csv.DictReader(file) if row["split"] == "test"]
    assert len(rows) == len({row["clip"] for row in rows}) == 24
    top1 = np.mean([row["gloss"] == row["predicted"] for row in rows])
    assert series.metrics["splits"]["test"]["pooled"]["top1"] == pytest.approx(top1)
    assert slrkit.compare(series, series).scores.rows[1]["shared_clips"] == 24
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert 'href="fold-3/report.html"' in report and "Synthetic demo" in report
    assert "24 of 24 clips present" in report
    assert all(f"cartoon-0{n}" in report for n in range(4))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--folds", 5], "5 folds by signer need as many known signers"),
        (["--seed", "1,1"], "repeat"),
        (["--seed", "1,x"], "expected whole numbers"),
        (["--seed", "1,-2"], "seed: input should be greater"),
        (["--set", "data.folds=3"], "`folds` needs `split: signer`"),
        (["--track", "tensorbord"], "Did you mean 'tensorboard'?"),
    ],
)
def test_a_faulty_series_is_refused(words, expected, toy_recipe, small_demo, tmp_path, cli):
    done = cli("run", toy_recipe, "--data", small_demo, "--out", tmp_path, *words)
    assert (done.exit_code, done.stdout) == (2, "")
    assert expected in done.stderr
