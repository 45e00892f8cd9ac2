PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint pytest
demo: .venv/has-passerby
	$(BIN)/passerby demo

test: .venv/has-test-tools
	$(MAKE) --jobs 2 lint pytest

lint: .venv/has-test-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: .venv/has-test-tools
	$(BIN)/pytest --numprocesses 2 --dist loadfile

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-passerby: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --only-binary :all: --editable .
	touch $@

.venv/has-test-tools: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --only-binary :all: --editable '.[dev]'
	touch $@ .venv/has-passerby
