"""What the measurements so far say of each separation and fiber, for the operator page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.errors import UserError
from ...core.record import MeasurementRecord
from ...core.study import Study
from ...daemon.commands import GetRecords
from ...models.cohort.settings import PROBE_COLUMNS, probes_of
from ...models.settings_summary import summarise_settings
from ...study.ledger import start_worker
from ..feed import Feed
from ..reports.settings_table import settings_table

_WHAT_IT_TAKES = "To rank settings, measure three subjects of each of two labels at two settings or more."


@dataclass(frozen=True)
class SettingsView:
    """Points where two labelled groups allow a comparison, and otherwise a table."""

    conclusion: str
    scope: str = ""
    notes: Sequence[str] = ()
    points: Sequence[Mapping[str, object]] = ()
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()


class SettingsPanel:
    """Compares in a thread of its own, so that a visit's next step never waits for a comparison."""

    def __init__(self, feed: Feed) -> None:
        self.view, self.edition = SettingsView("", "reading the measurements"), 0
        self._feed = feed
        self._compared: list[MeasurementRecord] | None = None
        self._due = start_worker(self._compare)

    def follow(self, records: list[MeasurementRecord]) -> None:
        if records != self._compared:
            self._compared = records
            self._due.set()

    def _compare(self) -> None:
        cautions: list[str] = []
        try:
            with self._feed.client() as client:
                view = _view_settings(client.study(GetRecords(), cautions.append))
            self.view = replace(view, notes=[*cautions, *view.notes])
        except Exception as error:  # the thread must outlive any one failure, which the page shows
            self.view, self._compared = SettingsView(f"The settings could not be compared. {error}"), None
        self.edition += 1


def _view_settings(study: Study | None) -> SettingsView:
    if study is None:
        return SettingsView("", "no measurements yet", [_WHAT_IT_TAKES])
    obstacle = _WHAT_IT_TAKES
    if len(study.distinct("label")) > 1 and len(probes_of(study)) > 1:
        try:
            return _compared(replace(study, name="this station"))
        except UserError as error:
            obstacle = str(error)
    table = settings_table(summarise_settings(study))
    notes = ["Light and noise alone cannot name a best separation.", obstacle, table.caption]
    return SettingsView("", "light, noise and repeatability", notes, headings=table.header, rows=table.rows)


def _compared(study: Study) -> SettingsView:
    from ...models.signal.comparison import compare_settings  # not at the top: SciPy is slow to load

    found = compare_settings(study, PROBE_COLUMNS)
    groups = " + ".join(f"{count} {name}" for name, count in found.subjects.items())
    regions = ", ".join(f"{span.start:.4g}-{span.end:.4g}" for span in found.regions)
    points = [
        {name: each.setting.get(name, "") for name in PROBE_COLUMNS}
        | {"signal": each.signal, "low": each.low, "high": each.high, "best": each.setting == found.best}
        for each in found.settings
    ]
    notes = [f"Bars are 95% intervals. The region, {regions}, was chosen from these data.", *found.notes]
    return SettingsView(found.conclusion, f"{groups} at each setting", notes, points)
