PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: demo paper test lint slurm-check

demo: .venv/installed
	$(BIN)/snakemake --cores $(CORES) --config 'run=[demo]' $(OPTIONS)

paper: .venv/installed
	$(BIN)/snakemake --cores $(CORES) $(OPTIONS)

test: .venv/installed-dev
	$(BIN)/pytest $(OPTIONS)

slurm-check: .venv/installed
	$(BIN)/python tests/slurm_check.py $(OPTIONS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow

.venv/installed: envs/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement envs/requirements.txt --editable .
	touch $@

.venv/installed-dev: envs/requirements-dev.txt .venv/installed
	$(BIN)/pip install --quiet --requirement envs/requirements-dev.txt
	touch $@
