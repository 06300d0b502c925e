"""Leaving out the rows that must not be learned from, or tested on, and saying so."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import BoolArray
from ...core.carried import carried_by_rows
from ...core.errors import UserError
from ...core.reasons import CALIBRATION_REASONS, Reason
from ...core.study import Study
from ...core.surveyed import SURVEYED, surveyed_rows
from .columns import counted

# Such a spectrum is wrong, where one with any other flag is only noisier or in doubt.
_UNSOUND = CALIBRATION_REASONS | {Reason.REFERENCE_OF_OTHER_SETTING, Reason.NOT_TISSUE, Reason.VOIDED}
_UNBLIND = "To use them, unblind the station and, for a table, export it again."


def rows_to_learn_from(study: Study) -> tuple[Study, list[str]]:
    """Blind rows are left out too: a model or a region fitted to them would show how the blind test is going."""
    blind = np.array([Reason.BLIND in reasons for reasons in carried_by_rows(study)], bool)
    if blind.all():
        raise UserError(f"All the chosen measurements of {study.name} are still blind. {_UNBLIND}")
    rows = counted(int(blind.sum()), "blind row")
    notes = [f"Left out {rows}, which would give the blind test away. {_UNBLIND}"] if blind.any() else []
    study, unsound = sound_rows(_without(study, blind))
    if not len(study):
        raise UserError(f"No chosen row of {study.name} can be used. {unsound[0]} Measure again.")
    rows_with_reasons = zip(study.spectra, carried_by_rows(study), strict=True)
    # One with no good frame is blank, and is skipped and counted later.
    flagged = [reasons for spectrum, reasons in rows_with_reasons if reasons and np.isfinite(spectrum).any()]
    kept = [f"Kept {counted(len(flagged), 'flagged row')} ({_tally(flagged)})."] if flagged else []
    return study, [*notes, *unsound, *kept]


def sound_rows(study: Study) -> tuple[Study, list[str]]:
    """Without the rows that were badly calibrated, are not of tissue, or were voided."""
    faults = [[each for each in reasons if each in _UNSOUND] for reasons in carried_by_rows(study)]
    unsound = np.array([bool(each) for each in faults], bool)
    note = f"Left out {counted(int(unsound.sum()), 'unsound row')} ({_tally(faults)})."
    return _without(study, unsound), [note] if unsound.any() else []


def rows_to_test_on(study: Study) -> tuple[Study, list[str]]:
    """Without the subjects of a survey. Flagged rows stay, since a test must count the verdicts that are withheld."""
    surveyed = is_surveyed(study)
    if not surveyed.any():
        return study, []
    why = "took part in a survey, and so helped to choose the setting"
    if surveyed.all():
        raise UserError(f"Every chosen subject of {study.name} {why}. Test on other subjects.")
    subjects = counted(len(study.take(surveyed).distinct("subject")), "subject")
    return study.take(~surveyed), [f"Left out {subjects} who {why}."]


def rows_to_confirm_on(study: Study) -> tuple[Study, list[str]]:
    """For testing a model's regions, which withholds nothing and so needs sound spectra."""
    study, surveyed = rows_to_test_on(study)
    study, unfit = rows_to_learn_from(study)
    return study, [*surveyed, *unfit]


def with_surveyed_marked(study: Study) -> Study:
    """Done before rows are chosen, since the choice may drop the survey's own rows and keep its subjects' others."""
    surveyed = is_surveyed(study)
    if not surveyed.any():
        return study
    return replace(study, columns={**study.columns, SURVEYED: np.where(surveyed, "yes", "")})


def is_surveyed(study: Study) -> BoolArray:
    if not {SURVEYED, "protocol"} & set(study.columns):
        return np.zeros(len(study), bool)
    names = [name for name in ("subject", "state", "protocol", SURVEYED) if name in study.columns]
    rows = zip(*(study.columns[name].tolist() for name in names), strict=True)
    return np.array(surveyed_rows([dict(zip(names, row, strict=True)) for row in rows]), bool)


def _without(study: Study, rows: BoolArray) -> Study:
    return study.take(~rows) if rows.any() else study  # a large study is not copied for nothing


def _tally(reasons_by_row: Sequence[Sequence[Reason]]) -> str:
    counts = Counter(reason for reasons in reasons_by_row for reason in reasons)
    return ", ".join(f"{count} {reason}" for reason, count in counts.most_common())
