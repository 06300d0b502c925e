"""What the measurements so far say of each separation and fiber, for the operator page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.errors import UserError
from ...core.record import MeasurementRecord
from ...core.study import Study
from ...daemon.commands import GetRecords
from ...models.cohort.columns import listed
from ...models.cohort.selection import Selection
from ...models.cohort.settings import PROBE_COLUMNS, probes_of
from ...models.settings_summary import summarise_settings
from ...models.signal.options import SignalOptions
from ...study.ledger import start_worker
from ...study.recent_records import RECENT_MEASUREMENTS
from ..feed import Feed
from ..reports.settings_table import settings_table
from .operator_words import for_the_operator

MOST_MEASUREMENTS = 2000  # the daemon reads them all again after each step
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
                view = _view_settings(client.study(GetRecords(latest=MOST_MEASUREMENTS), cautions.append))
            if len(self._compared or ()) >= RECENT_MEASUREMENTS:
                cautions.append(f"This goes back {MOST_MEASUREMENTS:,} measurements at most.")
            self.view = replace(view, notes=[for_the_operator(note) for note in (*cautions, *view.notes)])
        except Exception as error:  # the thread must outlive any one failure, which the page shows
            trouble = for_the_operator(f"The settings could not be compared. {error}")
            self.view, self._compared = SettingsView(trouble), None
        self.edition += 1


def _view_settings(study: Study | None) -> SettingsView:
    if study is None:
        return SettingsView("", "no measurements yet", [_WHAT_IT_TAKES])
    obstacle = _WHAT_IT_TAKES
    labels, left_out = _two_commonest_labels(study)
    if len(labels) > 1 and len(probes_of(study)) > 1:
        try:
            view = _compared(replace(study, name="this station"), labels)
            return replace(view, notes=[*left_out, *view.notes])
        except UserError as error:
            obstacle = str(error)
    table = settings_table(summarise_settings(study))
    notes = [*left_out, "Light and noise alone cannot name a best separation.", obstacle, table.caption]
    return SettingsView("", "light, noise and repeatability", notes, headings=table.header, rows=table.rows)


def _two_commonest_labels(study: Study) -> tuple[tuple[str, ...], list[str]]:
    """By their subjects, with a note of any others. One slip in a label must not stop the comparison."""
    pairs = set(zip(study.column("label").tolist(), study.column("subject").tolist(), strict=True))
    labels = [label for label, _ in Counter(label for label, _ in sorted(pairs) if label).most_common()]
    others = listed([f"'{label}'" for label in labels[2:]])
    note = f"Only the two commonest labels are compared, and not {others}. Correct any slip under Today."
    return tuple(labels[:2]), [note] if labels[2:] else []


def _compared(study: Study, labels: tuple[str, ...]) -> SettingsView:
    from ...models.signal.comparison import compare_settings  # not at the top: SciPy is slow to load

    found = compare_settings(study, PROBE_COLUMNS, SignalOptions(selection=Selection(classes=labels)))
    groups = " + ".join(f"{count} {name}" for name, count in found.subjects.items())
    regions = ", ".join(f"{span.start:.4g}-{span.end:.4g}" for span in found.regions)
    points = [
        {name: each.setting.get(name, "") for name in PROBE_COLUMNS}
        | {"signal": each.signal, "low": each.low, "high": each.high, "best": each.setting == found.best}
        for each in found.settings
    ]
    notes = [f"Bars are 95% intervals. The region, {regions}, was chosen from these data.", *found.notes]
    return SettingsView(found.conclusion, f"{groups} at each setting", notes, points)
