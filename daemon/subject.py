"""The subject's side of a station: all that belongs to the person under the probe."""

from ..core.calibration import Background
from .messages import MeasurementReport, VisitReport


class Subject:
    """Anyone may read its fields. Only its methods change them."""

    def __init__(self) -> None:
        self.code: str | None = None
        self.site = ""  # as entered for the measurement under way
        self.report: MeasurementReport | None = None  # of the latest measurement, with its verdict
        self.visit: VisitReport | None = None  # if that measurement completed a visit
        self.background: Background | None = None
        self.being_measured = False  # whether the frames now arriving are a measurement's
        self.measurements_ended = 0  # since the daemon started, on any subject
        self._background_owner: str | None = None

    def change(self, code: str | None) -> None:
        """A background belongs to the first subject who is named after it was taken, and to nobody else."""
        if self._background_owner not in (None, code):
            self.background = None
        self.code = self._background_owner = code
        self.set_report(None)

    def correct_code(self, code: str) -> None:
        """The person is the same, so their background stays."""
        self.code = self._background_owner = code

    def set_background(self, background: Background | None) -> None:
        self.background, self._background_owner = background, None

    def set_site(self, site: str) -> None:
        self.site = site

    def set_report(self, report: MeasurementReport | None) -> None:
        """Whatever replaces or clears the latest measurement does the same to its visit's verdict."""
        self.report, self.visit = report, None

    def set_visit(self, visit: VisitReport) -> None:
        self.visit = visit

    def withdraw_report(self) -> None:
        """Its visit's verdict is withdrawn by itself, with a message that says so."""
        self.report = None

    def set_being_measured(self, being_measured: bool) -> None:
        self.being_measured = being_measured

    def end_measurement(self) -> None:
        """Call it however the measurement ended, once nothing more will be stored."""
        self.being_measured = False
        self.measurements_ended += 1
