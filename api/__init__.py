"""Train, test and apply models of near-infrared tissue spectra. A research prototype, not a medical device.

Each name is imported when it is first used, so that the commands and the daemon load only what they need.

Examples
--------
>>> import optaxon
>>> discovery, test = optaxon.split("study.csv")
>>> model = optaxon.train(discovery, method="taxonomic")
>>> optaxon.evaluate(model, test).subjects
14
"""

from importlib import import_module
from typing import TYPE_CHECKING

# A new public name goes in both lists: type checkers read the first, and Python reads the second.
if TYPE_CHECKING:
    from .core.errors import UserError as UserError
    from .core.study import Study as Study
    from .daemon.client import Client as Client
    from .drivers.simulated.cohort import simulate_cohort as simulate_cohort
    from .formats.reader import read_study as read_study
    from .formats.study_table import write_study as write_study
    from .models.model_file import load_model as load_model
    from .models.model_file import save_model as save_model
    from .models.signal.analysis import analyse_signal as analyse_signal
    from .models.training.estimators import AutoClassifier as AutoClassifier
    from .models.training.estimators import FlndClassifier as FlndClassifier
    from .models.training.estimators import TaxonomicClassifier as TaxonomicClassifier
    from .study.evaluation import evaluate as evaluate
    from .study.oximetry import oxygen as oxygen
    from .study.prediction import predict as predict
    from .study.splitting import split as split
    from .study.training import cross_validate as cross_validate
    from .study.training import train as train
    from .study.transferring import transfer as transfer

    __version__: str
else:
    _HOMES = {
        "UserError": ".core.errors",
        "Study": ".core.study",
        "Client": ".daemon.client",
        "simulate_cohort": ".drivers.simulated.cohort",
        "read_study": ".formats.reader",
        "write_study": ".formats.study_table",
        "load_model": ".models.model_file",
        "save_model": ".models.model_file",
        "analyse_signal": ".models.signal.analysis",
        "AutoClassifier": ".models.training.estimators",
        "FlndClassifier": ".models.training.estimators",
        "TaxonomicClassifier": ".models.training.estimators",
        "evaluate": ".study.evaluation",
        "oxygen": ".study.oximetry",
        "predict": ".study.prediction",
        "split": ".study.splitting",
        "cross_validate": ".study.training",
        "transfer": ".study.transferring",
        "train": ".study.training",
    }
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
