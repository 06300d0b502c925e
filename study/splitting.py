"""Setting subjects aside for a test from Python, as `optaxon split` does."""

import logging
from typing import Unpack

from pydantic import NonNegativeInt

from ..core.python_use import AnyPath, naming_keywords
from ..core.study import Study
from ..core.value import Value
from ..formats.reader import as_study
from ..models.cohort.selection import Selection
from ..models.cohort.split import split_study
from ..models.keywords import SelectionKeywords, options_from


class _SplitOptions(Value):
    selection: Selection
    test_share: float
    seed: NonNegativeInt


@naming_keywords()
def split(
    study: Study | AnyPath, test_share: float = 0.33, seed: int = 0, **keywords: Unpack[SelectionKeywords]
) -> tuple[Study, Study]:
    """Divide a study into a discovery set and a test set, keeping each subject whole.

    Parameters
    ----------
    study : Study or path
        Spectra with `subject` and `label` columns. Rows that have no label, are still blind or are unsound (voided,
        badly calibrated or not tissue) are left out, with a logged warning.
    test_share : float, default 0.33
        The share of each class's subjects that goes into the test set, between 0 and 1.
    seed : int, default 0
        The same seed gives the same sets.
    where, classes, rows_are_subjects : optional
        Choose the rows, as in `train`.
    strata : list of str, optional
        Columns, such as age, to spread evenly over the two sets.

    Returns
    -------
    discovery, test : Study
        No subject is in both. Those of a survey are in the discovery set.

    Examples
    --------
    >>> discovery, test = optaxon.split("study.csv", test_share=0.25)
    >>> len(discovery.distinct("subject")), len(test.distinct("subject"))
    (30, 10)
    """
    options = options_from(_SplitOptions, {"test_share": test_share, "seed": seed, **keywords})
    discovery, test, notes = split_study(as_study(study), options.selection, options.test_share, options.seed)
    for note in notes:
        logging.getLogger(__name__).warning(note)
    return discovery, test
