"""`slrkit predict`: answers for files from a model that is not loaded yet."""

import gc
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from itertools import chain, islice
from pathlib import Path

from slrkit.data.paths import PathLike, clips_at
from slrkit.inference.answers import Prediction
from slrkit.inference.inputs import Inputs
from slrkit.model_json import find_model

_TURN_S = 1e-4


def predict(
    model: PathLike,
    videos: Iterable[PathLike],
    *,
    top: int = 5,
    mirrored: bool = False,
    device: str = "auto",
    workers: int | None = None,
) -> list[Prediction]:
    """Do what `load(model).predict_many(videos)` does, and be quicker to start."""
    folder = find_model(Path(model).expanduser())
    clips = clips_at(videos, mirrored=mirrored)
    with _importing_meanwhile("torch"):
        made = Inputs.of_model(folder, device).of_clips(clips, workers)
        first = list(islice(made, 1))
        from slrkit.model import load

        loaded = load(folder, device=device)
    return loaded.answer_all(clips, chain(first, made), top=top)


@contextmanager
def _importing_meanwhile(module: str) -> Iterator[None]:
    """Import a module on another core, in the moments when the block's native code is running."""
    turn_s, collecting = sys.getswitchinterval(), gc.isenabled()

    def restore(_imported: object) -> None:
        sys.setswitchinterval(turn_s)
        if collecting:
            gc.enable()

    # After each native call the block would wait a whole turn, 5 ms, to run Python again.
    sys.setswitchinterval(_TURN_S)
    # Imports make many objects and no garbage, so collecting would only scan them again.
    gc.disable()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(import_module, module).add_done_callback(restore)
        yield
