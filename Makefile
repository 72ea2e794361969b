# Every target first sets up .venv, if need be. `make demo PYTHON=/path/to/python` picks the Python.
PYTHON ?= python3.11 python3.12 python3.13 python3
PYTEST_ARGS ?= --numprocesses 2 --dist loadfile
VENV := .venv
BIN := $(VENV)/bin
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))

.PHONY: demo test lint install

demo: install
	$(BIN)/python -m tfpivot.demo

test: install
	$(BIN)/python -m pytest $(PYTEST_ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy tfpivot pipelines serving

install: $(VENV)/installed

$(VENV)/installed: setup.py constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check -c constraints.txt -e ".[dev]"
	@touch $@

$(BIN)/pip:
	@for python in $(PYTHON); do \
	    if "$$python" -c '$(SUPPORTED)' 2>/dev/null; then \
	        echo "$$python -m venv $(VENV)"; exec "$$python" -m venv $(VENV); \
	    fi; \
	done; \
	echo "error: tfpivot needs Python 3.11, 3.12 or 3.13, and none of these is one: $(PYTHON)." >&2; \
	echo "Install one, then run: make $(MAKECMDGOALS) PYTHON=/path/to/python" >&2; \
	exit 1
