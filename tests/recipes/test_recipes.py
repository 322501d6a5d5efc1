import codecs
from pathlib import Path

import pytest
import yaml

from slrkit import RecipeError
from slrkit.recipes.recipe import Recipe, load_recipe
from slrkit.registry import installed

RECIPES = Path(__file__).parents[2] / "recipes"
LOCAL = {"left_hand", "right_hand", "face"}
PAPER_STREAMS = {
    "baseline1": {"rgb"},
    "baseline2": {"rgb", "flow"},
    "ours1": {"rgb", *LOCAL},
    "ours2": {"rgb", "skeleton"},
    "ours3": {"rgb", *LOCAL, "skeleton"},
    "ours4": {"rgb", "flow", *LOCAL},
    "ours5": {"rgb", "flow", "skeleton"},
    "ours6": {"rgb", "flow", *LOCAL, "skeleton"},
}
SMALL = "features: {keypoints: {use: auto}}\nstreams:\n  body: {use: stgcn, epochs: 3}\n"


def fault_of(tmp_path, text, **options):
    path = tmp_path / "mine.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(RecipeError) as caught:
        load_recipe(path, **options)
    assert str(caught.value).startswith(str(path))
    return str(caught.value)


@pytest.mark.parametrize("preset", ["paper", "quick"])
@pytest.mark.parametrize("name", PAPER_STREAMS)
def test_paper_recipes_are_subsets_of_ours6_and_so_share_its_trainings(name, preset):
    recipe, whole = load_recipe(name, preset=preset), load_recipe("ours6", preset=preset)
    assert set(recipe.streams) == PAPER_STREAMS[name]
    assert recipe.streams.items() <= whole.streams.items()
    assert recipe.features.items() <= whole.features.items()
    assert (recipe.header.video, recipe.fusion.use) == (whole.header.video, "mean")


def test_ours6_states_the_papers_settings():
    streams = {name: part.component for name, part in load_recipe("ours6").streams.items()}
    skeleton = streams.pop("skeleton")
    assert (skeleton.epochs, skeleton.learning_rate, skeleton.weight_decay) == (200, 0.01, 1e-4)
    for i3d in streams.values():
        assert (i3d.epochs, i3d.learning_rate, i3d.weight_decay) == (200, 1e-3, 1e-7)
        assert (i3d.frames, i3d.size_px, i3d.width, i3d.weights) == (64, 224, 1, "kinetics")


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_preset_of_a_bundled_recipe_survives_being_written_out(path, tmp_path):
    assert installed().recipes[path.stem].read_bytes() == path.read_bytes()
    for preset in ["paper", *yaml.safe_load(path.read_bytes()).get("presets", ())]:
        recipe = load_recipe(path, preset=preset)
        (tmp_path / "resolved.yaml").write_text(yaml.safe_dump(recipe.to_document()))
        assert load_recipe(tmp_path / "resolved.yaml") == recipe
        assert recipe.header.preset == preset


def test_settings_win_over_the_preset_and_touch_only_what_they_name():
    recipe = load_recipe("ours6", preset="quick", settings=["streams.face.epochs=3"], seed=7)
    quick = load_recipe("ours6", preset="quick")
    assert [name for name in quick.streams if quick.streams[name] != recipe.streams[name]] == [
        "face"
    ]
    assert (recipe.streams["face"].component.epochs, recipe.header.seed) == (3, 7)


def test_a_star_sets_every_stream_that_has_the_option():
    recipe = load_recipe("ours2", settings={"streams.*.weights": "none", "streams.*.dropout": 0.25})
    assert recipe.streams["rgb"].component.weights == "none"
    assert [part.component.dropout for part in recipe.streams.values()] == [0.25, 0.25]


