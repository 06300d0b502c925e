"""Frames on their way to a recording, in blocks, through the disk thread."""

import shutil
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import structlog

from ...core.arrays import FloatArray
from ...core.clock import steady_s
from ...core.errors import UserError
from ...core.frame import Frame
from ...core.measurement import Opening, Outcome
from ...core.setup import Setup
from ...formats.output import make_folder, sync, whole_file
from ...formats.recording.database import DamagedRecording
from ...formats.recording.reader import Recording
from ...formats.recording.writer import RecordingWriter
from ...formats.sealed import set_aside
from ..configuration import RecordingOptions
from .disk_thread import DiskThread

_BLOCK_BYTES, _BLOCK_S = 2 << 20, 1.0
_CONTINUOUS_FILES = 8
_SETUP_BYTES = 100_000  # about what each stretch adds besides its frames
_RETRY_S = 5.0
_TOO_SLOW = "The disk cannot keep up with the frames."

log = structlog.get_logger()


def open_writer(path: Path) -> RecordingWriter:
    """A damaged recording is kept under another name, and the study goes on in a new one."""
    try:
        return RecordingWriter(path)
    except DamagedRecording:
        log.error("damaged recording set aside", kept=str(set_aside(path)))
        return RecordingWriter(path)


def store_blinding(path: Path, blind: bool, operator: str | None, reason: str | None) -> None:
    with closing(open_writer(path)) as writer:
        writer.set_blind(blind, operator, reason)


