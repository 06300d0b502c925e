"""A MATLAB file as a study."""

from dataclasses import replace

import numpy as np

from ....core.text import printable
from ...read_options import ReadOptions
from ...source import Source, SpectrumFile
from ..stated import check_size, stated_study
from .choice import choose
from .columns import find_columns
from .variables import flatten, last_name, parent

_HDF5_VERSIONS = (b"\0\2IM", b"\2\0MI")


def read(source: Source, options: ReadOptions) -> SpectrumFile:
    if source.data[124:128] in _HDF5_VERSIONS or source.data.startswith(b"MATLAB 7.3"):
        from .version73 import load
    else:
        from .version5 import load

    with np.errstate(all="ignore"):  # a file may hold any number, and what is not finite is missing
        variables, asked = dict(flatten(load(source))), options.chosen_variables()
        choice = choose(source.name, variables, asked, options.layout)
        check_size(source.name, *choice.spectra.shape)
        value_words = last_name(choice.spectra_name).replace("_", " ")
        study = stated_study(choice.axis, choice.spectra, source.name, choice.axis_words, value_words)
        # A struct with spectra of its own has the labels of those.
        foreign = {parent(rival) for rival in choice.rivals} - {parent(choice.spectra_name), ""}
        others = {
            name: array
            for name, array in variables.items()
            if name not in (choice.spectra_name, choice.axis_name)
            and (parent(name) not in foreign or name in asked.values())
        }
        for_columns = {column: name for column, name in asked.items() if column not in ("spectra", "axis")}
        columns = find_columns(source.name, others, for_columns, choice.spectra_name, choice.spectra.shape)
    found = printable(f"MATLAB, with spectra from {choice.spectra_name} and the axis from {choice.axis_name}")
    return SpectrumFile(found, replace(study, columns={**study.columns, **columns}))
