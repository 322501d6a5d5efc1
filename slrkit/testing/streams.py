"""What the core relies on in a stream."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import torch
from torch import nn

from slrkit.errors import ClipError
from slrkit.features.base import Feature
from slrkit.interfaces.stream import Stream
from slrkit.testing.contracts import expect, reloaded, stored
from slrkit.testing.samples import sample_features
from slrkit.training.scoring import score_views
from slrkit.training.trained import ViewSpec, restore_network, seeded

_GLOSSES = 5


def check_stream(stream: Stream, samples: Sequence[Mapping[str, Feature]] | None = None) -> None:
    """Check a stream's views, one training step and a saved network. Give it small options.

    Args:
        samples: Its `inputs` for at least two clips. The default is `sample_features` of several
            lengths, and a clip of one frame and one with no hands, for which ClipError is allowed.
    """
    usual = samples or [sample_features(stream, frames=n, seed=n) for n in (12, 31)]
    views = [_views(stream, features) for features in usual]
    for awkward in () if samples else ({"frames": 1}, {"frames": 12, "hands": False}):
        with suppress(ClipError):
            views.append(_views(stream, sample_features(stream, **awkward)))  # type: ignore[arg-type]
    train, test = zip(*views, strict=True)
    shapes = {view.shape for view in train}
    expect(stream, len(shapes) == 1, f"`train_view` must give one shape, not {sorted(shapes)}")
    spec = ViewSpec.of(test[0])
    with seeded(0):
        network = stream.build(_GLOSSES, spec.example())
        _check_step(stream, network, torch.from_numpy(np.stack(train)))
    probs = score_views(network, test)
    expect(stream, probs.shape[1:] == (_GLOSSES,), f"logits must be (B, K), not {probs.shape}")
    expect(stream, np.isfinite(probs).all(), "logits must be finite")
    beside = score_views(network, [test[0], test[0][::-1]])[0]
    expect(
        stream,
        np.allclose(beside, score_views(network, test[:1])[0], atol=1e-4),
        "in evaluation mode, a clip's logits must not depend on chance or on the rest of its batch",
    )
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    loaded = restore_network(reloaded(stream), _GLOSSES, spec, weights)
    same = np.allclose(score_views(loaded, test), probs, atol=1e-5)
    expect(stream, same, "all that the network learns must be in its `state_dict`")


def _views(stream: Stream, features: Mapping[str, Feature]) -> tuple[np.ndarray, np.ndarray]:
    before = stored(features)
    prepared = stream.prepare(features)
    test = stream.test_view(prepared)
    expect(stream, isinstance(test, np.ndarray), f"a view must be a numpy array, not {type(test)}")
    expect(stream, test.dtype != np.float64, "views must be float32, not float64")
    test = test.copy()
    train, again = (stream.train_view(prepared, np.random.default_rng(1)).copy() for _ in range(2))
    expect(stream, stored(features) == before, "it must leave its features unchanged")
    expect(stream, train.dtype == test.dtype, f"`train_view` gives {train.dtype}, not {test.dtype}")
    finite = np.isfinite(train).all() and np.isfinite(test).all()
    expect(stream, finite, "views must be finite; missing landmarks are NaN until you fill them")
    kept = np.array_equal(stream.test_view(prepared), test)
    expect(stream, kept, "views must leave what `prepare` gave unchanged")
    expect(stream, np.array_equal(train, again), "`train_view` must draw only from its `rng`")
    repeatable = np.array_equal(stream.test_view(stream.prepare(features)), test)
    expect(stream, repeatable, "`prepare` and `test_view` must involve no chance")
    return train, test


def _check_step(stream: Stream, network: nn.Module, batch: torch.Tensor) -> None:
    before = [parameter.detach().clone() for parameter in network.parameters()]
    optimisation = stream.optimisation(network, 4)
    loss = stream.loss(network.train()(batch), torch.arange(len(batch)) % _GLOSSES)
    expect(stream, loss.ndim == 0 and loss.isfinite(), "the loss must be one finite number")
    loss.backward()
    gradients = [p.grad for p in network.parameters() if p.grad is not None]
    expect(stream, all(g.isfinite().all() for g in gradients), "gradients must be finite")
    optimisation.optimizer.step()
    moved = not all(map(torch.equal, before, network.parameters()))
    expect(stream, moved, "a step of its optimiser must change the network")