class MeasurementWriter:
    """One measurement, or one stretch of continuous recording. After a `failure` it stores nothing more."""

    def __init__(
        self,
        disk_thread: DiskThread,
        path: Path,
        opening: Opening,
        setup: Setup,
        model_json: bytes | None,
        make_room: Callable[[], None] | None = None,
    ) -> None:
        self._disk_thread, self._path = disk_thread, path
        self._is_measurement = opening.entry is not None
        self.failure: UserError | None = None
        self.size_bytes = self.frames = self.stored_frames = 0
        self._block: list[tuple[Frame, bool]] = []
        self._block_bytes, self._block_due_s = 0, 0.0
        self._block_limit_bytes = min(_BLOCK_BYTES, disk_thread.most_bytes // 8)
        self._writer: RecordingWriter | None = None
        self._number = self._inode = 0
        if make_room:
            self._submit(make_room)
        self._submit(partial(self._begin, opening, setup, model_json))

    def add(self, frame: Frame, accepted: bool) -> None:
        if not self._block:
            self._block_due_s = frame.stamp_s + _BLOCK_S
        self._block.append((frame, accepted))
        self.frames += 1
        self._block_bytes += frame.counts.nbytes
        self.size_bytes += frame.counts.nbytes
        if self._block_bytes >= self._block_limit_bytes or frame.stamp_s >= self._block_due_s:
            self._flush()

    def finish(self, outcome: Outcome | None, spectra: tuple[FloatArray, FloatArray] | None = None) -> Future[None]:
        """Done once everything is safe on disk; otherwise it raises."""
        self._flush()
        if outcome:
            self._submit(lambda: self._write(lambda writer: writer.finish(self._number, outcome, spectra)))
            self._submit(self._read_back)
        return self._disk_thread.submit(self._close)

    def _flush(self) -> None:
        block, size_bytes, self._block, self._block_bytes = self._block, self._block_bytes, [], 0
        if self._disk_thread.queued_bytes + size_bytes > self._disk_thread.most_bytes:
            self.failure = UserError(f"{_TOO_SLOW} Use a faster disk, or a longer exposure.")
        elif block:
            self._submit(partial(self._store, block), size_bytes)

    def _submit(self, work: Callable[[], None], size_bytes: int = 0) -> None:
        self._disk_thread.submit(partial(self._guarded, work), size_bytes)

    # The rest runs in the disk thread.

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            if self.failure is None:
                work()
        except UserError as error:
            self.failure = error
        except Exception as error:
            self.failure = UserError(f"Cannot write {self._path}: {error}. Check the disk's free space and rights.")

    def _begin(self, opening: Opening, setup: Setup, model_json: bytes | None) -> None:
        make_folder(self._path.parent)
        self._writer = open_writer(self._path)
        self._inode = self._path.stat().st_ino
        sync(self._path.parent)
        self._number = self._writer.begin(opening, setup, model_json)

    def _write(self, write: Callable[[RecordingWriter], None]) -> None:
        assert self._writer is not None
        write(self._writer)
        if self._has_lost_its_file():
            raise UserError(f"{self._path} was deleted or replaced while it was being written. Measure again.")

    def _has_lost_its_file(self) -> bool:
        return not self._path.exists() or self._path.stat().st_ino != self._inode

    def _rescue(self, writer: RecordingWriter) -> None:
        """All the earlier measurements would go for good as the file is closed."""
        kept = self._path.with_stem(f"{self._path.stem}.rescued-{time.time_ns()}")
        with suppress(UserError), whole_file(kept, overwrite=False) as scratch:
            scratch.touch(0o660)
            writer.rescue(scratch)

    def _store(self, block: list[tuple[Frame, bool]]) -> None:
        self._write(lambda writer: writer.add_frames(self._number, block))
        self.stored_frames += len(block)

    def _read_back(self) -> None:
        """SQLite can write into a damaged file without noticing."""
        with Recording(self._path) as recording:
            recording.confirm(self._number)

    def _close(self) -> None:
        if self._writer:
            with closing(self._writer):
                if self._is_measurement and self._has_lost_its_file():
                    self._rescue(self._writer)
                    raise self.failure or UserError(f"{self._path} was deleted or replaced. Measure again.")
        if isinstance(self.failure, DamagedRecording):
            with suppress(OSError):
                log.error("damaged recording set aside", kept=str(set_aside(self._path)))
        if self.failure:
            raise self.failure


class ContinuousRecorder:
    """Every frame, into numbered files of which the oldest are deleted. It always gives way to a measurement."""

    def __init__(self, disk_thread: DiskThread, folder: Path, options: RecordingOptions) -> None:
        self._disk_thread, self._folder, self._options = disk_thread, folder, options
        self._skipped = self._lost = 0  # each is counted by one thread
        self.problem: str | None = None
        self._file_limit_bytes = options.continuous_max_mb * 1e6 / _CONTINUOUS_FILES
        self._file_number = max((int(path.stem) for path in self._files()), default=0)
        self._file_bytes = self._file_limit_bytes  # so that each run starts a file
        self._stretch: MeasurementWriter | None = None
        self._resume_s = 0.0

    @property
    def unrecorded(self) -> int:
        return self._skipped + self._lost

    def add(self, frame: Frame, accepted: bool, describe: Callable[[], tuple[Opening, Setup]]) -> None:
        stretch = self._stretch
        if stretch and stretch.failure:
            self._pause(str(stretch.failure))
        elif self._disk_thread.queued_bytes > self._disk_thread.most_bytes // 2:
            self._pause(_TOO_SLOW)
        elif stretch and self._file_bytes + stretch.size_bytes >= self._file_limit_bytes:
            self.cut()
        if self._stretch is None:
            if steady_s() < self._resume_s:
                self._skipped += 1
                return
            self._stretch = self._open(*describe())
        self._stretch.add(frame, accepted)
        if self.problem and self._stretch.stored_frames:
            self.problem = None

    def cut(self) -> None:
        """End the stretch, since the setup is changing."""
        if self._stretch:
            self._stretch.finish(None)
            self._disk_thread.submit(partial(self._count_lost, self._stretch))
            self._file_bytes += self._stretch.size_bytes + _SETUP_BYTES
        self._stretch = None

    def _pause(self, cause: str) -> None:
        self.cut()
        self.problem, self._resume_s = f"Continuous recording is paused. {cause}", steady_s() + _RETRY_S

    def _open(self, opening: Opening, setup: Setup) -> MeasurementWriter:
        if self._file_bytes >= self._file_limit_bytes:
            self._file_number, self._file_bytes = self._file_number + 1, 0
        path = self._folder / f"{self._file_number:08}.sqlite"
        return MeasurementWriter(self._disk_thread, path, opening, setup, None, partial(self._make_room, path))

    # The rest runs in the disk thread.

    def _count_lost(self, stretch: MeasurementWriter) -> None:
        self._lost += stretch.frames - stretch.stored_frames

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]" * 8 + ".sqlite"))

    def _make_room(self, new: Path) -> None:
        if new.exists():
            return
        files = self._files()
        room_bytes = self._options.continuous_max_mb * 1e6 - 1.25 * self._file_limit_bytes
        while files and sum(path.stat().st_size for path in files) > room_bytes:
            oldest = files.pop(0)
            for part in self._folder.glob(f"{oldest.name}*"):
                part.unlink()
        if shutil.disk_usage(self._folder.parent).free < self._options.least_free_mb * 1e6 + self._file_limit_bytes:
            raise UserError("The disk is nearly full, and the rest is kept for measurements.")
