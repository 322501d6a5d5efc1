import copy
import logging

import numpy as np
import pytest
import torch

import slrkit
from slrkit.training import loop, state
from slrkit.training.gradients import Gradients
from slrkit.training.scoring import score_views
from slrkit.training.trained import Epoch
from slrkit_plugins.i3d.stream import I3DStream
from slrkit_plugins.stgcn.stream import STGCNStream
from slrkit_plugins.tssi.stream import TSSIStream
from toy_plugin import FingerTips

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def gradients_of(stream, network, clips_at_once):
    return Gradients(stream, network, clips_at_once=clips_at_once)


def test_a_batch_in_pieces_has_the_gradient_of_the_whole():
    torch.manual_seed(0)
    network, views, labels = torch.nn.Linear(3, 4), torch.randn(7, 3), torch.arange(7) % 4
    loss = torch.nn.functional.cross_entropy(network(views), labels)
    [expected] = torch.autograd.grad(loss, network.weight)
    torch.testing.assert_close(gradients_of(FingerTips(), network, 3)(views, labels), loss)
    torch.testing.assert_close(network.weight.grad, expected)


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize(
    ("stream", "shape"),
    [
        (I3DStream(weights="none", width=0.25, dropout=0), (16, 64, 64, 3)),
        (STGCNStream(width=0.25), (16, 27, 2)),
        (TSSIStream(weights="none", width=0.25, dropout=0), (62, 135, 3)),
    ],
)
def test_replayed_steps_equal_ordinary_ones(stream, shape):
    torch.manual_seed(0)
    replayed = stream.build(4, None).cuda()
    ordinary = copy.deepcopy(replayed)
    sides = (
        gradients_of(stream, replayed, 8),
        gradients_of(FingerTips(precision="auto"), ordinary, 8),
    )
    for size in (8, 7, 8, 7):
        views, labels = torch.rand(size, *shape) * 255, torch.randint(4, (size,))
        torch.testing.assert_close(*(side(views, labels) for side in sides), atol=1e-2, rtol=1e-2)
        one, other = (
            torch.cat([p.grad.flatten() for p in n.parameters()]) for n in (replayed, ordinary)
        )
        assert (one - other).norm() < 0.1 * other.norm()
    torch.testing.assert_close(replayed.state_dict(), ordinary.state_dict(), atol=1e-2, rtol=1e-2)


def test_a_clip_scores_the_same_alone_and_among_longer_ones():
    rng = np.random.default_rng(0)
    views = [rng.normal(size=(length, 27, 2)).astype(np.float32) for length in (9, 30, 9, 17, 30)]
    network = STGCNStream(width=0.125).build(4, views[0])
    for _ in range(60):  # Until batch norm's statistics let the clips' differences through.
        network.train()(torch.tensor(np.stack(views[1::3])))
    alone = np.concatenate([score_views(network, [view]) for view in views])
    np.testing.assert_allclose(score_views(network, views), alone, atol=1e-6)
    assert np.abs(np.diff(alone, axis=0)).max(1).min() > 1e-4


def test_the_kept_weights_are_those_of_the_best_validation_epoch(tmp_path):
    network = torch.nn.Linear(1, 1)
    kept = state.TrainingState(network, FingerTips().optimisation(network, 9), tmp_path / "state")
    for number, (top1, loss) in enumerate([(0.2, 0.1), (0.6, 0.9), (0.6, 0.8), (0.5, 0.2)], 1):
        torch.nn.init.constant_(network.weight, number)
        kept.record(Epoch(train_loss=1, val_loss=loss, val_top1=top1), keep_best=True)
    assert kept.kept_epoch == kept.kept_weights()["weight"].item() == 3


@pytest.mark.parametrize(
    "stream",
    [
        {"use": "finger_tips"},
        {"use": "stgcn", "width": 0.125, "frames": 4, "dropout": 0.1},
        {"use": "tssi", "width": 0.125, "weights": "none", "rows": 32},
        {"use": "i3d", "width": 0.125, "weights": "none", "size_px": 16, "frames": 4},
    ],
    ids=lambda stream: stream["use"],
)
def test_a_resumed_training_ends_with_the_weights_of_an_unbroken_one(
    stream, toy_recipe, small_demo, tmp_path, monkeypatch, caplog
):
    settings = {"streams.tips": stream | {"epochs": 3, "batch_size": 6, "keep": "last"}}
    settings["features.signer"] = {"use": "signer_crop", "size_px": 20}

    def weights(out):
        slrkit.run(toy_recipe, data=small_demo, out=tmp_path / out, settings=settings, device="cpu")
        return (tmp_path / out / "model" / "tips.safetensors").read_bytes()

    unbroken = weights("unbroken")
    for file in slrkit.storage.cache_folder().glob("streams/*/*"):
        file.unlink()
    save = state.TrainingState.save_if_due
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(state.TrainingState, "save_if_due", lambda self: save(self) or 1 / 0)
        weights("broken")
    with caplog.at_level(logging.INFO):
        assert weights("broken") == unbroken
    assert "Resuming after epoch 1." in caplog.text


def test_running_out_of_memory_splits_the_batch_and_says_so(
    toy_recipe, small_demo, tmp_path, monkeypatch, caplog
):
    def loss(self, output, labels):
        if len(labels) > 3:
            raise torch.OutOfMemoryError
        return torch.nn.functional.cross_entropy(output, labels)

    monkeypatch.setattr(FingerTips, "loss", loss)
    settings = {"streams.tips.batch_size": 12}
    result = slrkit.run(toy_recipe, data=small_demo, out=tmp_path, settings=settings)
    assert "summed over 3 clips at a time" in caplog.text
    assert len(result.metrics["training"]["tips"]["history"]) == 20


def test_a_loss_that_blows_up_names_the_setting(toy_recipe, small_demo, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "run_epoch", lambda *args: float("nan"))
    with pytest.raises(slrkit.SlrkitError, match=r"Lower streams\.tips\.learning_rate"):
        slrkit.run(toy_recipe, data=small_demo, out=tmp_path, seed=99)
