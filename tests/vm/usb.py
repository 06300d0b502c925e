"""A socket on the guest's USB controller, by QEMU's usbredir protocol. The guest sees an ordinary USB device."""

import select
import struct
import time
from contextlib import suppress

_HELLO, _CONNECT, _DISCONNECT, _RESET, _INTERFACES, _ENDPOINTS = range(6)
_SET_CONFIGURATION, _GET_CONFIGURATION, _CONFIGURATION, _SET_SETTING, _GET_SETTING, _SETTING = range(6, 12)
_START_INTERRUPTS, _STOP_INTERRUPTS, _INTERRUPTS = range(15, 18)
_CANCEL, _CONTROL, _BULK = 21, 100, 101
_DONE, _CANCELLED, _STALLED = 0, 1, 4
_CAPABILITIES = 0b1110010  # device version, packet sizes, 64-bit ids and 32-bit lengths, which xHCI needs
_HIGH_SPEED, _NO_ENDPOINT = 2, 255


class UsbSocket:
    """Set `device` to plug one in, and to None to pull it out. It stays plugged in through a power cut."""

    def __init__(self):
        self.device = None

    def serve(self, connection):
        """Until QEMU is gone."""
        with suppress(struct.error, OSError):
            _Link(connection).carry(self)


class _Link:
    def __init__(self, connection):
        self._connection, self._device = connection, None
        self._reads = {}  # those that wait for data, by id: the endpoint and size

    def carry(self, socket):
        self._connection.sendall(struct.pack("<III64sI", _HELLO, 68, 0, b"optaxon tests", _CAPABILITIES))
        self._receive(struct.unpack("<4xI4x", self._receive(12))[0])
        while True:
            if select.select([self._connection], [], [], 0.01 if self._reads else 0.2)[0]:
                kind, size, number = struct.unpack("<IIQ", self._receive(16))
                body = self._receive(size)
                if self._device:
                    self._obey(kind, number, body)
            if self._device is not socket.device:
                self._swap(socket.device)
            self._answer_reads()

    def _receive(self, size):
        data = b""
        while len(data) < size:
            if not (more := self._connection.recv(size - len(data))):
                raise ConnectionResetError
            data += more
        return data

    def _send(self, kind, number=0, body=b""):
        self._connection.sendall(struct.pack("<IIQ", kind, len(body), number) + body)

    def _swap(self, device):
        if self._device:
            self._send(_DISCONNECT)
        self._device, self._reads = device, {}
        if device:
            device.firmware.power_up()
            self._describe(device)
            identity = (device.device_class, 0, 0, device.vendor, device.product, 0x100)
            self._send(_CONNECT, 0, struct.pack("<4B3H", _HIGH_SPEED, *identity))

    def _describe(self, device):
        columns = zip(*((number, *each.kind) for number, each in enumerate(device.interfaces)), strict=True)
        self._send(_INTERFACES, 0, struct.pack("<I32s32s32s32s", len(device.interfaces), *map(bytes, columns)))
        slots = [(_NO_ENDPOINT, 0, 0, 0)] * 32
        slots[0] = slots[16] = (0, 0, 0, 64)
        for number, interface in enumerate(device.interfaces):
            for each in interface.endpoints:
                slots[each.address >> 7 << 4 | each.address & 15] = (
                    each.kind,
                    each.interval,
                    number,
                    each.packet_bytes,
                )
        self._send(
            _ENDPOINTS, 0, struct.pack("<96B32H", *(value for column in zip(*slots, strict=True) for value in column))
        )

    def _obey(self, kind, number, body):
        if kind in (_SET_CONFIGURATION, _GET_CONFIGURATION):
            self._send(_CONFIGURATION, number, bytes([_DONE, 1]))
        elif kind in (_SET_SETTING, _GET_SETTING):
            self._send(_SETTING, number, bytes([_DONE, body[0], 0]))
        elif kind in (_START_INTERRUPTS, _STOP_INTERRUPTS):
            self._send(_INTERRUPTS, number, bytes([_DONE, body[0]]))
        elif kind == _CANCEL and number in self._reads:
            self._end_bulk(number, self._reads.pop(number)[0], _CANCELLED, 0)
        elif kind == _CONTROL:
            endpoint, request, request_type, _, value, index, size = struct.unpack_from("<4B3H", body)
            answer = self._device.control(request_type, request, value)
            status, data = _STALLED if answer is None else _DONE, (answer or b"")[:size]
            size = len(data) if endpoint & 0x80 else size
            header = struct.pack("<4B3H", endpoint, request, request_type, status, value, index, size)
            self._send(_CONTROL, number, header + data)
        elif kind == _BULK:
            endpoint, size, size_high = struct.unpack_from("<BxH4xH", body)
            if endpoint & 0x80:
                self._reads[number] = endpoint, size | size_high << 16
            else:
                self._device.firmware.hear(body[10:])
                self._end_bulk(number, endpoint, _DONE, size)

    def _answer_reads(self):
        """Each takes at most one message, and leaves what does not fit."""
        for number, (endpoint, size) in list(self._reads.items()):
            outbox = self._device.firmware.outbox[endpoint]
            earliest = next(each for each, (wanted, _) in self._reads.items() if wanted == endpoint)
            if number == earliest and outbox and outbox[0][0] <= time.monotonic():
                _, data = outbox.popleft()
                if data[size:]:
                    outbox.appendleft((0.0, data[size:]))
                del self._reads[number]
                self._end_bulk(number, endpoint, _DONE, len(data[:size]), data[:size])

    def _end_bulk(self, number, endpoint, status, size, data=b""):
        self._send(_BULK, number, struct.pack("<BBH4xH", endpoint, status, size & 0xFFFF, size >> 16) + data)
