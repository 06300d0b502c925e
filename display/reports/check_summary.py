"""The daily check and its trend in words."""

from collections.abc import Sequence

from ...core.daily_check import DailyCheck
from .summary import Summary, Table, number

# Each figure's heading, and the format of its value.
_FIGURES = {
    "throughput": ("Throughput", "+.1%"),
    "lamp": ("Lamp", "+.1%"),
    "colour": ("Colour", ".2%"),
    "shape": ("Shape", ".2%"),
    "ripple": ("Ripple", ".2%"),
    "shift_nm": ("Shift, nm", "+.2f"),
    "new_bad_pixels": ("Bad pixels", ".0f"),
}


def summarise_checks(checks: Sequence[DailyCheck]) -> Summary:
    """The headline is of the last."""
    last = checks[-1]
    if last.is_baseline:
        headline = "BASELINE SET. Nothing was compared: later checks are compared with this one."
    else:
        headline = "PASS" if last.passed else f"FAIL: {', '.join(last.failed)}"
    against = f", against the baseline of {last.baseline_time}" if last.baseline_time and not last.is_baseline else ""
    mark = " [simulated]" if last.origin == "simulated" else ""
    source = f"{last.time}, {last.instrument} at {last.probe}{against}.{mark}"
    unseen = [figure.name for figure in last.figures if figure.value is None]
    cautions = [f"Not assessed: {', '.join(unseen)}."] if unseen else []
    if unstored := sum(not check.result_stored for check in checks):
        cautions.append(f"{unstored} check(s) were stored without a result, and are judged by the default limits.")
    return Summary(headline, last.passed, [source, *last.advice], cautions, [_trend(checks)] if len(checks) > 1 else [])


def _trend(checks: Sequence[DailyCheck]) -> Table:
    header = ["Date, UTC", "Setting", "Result", *(heading for heading, _ in _FIGURES.values())]
    rows = [_trend_row(check) for check in checks]
    limits = {figure.name: figure.limit for check in checks for figure in check.figures}  # the latest
    if limits:
        cells = [number(limits[name], style.lstrip("+")) for name, (_, style) in _FIGURES.items()]
        rows.append(["", "", "limit", *cells])
    if len({(check.instrument, check.probe) for check in checks}) == 1:
        for row in (header, *rows):
            del row[1]  # the setting, which is the same in every row
    notes = [f"New baseline on {check.time[:10]}: {check.note}" for check in checks if check.note and check.passed]
    for check in checks:
        if others := [f"{each.name}={each.limit:g}" for each in check.figures if each.limit != limits[each.name]]:
            notes.append(f"Limits on {check.time[:10]}: {', '.join(others)}")
    return Table("Change from the baseline", header, rows, "; ".join(notes))


def _trend_row(check: DailyCheck) -> list[str]:
    values = {figure.name: figure.value for figure in check.figures}
    result = "pass" if check.passed else "FAIL"
    if faults := [name for name in check.failed if name not in _FIGURES]:  # a figure is marked in its own column
        result = f"FAIL: {', '.join(faults)}"
    row = [check.time[:10], f"{check.instrument}, {check.probe}", "baseline" if check.is_baseline else result]
    for name, (_, style) in _FIGURES.items():
        row.append(number(values.get(name), style) + ("!" if name in check.failed else ""))
    return row
