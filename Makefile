# Each target makes the virtual environment that it needs: only Python and a C compiler must exist.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)
NATIVE := $(wildcard src/mrfast/_native/*.pyx src/mrfast/_native/*.pxd src/mrfast/_native/*.h)

.PHONY: demo test lint bench bench-kernels

demo: $(VENV)/.built
	$(BIN)/mrfast run examples/longest_words.py README.md docs

test: $(VENV)/.built
	$(BIN)/pytest -n auto

lint: $(VENV)/.built
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(filter-out %.h,$(NATIVE))
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.built
	$(BIN)/pip install --quiet -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks $(ARGS)

bench-kernels: $(VENV)/.built
	$(BIN)/pytest benchmarks/test_kernels.py

$(VENV)/.tools: requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

$(VENV)/.built: $(VENV)/.tools $(NATIVE) setup.py pyproject.toml
	$(BIN)/pip install --quiet --no-build-isolation --editable .
	$(BIN)/python -m compileall -q src
	touch $@
