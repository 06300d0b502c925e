# Each target sets up all that it needs in .venv, given Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
FOLDERS := api cli core daemon display drivers engine formats models study systemd
PYTEST = $(BIN)/pytest --numprocesses 4 --dist loadfile -rs
INSTALL = PYTHONWARNINGS=ignore $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo install test test-slow test-all test-vm lint bench clean FORCE

demo: install
	$(BIN)/optaxon demo $(ARGS)

install: .venv/installed

test: .venv/with-test
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/with-test
	$(PYTEST) -m slow $(ARGS)

test-all: test test-slow

# As root on Debian, after: apt install qemu-system-x86 mmdebstrap e2fsprogs git
test-vm: .venv/with-test
	$(BIN)/pytest tests/vm --timeout 0 -rP $(ARGS)

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# mms-nirs pins NumPy 1 and Python 3.11, so it is installed by itself.
bench: .venv/with-test .venv/with-bench
	$(INSTALL) --no-deps --ignore-requires-python mms-nirs
	$(BIN)/python benchmarks/run_all.py $(ARGS)

clean:
	rm -rf .venv build *.egg-info

.venv/pyvenv.cfg:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "optaxon needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }
	$(BIN)/python -m pip install --quiet --upgrade pip

# A strict editable install links each file, so it is redone whenever the list of files changes.
.venv/files: FORCE | .venv/pyvenv.cfg
	@find $(FOLDERS) -type f -not -path '*/__pycache__/*' | sort > $@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

.venv/installed: .venv/files pyproject.toml constraints.txt
	$(INSTALL) --config-settings editable_mode=strict --editable .
	@touch $@

.venv/with-%: .venv/installed
	$(INSTALL) --config-settings editable_mode=strict --editable '.[$*]'
	@touch $@
