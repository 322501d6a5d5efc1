"""Works out one batch's gradients, by the fastest way that the device has."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from slrkit.interfaces.stream import Stream
from slrkit.networks.precision import mixed_precision
from slrkit.training.team import LaunchedTeam

_WARM_UP_PASSES = 2


@dataclass(frozen=True)
class _Recording:
    """A CUDA graph of one forward and backward pass, with the tensors that it reads and fills."""

    graph: torch.cuda.CUDAGraph
    views: Tensor
    labels: Tensor
    loss: Tensor
    gradients: tuple[Tensor | None, ...]


class Gradients:
    """Call it with a batch to set every parameter's gradient and get the mean loss.

    Args:
        clips_at_once: A larger batch goes through the network in pieces.
    """

    def __init__(self, stream: Stream, network: nn.Module, *, clips_at_once: int) -> None:
        self._stream, self._network = stream, network
        self._clips_at_once = clips_at_once
        self._parameters = [p for p in network.parameters() if p.requires_grad]
        self._device = self._parameters[0].device
        self._replays = stream.capturable and self._device.type == "cuda"
        self._recordings: dict[torch.Size, _Recording] = {}

    def __call__(self, views: Tensor, labels: Tensor) -> Tensor:
        views = views.to(self._device, non_blocking=True)
        labels = labels.to(self._device, non_blocking=True)
        pieces = -(-len(views) // self._clips_at_once)
        if self._replays and pieces == 1:
            return self._replay(views, labels)
        self._network.zero_grad()
        total = torch.zeros((), device=self._device)
        for part in zip(views.tensor_split(pieces), labels.tensor_split(pieces), strict=True):
            loss = self._loss(*part) * (len(part[0]) / len(views))
            loss.backward()
            total += loss.detach()
        return total

    def _loss(self, views: Tensor, labels: Tensor) -> Tensor:
        with mixed_precision(self._device, self._stream.precision):
            return self._stream.loss(self._network(views), labels)

    def _replay(self, views: Tensor, labels: Tensor) -> Tensor:
        # These networks are hundreds of small kernels: launching them takes longer than they run.
        if views.shape not in self._recordings:
            self._recordings[views.shape] = self._record(views.clone(), labels.clone())
        recording = self._recordings[views.shape]
        recording.views.copy_(views)
        recording.labels.copy_(labels)
        recording.graph.replay()
        for parameter, gradient in zip(self._parameters, recording.gradients, strict=True):
            if parameter.grad is not gradient:
                parameter.grad = gradient
        return recording.loss

    def _record(self, views: Tensor, labels: Tensor) -> _Recording:
        def one_pass() -> Tensor:
            self._network.zero_grad()
            loss = self._loss(views, labels)
            loss.backward()
            return loss.detach()

        buffers = [(buffer, buffer.clone()) for buffer in self._network.buffers()]
        side, graph = torch.cuda.Stream(self._device), torch.cuda.CUDAGraph()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(_WARM_UP_PASSES):
                one_pass()
        torch.cuda.current_stream().wait_stream(side)
        # The warm-up passes must not count in batch norm's statistics.
        for buffer, before in buffers:
            buffer.copy_(before)
        # Each recording's results are used before another replays, so they can share memory.
        pool = next((earlier.graph.pool() for earlier in self._recordings.values()), None)
        with torch.cuda.graph(graph, pool, side, capture_error_mode="thread_local"):
            loss = one_pass()
        return _Recording(graph, views, labels, loss, tuple(p.grad for p in self._parameters))


class TeamGradients(Gradients):
    """Call it in every process with its share of a batch, to set the whole batch's gradients.

    It returns the mean loss of the share. Torch's DistributedDataParallel would weigh unequal
    shares alike, wait for ever on an empty one, and put its exchange inside the CUDA graph.
    """

    def __init__(
        self, stream: Stream, network: nn.Module, team: LaunchedTeam, *, clips_at_once: int
    ) -> None:
        super().__init__(stream, network, clips_at_once=clips_at_once)
        self._team = team

    def __call__(self, views: Tensor, labels: Tensor) -> Tensor:
        if len(labels):
            loss = super().__call__(views, labels)
        else:
            self._network.zero_grad()
            loss = torch.zeros((), device=self._device)
        reached = [parameter.grad is not None for parameter in self._parameters]
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in self._parameters]
        flat = torch.cat([gradient.reshape(-1) for gradient in gradients])
        clips, *users = self._team.check_in([len(labels), *reached])
        self._team.add_up(flat.mul_(len(labels) / clips))
        sums = flat.split([gradient.numel() for gradient in gradients])
        for parameter, own, summed, used in zip(
            self._parameters, gradients, sums, users, strict=True
        ):
            # One that no share reached keeps no gradient, so that weight decay leaves it alone.
            if used:
                parameter.grad = own.copy_(summed.view_as(own))
        return loss
