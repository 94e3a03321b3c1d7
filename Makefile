PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint docs bench simulate

demo: $(VENV)/installed
	@$(BIN)/cutline demo --html cutline-demo.html

test: $(VENV)/installed-test
	$(BIN)/pytest -n auto --dist loadgroup

lint: $(VENV)/installed-lint $(VENV)/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The reference pages, and the README's picture (which needs Chromium).
docs: $(VENV)/installed-test
	$(BIN)/python scripts/make_reference.py
	$(BIN)/python scripts/make_screenshot.py

bench:
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet -e . -r benchmarks/requirements.txt
	.venv-bench/bin/python -m benchmarks --write
	.venv-bench/bin/python -m benchmarks.wide --write

simulate: $(VENV)/installed
	$(BIN)/python -m simulations --write

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -e .
	@touch $@

# One extra of pyproject.toml: test, lint, spark or duckdb.
$(VENV)/installed-%: $(VENV)/installed
	$(BIN)/pip install --quiet -e '.[$*]'
	@touch $@
