import sys

import pytest
from accelerate import tracking
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import slrkit
from slrkit.training import loop


def curve(folder, tag):
    events = EventAccumulator(str(folder / "logs" / "tips"), purge_orphaned_data=False).Reload()
    return [(event.step, event.value) for event in events.Scalars(tag)]


def test_tensorboard_reads_each_epoch_once_whether_live_resumed_or_cached(
    toy_recipe, small_demo, tmp_path, monkeypatch
):
    options = {"data": small_demo, "settings": ["streams.tips.epochs=4"], "seed": 77}
    epoch, left = loop.run_epoch, iter(range(2))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(loop, "run_epoch", lambda *given: (next(left), epoch(*given))[1])
        slrkit.run(toy_recipe, out=tmp_path / "resumed", **options)
    assert [step for step, _ in curve(tmp_path / "resumed", "loss/train")] == [1, 2]
    for out in (tmp_path / "resumed", tmp_path / "cached"):
        history = slrkit.run(toy_recipe, out=out, **options).metrics["training"]["tips"]["history"]
        for tag, key in (("loss/train", "train_loss"), ("top1/val", "val_top1")):
            assert curve(out, tag) == [(n, pytest.approx(e[key])) for n, e in enumerate(history, 1)]


def test_a_tracker_that_uploads_is_used_only_when_named(
    toy_recipe, small_demo, tmp_path, cli, monkeypatch
):
    steps = []

    class Uploader(tracking.GeneralTracker):
        name, requires_logging_directory, tracker = "wandb", False, None

        def __init__(self, project):
            super().__init__()

        def log(self, values, step):
            steps.append(step)

    monkeypatch.setitem(tracking.LOGGER_TYPE_TO_CLASS, "wandb", Uploader)
    monkeypatch.setattr(tracking, "_available_trackers", list(tracking.LoggerType))
    command = "run", toy_recipe, "--data", small_demo, "--out"
    assert cli(*command, tmp_path / "default").exit_code == 0
    assert cli(*command, tmp_path / "none", "--track", "none").exit_code == 0
    assert not steps and not (tmp_path / "none" / "logs").exists()
    assert cli(*command, tmp_path / "named", "--track", "wandb").exit_code == 0
    assert steps == list(range(1, 21))


def test_a_broken_tensorboard_costs_only_the_logs(
    toy_recipe, small_demo, tmp_path, cli, monkeypatch
):
    monkeypatch.setitem(sys.modules, "torch.utils.tensorboard", None)
    done = cli("run", toy_recipe, "--data", small_demo, "--out", tmp_path)
    assert done.exit_code == 0 and "No TensorBoard logs" in done.stderr
