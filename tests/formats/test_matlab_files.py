import struct

import h5py
import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.drivers.replay import Replay
from optaxon.formats.reader import read_study
from support.command import SHARED_DATA, ask_lines, needs_shared_data
from support.raw_tables import flags, noisy, write_table
from support.spectrum_files import AXIS, TABLE_SPECTRA, VALUES, assert_holds, read, refused, saved
from support.vendor_files import cell, matlab5, matlab73

SPECTRA = np.array(TABLE_SPECTRA)
PLAIN = {"wavelengths": AXIS, "spectra": SPECTRA}


@pytest.fixture(params=[matlab5, matlab73])
def matlab(request):
    return request.param


@pytest.mark.parametrize("spectra", [SPECTRA, SPECTRA.T], ids=["rows", "columns"])
def test_the_spectra_and_their_columns_are_found_inside_structs(tmp_path, matlab, spectra):
    run = {"Lambda": AXIS, "S": spectra, "dark": spectra * 0, "t": [0, 0.5, 1], "age": [30, 41, 52]}
    about = {"labels": cell("ήπιος", "健康", "ήπιος"), "subject_id": [7, 8, 9], "separation_mm": 30, "DPF": 4}
    columns = {"time_s": ["0", "0.5", "1"], "age": ["30", "41", "52"], "label": ["ήπιος", "健康", "ήπιος"]}
    columns |= {"subject": ["7", "8", "9"], "separation_mm": ["30"] * 3}
    assert_holds(read(tmp_path, matlab({"run": run, "about": about})), SPECTRA, columns)


def test_the_axis_repeated_in_the_matrix_is_no_spectrum(tmp_path):
    assert_holds(read(tmp_path, matlab5({"wl": AXIS, "M": np.vstack([AXIS, SPECTRA[:2]]).T})), SPECTRA[:2])


def test_a_struct_for_each_scan(tmp_path, matlab):
    scans = cell(*({"wl": AXIS, "counts": row, "subject": f"p{n}"} for n, row in enumerate(SPECTRA)))
    assert_holds(read(tmp_path, matlab({"scans": scans})), SPECTRA, {"subject": ["p0", "p1", "p2"]})


def test_one_spectrum_and_an_axis_known_by_its_numbers(tmp_path, matlab):
    axis = np.linspace(650, 1000, 12)
    assert_holds(read(tmp_path, matlab({"a": axis, "b": VALUES * 3})), [VALUES * 3], axis=axis)


@pytest.mark.parametrize(
    ("name", "times"),
    [("time_ms", [0, 500, 6000]), ("time_min", [0, 0.5 / 60, 0.1]), ("time", 740_000 + np.array([0, 0.5, 6]) / 86_400)],
)
def test_times_become_seconds(tmp_path, name, times):
    assert_holds(read(tmp_path, matlab5(PLAIN | {name: times})), SPECTRA, {"time_s": ["0", "0.5", "6"]})


def test_names_say_the_units(tmp_path):
    study = read(tmp_path, matlab5({"wavenumbers": AXIS, "absorbance": SPECTRA}))
    assert (study.axis_unit, study.quantity) == ("1/cm", "absorbance")
    assert_holds(read(tmp_path, matlab5({"wavenumbers": [4, 3, 2, 1]} | PLAIN)), SPECTRA)


def test_a_square_matrix_needs_its_layout(tmp_path, matlab):
    square = np.vstack([SPECTRA, [1, 2, 3, 4]])
    data = matlab(PLAIN | {"spectra": square})
    assert "--layout rows or --layout columns" in refused(tmp_path, data)
    assert_holds(read_study(saved(tmp_path, data), layout="rows"), square)
    assert_holds(read_study(saved(tmp_path, data), layout="columns"), square.T)


def test_a_doubt_lists_the_variables_and_an_option_settles_it(tmp_path, matlab):
    data = matlab({"wl": AXIS, "left": {"X": SPECTRA, "label": "a"}, "right": {"X": 2 * SPECTRA}, "clock": [1, 2, 3]})
    message = refused(tmp_path, data)
    assert all(words in message for words in ("left.X (3x4), right.X (3x4), wl (4)", "--variables spectra=NAME"))
    study = read_study(saved(tmp_path, data), variables="spectra=right.X, time_ms=clock")
    assert_holds(study, 2 * SPECTRA, {"time_s": ["0.001", "0.002", "0.003"]})
    for wrong, cause in {
        "spectra=Y": "no numbers named 'Y'",
        "spectra=left.X,label=wl": "each of its 3",
        "X": "like",
    }.items():
        with pytest.raises(UserError, match=cause):
            read_study(saved(tmp_path, data), variables=wrong)


