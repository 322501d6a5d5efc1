"""`slrkit.preview`: one clip through a recipe's extractors and views, with no training."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from slrkit import demo
from slrkit.clips import Clip
from slrkit.devices import pick_device
from slrkit.errors import ClipError, InputError
from slrkit.extraction.plan import Plan
from slrkit.extraction.sources import check_landmarks, with_keypoint_source
from slrkit.features.base import Feature
from slrkit.features.keypoints import Keypoints
from slrkit.interfaces.extractor import Source
from slrkit.interfaces.stream import Stream
from slrkit.opencv import cv2
from slrkit.previews.layout import contact_sheet, video_frames
from slrkit.previews.panels import Panel, video_panel, view_panels
from slrkit.recipes.recipe import QUICK, Recipe, load_recipe
from slrkit.recipes.settings import Settings
from slrkit.storage import write_file
from slrkit.training.trained import seeded
from slrkit.video import write_video

_SUFFIXES = ".png", ".jpg", ".jpeg", ".mp4"


def preview(
    recipe: str | os.PathLike[str],
    video: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    preset: str | None = None,
    settings: Settings = (),
    seed: int | None = None,
    augmented: int = 1,
    columns: int = 6,
    mirrored: bool = False,
    device: str = "auto",
    overwrite: bool = False,
) -> Path:
    """Draw a clip with its skeleton and boxes, then what each stream's network receives.

    Args:
        recipe: A recipe's file or name, or a run folder.
        out: A .png or .jpg for a contact sheet, or an .mp4. The default is `<stem>-preview.png`.
        augmented: How many training views to draw beside each stream's test view.
        columns: The moments in each row of a contact sheet.
    """
    path = Path(video).expanduser()
    target = Path(out or f"{path.stem}-preview.png").expanduser()
    if target.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{target}: a preview's name ends in one of {', '.join(_SUFFIXES)}.")
    if target.resolve() == path.resolve():
        raise InputError(f"{video} would be overwritten. Choose another --out.")
    if target.exists() and not overwrite:
        raise InputError(f"{target} exists. Choose another --out, or add --overwrite.")
    if not path.exists():
        raise InputError(f"{video}: there is no such file.")
    resolved = Path(recipe).expanduser() / "recipe.yaml"
    source = resolved if resolved.is_file() else os.fspath(recipe)
    chosen = load_recipe(source, preset=preset, settings=settings, seed=seed)
    header = chosen.header
    clip = Clip.at(path, id=os.fspath(video), mirrored=mirrored or header.data.mirrored)
    heading = f"{header.name}, {'reduced ' * (header.preset == QUICK)}preset {header.preset}"
    heading += ", synthetic demo data" * demo.is_demo(path.parent)
    try:
        groups, fps = _panels(chosen, clip, augmented, pick_device(device))
        if target.suffix.lower() == ".mp4":
            write_video(target, video_frames(groups, heading), fps=fps)
        else:
            sheet = contact_sheet(groups, heading, columns)[..., ::-1]
            write_file(target, cv2.imencode(target.suffix, sheet)[1].tobytes())
    except ClipError as error:
        raise ClipError(f"{video}: {error}.") from error
    return target


def _panels(
    recipe: Recipe, clip: Clip, augmented: int, device: str
) -> tuple[list[list[Panel]], float]:
    """Return the clip's panel and each stream's panels, with the rate to play them at."""
    steps = with_keypoint_source(recipe.features, [clip])
    check_landmarks(steps, recipe.streams, [clip])
    plan = Plan(steps, recipe.header.video, device)
    plan.setup()
    features = plan.compute(clip, steps)
    keypoints = next((f for f in features.values() if isinstance(f, Keypoints)), None)
    groups, fps = [], recipe.header.video.fps or 25
    if clip.video:
        source = Source(clip, plan.video)
        regions = (step.component.regions(source, features) for step in steps.values())
        boxes = [track for track in regions if track is not None]
        groups, fps = [[video_panel(source.video, keypoints, boxes)]], source.video.fps
    elif keypoints:
        groups, fps = [view_panels({"keypoints": keypoints})], keypoints.fps
    for name, part in recipe.streams.items():
        groups.append(_stream_panels(name, part.component, features, augmented, recipe.header.seed))
    return groups, fps


def _stream_panels(
    name: str, stream: Stream, features: Mapping[str, Feature], augmented: int, seed: int
) -> list[Panel]:
    prepared = stream.prepare({read: features[read] for read in stream.inputs()})
    rng = np.random.default_rng(seed)
    with seeded(seed):
        views = {name: stream.picture(stream.test_view(prepared), training=False)}
        for number in range(1, augmented + 1):
            view = stream.train_view(prepared, rng)
            views[f"{name}, augmented {number}"] = stream.picture(view, training=True)
    return view_panels(views, stream.points())
