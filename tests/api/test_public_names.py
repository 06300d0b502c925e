"""What `import optaxon` offers, and what it costs."""

import ast
import doctest
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import optaxon


def test_importing_loads_no_library_and_no_part_of_the_package():
    code = "import sys, optaxon; dir(optaxon); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in loaded if name.startswith(("optaxon.", "numpy", "pydantic", "importlib.metadata"))] == []


def test_type_checkers_see_the_names_that_python_does():
    tree = ast.parse(Path(optaxon.__file__).read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.level]
    declared = {alias.asname: f"optaxon.{node.module}" for node in imports for alias in node.names}
    assert declared == {name: getattr(optaxon, name).__module__ for name in optaxon.__all__}
    assert set(dir(optaxon)) == {*declared, "__version__"}
    assert Path(optaxon.__file__).with_name("py.typed").exists()
    assert optaxon.__version__ == version("optaxon")
    assert not hasattr(optaxon, "trian")


@pytest.mark.parametrize("name", ["optaxon", *sorted({*optaxon.__all__} - {"Client", "UserError", "simulate_cohort"})])
def test_the_example_in_each_docstring_runs(home, name):
    documented = optaxon if name == "optaxon" else getattr(optaxon, name)
    example = doctest.DocTestParser().get_doctest(documented.__doc__, {"optaxon": optaxon}, name, None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted
    assert not outcome.failed
