"""What the USB and serial drivers share: they find the unit, and a session in its protocol does the rest."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol

from ..core.instrument import Instrument
from ..core.settings import Settings
from .protocol import Readout


class Session(Protocol):
    def describe(self) -> Instrument: ...
    def configure(self, settings: Settings) -> None: ...
    def read(self) -> Readout: ...
    def switch_lamp_off(self) -> None: ...


class WiredDriver:
    _session: Session

    def __init__(self) -> None:
        self._at_close = ExitStack()

    def _begin(self, start: Callable[[], Session]) -> Instrument:
        with self._failures_explained():
            self._session = start()
            self._at_close.callback(self._session.switch_lamp_off)
            return self._session.describe()

    def configure(self, settings: Settings) -> None:
        with self._failures_explained():
            self._session.configure(settings)

    def read(self) -> Readout:
        with self._failures_explained():
            return self._session.read()

    def close(self) -> None:
        self._at_close.close()

    def _explain(self, error: Exception) -> Exception:
        """The error itself, or one that adds what the wire can tell of its cause."""
        return error

    @contextmanager
    def _failures_explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if (explained := self._explain(error)) is error:
                raise
            raise explained from error
