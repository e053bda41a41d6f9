# Every target sets up what it needs, in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/pip install --constraint constraints.txt

.PHONY: demo install test test-integrations lint format gallery

demo: $(VENV)/.train
	$(BIN)/verdictgym demo

install: $(VENV)/.dev

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses=auto --maxprocesses=8 -m "not integration"

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

gallery: $(VENV)/.dev
	$(BIN)/python docs/make_gallery.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

# One stamp for each extra that has been installed.
$(VENV)/.train $(VENV)/.dev: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable ".[$*]"
	touch $@
