"""The methods as scikit-learn classifiers. They train through `train_model`, so they freeze to the command's file."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ...core.python_use import AnyPath
from ...core.study import Study
from ...core.value import describe_invalid
from ..cohort.selection import Selection
from ..model_file import save_model
from ..preprocessing import parse_preprocessing
from ..scoring import Scorer, Scores
from .options import TrainOptions
from .train import train_model


@dataclass(eq=False, repr=False)
class _Classifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """What the three estimators share. `AutoClassifier` describes the parameters."""

    axis: ArrayLike | None = None
    preprocess: str | None = None
    takes: str | None = None
    folds: int = 0
    random_state: int = 0

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` gives each row's subject. Without it, every row counts as another person."""
        spectra, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2, ensure_min_features=2)
        check_classification_targets(labels)
        check_consistent_length(labels, groups)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        names = self.classes_.astype(str)
        columns = {"label": names[indices]} | ({} if groups is None else {"subject": np.ravel(groups).astype(str)})
        study = Study(self._checked_axis(), spectra, columns, "the data")
        try:
            self.model_ = train_model(study, self._options()).model
        except ValidationError as error:
            raise ValueError(describe_invalid(error)) from None
        except UserError as error:
            raise ValueError(str(error)) from None
        if len(self.model_.classes) < names.size:
            raise ValueError("y holds a blank label. Leave those rows out.")
        self._scorer = Scorer(self.model_, study.axis)
        self._model_class_indices = np.array([self.model_.classes.index(name) for name in names])
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The model's best guess. It serves balanced accuracy, so a rare class can win without being the likeliest."""
        best = [scores.best for scores in self._scores(X)]
        guesses: NDArray[Any] = self.classes_[np.argsort(self._model_class_indices)[best]]
        return guesses

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        return np.array([scores.probabilities[self._model_class_indices] for scores in self._scores(X)])

    def unlikeness(self, X: ArrayLike) -> FloatArray:
        """Above 1, a spectrum is unlike the training data and the daemon would withhold its verdict."""
        return np.array([scores.unlikeness for scores in self._scores(X)])

    def save(self, path: AnyPath, overwrite: bool = False) -> None:
        """Write the model file that the daemon and the commands load."""
        check_is_fitted(self)
        save_model(self.model_, path, overwrite)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model_class_indices")

    def _scores(self, X: ArrayLike) -> list[Scores]:
        """Row by row, as the daemon does, so that no answer's last digits depend on the other rows."""
        check_is_fitted(self)
        return [self._scorer.score(row) for row in validate_data(self, X, reset=False, dtype=np.float64, order="C")]

    def _checked_axis(self) -> FloatArray:
        axis = np.asarray(np.arange(self.n_features_in_) if self.axis is None else self.axis, float)
        if axis.shape != (self.n_features_in_,) or not (np.isfinite(axis).all() and (np.diff(axis) > 0).all()):
            raise ValueError(f"axis must hold a rising value for each of the {self.n_features_in_} columns of X.")
        return axis

    def _options(self) -> TrainOptions:
        steps = None if self.preprocess is None else parse_preprocessing(self.preprocess)
        shared: dict[str, Any]
        shared = {"preprocessing": steps, "takes": self.takes, "folds": self.folds, "seed": self.random_state}
        jobs = None if self.folds else 1  # single fits are spread by the `n_jobs` of whatever makes many of them
        shared |= {"jobs": jobs, "selection": Selection(rows_are_subjects=True)}
        return TrainOptions.model_validate(shared | self._method_options())

    @abstractmethod
    def _method_options(self) -> dict[str, Any]: ...


class AutoClassifier(_Classifier):
    """The default method as a scikit-learn classifier: a stacked ensemble over preprocessings and learners.

    An estimator always gives its best guess. `optaxon.predict(classifier.model_, study)` applies the checks.

    Parameters
    ----------
    axis : array of float, optional
        The rising wavelengths of the columns of X, in nm. By default they are numbered from 0.
    preprocess : str, optional
        Steps as `train` takes them. By default they are chosen from the data.
    takes : {"counts", "reflectance", "absorbance"}, optional
        What the spectra are. A model that is to judge an instrument's frames needs this.
    folds : int, default 0
        Folds of the validation by subject. 0 skips it, and the daemon then withholds the model's verdicts.
    random_state : int, default 0
        The seed.

    Attributes
    ----------
    model_ : FrozenModel
        The fitted model.
    classes_ : array
        The labels, in the order of the columns of `predict_proba`.

    Examples
    --------
    >>> study = optaxon.read_study("study.csv")
    >>> classifier = optaxon.AutoClassifier(axis=study.axis, takes="reflectance")
    >>> classifier = classifier.fit(study.spectra, study.column("label"), groups=study.column("subject"))
    >>> classifier.predict_proba(study.spectra).shape
    (80, 2)
    """

    def _method_options(self) -> dict[str, Any]:
        return {"method": "auto"}


@dataclass(eq=False, repr=False)
class TaxonomicClassifier(_Classifier):
    """The few regions with the most optical taxonomic signal, summed without fitted weights.

    Parameters
    ----------
    axis, preprocess, takes, folds, random_state : optional
        As for `AutoClassifier`.
    regions : int, default 2
        The most regions to sum. Each after the first must help on held-out subjects.

    Examples
    --------
    >>> study = optaxon.read_study("study.csv")
    >>> classifier = optaxon.TaxonomicClassifier(axis=study.axis, regions=1)
    >>> len(classifier.fit(study.spectra, study.column("label"), groups=study.column("subject")).model_.regions)
    1
    """

    regions: int = 2

    def _method_options(self) -> dict[str, Any]:
        return {"method": "taxonomic", "regions": self.regions}


@dataclass(eq=False, repr=False)
class FlndClassifier(_Classifier):
    """The fuzzy logic network with discriminants.

    Parameters
    ----------
    axis, preprocess, takes, folds, random_state : optional
        As for `AutoClassifier`.
    settings : dict, optional
        Any of `paper`, `draws`, `sets`, `ands`, `population` and `generations`, as `train` takes them.

    Examples
    --------
    >>> study = optaxon.read_study("study.csv")
    >>> classifier = optaxon.FlndClassifier(axis=study.axis, settings={"draws": 50, "generations": 5})
    >>> classifier.fit(study.spectra, study.column("label"), groups=study.column("subject")).model_.method
    'flnd'
    """

    settings: dict[str, Any] | None = None

    def _method_options(self) -> dict[str, Any]:
        return {"method": "flnd", "flnd": self.settings or {}}
