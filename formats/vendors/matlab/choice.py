"""Which variables are the spectra and the axis. Where names and shapes leave two readings, the user is asked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ....core.axis_units import other_unit_in, unit_named
from ....core.errors import UserError
from ...read_options import TableLayout
from ...source import quoted
from .columns import role_of
from .variables import Array, Variables, is_numeric, last_name, listed, parent

_AXIS_NAME = re.compile(r"wave(?!form)|wvl|lambda|raman_?shift|axis|(?<![a-z])(?:wls?|wv|wav|wn|nm|lam|ppm)(?![a-z])")
_SPECTRA_NAME = re.compile(r"spec|data|count|intens|signal|raw|absorb|atten|reflect|transmi|^(?:abs|x|y)$")
_NOT_A_SAMPLE = re.compile(
    r"dark|white|background|extinc|coef|epsilon|(?<![a-z])(?:refs?|reference|bg|ext|dpf)(?![a-z])"
)
_WAVELENGTHS_NM = (150, 3000)
OWN_AXES = ("first", "pixels")  # chosen in place of a variable


@dataclass(frozen=True)
class Choice:
    spectra_name: str
    axis_name: str
    spectra: Array  # in rows
    axis: Array
    rivals: list[str]  # other variables that could have been the spectra

    @property
    def axis_words(self) -> str:
        """What the variable's name says of its unit."""
        name = last_name(self.axis_name)
        return other_unit_in(name) or {"wn": "1/cm", "ppm": "ppm"}.get(name, "")


def choose(file: str, variables: Variables, asked: Mapping[str, str], layout: TableLayout | None) -> Choice:
    numbers = {name: array for name, array in variables.items() if array is not None and is_numeric(array)}
    numbers = {name: array for name, array in numbers.items() if array.size > 1}
    for role in ("spectra", "axis"):
        if role in asked and asked[role] not in numbers and not (role == "axis" and asked[role] in OWN_AXES):
            raise UserError(f"{file} has no numbers named {quoted(asked[role])}. It holds {listed(variables)}.")
    axes = _axes(numbers, asked)
    lengths = {len(axis) for axis in axes.values()}
    has_own_axis = asked.get("axis") in OWN_AXES and not axes
    candidates = {
        name: array
        for name, array in numbers.items()
        if (has_own_axis or not lengths.isdisjoint(array.shape)) and name not in axes and name not in asked.values()
    }
    name = asked.get("spectra") or _spectra_among(candidates)
    if name is None:
        raise _question(file, variables, "spectra" if axes or has_own_axis else "axis")
    if numbers[name].ndim > 2:
        raise UserError(f"{file}: {listed({name: numbers[name]})} has over two dimensions. Save it as a matrix.")
    rivals = [other for other, array in candidates.items() if other != name and array.ndim > 1]
    if has_own_axis:
        rows = _in_rows(file, name, numbers[name], None, layout)
        if asked["axis"] == "first" and len(rows) > 1:
            return Choice(name, name + " itself", rows[1:], rows[0], rivals)
        return Choice(name, "pixels", rows, np.arange(rows.shape[1]), rivals)
    axis_name = _axis_for(name, numbers[name], axes)
    if axis_name is None:
        raise _question(file, variables, "axis")
    axis = axes[axis_name]
    rows = _in_rows(file, name, numbers[name], len(axis), layout)
    if np.array_equal(rows[0], axis) and len(rows) > 1:  # as in [wavelengths, spectra]
        rows = rows[1:]
    return Choice(name, axis_name, rows, axis, rivals)


def _axes(numbers: Mapping[str, Array], asked: Mapping[str, str]) -> dict[str, Array]:
    """Those named as an axis, or failing that, those that could be nothing but wavelengths."""
    vectors = {name: vector for name, array in numbers.items() if (vector := _as_vector(array)) is not None}
    vectors = {name: vector for name, vector in vectors.items() if name != asked.get("spectra")}
    if "axis" in asked:
        return {name: vector for name, vector in vectors.items() if name == asked["axis"]}
    named = {name: vector for name, vector in vectors.items() if _AXIS_NAME.search(last_name(name))}
    named = {name: vector for name, vector in named.items() if _is_ordered(vector)} or named
    return named or {
        name: vector
        for name, vector in vectors.items()
        if not role_of(name)
        and _is_ordered(vector)
        and _WAVELENGTHS_NM[0] < vector.min() < vector.max() < _WAVELENGTHS_NM[1]
        and vector.size > 10
        and not (np.diff(vector) == 1).all()  # so are the codes 201, 202, 203
    }


def _as_vector(array: Array) -> Array | None:
    """A struct for each scan repeats the axis in every one."""
    if array.ndim == 2:
        return next((lines[0] for lines in (array, array.T) if (lines == lines[0]).all()), None)
    return array if array.ndim == 1 else None


def _is_ordered(vector: Array) -> bool:
    return bool((vector[1:] > vector[:-1]).all() or (vector[1:] < vector[:-1]).all())


def _spectra_among(candidates: Mapping[str, Array]) -> str | None:
    """The one matrix, unless a vector has the better name. Darks, references and coefficients are passed over."""
    names = [name for name in candidates if not _NOT_A_SAMPLE.search(last_name(name)) and not role_of(name)]
    matrices = [name for name in names if candidates[name].ndim > 1]
    named = [name for name in names if _SPECTRA_NAME.search(last_name(name))]
    if len(matrices) == 1 and (matrices[0] in named or not named):
        return matrices[0]
    return (named or names)[0] if len(named or names) == 1 and not matrices else None


def _axis_for(name: str, spectra: Array, axes: Mapping[str, Array]) -> str | None:
    """Of several that fit, those in the spectra's own struct, and then those in nm."""
    fitting = [axis for axis in axes if len(axes[axis]) in spectra.shape]
    fitting = [axis for axis in fitting if parent(axis) == parent(name)] or fitting
    fitting = [axis for axis in fitting if unit_named(last_name(axis)) == "nm"] or fitting
    are_alike = fitting and all(np.array_equal(axes[axis], axes[fitting[0]]) for axis in fitting)
    return fitting[0] if are_alike else None


def _in_rows(file: str, name: str, array: Array, points: int | None, layout: TableLayout | None) -> Array:
    if array.ndim == 1:
        return array[None]
    readings = {"rows": array, "columns": array.T}
    fitting = [way for way, rows in readings.items() if points in (None, rows.shape[1]) and layout in (None, way)]
    if len(fitting) == 1:
        return readings[fitting[0]]
    if fitting:
        raise UserError(
            f"{file}: each row or each column of {listed({name: array})} could be a spectrum. "
            "Choose with --layout rows or --layout columns."
        )
    raise UserError(f"{file}: the {layout} of {listed({name: array})} do not fit the axis. Leave out --layout.")


def _question(file: str, variables: Variables, role: str) -> UserError:
    own = " With no axis variable, use axis=first for the matrix's first row or column, or axis=pixels."
    return UserError(
        f"{file} does not make clear which variable holds the {role}. It holds {listed(variables)}. "
        f"Choose with --variables spectra=NAME,axis=NAME.{own if role == 'axis' else ''}"
    )
