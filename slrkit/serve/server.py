"""Runs the application on a port."""

import ipaddress
import logging
import socket
import ssl
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import uvicorn

from slrkit.errors import InputError
from slrkit.inference.live import Live
from slrkit.model import Model
from slrkit.serve.app import create_app
from slrkit.serve.settings import MAX_FRAME_BYTES, ServerSettings

logger = logging.getLogger(__name__)

_MAX_CONNECTIONS = 200
_SHUTDOWN_S = 5


class Server:
    """A model on a port. Making one takes the port; `run` answers on it.

    Attributes:
        url: The page's address.
    """

    def __init__(
        self,
        model: Model,
        settings: ServerSettings | None = None,
        *,
        host: str = "127.0.0.1",
        port: int = 8000,
        certificate: Path | None = None,
        key: Path | None = None,
    ) -> None:
        """Port 0 takes any free one. With a PEM `certificate` and its `key`, it speaks HTTPS."""
        settings = settings or ServerSettings()
        config = uvicorn.Config(
            create_app(model, replace(settings, hosts=(*settings.hosts, host))),
            ssl_certfile=certificate,
            ssl_keyfile=key,
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,  # frames are compressed already
            limit_concurrency=_MAX_CONNECTIONS,
            timeout_graceful_shutdown=_SHUTDOWN_S,
            log_level="warning",
        )
        try:
            config.load()
        except ssl.SSLError as error:
            raise InputError(
                f"{certificate}: not a PEM certificate with a matching key."
            ) from error
        self._server = uvicorn.Server(config)
        _warm_up(model)
        self._socket = _listen(host, port)
        address, port = self._socket.getsockname()[:2]
        if not ipaddress.ip_address(address).is_loopback:
            logger.warning("Anybody who can reach %s can use the server: it has no log-in.", host)
        name = "localhost" if ipaddress.ip_address(address).is_unspecified else host
        self.url = f"http{'s' * config.is_ssl}://{f'[{name}]' if ':' in name else name}:{port}/"

    def run(self) -> None:
        """Answer until Ctrl-C or `stop`."""
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def stop(self) -> None:
        """Make `run` return, from another thread."""
        self._server.should_exit = True


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # the second, for a name that can't be encoded
        raise InputError(
            f"can't listen on {host}, port {port}: {error}. Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, a small reply waits for the last to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _warm_up(model: Model) -> None:
    """Start the tracker's runtime before the first visitor, and before any two threads race to."""
    if cause := model.inputs.why_not_live():
        logger.warning("Live recognition is off: %s.", cause)
    else:
        Live(model).push(np.zeros((48, 64, 3), np.uint8))
