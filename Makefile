PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint weights

demo: .venv/base
	$(BIN)/somagent demo --out demo-run --force

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make weights DATA=FOLDER rebuilds the shipped Arbiter; docs/model-card.md says from what.
weights: .venv/dev
	$(BIN)/somagent pipelines da it pt
	$(BIN)/python -m benchmarks.weights $(DATA) --folds

.venv/base: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q somagent
	touch $@

.venv/dev: .venv/base
	$(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/python -m pip install --quiet --editable ".[dev,neural]"
	$(BIN)/somagent pipelines de en es
	touch $@
