import numpy as np

from optaxon.core.frame import Frame
from optaxon.core.study import Study
from optaxon.models.model_file import save_model
from optaxon.models.training.options import TrainOptions
from optaxon.models.training.train import train_model
from support.command import refusal
from support.in_process import invoke, invoke_json
from support.recordings import Archive
from support.spectrum_files import AXIS, OCEANVIEW, TABLE, VALUES, saved


def test_json_gives_the_first_spectrum_with_null_for_a_gap(tmp_path):
    got = invoke_json("inspect", saved(tmp_path, OCEANVIEW.replace("12.5", "NaN")))
    assert (got["format"], got["spectra"], got["integration_ms"]) == ("OceanView text", 1, 250)
    assert (got["axis"], got["values"]) == (AXIS, [None, *VALUES[1:]])


def test_a_table_in_words_keeps_control_codes_from_the_terminal(tmp_path):
    shown = invoke("inspect", saved(tmp_path, TABLE.replace("ill", "\x1b[2Jill"))).stdout
    assert "700.5 to 703.75, 4 points" in shown
    assert r"healthy (2), \x1b[2Jill (1)" in shown


def test_a_fault_is_one_plain_message(tmp_path):
    assert "data.txt, line 3: 'x'" in refusal("inspect", saved(tmp_path, TABLE.replace("3.5", "x")), "--json")


def test_a_model_is_described_without_its_weights_or_subjects(tmp_path):
    ill = np.arange(16) % 2
    spectra = np.random.default_rng(0).normal(1, 0.01, (16, 40)) + np.outer(ill, np.hanning(40))
    columns = {"subject": np.arange(16).astype(str), "label": np.where(ill, "ill", "well")}
    model = train_model(Study(np.arange(700.0, 740), spectra, columns), TrainOptions(method="taxonomic", folds=0)).model
    save_model(model, tmp_path / "model.json")
    got = invoke_json("inspect", tmp_path / "model.json")
    assert (got["kind"], got["id"], got["subjects"], sorted(got["classes"])) == ("model", model.id, 16, ["ill", "well"])
    assert not {"views", "subject_digests"} & set(got)
    assert f"{model.id}, method taxonomic" in invoke("inspect", tmp_path / "model.json").stdout


def test_a_continuous_recording_lasts_until_its_last_frame(tmp_path):
    archive = Archive(tmp_path)
    archive.add(None, ending=None)
    archive.write("add_frames", 1, [(Frame(archive.counts_of(1), 91.0, 1.8e9 + 90), True)])
    assert "2027-01-15T08:00:01+00:00 to 2027-01-15T08:01:30+00:00" in invoke("inspect", archive.path).stdout
