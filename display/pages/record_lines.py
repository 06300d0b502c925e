"""A measurement as a line of the operator page's list."""

from ...core.reasons import Reason
from ...core.record import Cells
from ...core.text import percent
from . import wording

_ENDINGS = {"timed_out": "Timed out", "cancelled": "Cancelled", "interrupted": "Interrupted", "voided": "Voided"}
_SHOWN = ("time", "subject", "label", "site", "note", "separation_mm", "fiber_um", "frames", "snr_median", "origin")


def record_line(cells: Cells, blind: bool) -> dict[str, str]:
    return {name: cells[name] for name in _SHOWN} | dict(zip(("kind", "result"), _result(cells, blind), strict=True))


def _result(cells: Cells, blind: bool) -> tuple[str, str]:
    if cells["state"] != "completed":
        return "withheld", _ENDINGS.get(cells["state"], "Not finished")
    if cells["verdict"] and not blind:
        return "verdict", f"{cells['verdict']} {percent(float(cells['probability']))}"
    codes = (f"{cells['flags']} {Reason.BLIND}" if blind else cells["withheld"]).split()
    reason = next(Reason(code) for code in codes if code in wording.REASONS)  # a correction's flag is no reason
    return "recorded" if reason in (Reason.BLIND, Reason.NO_MODEL) else "withheld", wording.REASONS[reason]
