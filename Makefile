PYTHON ?= python3
BIN = .venv/bin
DECLARED = pyproject.toml constraints.txt package-lock.json hatch_build.py

.PHONY: run test kernels lint

run: .venv/.run
	$(BIN)/treestep $(ARGS)

test: kernels
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

# Compiled once, before the test processes each need them.
kernels: .venv/.test
	$(BIN)/python -c "from app.services.warming import warm_up; warm_up()"

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: $(DECLARED) | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

.venv/.test: $(DECLARED) | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable '.[test]'
	touch $@ .venv/.run
