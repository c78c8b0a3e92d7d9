PYTHON ?= python3
BIN = .venv/bin
DECLARED = pyproject.toml constraints.txt package-lock.json hatch_build.py

.PHONY: run test lint

run: .venv/.run
	$(BIN)/treestep $(ARGS)

test: .venv/.test
	$(BIN)/pytest $(ARGS)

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
