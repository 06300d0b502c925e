"""A unit on the bus that may be the one wanted."""

from dataclasses import dataclass
from typing import Protocol

from ...core.errors import UserError
from ..ocean.unit import OceanUnit


class UsbCandidate(Protocol):
    model: str

    def open(self) -> OceanUnit:
        """Raise Unavailable if it is busy, forbidden or gone."""

    def release(self, reset: bool) -> None: ...


@dataclass
class Unsupported:
    """An Ocean product that pyseabreeze has no class for."""

    model: str

    def open(self) -> OceanUnit:
        raise UserError(
            f"pyseabreeze does not support the {self.model}. For a Flame-NIR or an FX, use usb:?backend=cseabreeze."
        )

    def release(self, reset: bool) -> None:
        pass
