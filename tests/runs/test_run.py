import csv
import json
import shutil

import numpy as np
import pytest
import torch

import slrkit
from slrkit.extraction.workers import Workers
from slrkit.runs import job, summary
from slrkit.training import loop
from slrkit.video import write_video


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def relabelled(source, target, change):
    """Copy a demo folder, passing the rows of its label table through `change`."""
    shutil.copytree(source, target)
    change(rows := rows_of(target / "labels.csv"))
    with (target / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)
    return target


@pytest.fixture(scope="module")
def toy_run(toy_recipe, small_demo, tmp_path_factory):
    return slrkit.run(toy_recipe, data=small_demo, out=tmp_path_factory.mktemp("run"))


def test_an_outside_plugin_trains_and_its_version_is_recorded(toy_run):
    assert toy_run.metrics == json.loads((toy_run.folder / "metrics.json").read_bytes())
    assert toy_run.metrics["versions"]["toy_plugin"] == "1.2"
    guesses = {
        row["gloss"]: row["predicted"] for row in rows_of(toy_run.folder / "predictions.csv")
    }
    assert all(guesses[gloss] == gloss for gloss in guesses if not gloss.startswith("face"))


def test_metrics_agree_with_the_predictions(toy_run):
    rows = rows_of(toy_run.folder / "predictions.csv")
    for split, entry in toy_run.metrics["splits"].items():
        hits = [row["predicted"] == row["gloss"] for row in rows if row["split"] == split]
        assert (entry["clips"], entry["fused"]["top1"]) == (6, pytest.approx(np.mean(hits)))


def test_shuffling_test_labels_changes_no_weight_and_no_fusion(
    toy_recipe, small_demo, tmp_path, monkeypatch
):
    def shuffle(rows):
        test = [row for row in rows if row["split"] == "test"]
        for row, gloss in zip(test, np.roll([row["gloss"] for row in test], 2), strict=True):
            row["gloss"] = gloss

    settings = {"fusion": {"use": "weighted"}}
    settings["streams.body"] = {"use": "stgcn", "width": 0.125, "frames": 4, "epochs": 3}
    models, scores = [], []
    for data in (small_demo, relabelled(small_demo, tmp_path / "shuffled", shuffle)):
        monkeypatch.setenv("SLRKIT_CACHE", str(tmp_path / f"cache-{data.name}"))
        result = slrkit.run(
            toy_recipe, data=data, out=tmp_path / f"run-{data.name}", settings=settings
        )
        models.append({file.name: file.read_bytes() for file in result.folder.glob("model/*")})
        scores.append(result.metrics["splits"]["test"]["fused"]["top1"])
    assert models[0] == models[1]
    assert json.loads(models[0]["model.json"])["recipe"]["fusion"]["weights"].keys() == {
        "tips",
        "body",
    }
    assert scores[0] > scores[1]


def test_a_repeated_or_resolved_run_trains_nothing_and_a_new_seed_does(
    toy_run, toy_recipe, small_demo, tmp_path, monkeypatch
):
    predictions = (toy_run.folder / "predictions.csv").read_bytes()
    other = slrkit.run(toy_recipe, data=small_demo, out=tmp_path / "other", seed=1)
    assert (other.folder / "predictions.csv").read_bytes() != predictions
    slrkit.run(toy_recipe, data=small_demo, out=toy_run.folder)
    monkeypatch.delattr(loop.Trainer, "fit")
    again = slrkit.run(toy_run.folder / "recipe.yaml", data=small_demo, out=tmp_path / "again")
    assert (again.folder / "predictions.csv").read_bytes() == predictions


