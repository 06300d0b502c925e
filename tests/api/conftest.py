import shutil

import pytest

import optaxon


@pytest.fixture(scope="session")
def example_files(tmp_path_factory):
    """The files that the docstrings' examples name."""
    folder = tmp_path_factory.mktemp("examples")
    optaxon.write_study(optaxon.simulate_cohort(20, seed=1), folder / "study.csv")
    optaxon.write_study(optaxon.simulate_cohort(10, seed=2, first_subject=2000), folder / "new.csv")
    model = optaxon.train(folder / "study.csv", method="taxonomic", benchmarks=False, jobs=1)
    optaxon.save_model(model, folder / "model.json")
    return folder


@pytest.fixture
def home(example_files, tmp_path, monkeypatch):
    """A copy of those files, in a folder that is both the current one and the user's home."""
    shutil.copytree(example_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path
