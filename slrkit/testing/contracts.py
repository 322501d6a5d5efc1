"""What the core relies on in any component, and in extractors, fusions and readers."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from loky.backend import reduction

from slrkit.clips import SPLITS, Clip, Dataset
from slrkit.features.base import Feature
from slrkit.features.keypoints import Keypoints
from slrkit.interfaces.component import Component
from slrkit.interfaces.extractor import Extractor, KeypointExtractor, Source
from slrkit.interfaces.fusion import Fusion
from slrkit.interfaces.reader import Reader
from slrkit.testing.samples import sample_clips, sample_features
from slrkit.video import VideoOptions


def expect(component: Component, holds: object, promise: str) -> None:
    if not holds:
        raise AssertionError(f"{type(component).__name__}: {promise}")


def stored(features: Mapping[str, Feature]) -> dict[str, bytes]:
    return {name: feature.to_bytes() for name, feature in features.items()}


def reloaded(component: Component) -> Any:
    """Rebuild a component from its options, as loading a model does."""
    again = type(component).model_validate(json.loads(component.model_dump_json()))
    expect(component, again.model_dump() == component.model_dump(), "options must survive JSON")
    return again


def check_extractor(
    extractor: Extractor,
    clips: Sequence[Clip] | None = None,
    samples: Sequence[Mapping[str, Feature]] | None = None,
) -> list[Feature]:
    """Check an extractor, and return the feature that it made of each clip.

    Args:
        clips: The default is two cartoon clips.
        samples: Its `inputs` for each clip. The default is `sample_features`.
    """
    if clips is None:
        with TemporaryDirectory() as folder:
            return check_extractor(extractor, sample_clips(Path(folder))[:2], samples)
    extractor.setup()
    in_worker = reduction.loads(reduction.dumps(reloaded(extractor)))
    sources = [Source(clip, VideoOptions(fps=8)) for clip in clips]
    samples = samples or [_inputs(extractor, source, seed) for seed, source in enumerate(sources)]
    made = []
    for source, inputs in zip(sources, samples, strict=True):
        before = stored(inputs)
        made.append(extractor.extract(source, inputs))
        expect(extractor, stored(inputs) == before, "`extract` must leave its inputs unchanged")
        _check_feature(extractor, source, made[-1])
    for one in (extractor, in_worker):
        expect(
            extractor,
            one.extract(sources[0], samples[0]).to_bytes() == made[0].to_bytes(),
            "a clip's feature must not depend on chance or on earlier clips",
        )
    return made


def _inputs(extractor: Extractor, source: Source, seed: int) -> dict[str, Any]:
    if source.clip.video is None:
        return sample_features(extractor, seed=seed)
    return sample_features(extractor, frames=len(source.video), size=source.video.size, seed=seed)


def _check_feature(extractor: Extractor, source: Source, feature: Feature) -> None:
    makes = extractor.makes
    expect(extractor, isinstance(feature, makes), f"`extract` must return a {makes.__name__}")
    cached = makes.from_bytes(feature.to_bytes())
    expect(
        extractor, cached.to_bytes() == feature.to_bytes(), "`from_record` must undo `to_record`"
    )
    for file in extractor.files(source.clip):
        expect(extractor, file.exists(), f"`files` names {file}, which doesn't exist")
    if isinstance(feature, Keypoints):
        missing_agree = not feature.confidence[~feature.found].any()
        expect(extractor, missing_agree, "a missing landmark must have confidence 0")
    if isinstance(extractor, KeypointExtractor) and isinstance(feature, Keypoints):
        lacking = feature.layout.lacks(extractor.layout(source.clip).points)
        expect(extractor, not lacking, f"`layout` promises {lacking[:3]}, which the keypoints lack")
        if source.clip.video:
            aligned = len(feature) == len(source.video)
            expect(extractor, aligned, "keypoints need a row for each frame; see `Source.align`")


def check_fusion(fusion: Fusion, streams: Sequence[str] = ("a", "b", "c")) -> None:
    """Check a fusion on random scores of streams with these names."""
    expect(fusion, not (faults := fusion.faults(streams)), f"it refuses the streams: {faults}")
    rng = np.random.default_rng(0)
    probs = {name: rng.dirichlet(np.ones(7), 30).astype(np.float32) for name in streams}
    probs[streams[0]][0] = np.eye(7)[3]  # A sure stream gives exact zeros.
    before = {name: scores.copy() for name, scores in probs.items()}
    fitted = fusion.fit(probs, rng.integers(7, size=30))
    expect(fusion, isinstance(fitted, type(fusion)), "`fit` must return a fusion of its class")
    fused = fitted.fuse(probs)
    expect(fusion, fused.shape == (30, 7), f"`fuse` must give (B, K) = (30, 7), not {fused.shape}")
    expect(
        fusion,
        (fused >= 0).all() and np.allclose(fused.sum(1), 1, atol=1e-3),
        "`fuse` must give probabilities: finite, none negative, each row summing to 1",
    )
    unchanged = all(np.array_equal(probs[name], before[name]) for name in streams)
    expect(fusion, unchanged, "it must leave the streams' scores unchanged")
    alone = fitted.fuse({name: scores[1:2] for name, scores in probs.items()})
    expect(fusion, np.allclose(alone, fused[1:2]), "a clip's scores must not depend on other clips")
    kept = np.allclose(reloaded(fitted).fuse(probs), fused)
    expect(fusion, kept, "what `fit` learns must be in the options, which the model stores")


def check_reader(reader: Reader, path: Path) -> Dataset:
    """Check a reader on a small data set in its layout, and return what it read."""
    reloaded(reader)
    expect(reader, reader.recognises(path), f"it must recognise {path}")
    with TemporaryDirectory() as folder:
        expect(reader, not reader.recognises(Path(folder)), "it must not claim an empty folder")
        (note := Path(folder, "notes.md")).write_text("Not a data set.")
        expect(reader, not reader.recognises(note), "it must not claim any file")
    dataset = reader.read(path)
    expect(reader, dataset.clips, "it must list the clips")
    expect(reader, reader.read(path) == dataset, "reading twice must give the same data set")
    ids = [clip.id for clip in dataset.clips]
    expect(reader, len(set(ids)) == len(ids), "clip ids must be unique")
    for clip in dataset.clips:
        expect(reader, str(path) not in clip.id, f"the id {clip.id!r} must hold no absolute path")
        there = (clip.video or clip.keypoints) and clip.path.exists()
        expect(reader, there, f"{clip.id} has no file, so it belongs in `missing`")
        expect(reader, clip.split in (None, *SPLITS), f"{clip.id}: the splits are {SPLITS}")
        listed = not dataset.glosses or clip.gloss in dataset.glosses or clip.split == "test"
        expect(reader, clip.gloss and listed, f"{clip.id} needs a gloss, from `glosses` if given")
    return dataset
