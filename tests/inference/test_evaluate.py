import json
import shutil

import pytest

import puppet
import slrkit
from slrkit.inference.evaluation import evaluate


@pytest.mark.parametrize("split", [None, "val"])
def test_it_repeats_the_runs_own_figures(split, run, puppet_data):
    [(name, entry)] = evaluate(run, puppet_data, split=split)["splits"].items()
    expected = run.metrics["splits"][split or "test"]
    assert name == (split or "test")
    assert all(entry[key] == expected[key] for key in ("clips", "fused", "streams"))
    assert entry["calibration_error"] == pytest.approx(expected["calibration_error"], abs=1e-5)


def test_clips_that_the_model_has_seen_are_left_out_under_any_name(run, puppet_data, tmp_path):
    for gloss in puppet_data.iterdir():
        shutil.copytree(gloss, tmp_path / gloss.name.upper())
    metrics, own = evaluate(run, tmp_path), run.metrics["splits"]["test"]
    assert (metrics["splits"]["all"]["clips"], metrics["splits"]["all"]["fused"]["top1"]) == (
        own["clips"],
        own["fused"]["top1"],
    )
    assert "Those are left out" in metrics["notes"][-1]


def test_a_split_by_signer_is_not_asked_of_another_set(run, edited, puppet_data):
    recipe = json.loads((run.folder / "model" / "model.json").read_bytes())["recipe"]
    recipe["data"]["split"] = "signer"
    scored = evaluate(edited(recipe=recipe), puppet_data, split="all")["splits"]["all"]
    assert scored["clips"] == run.metrics["data"]["clips"]


def test_a_data_sets_own_test_split_is_the_default(openpose_model, small_demo):
    metrics = evaluate(openpose_model, small_demo)
    assert metrics["splits"]["test"]["clips"] == 6
    assert "Synthetic" in metrics["caveat"]


def test_all_of_a_new_set_is_scored_by_gloss_name(run, puppet_data, tmp_path, cli):
    copies = {"TAP": "tap/0", "wave": "wave/1", "cross": "tap/1", "hello": "wave/2"}
    for gloss, source in copies.items():
        (tmp_path / gloss).mkdir()
        shutil.copy(puppet_data / f"{source}.mp4", tmp_path / gloss)
    puppet.write(tmp_path / "wave" / "room.mp4", [None] * 10)
    words = "evaluate", run.folder, "--data", tmp_path, "--workers", 1, "--split", "all"
    metrics = json.loads(cli(*words, "--json").stdout)
    entry = metrics["splits"]["all"]
    assert (entry["clips"], entry["failed"]) == (4, 1)
    assert (entry["fused"]["top1"], entry["fused"]["top5"]) == (0.5, 0.75)
    assert metrics["unknown_glosses"] == ["hello"]
    assert metrics["failed"] == [{"clip": "wave/room.mp4", "error": "no signer found"}]
    shown = cli(*words).stdout
    assert all(text in shown for text in ("4 clips", "50.0%", "'hello'", "no signer found"))


def test_a_set_of_keypoint_files_is_scored(model, puppet_data, tmp_path):
    for gloss in ("tap", "wave"):
        slrkit.extract([puppet_data / gloss / "0.mp4"], extractor="dots", out=tmp_path / gloss)
    entry = evaluate(model, tmp_path, workers=1)["splits"]["all"]
    assert (entry["clips"], entry["fused"]["top1"]) == (2, 1)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--split", "tset"], "one of train, val, test and all"),
        (["--set", "seed=1"], "only data settings apply here"),
        (["--set", "data.mirorred=true"], "Did you mean 'mirrored'?"),
        (["--split", "test", "--set", "data.test_fraction=0"], "no usable clips in the split"),
    ],
)
def test_a_faulty_call_gets_one_message(words, expected, run, puppet_data, cli):
    done = cli("evaluate", run.folder, "--data", puppet_data, *words)
    assert (done.exit_code, done.stdout) == (2, "")
    assert expected in done.stderr


def test_videos_and_keypoint_files_mix_in_a_set_and_in_a_dictionary(model, puppet_data, tmp_path):
    slrkit.extract([puppet_data / "tap" / "0.mp4"], extractor="dots", out=tmp_path / "tap")
    (tmp_path / "wave").mkdir()
    shutil.copy(puppet_data / "wave" / "0.mp4", tmp_path / "wave")
    entry = evaluate(model, tmp_path, split="all", workers=1)["splits"]["all"]
    assert (entry["clips"], entry["fused"]["top1"]) == (2, 1)
    [found] = slrkit.look_up(model, [puppet_data / "tap" / "1.mp4"], dictionary=tmp_path, workers=1)
    assert [one.entry for one in found.entries] == ["tap/0.pose", "wave/0.mp4"]


def test_a_model_of_some_glosses_in_folders_is_scored_on_all_of_a_table(run, puppet_data, tmp_path):
    shutil.copytree(run.folder / "model", model := tmp_path / "model")
    manifest = json.loads((model / "model.json").read_bytes())
    manifest["recipe"]["data"] = {"reader": "folders", "glosses": 1}
    (model / "model.json").write_text(json.dumps(manifest))
    rows = [f"{min(folder.iterdir())},{folder.name}" for folder in puppet_data.iterdir()]
    (table := tmp_path / "clips.csv").write_text("\n".join(["video,gloss", *rows]))
    assert evaluate(model, table, split="all")["splits"]["all"]["clips"] == len(rows) > 1