def test_a_matrix_with_no_axis_variable(tmp_path):
    path = saved(tmp_path, matlab5({"M": np.vstack([AXIS, SPECTRA]).T}))
    assert_holds(read_study(path, variables="axis=first", layout="columns"), SPECTRA)
    assert read_study(path, variables="axis=pixels", layout="rows").axis_unit == "pixel"
    with pytest.raises(UserError, match="axis=first"):
        read_study(path)


def test_two_clocks_are_not_chosen_between(tmp_path):
    assert "--variables time_s=NAME" in refused(tmp_path, matlab5(PLAIN | {"t": [1, 2, 3], "time": [4, 5, 6]}))


def test_a_label_that_cannot_be_read_is_named(tmp_path, matlab, caplog):
    assert_holds(read(tmp_path, matlab(PLAIN | {"label": [1j, 2j, 3j]})), SPECTRA)
    assert "label in data.txt is not plain numbers or text" in caplog.text


def test_a_bomb_or_a_huge_claim_is_refused(tmp_path, matlab):
    assert "unpacks to more than 16 MB" in refused(tmp_path, matlab(PLAIN | {"zeros": np.zeros((1500, 1500))}))
    data = matlab5({"c": cell(1, 2, 3)}, compressed=False)
    assert "damaged" in refused(
        tmp_path, data.replace(struct.pack("<4i", 5, 8, 1, 3), struct.pack("<4i", 5, 8, 1, 2**30))
    )


def test_hdf5_never_reads_another_file_or_fills_in_what_is_absent(tmp_path):
    other = saved(tmp_path, matlab73(PLAIN), "other.mat")
    layout = h5py.VirtualLayout((4, 3), "f8")
    layout[:] = h5py.VirtualSource(other, "spectra", (4, 3))

    def holding_itself(file):
        loop = file.create_dataset("loop", (1, 1), h5py.ref_dtype)
        loop[0, 0] = loop.ref

    for edit, cause in [
        (lambda file: file.update(spectra=h5py.ExternalLink(other, "spectra")), "links"),
        (lambda file: file.create_dataset("spectra", (4, 3), "f8", external=[(other, 0, 96)]), "links"),
        (lambda file: file.create_virtual_dataset("spectra", layout), "links"),
        (lambda file: file.create_dataset("spectra", (4, 10**12), "f8", chunks=(4, 1)), "unpacks to more"),
        (lambda file: file.create_dataset("spectra", (4, 3), "f8", chunks=(4, 1)), "incomplete"),
        (holding_itself, "levels"),
    ]:
        assert cause in refused(tmp_path, matlab73({"wl": AXIS}, edit))


@needs_shared_data
def test_a_real_file_holds_what_its_table_does():
    study, table = (read_study(SHARED_DATA / f"tissue/forearm_occlusion.{kind}") for kind in ("mat", "csv"))
    np.testing.assert_array_equal(study.spectra, table.spectra)
    np.testing.assert_allclose(study.axis, table.axis, atol=1e-4)
    np.testing.assert_allclose(study.column("time_s").astype(float), table.column("time_s").astype(float), atol=1e-3)


def test_trace_and_replay_give_what_the_table_gives(tmp_path):
    counts, times_s = noisy(20), 0.5 * np.arange(20)
    table = write_table(tmp_path / "arm.csv", counts, time_s=times_s)
    study = read_study(table)
    variables = {"wl": study.axis, "arm": study.spectra.T, "leg": study.spectra / 2, "t": times_s}
    path = saved(tmp_path, matlab73(variables), "arm.mat")
    assert ask_lines("trace", path, *flags(), "--variables", "spectra=arm") == ask_lines("trace", table, *flags())
    replay = Replay(str(path), {"variables": "spectra=arm", "rate_hz": "0"})
    np.testing.assert_array_equal(replay.open().axis, study.axis)
    np.testing.assert_array_equal(replay.read().counts, study.spectra[0].astype(np.float32))
