# Each target makes the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-neural lint

demo: $(VENV)/.core
	$(BIN)/pixhound demo

test: $(VENV)/.test
	$(BIN)/pytest

test-neural: $(VENV)/.test $(VENV)/.neural
	PIXHOUND_TEST_NEURAL=1 $(BIN)/pytest tests/neural tests/training

# These two cannot follow package-dir in pyproject.toml, so they read the packages through links, or a copy.
lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .lint/a .lint/b/pixhound
	ln -sfn ../../engine .lint/a/pixhound
	ln -sfn ../../../kernels .lint/b/pixhound/kernels
	ln -sfn ../../../bench .lint/b/pixhound/bench
	$(BIN)/mypy
	rm -rf .lint/c && mkdir .lint/c && cp -R engine .lint/c/pixhound && cp -R kernels bench .lint/c/pixhound
	PYTHONPATH=.lint/c $(BIN)/lint-imports --no-cache --no-logo

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.test $(VENV)/.neural $(VENV)/.lint: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$(subst .,,$(@F))]"
	touch $@
