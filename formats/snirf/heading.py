"""What a SNIRF file says about its subject, probe and origin."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from ...core.passage import Passage
from ...core.record import MeasurementRecord
from ...core.tissue import CHANGES_RANGE_NM

_UNKNOWN = "unknown"  # the format's own word


class Heading:
    """Of the first passage. A table has no record, and so no subject or date."""

    def __init__(self, passages: Iterator[Passage], records: Iterable[MeasurementRecord]) -> None:
        passage = next(passages)
        self._setup = passage.setup
        self._record = next((record for record in records if record.id == passage.measurement), None)
        frame = next(passage.frames)
        self._first_s, self._first_unix_s = frame.stamp_s - passage.zero_s, frame.unix_s

    def fields(self, zero_s: float) -> dict[str, Any]:
        """By their paths under /nirs. `zero_s` is the `time_s` of the first sample."""
        setup, record = self._setup, self._record
        began = datetime.fromtimestamp(self._first_unix_s + zero_s - self._first_s, UTC) if self._first_unix_s else None
        tags = {
            "SubjectID": record.subject if record and record.subject else _UNKNOWN,
            "MeasurementDate": began.date().isoformat() if began else _UNKNOWN,
            "MeasurementTime": began.time().isoformat("milliseconds") + "Z" if began else _UNKNOWN,
            "LengthUnit": "mm",
            "TimeUnit": "s",
            "FrequencyUnit": "Hz",
            "Software": f"optaxon {version('optaxon')}",
            "Origin": setup.instrument.origin,
            "PathLengthFactor": str(setup.rules.path_length_factor),
            "FirstSampleTime": str(zero_s),
            "Site": setup.site,
            "Flags": " ".join(setup.carried),
        }
        if record:
            tags |= {"RecordID": record.id, "RecordState": record.state, "Instrument": record.instrument}
        return {
            **{f"metaDataTags/{name}": text for name, text in tags.items() if text},
            "probe/wavelengths": CHANGES_RANGE_NM,  # the format wants some, so these are the ends of the fitted range
            "probe/sourcePos3D": [[0.0, 0.0, 0.0]],
            "probe/detectorPos3D": [[setup.probe.separation_mm, 0.0, 0.0]],
        }
