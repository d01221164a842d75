PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint pytest

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[dev]"
	@# pip would compile on one core, and not our own source. A library's samples of bad syntax are no fault.
	$(BIN)/python -m compileall -qq -j 0 .venv/lib engine service workers cli migrations || true
	touch $@

demo: install
	$(BIN)/decision-audit demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Three processes keep two cores busy, since the service's tests often wait.
pytest: install
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

# Side by side, since mypy uses one core.
test: install
	$(MAKE) --no-print-directory --jobs 2 lint pytest
