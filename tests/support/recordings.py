"""Recordings written without a daemon, through the writer that the daemon uses."""

import sqlite3
from contextlib import closing

import numpy as np

from optaxon.core.frame import Frame
from optaxon.core.instrument import Instrument
from optaxon.core.measurement import Entry, Opening, Outcome
from optaxon.core.quality import Quality
from optaxon.core.reasons import Reason
from optaxon.core.settings import Probe
from optaxon.core.setup import Setup
from optaxon.core.verdict import Verdict
from optaxon.formats.recording.reader import Recording
from optaxon.formats.recording.table import read_records
from optaxon.formats.recording.writer import RecordingWriter


class Archive:
    """Measurement n has the id `id_of(n)`, counts of 1000 n + pixel, and reflectance 1e-4 of that."""

    def __init__(self, folder, pixels=8):
        self.folder, self.path, self.pixels, self.count = folder, folder / "measurements.sqlite", pixels, 0

    @staticmethod
    def id_of(number):
        return f"{number:06x}abcdef"

    def counts_of(self, number):
        return (1000 * number + np.arange(self.pixels)).astype(np.float32)

    def add(
        self, subject, ending="completed", mm=20, verdict=None, blind=False, first_nm=700, geometry="standoff", **entry
    ):
        self.count += 1
        counts, probe = self.counts_of(self.count), Probe(separation_mm=mm, fiber_um=1000)
        instrument = Instrument(
            model="Unit", serial="1", raw_axis=first_nm + np.arange(self.pixels), active_pixels=(0, self.pixels)
        )
        opening = Opening(
            id=self.id_of(self.count),
            entry=Entry(subject=subject, **entry) if subject else None,
            started_unix_s=1.8e9 + self.count,
            instrument=instrument.name,
            origin="instrument",
            replayed=False,
            probe=probe,
            integration_ms=50,
            dark_id="d1",
            reference_id="r1",
            background_id=None,
            reference_geometry=geometry,
            model_id=None,
            blind=blind,
        )
        with closing(RecordingWriter(self.path)) as writer:
            number = writer.begin(opening, Setup(instrument=instrument, probe=probe), None)
            writer.add_frames(number, [(Frame(counts + 1, 1.0, 1.8e9), True), (Frame(counts * 2, 2.0, 1.8e9), False)])
            writer.add_frames(number, [(Frame(counts - 1, 3.0, 1.8e9), True)])
            if ending:
                outcome = Outcome(
                    ending=ending,
                    frames=2,
                    rejected={"motion": 1},
                    duration_s=2,
                    quantity="reflectance",
                    quality=Quality(),
                    flags=() if ending == "completed" else ("incomplete",),
                    verdict=verdict or Verdict((Reason.NO_MODEL,)),
                )
                writer.finish(number, outcome, (counts, counts / 10_000))
        return opening.id

    def write(self, method, *args):
        with closing(RecordingWriter(self.path)) as writer:
            getattr(writer, method)(*args)

    def execute(self, statement):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute(statement)

    def column(self, name):
        with Recording(self.path) as recording:
            return [row.to_cells().get(name, "") for row in read_records(recording)]