def test_a_run_never_overwrites_anothers_results(toy_recipe, small_demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [slrkit.run(toy_recipe, data=small_demo, seed=seed).folder for seed in (0, 1, 0)]
    assert [folder.name for folder in folders] == ["toy-demo", "toy-demo-2", "toy-demo"]
    with pytest.raises(slrkit.InputError, match="other settings, data or code"):
        slrkit.run(toy_recipe, data=small_demo, out=folders[1])
    assert (
        slrkit.run(toy_recipe, data=small_demo, out=folders[1], overwrite=True).metrics["seed"] == 0
    )
    (mine := tmp_path / "recipe.yaml").write_text("my own file")
    with pytest.raises(slrkit.InputError, match=r"a recipe\.yaml that this run would replace"):
        slrkit.run(toy_recipe, data=small_demo, out=tmp_path)
    assert mine.read_text() == "my own file"


def test_bad_clips_are_listed_and_the_run_goes_on(toy_recipe, small_demo, tmp_path):
    data = shutil.copytree(small_demo, tmp_path / "data")
    (data / "videos" / "move-tap-00.mp4").write_text("<html>Not found</html>")
    for file in (data / "videos" / "face-eyes-03").iterdir():
        file.write_text('{"people": []}')
    result = slrkit.run(toy_recipe, data=data, out=tmp_path / "run")
    test, [failure] = result.metrics["splits"]["test"], result.metrics["failed"]
    assert (test["clips"], test["failed"], failure["error"]) == (5, 1, "no signer found")
    assert "face-eyes-03" in failure["clip"]
    report = (result.folder / "report.html").read_text(encoding="utf-8")
    assert all(text in report for text in ("a web page", "no signer found", "1 more failed"))


def test_glosses_stay_text_in_every_output(toy_recipe, small_demo, tmp_path, cli):
    names = {"move-tap": "=1+1", "move-wave": "手话", "hand-fist": "[/b]<b>x</b>"}

    def rename(rows):
        for row in rows:
            row["gloss"] = names.get(row["gloss"], row["gloss"])
        rows[-1]["gloss"] = "<i>unseen</i>"

    data = relabelled(small_demo, tmp_path / "données", rename)
    result = slrkit.run(toy_recipe, data=data, out=tmp_path / "run")
    rows = rows_of(result.folder / "predictions.csv")
    assert {"'=1+1", "手话"} <= {row["gloss"] for row in rows}
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert [row["correct"] for row in rows if "unseen" in row["gloss"]] == ["0"]
    report = (result.folder / "report.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;unseen" in report and "<i>" not in report
    shown = cli("predict", result.folder, result.example, "--top", 6).stdout
    assert all(name in shown for name in names.values())


def test_training_on_validation_clips_is_labelled_and_not_scored(toy_recipe, small_demo, tmp_path):
    settings = ["train_on=train+val"]
    metrics = slrkit.run(toy_recipe, data=small_demo, out=tmp_path, settings=settings).metrics
    assert list(metrics["splits"]) == ["test"]
    assert (metrics["training"]["tips"]["clips"], metrics["training"]["tips"]["kept_epoch"]) == (
        18,
        20,
    )
    assert any("validation clips were trained on" in note for note in metrics["notes"])


def test_a_run_leaves_the_callers_random_state_alone(toy_recipe, small_demo, tmp_path):
    before = torch.get_rng_state()
    slrkit.load(slrkit.run(toy_recipe, data=small_demo, out=tmp_path, seed=5))
    assert torch.equal(torch.get_rng_state(), before)


def test_keypoints_alone_train_and_pixel_streams_say_why_not(toy_recipe, small_demo, tmp_path, cli):
    for video in small_demo.glob("videos/*.mp4"):
        slrkit.extract([video], extractor="openpose", out=tmp_path / "poses" / video.stem[:-3])
    data = "--data", tmp_path / "poses", "--out", tmp_path / "run"
    done = cli("run", "tssi", *data, "--preset", "quick", "--set", "streams.*.epochs=1")
    assert done.exit_code == 0 and "Keypoints: pose." in done.stdout
    refused = cli("run", "baseline1", *data, "--preset", "quick", "--overwrite")
    assert refused.exit_code == 2 and "no video, and this recipe needs pixels" in refused.stderr


def test_missing_landmarks_are_refused_before_any_work(small_demo, tmp_path, empty_cache, cli):
    source = "features.keypoints={use: holistic, parts: [hands]}"
    done = cli("run", "tssi", "--data", small_demo, "--out", tmp_path / "run", "--set", source)
    assert done.exit_code == 2
    assert "streams.tssi needs landmarks that the 'holistic' keypoints lack: face_65" in done.stderr
    assert not (tmp_path / "run").exists()


def test_predict_answers_in_order_and_goes_on_past_bad_videos(toy_run, small_demo, tmp_path, cli):
    write_video(bare := tmp_path / "bare.mp4", np.zeros((5, 32, 32, 3), np.uint8), fps=8)
    wave, fist = (small_demo / "videos" / f"{n}-03.mp4" for n in ("move-wave", "hand-fist"))
    videos = [wave, tmp_path / "absent.mp4", bare, fist]
    done = cli("predict", toy_run.folder / "model", *videos, "--top", 2, "--json")
    answers = json.loads(done.stdout)
    assert done.exit_code == 2
    assert [answer["video"] for answer in answers] == list(map(str, videos))
    assert [answers[i]["predictions"][0]["gloss"] for i in (0, 3)] == ["move-wave", "hand-fist"]
    assert len(answers[0]["predictions"]) == 2
    assert "no such file" in answers[1]["error"] and "predictions" not in answers[1]
    assert "OpenPose" in answers[2]["error"]


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda m: (m / "tips.safetensors").unlink(), "tips.safetensors is missing or damaged"),
        (lambda m: (m / "tips.safetensors").write_bytes(b"x"), "missing or damaged"),
        (lambda m: (m / "model.json").write_text("{"), "model.json is damaged"),
        (lambda m: (m / "model.json").write_text('{"format": 2}'), "Upgrade slrkit"),
        (lambda m: (m / "model.json").unlink(), "is not a model"),
    ],
)
def test_a_damaged_model_gets_one_message(toy_run, damage, expected, tmp_path, cli):
    damage(shutil.copytree(toy_run.folder / "model", tmp_path / "model"))
    done = cli("predict", tmp_path / "model", toy_run.example)
    assert (done.exit_code, done.stdout) == (2, "")
    assert expected in done.stderr


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["run", "recipes/ours66.yaml"], "Did you mean 'ours6'?"),
        (["run", "ours6", "--data", "nowhere"], "nowhere: no such file or folder"),
        (["run", "ours6", "--data", "."], "not a data set that any reader recognises"),
        (["run", "ours6", "--preset", "quik"], "Did you mean 'quick'?"),
        (["extract", "a.mp4", "--extractor", "tvl", "--out", "o"], "Did you mean 'tvl1'?"),
        (["extract", "a.mp4", "--extractor", "tvl1", "--out", "o", "--format", "pose"], "Use npz"),
        (["extract", "a/x.mp4", "b/x.mp4", "--extractor", "tvl1", "--out", "o"], "both be written"),
        (
            ["extract", "a.mp4", "--extractor", "tvl1", "--out", "o", "--device", "gpu"],
            "not one of",
        ),
    ],
)
def test_a_faulty_call_gets_status_2_and_one_message(words, expected, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = cli(*words)
    assert (done.exit_code, done.stdout, done.stderr.count("Error:")) == (2, "", 1)
    assert expected in done.stderr
    assert not list(tmp_path.iterdir())


def test_extract_writes_a_file_for_each_video_with_every_frame(small_demo, tmp_path, cli):
    videos = sorted(small_demo.glob("videos/move-wave-0[01].mp4"))
    done = cli("extract", *videos, "--extractor", "openpose", "--format", "npz", "--out", tmp_path)
    assert done.stdout.splitlines() == [str(tmp_path / f"{video.stem}.npz") for video in videos]
    frames = sorted(videos[0].with_suffix("").iterdir())
    nose = json.loads(frames[-1].read_bytes())["people"][0]["pose_keypoints_2d"][:2]
    xy = np.load(tmp_path / "move-wave-00.npz")["xy"]
    assert xy.shape == (len(frames), 137, 2)
    assert xy[-1, 0] == pytest.approx(nose)


def test_a_finished_run_is_rewritten_only_if_a_file_or_an_option_changed(
    toy_recipe, small_demo, tmp_path, monkeypatch
):
    finish, calls = job._Job._finish, []
    monkeypatch.setattr(job._Job, "_finish", lambda *given: calls.append(1) or finish(*given))

    def rewrites(**options):
        calls.clear()
        result = slrkit.run(toy_recipe, data=small_demo, out=tmp_path, **options)
        return bool(calls), result

    (written, first), (again, second) = rewrites(), rewrites()
    assert written and not again and first == second
    (tmp_path / "predictions.csv").write_text("damaged")
    assert rewrites()[0]
    (tmp_path / "model" / "tips.safetensors").unlink()
    assert rewrites()[0]
    assert rewrites(pictures=True)[0]
    assert not rewrites(pictures=True)[0]


def test_repeating_a_finished_run_tries_its_failed_clips_again(
    toy_recipe, small_demo, tmp_path, empty_cache, monkeypatch
):
    def flaky(self, function, jobs):
        for place, (clip, keys) in enumerate(jobs):
            lost = "move-tap-03" in clip.id
            yield place, slrkit.ClipError("it timed out") if lost else function(clip, keys)

    with monkeypatch.context() as patch:
        patch.setattr(Workers, "map", flaky)
        assert len(slrkit.run(toy_recipe, data=small_demo, out=tmp_path).metrics["failed"]) == 1
    assert not slrkit.run(toy_recipe, data=small_demo, out=tmp_path).metrics["failed"]


def test_a_fusion_that_needs_validation_clips_is_refused_before_any_work(
    toy_recipe, small_demo, tmp_path, empty_cache
):
    settings = ["train_on=train+val", "fusion.use=weighted"]
    with pytest.raises(slrkit.RecipeError, match="fusion: `weighted` needs validation clips"):
        slrkit.run(toy_recipe, data=small_demo, out=tmp_path / "run", settings=settings)
    assert not (tmp_path / "run").exists()


def test_a_tracker_on_keypoint_files_is_refused_with_a_way_out(small_demo, tmp_path, cli):
    for gloss in "move-wave", "move-tap":
        videos = sorted(small_demo.glob(f"videos/{gloss}-*.mp4"))
        slrkit.extract(videos, extractor="openpose", out=tmp_path / "data" / gloss, workers=1)
    words = "--data", tmp_path / "data", "--out", tmp_path / "run"
    for recipe, advice in [
        (["best"], "Add --preset keypoints"),
        (["lite", "--set", "features.keypoints.use=holistic"], "features.keypoints={use: auto}"),
    ]:
        done = cli("run", *recipe, *words)
        assert done.exit_code == 2 and advice in done.stderr, done.stderr
    assert not (tmp_path / "run").exists()


def test_a_source_of_two_keypoint_features_is_named_once(toy_run):
    metrics = toy_run.metrics | {"keypoints": {"keypoints": "holistic", "mirror": "holistic"}}
    assert summary.notes(metrics).count("Keypoints: holistic.") == 1
