import importlib
import os
import shutil
import sys
import time
from dataclasses import replace

import numpy as np
import psutil
import pytest

from slrkit import Clip, SlrkitError
from slrkit.cache import Cache
from slrkit.digests import _source_digest, code_digest, package_digest
from slrkit.extraction.plan import Plan
from slrkit.extraction.sources import with_keypoint_source
from slrkit.extraction.store import FeatureStore
from slrkit.extraction.workers import Workers
from slrkit.recipes.parts import Part
from slrkit.recipes.recipe import load_recipe
from slrkit.video import VideoOptions, frames
from toy_plugin import MeanBrightness


@pytest.fixture
def clips(small_demo):
    return [Clip(path.stem, path) for path in sorted(small_demo.glob("videos/*.mp4"))]


def brightness_store(clips, cache, **options):
    step = Part("extractor", "brightness", MeanBrightness(**options))
    return FeatureStore(Plan({"light": step}, VideoOptions(fps=2)), clips, Cache(cache))


def ours6_plan(clips, *settings):
    recipe = load_recipe("ours6", preset="quick", settings=settings)
    return Plan(with_keypoint_source(recipe.features, clips), recipe.header.video)


def test_a_crash_a_hang_and_a_bug_each_cost_one_named_clip(clips, empty_cache):
    faults = {"crash_on": "hand-fist-02", "hang_on": "move-tap-01", "raise_on": "face-eyes-00"}
    store = brightness_store(clips, empty_cache, **faults)
    store.fill(clips, Workers(2, timeout_s=3))
    assert set(store.failures) == set(faults.values())
    assert "crashed" in store.failures["hand-fist-02"]
    assert "given up after" in store.failures["move-tap-01"]
    assert "ZeroDivisionError('a bug')" in store.failures["face-eyes-00"]
    assert not store.lacking(clips)
    assert not [c for c in psutil.Process().children() if "popen_loky" in " ".join(c.cmdline())]


def test_cached_features_equal_fresh_ones_whatever_the_workers_and_order(clips, tmp_path):
    plan, some = ours6_plan(clips, "streams.flow=null"), clips[::8]
    for count, order in ((1, some), (2, some[::-1])):
        store = FeatureStore(plan, order, Cache(tmp_path / str(count)))
        store.fill(order, Workers(count))
        for clip in some:
            cached, fresh = store.load(clip, plan.steps), plan.compute(clip, plan.steps)
            assert all(cached[name].to_bytes() == fresh[name].to_bytes() for name in plan.steps)


def test_a_clip_is_decoded_once_for_all_extractors(clips, monkeypatch):
    passes, read = [], frames._read_file
    monkeypatch.setattr(frames, "_read_file", lambda *args: passes.append(1) or read(*args))
    ours6_plan(clips, "streams.flow=null").compute(clips[0], [])
    assert len(passes) == 1


def test_a_changed_option_changes_the_keys_of_that_feature_and_of_those_made_from_it(clips):
    before = ours6_plan(clips).keys(clips[0])
    after = ours6_plan(clips, "features.signer.size_px=64").keys(clips[0])
    assert {name for name in before if before[name] != after[name]} == {"signer", "flow"}


def test_keys_follow_content_and_span_and_not_the_files_place(clips, tmp_path):
    plan, clip = ours6_plan(clips), clips[0]
    copy = Clip("other", shutil.copy(clip.video, tmp_path / clip.video.name))
    json_folder = shutil.copytree(clip.video.with_suffix(""), tmp_path / clip.video.stem)
    assert plan.keys(copy) == plan.keys(clip)
    changed = [plan.keys(replace(copy, start_s=0.5)), plan.keys(replace(copy, mirrored=True))]
    min(json_folder.iterdir()).write_text('{"people": []}')
    for keys in [*changed, plan.keys(copy)]:
        assert not set(keys.values()) & set(plan.keys(clip).values())


def test_editing_any_file_of_a_plugin_changes_its_digest(tmp_path, monkeypatch):
    (package := tmp_path / "edited_plugin").mkdir()
    (package / "__init__.py").write_text("class Thing: pass")
    monkeypatch.syspath_prepend(tmp_path)
    thing = importlib.import_module("edited_plugin").Thing
    digests = set()
    for scale in (1, 22):
        (package / "helper.py").write_text(f"SCALE = {scale}")
        package_digest.cache_clear()
        _source_digest.cache_clear()
        digests.add(code_digest(thing))
    del sys.modules["edited_plugin"]
    assert len(digests) == 2


def test_a_damaged_entry_is_dropped_and_then_made_again(clips, empty_cache):
    store = brightness_store(clips[:1], empty_cache)
    store.plan.fill(clips[0], keys := store.keys[clips[0].id], store.cache)
    whole = store.load(clips[0], ["light"])["light"].values
    store.cache.path("features", keys["light"]).write_bytes(b"half a fi")
    with pytest.raises(SlrkitError, match="Run the same command"):
        store.load(clips[0], ["light"])
    store.plan.fill(clips[0], keys, store.cache)
    assert np.array_equal(store.load(clips[0], ["light"])["light"].values, whole)


def test_pruning_removes_only_old_entries_of_slrkits_own(clips, empty_cache, cli):
    store = brightness_store(clips[:2], empty_cache)
    for clip in clips[:2]:
        store.plan.fill(clip, store.keys[clip.id], store.cache)
    old = store.cache.path("features", store.keys[clips[0].id]["light"])
    (foreign := old.with_name("notes.txt")).write_text("mine")
    for path in (old, foreign):
        os.utime(path, (0, time.time() - 40 * 86400))
    assert "Removed 1 files" in cli("cache", "prune").stdout
    assert store.lacking(clips[:2]) == clips[:1]
    assert cli("cache").stdout.splitlines()[4].split()[:2] == ["features", "1"]
    cli("cache", "prune", "--all")
    assert store.lacking(clips[:2]) == clips[:2]
    assert foreign.exists()


def test_a_cache_that_cannot_be_written_is_still_read(empty_cache, monkeypatch):
    def refuse(path):
        raise PermissionError(path)

    cache = Cache()
    (entry := cache.path("features", "abcd")).parent.mkdir(parents=True)
    entry.write_bytes(b"x")
    monkeypatch.setattr(os, "utime", refuse)
    assert cache.holds("features", "abcd") and not cache.holds("features", "abce")