def test_removing_a_stream_drops_the_features_that_only_it_needed():
    recipe = load_recipe("baseline2", settings=["streams.flow=null"])
    assert list(recipe.features) == ["keypoints", "signer"]


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + SMALL.encode(),
        SMALL.encode("utf-16"),
        SMALL.replace("\n", "  \r\n\r\n").encode(),
        f"---\n# mañana\n{SMALL}".replace("3", "'3'").encode(),
    ],
)
def test_a_recipe_as_editors_save_it_reads_like_the_clean_one(saved, tmp_path):
    (path := tmp_path / "mine.yaml").write_bytes(saved)
    assert load_recipe(path) == Recipe.from_document({"name": "mine"} | yaml.safe_load(SMALL))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            SMALL.replace("epochs", "epoch"),
            "streams.body: unknown key 'epoch'. Did you mean 'epochs'?",
        ),
        (SMALL.replace("streams", "Streams"), "unknown key 'Streams'. Did you mean 'streams'?"),
        (SMALL + "video: {fsp: 3}", "video: unknown key 'fsp'. Did you mean 'fps'?"),
        (SMALL.replace("stgcn", "st-gcn"), "no stream is named 'st-gcn'. Did you mean 'stgcn'?"),
        (SMALL.replace("3", "-3"), "streams.body.epochs: input should be greater than or equal"),
        (SMALL.replace("3", "3, learning_rate: .nan"), "finite number"),
        (
            SMALL.replace("3", "3, feature: keypoint"),
            "not under `features`. Did you mean 'keypoints'?",
        ),
        (SMALL.replace("stgcn", "i3d, feature: keypoints"), "reads Frames, but the feature"),
        (SMALL.replace("use: stgcn, ", ""), "the key 'use' must name the stream"),
        (SMALL.replace("body", "../body"), "a name starts with a to z"),
        (SMALL + "  body: {use: tssi}", "line 4: the key 'body' is given twice"),
        (SMALL.replace("  body", "\tbody"), "Indent with spaces"),
        (SMALL + "fusion: {use: weighted, weights: {hand: 1}}", "but the streams are ['body']"),
        (SMALL + "format: 2", "Upgrade slrkit"),
        (SMALL + "seed: !!python/object/apply:os.getpid []", "not valid YAML"),
        (f"# mañana\n{SMALL}".encode("cp1252"), "Save it as plain UTF-8"),
        ("", "not a recipe"),
        ("a: " + "[" * 5000 + "]" * 5000, "nested more than 16"),
        ("a: &a [*a]", "not plain YAML"),
        ("# " + "x" * 300_000, "larger than 256 KB"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_faulty_recipe_is_told_what_is_wrong(text, expected, tmp_path):
    assert expected in fault_of(tmp_path, text)


def test_alias_expansion_is_refused_without_being_done(tmp_path):
    lines = ["a0: &a0 [x, x]", *(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]" for n in range(1, 13))]
    assert "once aliases are expanded" in fault_of(tmp_path, "\n".join(lines))


def test_faults_in_several_parts_are_reported_together(tmp_path):
    message = fault_of(tmp_path, SMALL.replace("auto", "holistik").replace("epochs", "epoch"))
    assert "Did you mean 'holistic'?" in message
    assert "Did you mean 'epochs'?" in message


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"preset": "quick"}, "it has no preset 'quick'"),
        ({"settings": ["streams.bdy.epochs=1"]}, "Did you mean 'body'?"),
        ({"settings": ["epochs"]}, "is not KEY=VALUE"),
        ({"settings": ["streams.*.epohcs=1"]}, "Did you mean 'epochs'?"),
        ({"settings": ["streams.body.epochs.x=1"]}, "holds one value"),
        ({"settings": ["epochs=1"]}, "Did you mean 'streams.*.epochs'?"),
        ({"settings": ["split=signer"]}, "Did you mean 'data.split'?"),
        ({"settings": ["name={a}_{b}"]}, "\"name='{a}_{b}'\""),
        ({"settings": ["features.keypoints={use: openpose, size: [9]}"]}, "[9] is too short"),
    ],
)
def test_a_faulty_setting_is_told_what_is_wrong(options, expected, tmp_path):
    assert expected in fault_of(tmp_path, SMALL, **options)


def test_a_preset_can_remove_streams_and_with_them_their_features():
    recipe = load_recipe("best", preset="keypoints")
    assert (list(recipe.streams), list(recipe.features)) == (["lite", "wide"], ["keypoints"])
