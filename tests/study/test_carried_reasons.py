"""What a station withheld, voided or kept blind stays so, whichever way its spectra are read."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import optaxon
from optaxon.core.carried import carried_by_rows
from optaxon.core.errors import UserError
from optaxon.core.measurement import Entry, Goal
from optaxon.core.reasons import Reason
from optaxon.core.verdict import Verdict
from optaxon.daemon import commands
from optaxon.engine.tracing import trace_passages
from optaxon.formats.playback import Playback
from optaxon.formats.recording.reader import Recording
from optaxon.formats.recording.table import read_records
from optaxon.formats.recording.writer import Amendment
from optaxon.models.settings_summary import summarise_settings
from support.command import SHARED_DATA, needs_shared_data
from support.recordings import Archive
from support.station import Station
from support.studies import made_up_study, saved, with_columns

# flags, withheld, state, and what travels
ROWS = [
    ("", "", "completed", ""),
    ("", "unlike_training undecided model_probe no_model", "completed", ""),
    ("reference_old", "reference_old", "completed", "reference_old"),
    ("", "too_noisy undecided", "completed", "too_noisy"),
    ("", "", "timed_out", "incomplete"),
    ("", "", "cancelled", "incomplete"),
    ("", "", "interrupted", "incomplete"),
    ("", "", "voided", "voided"),
    ("Dark_Old; motion", "", "Timed_out", "dark_old motion incomplete"),
    ("checked by hand", "", "Ohio", ""),
    ("", "blind", "completed", "blind"),
]


@pytest.fixture(scope="module")
def model():
    return optaxon.train(made_up_study(), "taxonomic", benchmarks=False, jobs=1)


def marked(rows):
    """Copies of one spectrum that the model gives a verdict for."""
    flags, withheld, state, _ = zip(*rows, strict=True)
    return with_columns(made_up_study().take(np.zeros(len(rows), int)), flags=flags, withheld=withheld, state=state)


def first_rows(study, name, *cells):
    return with_columns(study, **{name: [*cells, *[""] * (len(study) - len(cells))]})


def test_predict_withholds_what_the_station_did_but_not_the_old_models_reasons(model, tmp_path):
    predictions = optaxon.predict(model, saved(marked(ROWS), tmp_path / "export.csv"))
    assert [" ".join(each.withheld) for each in predictions] == [row[-1] for row in ROWS]
    assert [each.label for each in predictions] == [None if row[-1] else "control" for row in ROWS]
    assert predictions[-1].best_guess is predictions[-1].guess_probabilities is None


def test_every_reason_travels_in_the_flags(model):
    predictions = optaxon.predict(model, marked([(reason, "", "completed", "") for reason in Reason]))
    assert [each.withheld for each in predictions] == [(reason,) for reason in Reason]


def test_reasons_survive_a_spreadsheet(tmp_path):
    with saved(marked(ROWS), tmp_path / "export.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    with (tmp_path / "saved.csv").open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter=";", quoting=csv.QUOTE_ALL).writerows([[name.title() for name in header], *rows])
    found = carried_by_rows(optaxon.read_study(tmp_path / "saved.csv"))
    assert [" ".join(reasons) for reasons in found] == [row[-1] for row in ROWS]


def test_deleting_the_withheld_column_unblinds_nothing():
    study = made_up_study().take(np.arange(3))
    study = with_columns(study, state="completed", blind=["yes", "yes", "no"], verdict=["", "ill", ""])
    assert carried_by_rows(study) == [(Reason.BLIND,), (), ()]


@needs_shared_data
def test_an_export_of_the_first_release_keeps_its_reasons():
    study = optaxon.read_study(SHARED_DATA / "released" / "efbe0b6" / "export.csv")
    assert carried_by_rows(study)[:3] == [(), (Reason.TOO_NOISY, Reason.VOIDED), (Reason.TOO_NOISY,)]


def test_evaluate_counts_them_as_withheld(model):
    study = first_rows(made_up_study(seed=1, prefix="n"), "flags", "reference_old", "incomplete motion")
    reasons = optaxon.evaluate(model, study).reasons
    assert (reasons["reference_old"], reasons["incomplete"]) == (1, 1)


def test_a_recordings_frames_carry_its_later_corrections(tmp_path):
    archive = Archive(tmp_path)
    expected = {
        archive.add("clean", verdict=Verdict((Reason.UNDECIDED, Reason.TOO_NOISY))): set(),
        archive.add("short", "timed_out"): {"incomplete"},
        (voided := archive.add("voided")): {"voided"},
        (moved := archive.add("moved")): {"reference_of_other_setting"},
        archive.add("killed", None, blind=True): {"incomplete", "blind"},
        archive.add(None, None, blind=True): {"blind"},
    }
    said = {"unix_s": 1.8e9, "operator": "me", "reason": "test"}
    archive.write("amend", [Amendment(measurement_id=voided, field="void", value="yes", **said)])
    archive.write("amend", [Amendment(measurement_id=moved, field="separation_mm", value="25", **said)])
    frames = list(trace_passages(Playback(archive.path).passages))
    watched = set().union(*expected.values(), {"undecided", "too_noisy"})
    assert len(frames) == 3 * len(expected)
    assert all(set(frame.withheld) & watched == expected[frame.measurement] for frame in frames)


def test_a_replayed_table_withholds_row_by_row_and_cannot_be_unblinded_elsewhere(model, tmp_path):
    optaxon.save_model(model, tmp_path / "model.json")
    table = saved(marked(ROWS), tmp_path / "export.csv")
    with Station(f"replay:{table}?loop=true&rate_hz=50", "--model", tmp_path / "model.json") as station:
        with station.client.subscribe("result") as subscription:
            results = [subscription.receive(10).message for _ in range(2 * len(ROWS))]
        for result in results:
            expected = ROWS[result.frame % len(ROWS)][-1]
            assert (" ".join(result.withheld), result.label) == (expected, None if expected else "control")
    table = saved(marked(ROWS[-1:]), tmp_path / "blind.csv")
    with Station(f"replay:{table}?loop=true&rate_hz=50", "--model", tmp_path / "model.json") as station:
        station.client.run(commands.Measure(entry=Entry(subject="again"), goal=Goal(frames=2)))
        station.client.run(commands.SetBlind(blind=False, reason="Only the copy"))
        (again,) = optaxon.predict(model, station.path)
        assert (again.withheld, again.best_guess) == ((Reason.BLIND,), None)
        assert optaxon.read_study(station.path).distinct("verdict") == []


def test_a_tile_row_does_not_reach_the_model(model, caplog):
    study = made_up_study()
    with_tile = study.take(np.r_[0, : len(study)])
    with_tile = replace(with_tile, spectra=np.vstack([np.linspace(1, 90, study.axis.size), study.spectra]))
    trained = optaxon.train(first_rows(with_tile, "flags", "not_tissue"), "taxonomic", benchmarks=False, jobs=1)
    assert "Left out 1 unsound row (1 not_tissue)." in caplog.text
    assert optaxon.predict(trained, with_tile) == optaxon.predict(model, with_tile)


def test_analyses_leave_out_and_count_unsound_and_blind_rows(model, caplog):
    unsound = ["dark_missing", "dark_old", "dark_drifted", "reference_missing", "reference_old", "lamp_drift"]
    study = first_rows(made_up_study(prefix="n", seed=1), "flags", *unsound, "reference_of_other_setting", "incomplete")
    study = first_rows(first_rows(study, "state", *[""] * 8, "voided"), "withheld", *[""] * 9, "blind")
    assert sum(map(len, optaxon.split(study))) == len(study) - 9
    assert summarise_settings(study).settings[0].measurements == len(study) - 8
    searched = optaxon.analyse_signal(study, permutations=99).findings.notes
    confirmed = optaxon.analyse_signal(study, model=model, permutations=99).findings.notes
    for said in (caplog.text, " ".join(searched), " ".join(confirmed)):
        assert all(part in said for part in ("1 blind row", "8 unsound rows", "Kept 1 flagged row (1 incomplete)"))


def test_a_flagged_row_with_no_spectrum_is_not_said_to_be_kept():
    study = first_rows(made_up_study(), "flags", "incomplete")
    study.spectra[0] = np.nan
    assert "Kept" not in " ".join(optaxon.analyse_signal(study, permutations=99).findings.notes)


def test_nothing_is_learned_from_a_study_that_is_all_blind_or_unsound(model):
    study = made_up_study(prefix="n", seed=1)
    for analyse in (optaxon.train, optaxon.split, lambda rows: optaxon.analyse_signal(rows, model=model)):
        with pytest.raises(UserError, match="still blind"):
            analyse(with_columns(study, withheld="blind"))
        with pytest.raises(UserError, match="60 reference_old"):
            analyse(with_columns(study, flags="reference_old"))


def test_an_undecided_scan_counts_towards_no_visit_once_its_separation_is_corrected(model, tmp_path):
    archive, guess = Archive(tmp_path), dict(zip(model.classes, (0.55, 0.45), strict=True))
    scan_id = archive.add("A", verdict=Verdict((Reason.UNDECIDED,), model.classes[0], guess), geometry="sphere")

    def visit_withheld():
        with Recording(archive.path) as recording:
            return model.decider.visit_verdict([each.scan_verdict for each in read_records(recording)]).withheld

    assert Reason.MODEL_PROBE not in visit_withheld()
    archive.write("amend", [Amendment(measurement_id=scan_id, field="separation_mm", value="25")])
    assert Reason.MODEL_PROBE in visit_withheld()
