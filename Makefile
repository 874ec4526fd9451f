PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: serve test quick lint bench constraints

# ARGS reaches the command: make serve ARGS="--port 9000"
serve: .venv/has-product
	$(BIN)/computekg serve $(ARGS)

# The tests start hundreds of processes, each of which would otherwise compile the sources afresh.
test: .venv/has-test
	env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -ra $(ARGS)

quick:
	$(MAKE) test ARGS='-m "not slow" $(ARGS)'

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	.ci/types

bench: .venv/has-test
	$(BIN)/python -m benchmarks.run $(ARGS)
	$(BIN)/python -m benchmarks.loss
	$(BIN)/python -m benchmarks.small_commits

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "computekg needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/has-product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/has-test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[test]'
	@touch $@ .venv/has-product

.venv/has-lint: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[test,lint]'
	@touch $@ .venv/has-test .venv/has-product

# Pins the newest versions that pyproject.toml allows, for every Python and platform that it supports.
constraints: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--upgrade --no-header --no-annotate --output-file constraints.txt
