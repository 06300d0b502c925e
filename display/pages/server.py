"""The display process: its listening socket, its life as a service, and its prompt end."""

import errno
import signal
import socket
import ssl
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from ...core.clock import steady_s
from ...core.errors import UserError
from ...systemd.notify import notify
from ..feed import Feed

_FEED_STUCK_S = 10.0
_TICKS_PER_S = 10


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(f"Port {port} is in use, perhaps by another display. Stop it, or choose --port.") from None
        if error.errno == errno.EACCES:
            raise UserError(f"You may not open port {port}. Choose one above 1023 with --port.") from None
        raise UserError(f"'{host}' is not a name or IPv4 address of this machine. Check --listen.") from None
    # Connections inherit this. Without it, each reply's body waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


class _PageServer(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, feeds: Sequence[Feed], on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._feeds, self._on_ready = feeds, on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()
        notify("READY=1")

    async def on_tick(self, counter: int) -> bool:
        """The watchdog is fed by the serving loop, and only while every feed's loop turns too."""
        if counter % _TICKS_PER_S == 0 and all(steady_s() - feed.alive_s < _FEED_STUCK_S for feed in self._feeds):
            notify("WATCHDOG=1")
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        notify("STOPPING=1")
        for connection in list(self.server_state.connections):  # a stalled browser must not hold up the end
            connection.transport.abort()
        await super().shutdown(sockets)


def serve(
    app: ASGIApp, listener: socket.socket, certificate: Path | None, feeds: Sequence[Feed], on_ready: Callable[[], None]
) -> None:
    """Until SIGTERM or Ctrl-C."""
    config = uvicorn.Config(
        app,
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ssl_certfile=certificate,
    )
    try:
        config.load()
    except (ssl.SSLError, OSError):
        raise UserError(f"{certificate} is not a readable PEM file with a private key and its certificate.") from None
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises the signal again once it has stopped
    for feed in feeds:
        feed.start()
    with suppress(KeyboardInterrupt):
        _PageServer(config, feeds, on_ready).run([listener])
