"""A disk with a volatile write cache, served to QEMU over NBD.

Killing QEMU on a plain file would keep every write that had left the guest, flushed or not.
"""

import os
import struct
from contextlib import suppress

BLOCK_BYTES = 4096
_EXPORT_NAME, _OPTION_REPLY, _UNSUPPORTED = 1, 0x3E889045565A9, 0x80000001
_READ, _WRITE, _DISCONNECT, _FLUSH = range(4)
_TAKES_FLUSHES, _REPLY = 0b101, 0x67446698


class Disk:
    def __init__(self, path):
        self._path = path
        self._cache = {}  # block by its offset
        self.ignores_flushes = False  # as a bad memory card does

    def lose_power(self, is_kept=lambda: False):
        """Each unflushed block is lost unless `is_kept()`."""
        self._cache = {offset: block for offset, block in self._cache.items() if is_kept()}
        self._flush()

    def serve(self, connection):
        """Until QEMU is gone."""
        with connection.makefile("rb") as stream, self._path.open("rb") as file, suppress(struct.error, OSError):
            self._greet(connection, stream)
            while True:
                command, handle, offset, size = struct.unpack(">6xHQQI", stream.read(28))
                data = b""
                if command == _READ:
                    data = self._read(file, offset, size)
                elif command == _WRITE:
                    blocks = struct.unpack(f"{BLOCK_BYTES}s" * (size // BLOCK_BYTES), stream.read(size))
                    self._cache.update(zip(range(offset, offset + size, BLOCK_BYTES), blocks, strict=True))
                elif command == _FLUSH and not self.ignores_flushes:
                    self._flush()
                elif command == _DISCONNECT:
                    return
                connection.sendall(struct.pack(">IIQ", _REPLY, 0, handle) + data)

    def _greet(self, connection, stream):
        connection.sendall(b"NBDMAGICIHAVEOPT\0\3")
        stream.read(4)
        while True:
            option, size = struct.unpack(">8xII", stream.read(16))
            stream.read(size)
            if option == _EXPORT_NAME:
                connection.sendall(struct.pack(">QH", self._path.stat().st_size, _TAKES_FLUSHES))
                return
            connection.sendall(struct.pack(">QIII", _OPTION_REPLY, option, _UNSUPPORTED, 0))

    def _read(self, file, offset, size):
        first = offset - offset % BLOCK_BYTES
        starts = range(first, offset + size, BLOCK_BYTES)
        data = b"".join(self._cache.get(start) or os.pread(file.fileno(), BLOCK_BYTES, start) for start in starts)
        return data[offset - first :][:size]

    def _flush(self):
        with self._path.open("r+b") as file:
            for offset, block in self._cache.items():
                os.pwrite(file.fileno(), block, offset)
        self._cache = {}
