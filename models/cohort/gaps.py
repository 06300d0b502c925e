"""Missing pixels: leave out what is often blank, and bridge what is seldom so."""

from dataclasses import replace

import numpy as np

from ...core.errors import UserError
from ...core.study import Study
from .columns import counted

MOST_BLANK_ROWS = 0.1  # of a pixel that is kept
MOST_BLANK_PIXELS = 0.05  # of a row that is bridged


def close_gaps(study: Study) -> tuple[Study, list[str]]:
    """The study with finite spectra, and a note of each thing that was done to it."""
    blank = ~np.isfinite(study.spectra)
    if not blank.any():
        return study, []
    filled = ~blank.all(axis=1)
    pixels = blank[filled].sum(axis=0) <= MOST_BLANK_ROWS * filled.sum()
    if not filled.any() or not pixels.any():
        raise UserError(f"Every pixel of {study.name} is blank in many rows. Put all its spectra on one axis.")
    rows = blank[:, pixels].mean(axis=1) <= MOST_BLANK_PIXELS
    if not rows.any():
        raise UserError(f"Every row of {study.name} has many blank pixels. Put all its spectra on one axis.")
    kept = replace(study, axis=study.axis[pixels], spectra=study.spectra[:, pixels]).take(rows)
    gaps = ~np.isfinite(kept.spectra)
    for row in np.flatnonzero(gaps.any(axis=1)):
        gap, spectrum = gaps[row], kept.spectra[row]
        spectrum[gap] = np.interp(kept.axis[gap], kept.axis[~gap], spectrum[~gap])
    notes = []
    if not pixels.all():
        notes.append(f"Left out {counted(int((~pixels).sum()), 'pixel')}, blank in over {MOST_BLANK_ROWS:.0%} of rows.")
    if not rows.all():
        notes.append(f"Skipped {counted(int((~rows).sum()), 'row')} with over {MOST_BLANK_PIXELS:.0%} of pixels blank.")
    if gaps.any():
        notes.append(f"Bridged {counted(int(gaps.sum()), 'blank value')} from the pixels on either side.")
    return kept, notes
