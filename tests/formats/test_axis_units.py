"""An axis that is not in nm never passes for nm."""

from dataclasses import replace

import numpy as np
import pytest

import optaxon
from optaxon.core.errors import UserError
from optaxon.core.reasons import Reason
from optaxon.display.reports.charts import axis_title
from optaxon.engine.batch import judge_study
from optaxon.formats.playback import Playback
from optaxon.formats.raw_frames.options import RawOptions
from optaxon.formats.stack import with_facts
from optaxon.models.cohort.description import describe_cohort
from optaxon.models.frozen import FrozenModel
from optaxon.models.model_file import load_model, save_model
from optaxon.models.training.train import TrainOptions, train_model
from support.spectrum_files import AXIS, PAIRS, TABLE_SPECTRA, read, refused, saved
from support.vendor_files import matlab5


@pytest.fixture(scope="module")
def in_nm():
    return on_instrument(optaxon.simulate_cohort(6, seed=1), "old")


@pytest.fixture(scope="module")
def in_wavenumbers(in_nm):
    return with_facts(in_nm, axis_unit="cm-1")


@pytest.mark.parametrize(
    ("table", "unit"),
    [
        ("Wavenumber\tvalue\n" + PAIRS, "1/cm"),
        ("Wavelength (µm)\tvalue\n" + PAIRS, "um"),
        ("Wavelength (nm)\tvalue\n" + PAIRS, "nm"),
        ("subject,700 cm-1,701 cm-1,702 cm-1\np1,1,2,3\n", "1/cm"),
        ("subject,700,701,702\np1,1,2,3\n", "nm"),
    ],
    ids=range(5),
)
def test_a_tables_unit_is_kept_when_it_is_written_again(tmp_path, table, unit):
    optaxon.write_study(read(tmp_path, table), tmp_path / "again.csv")
    assert optaxon.read_study(tmp_path / "again.csv").axis_unit == unit


def test_units_are_not_mixed(tmp_path):
    saved(tmp_path, PAIRS, "a.txt")
    saved(tmp_path, "Wavenumber\tvalue\n" + PAIRS, "b.txt")
    assert "the unit 1/cm" in refused(tmp_path, "subject,file\n1,a.txt\n2,b.txt\n")


def test_another_unit_gives_no_tissue_values(tmp_path, in_nm, in_wavenumbers):
    assert optaxon.oxygen(in_nm.take(np.arange(1)))[0].saturation
    assert optaxon.oxygen(in_wavenumbers.take(np.arange(1)))[0].absent == ("range",)
    frames = saved(tmp_path, matlab5({"wavenumber": AXIS, "spectra": TABLE_SPECTRA, "t": [1, 2, 3]}))
    with pytest.raises(UserError, match="is in 1/cm"):
        Playback(frames, RawOptions(dark="0", integration_ms=10, separation_mm=30))


def test_a_model_holds_to_its_own_unit(tmp_path, in_nm, in_wavenumbers):
    for own, other in ((in_nm, in_wavenumbers), (in_wavenumbers, in_nm)):
        trained = train_model(own, TrainOptions(method="taxonomic", folds=0)).model
        save_model(trained, path := tmp_path / f"{len(own.columns)}.json")
        model = load_model(path)
        assert all(Reason.MODEL_RANGE not in verdict.withheld for verdict in judge_study(model, own))
        assert all(Reason.MODEL_RANGE in verdict.withheld for verdict in judge_study(model, other))
        with pytest.raises(UserError, match="The model's axis is in"):
            optaxon.transfer(model, on_instrument(own, "old"), on_instrument(other, "new"))


def test_a_model_of_the_first_format_takes_any_unit(in_nm, in_wavenumbers):
    stored = train_model(in_nm, TrainOptions(method="taxonomic", folds=0)).model.model_dump()
    del stored["axis_unit"]
    model = FrozenModel.model_validate(stored | {"format_version": 1})
    assert all(Reason.MODEL_RANGE not in verdict.withheld for verdict in judge_study(model, in_wavenumbers))


@pytest.mark.parametrize(
    ("headings", "title"),
    [
        ("700,800,900", "Wavelength, nm"),
        ("900 nm,1300 nm,1700 nm", "Wavelength, nm"),
        ("700 cm-1,800 cm-1,900 cm-1", "Wavenumber, 1/cm"),
        ("900,1300,1700", "Spectral position, in the file's units"),
    ],
)
def test_a_report_names_the_unit_where_it_is_known(tmp_path, headings, title):
    study = read(tmp_path, f"subject,label,{headings}\np1,ill,1,2,3\n")
    assert axis_title(describe_cohort(study, np.array([0])).axis_unit) == title


def on_instrument(study, name):
    return replace(study, columns={**study.columns, "instrument": np.full(len(study), name)})
