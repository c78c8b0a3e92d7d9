BIN = .venv/bin
DECLARED = pyproject.toml constraints.txt package-lock.json hatch_build.py
NEW_ENOUGH = -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
IDENTITY = -c 'import sys; print(sys.base_prefix, sys.version)' 2>/dev/null

ifndef PYTHON
CANDIDATES = $(if $(wildcard $(BIN)/pip),$(BIN)/python) python3 python3.14 python3.13 python3.12 python3.11
PYTHON := $(or $(shell for one in $(CANDIDATES); do $$one $(NEW_ENOUGH) && echo $$one && break; done),python3)
endif

# An environment of another Python, or of one that is too old, is made afresh.
ifneq ($(shell $(PYTHON) $(IDENTITY)),$(shell $(BIN)/python $(NEW_ENOUGH) && $(BIN)/python $(IDENTITY) || echo none))
.PHONY: $(BIN)/pip .venv/.run .venv/.test
endif

.PHONY: run test kernels lint

# The tests start dozens of processes, each of which would compile the source afresh.
unexport PYTHONDONTWRITEBYTECODE

run: .venv/.run
	$(BIN)/treestep $(ARGS)

test: kernels
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

# Compiled once, before the test processes each need them.
kernels: .venv/.test
	$(BIN)/python -m app.runs.compiling

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

$(BIN)/pip:
	@$(PYTHON) $(NEW_ENOUGH) || { \
		echo "Treestep needs Python 3.11 or later, and $(PYTHON) is $$($(PYTHON) --version 2>/dev/null || echo missing)."; \
		echo "Install a newer one and run make again. If it is not on the PATH: make run PYTHON=/path/to/python"; \
		exit 1; } >&2
	$(PYTHON) -m venv --clear .venv

.venv/.run: $(DECLARED) | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

.venv/.test: $(DECLARED) | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable '.[test]'
	touch $@ .venv/.run
