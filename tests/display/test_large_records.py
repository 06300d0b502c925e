"""Records that fill several messages, some damaged and some on another axis, on their way from a daemon to a page."""

import numpy as np
import pytest

from optaxon.core.limits import MAX_MESSAGE_BYTES, MAX_PIXELS
from optaxon.daemon.commands import GetRecords
from support.command import wait_for
from support.pages import Display
from support.recordings import Archive
from support.station import Station

ROWS = MAX_MESSAGE_BYTES // (4 * MAX_PIXELS) + 4
DAMAGED = 20


@pytest.fixture
def archive(tmp_path_factory):
    archive = Archive(tmp_path_factory.mktemp("large"), MAX_PIXELS)
    archive.add("S1", first_nm=600)
    for number in range(2, ROWS + 1):
        archive.add(f"S{number}", label="Control" if number < 5 else "control")
    archive.execute(f"UPDATE spectra SET crc = 0 WHERE measurement = {DAMAGED}")
    return archive


def test_every_sound_spectrum_arrives_beside_its_own_cells_and_the_rest_are_told_of(archive):
    numbers, cautions = [number for number in range(2, ROWS + 1) if number != DAMAGED], []
    with Station("sim:?pixels=288", path=archive.folder) as station:
        assert station.client.request(GetRecords(spectra=True))[0].earlier
        study = station.client.study(GetRecords(), cautions.append)
        assert study.column("subject").tolist() == [f"S{number}" for number in numbers]
        np.testing.assert_array_equal(study.spectra[:, 0], [archive.counts_of(n)[0] / 10_000 for n in numbers])
        assert study.distinct("label") == ["control"]
        assert [each[:25] for each in cautions] == ["1 measurement(s) on anoth", "Damaged parts of the reco"]
        assert [record.subject for record in station.client.records(GetRecords(before=3))] == ["S1", "S2"]

        def compared():
            status, _, body = display.request("/api/operator/0/records")
            return status == 200 and "Taken" in body and display.get("/api/operator/0/records")["settings"]

        with Display("--station", station.path, "--operator") as display:
            settings = wait_for(compared, "the table of settings")
    assert settings["rows"][0][1] == str(len(numbers))
    assert [note[:25] for note in settings["notes"][:2]] == [each[:25] for each in cautions]
