"""Connects to a Ray cluster, or starts one that only this machine can reach."""

import logging
import os
import re
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest import mock

import ray
from ray._private import node, ray_constants

from slrkit.errors import InputError

LOCAL = "local"
_CONNECT_TIMEOUT_S = 10


@contextmanager
def connection(address: str) -> Iterator[None]:
    """Be connected inside the block. A connection that the caller has made is used as it is."""
    if ray.is_initialized():
        yield
        return
    with (
        mock.patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0", RAY_COLOR_PREFIX="0"),
        # Under `uv run`, Ray would copy the current folder, videos and all, to every node.
        mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
    ):
        try:
            if address == LOCAL:
                _start()
            else:
                _connect(address)
            yield
        finally:
            ray.shutdown()


def _start() -> None:
    with ExitStack() as stack:
        # Ray's one-machine mode, its default outside Linux. It binds to loopback, where it would
        # otherwise probe an outside address and listen on every interface.
        one_machine = {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}
        stack.enter_context(mock.patch.dict(os.environ, one_machine))
        stack.enter_context(mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
        # Even with the dashboard and usage statistics off, Ray starts the dashboard's process,
        # which asks cloud metadata services where it is running. No option prevents that.
        stack.enter_context(mock.patch.object(node.Node, "start_api_server"))
        ray.init(LOCAL, include_dashboard=False, logging_level=logging.ERROR)


def _connect(address: str) -> None:
    place = re.fullmatch(r"\[?([\w.:-]+?)\]?:(\d{1,5})", address)
    if address != "auto" and not (place and int(place[2]) < 1 << 16):
        raise InputError(f"the Ray address {address!r} is not local, auto or the head's HOST:PORT.")
    try:
        if place:
            # Ray itself would retry for minutes.
            socket.create_connection((place[1], int(place[2])), _CONNECT_TIMEOUT_S).close()
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"no Ray cluster could be joined at {address}: {str(error).rstrip('.')}. Run slrkit on "
            "one of the cluster's nodes, after `ray start`."
        ) from error
