import pytest

from support.emulators.lab import lab_of_this_process


@pytest.fixture
def lab(tmp_path, monkeypatch):
    with lab_of_this_process(tmp_path, monkeypatch) as lab:
        yield lab
