"""What the operator has set, kept across a restart, so that a crash cannot quietly undo it."""

from typing import Any

from ...core.rules import USUAL_PATH_LENGTH_FACTOR, PathLengthFactor
from ...core.settings import Probe, Settings
from ...core.value import Value
from ...formats.sealed import Sealed


class Choices(Value):
    settings: Settings = Settings()
    probe: Probe = Probe()
    model_id: str | None = None
    blind: bool = False
    path_length_factor: PathLengthFactor = USUAL_PATH_LENGTH_FACTOR


class StoredChoices(Sealed):
    device: str
    configured: Choices
    chosen: Choices

    def recall(self, device: str, configured: Choices, flagged: set[str]) -> Choices:
        """A choice stands unless its flag was given, or its line of the configuration has changed since."""
        if device != self.device:
            return configured.model_copy(update={"blind": self.chosen.blind})
        chosen, then, now = (each.model_dump() for each in (self.chosen, self.configured, configured))
        return Choices.model_validate(_merged(chosen, then, now, flagged))


def _merged(chosen: dict[str, Any], then: dict[str, Any], now: dict[str, Any], flagged: set[str]) -> dict[str, Any]:
    merged = {}
    for name, value in now.items():
        if isinstance(value, dict):
            merged[name] = _merged(chosen[name], then[name], value, flagged)
        else:
            merged[name] = value if name in flagged or value != then[name] else chosen[name]
    return merged
