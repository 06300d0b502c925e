import gzip
import os
import sqlite3
from contextlib import closing

import pytest

from optaxon.core.errors import UserError
from optaxon.core.limits import MAX_FILE_BYTES
from optaxon.formats.reader import read_spectrum_file, read_study
from support.spectrum_files import PAIRS, TABLE, VALUES, assert_holds, read, refused, saved, zipped


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"\n\n\xfe\xfe" + bytes(60), "OPUS"),
        (b"\xd0\xcf\x11\xe0" + bytes(60), "XLS"),
        (zipped({"content.xml": "<a/>"}), "OpenDocument"),
        (zipped({"frames.npy": ""}), "NPZ"),
        (zipped({"a.txt": PAIRS}), "ZIP archive"),
        (gzip.compress(TABLE.encode(), mtime=0), "compressed"),
        (bytes(range(256)) * 4, "not text"),
        ('{"id": "0", "format_version": 1}', "a model"),
    ],
    ids=range(8),
)
def test_other_formats_are_refused_by_name(tmp_path, content, kind):
    assert kind in refused(tmp_path, content)


def test_a_suffix_names_a_binary_file_but_never_refuses_text(tmp_path):
    assert "Avantes" in refused(tmp_path, b"\x00\x00\x8cB" + bytes(60), "arm.TRM")
    assert_holds(read(tmp_path, PAIRS, "arm.TRM"), [VALUES])


@pytest.mark.parametrize("exposure", ["Integration time: 250.00 ms", "Integration time [ms]:  250,00"])
def test_avasoft_text(tmp_path, exposure):
    text = f"1100001U1\n{exposure}\nName: U1\0\0\0\nWave ;Reflectance\n[nm] ;[%]\n" + PAIRS.replace("\t", "; ")
    assert_holds(read(tmp_path, text), [VALUES], {"integration_ms": ["250"], "units": ["reflectance"]})


def test_another_database_is_refused_by_name(tmp_path):
    with closing(sqlite3.connect(tmp_path / "station.db")) as database:
        database.execute("create table a (b)")
    with pytest.raises(UserError, match=r"station\.db .*not an optaxon recording"):
        read_study(tmp_path / "station.db")


def test_what_is_not_a_file_of_usable_size_is_refused_at_once(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    os.truncate(saved(tmp_path, TABLE, "huge.csv"), MAX_FILE_BYTES + 1)
    for name, message in {"pipe": "a device", "huge.csv": "larger", "absent": "not exist"}.items():
        with pytest.raises(UserError, match=message):
            read_study(tmp_path / name)
    with pytest.raises(UserError, match="a folder"):
        read_spectrum_file(tmp_path)
    with pytest.raises(UserError, match=r"measurements\.sqlite"):  # read_study takes a folder for a station
        read_study(tmp_path)
