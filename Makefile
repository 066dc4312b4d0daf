PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: quickstart test lint bench tables gpu-check checkpoint-code

quickstart: $(INSTALLED)
	$(BIN)/mrkit compare example --aligned
	$(BIN)/mrkit advise example/sql
	$(BIN)/mrkit parse modeling/checkpoint --task geoquery/funql "name the rivers that flow through nevada"

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python benchmarks/iss_speed.py
	$(BIN)/python benchmarks/parser_speed.py
	$(BIN)/python benchmarks/runtime_speed.py
	$(BIN)/python benchmarks/lexicon_speed.py
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/few_rows.py --results $$(mktemp -d) '*.base.10.*' '*.tagger.10.*'

tables: $(INSTALLED)
	$(BIN)/python results/tables.py

gpu-check: $(INSTALLED)
	$(BIN)/python benchmarks/gpu_check.py

checkpoint-code: $(INSTALLED)
	$(BIN)/python -m pointer_parser.remote_code modeling/checkpoint
	$(BIN)/python -m pointer_parser.remote_code modeling/base

$(INSTALLED): pyproject.toml setup.py constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt torch
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
