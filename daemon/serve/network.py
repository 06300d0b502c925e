"""The TCP sockets, which admit enrolled CURVE keys and nothing else."""

import socket

import structlog
import zmq
from zmq.utils import z85

from ...core.errors import UserError
from ...formats.output import whole_file
from ..configuration import NetworkOptions
from ..keys import Address, KeyRing, Role

Socket = zmq.Socket[bytes]
_DOMAIN = b"optaxon"

log = structlog.get_logger()


class Gate:
    """Tells ZeroMQ at each handshake whether the key is enrolled. It must be listening before anything binds."""

    def __init__(self, context: zmq.Context[Socket], ring: KeyRing, options: NetworkOptions) -> None:
        self._ring, self._options = ring, options
        listen = options.listen or ""
        self._host = f"[{listen}]" if ":" in listen and not listen.startswith("[") else listen  # IPv6 needs brackets
        self._pair = ring.own_pair()
        self.roles: dict[str, Role] = {}
        self.reload()
        self.socket = context.socket(zmq.REP)
        self.socket.bind("inproc://zeromq.zap.01")

    def reload(self) -> bool:
        """Whether a key has been revoked since the last look."""
        before, self.roles = self.roles, {each.public_key: each.role for each in self._ring.enrolments()}
        return not before.keys() <= self.roles.keys()

    def answer(self) -> None:
        version, request_id, domain, address, _, mechanism, *credentials = self.socket.recv_multipart()
        key = z85.encode(credentials[0]) if mechanism == b"CURVE" and domain == _DOMAIN else b""
        if key.decode() not in self.roles:  # it may have been enrolled this instant
            self.roles |= {each.public_key: each.role for each in self._ring.enrolments()}
        admitted = key.decode() in self.roles
        if not admitted:
            log.debug("key refused", address=address.decode())
        status_code, user_id = (b"200", key) if admitted else (b"400", b"")
        self.socket.send_multipart([version, request_id, status_code, b"", user_id, b""])

    def bind(self, listener: Socket, port: int) -> None:
        listener.curve_server = True
        listener.curve_secretkey = self._pair.secret_key.encode()
        listener.zap_domain = _DOMAIN
        listener.setsockopt(zmq.ZAP_ENFORCE_DOMAIN, 1)
        listener.ipv6 = ":" in self._host
        try:
            listener.bind(f"tcp://{self._host}:{port}")
        except zmq.ZMQError as error:
            raise UserError(
                f"Cannot listen on {self._host}:{port} ({error.strerror}). "
                "Give an address of this machine, and a free port."
            ) from None

    def write_address(self) -> None:
        everywhere = self._host in ("*", "0.0.0.0", "[::]")
        address = Address(
            station_key=self._pair.public_key,
            host=socket.gethostname() if everywhere else self._host,
            publish_port=self._options.publish_port,
            control_port=self._options.control_port,
        )
        with whole_file(self._ring.address_path, overwrite=True) as scratch:
            scratch.write_text(address.model_dump_json(indent=1))
