import os

import pytest

from .image import base_system


@pytest.fixture(scope="session")
def base():
    assert os.geteuid() == 0, "Building the guest's disks needs root."
    return base_system()
