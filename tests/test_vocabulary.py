import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

import slrkit

KNOWN, NEW = ("hand-fist", "hand-point", "move-wave"), "move-tap"
SMALL = {"streams.lite.width": 32, "streams.lite.epochs": 60}


def gloss_folders(small_demo, folder, glosses, signers):
    for gloss in glosses:
        for name in (f"{gloss}-{signer:02d}" for signer in signers):
            shutil.copytree(small_demo / "videos" / name, folder / gloss / name)
            shutil.copy(small_demo / "videos" / f"{name}.mp4", folder / gloss)
    return folder


@pytest.fixture(scope="module")
def run(small_demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("three")
    data = gloss_folders(small_demo, folder / "data", KNOWN, range(4))
    return slrkit.run("lite", data=data, out=folder / "run", settings=SMALL)


def test_one_example_adds_a_gloss_and_changes_no_other_weight(run, small_demo, tmp_path, cli):
    data = gloss_folders(small_demo, tmp_path / "new", [NEW, "move-wave"], [0])
    done = cli("add", run.folder, "--data", data, "--out", tmp_path / "grown")
    assert done.exit_code == 0 and f"1 more gloss: {NEW}" in done.stdout
    model = slrkit.load(tmp_path / "grown")
    assert model.glosses == (*KNOWN, NEW)
    for gloss in model.glosses:
        assert model.predict(small_demo / "videos" / f"{gloss}-03.mp4").gloss == gloss
    before, after = (
        load_file(folder / "lite.safetensors")
        for folder in (run.folder / "model", tmp_path / "grown")
    )
    for name, array in before.items():
        np.testing.assert_array_equal(
            after[name][:3] if "classifier" in name else after[name], array
        )


def test_evaluation_leaves_out_the_examples_of_an_added_gloss(run, small_demo, tmp_path):
    examples = gloss_folders(small_demo, tmp_path / "new", [NEW], [0])
    slrkit.add_glosses(run, examples, out=tmp_path / "grown")
    scored = gloss_folders(small_demo, tmp_path / "scored", [NEW], range(3))
    assert slrkit.evaluate(tmp_path / "grown", scored)["splits"]["all"]["clips"] == 2


def test_a_gloss_that_had_no_training_clip_is_learnt_in_its_place(small_demo, tmp_path):
    rows = [f"{small_demo}/videos/{g}-0{n}.mp4,{g},train" for g in KNOWN for n in range(3)]
    rows.append(f"{small_demo}/videos/{NEW}-02.mp4,{NEW},val")
    (table := tmp_path / "clips.csv").write_text("\n".join(["video,gloss,split", *rows]))
    run = slrkit.run("lite", data=table, out=tmp_path / "run", settings=SMALL)
    assert NEW in slrkit.load(run).glosses
    examples = gloss_folders(small_demo, tmp_path / "new", [NEW], [0])
    assert slrkit.add_glosses(run, examples, out=tmp_path / "grown") == (NEW,)
    model = slrkit.load(tmp_path / "grown")
    assert model.glosses == slrkit.load(run).glosses
    assert model.predict(small_demo / "videos" / f"{NEW}-03.mp4").gloss == NEW


def test_adding_never_replaces_a_model(run, small_demo):
    with pytest.raises(slrkit.InputError, match="is not empty"):
        slrkit.add_glosses(run, small_demo, out=run.folder / "model")


def test_a_stream_that_cannot_grow_points_to_training_on(toy_recipe, small_demo, tmp_path):
    toy = slrkit.run(toy_recipe, data=small_demo, out=tmp_path / "toy")
    with pytest.raises(slrkit.InputError, match="--from MODEL"):
        slrkit.add_glosses(toy, small_demo, out=tmp_path / "grown")


def test_look_up_finds_a_sign_that_the_model_never_saw(run, small_demo, tmp_path, cli):
    dictionary = gloss_folders(small_demo, tmp_path / "words", [*KNOWN, NEW], [0])
    (dictionary / "broken.mp4").write_text("<html></html>")
    videos = [small_demo / "videos" / f"{NEW}-{n}.mp4" for n in ("02", "absent", "00")]
    done = cli("lookup", run.folder, *videos, "--dictionary", dictionary, "--top", 2, "--json")
    other_signer, absent, itself = json.loads(done.stdout)
    assert done.exit_code == 2 and "broken.mp4 is left out" in done.stderr
    assert other_signer["entries"][0]["entry"] == f"{NEW}/{NEW}-00.mp4"
    assert itself["entries"][0]["similarity"] == pytest.approx(1, abs=1e-5)
    assert "error" in absent and len(itself["entries"]) == 2


def test_training_on_keeps_each_known_glosss_weights_under_its_name(run, small_demo, tmp_path):
    settings = SMALL | {"streams.lite.epochs": 0}
    tuned = slrkit.run("lite", data=small_demo, out=tmp_path, settings=settings, start_from=run)
    old, new = slrkit.load(run), slrkit.load(tuned)
    rows = [new.glosses.index(gloss) for gloss in old.glosses]
    assert rows == [2, 3, 5] and tuned.metrics["training"]["lite"]["origin"] == run.folder.name
    for name, tensor in old.networks["lite"].state_dict().items():
        loaded = new.networks["lite"].state_dict()[name]
        kept = loaded[rows] if "classifier" in name else loaded
        assert name.endswith("means") or torch.equal(kept, tensor)


def test_training_on_never_tests_on_a_clip_that_the_model_has_seen(small_demo, tmp_path):
    def run_on(name, splits, **options):
        rows = [f"{small_demo}/videos/{g}-0{n}.mp4,{g},{s}" for g in KNOWN for n, s in splits]
        (table := tmp_path / f"{name}.csv").write_text("\n".join(["video,gloss,split", *rows]))
        settings = SMALL | {"streams.lite.epochs": 1}
        return slrkit.run("lite", data=table, out=tmp_path / name, settings=settings, **options)

    first = run_on("first", [(0, "train"), (1, "train"), (3, "test")])
    second = run_on("second", [(2, "train"), (0, "test"), (3, "test")], start_from=first)
    assert second.metrics["splits"]["test"]["clips"] == 3
    assert "The starting model has seen 3 test clips: left out." in second.metrics["notes"]
    everything = gloss_folders(small_demo, tmp_path / "all", KNOWN, range(4))
    assert slrkit.evaluate(second, everything)["splits"]["all"]["clips"] == 3


def test_training_on_with_another_network_is_refused(run, small_demo, tmp_path, cli):
    done = cli("run", "lite", "--data", small_demo, "--out", tmp_path, "--from", run.folder)
    assert done.exit_code == 2 and "don't fit this recipe's network" in done.stderr


def test_training_on_from_another_kind_of_stream_is_refused(run, small_demo, tmp_path):
    with pytest.raises(slrkit.InputError, match="has no stgcn stream named 'lite'"):
        slrkit.run("lite", data=small_demo, settings=["streams.lite={use: stgcn}"], start_from=run)
