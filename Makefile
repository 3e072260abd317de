PYTHON ?= python3

.PHONY: app test lint bench

app: .venv/app.stamp
	.venv/bin/tok app $(ARGS)

# The core runs twice: on the newest tokenizers, and on 0.23 beside transformers, which are also its oracles.
test: .venv/dev.stamp .venv-oracle/dev.stamp
	.venv/bin/pytest --ignore tests/oracle
	.venv-oracle/bin/pytest --ignore tests/app

lint: .venv/dev.stamp
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

bench: .venv/dev.stamp .venv-peers/peers.stamp benchmarks/work/corpus.jsonl
	.venv/bin/python -m benchmarks $(ARGS)

benchmarks/work/corpus.jsonl:
	mkdir -p benchmarks/work
	$(PYTHON) benchmarks/make_corpus.py $@.part
	mv $@.part $@

%/bin/python:
	$(PYTHON) -m venv $*

.PRECIOUS: %/bin/python

.venv/app.stamp: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install -e .
	touch $@

.venv/dev.stamp: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --quiet -e '.[dev]'
	touch .venv/app.stamp $@

.venv-oracle/dev.stamp: pyproject.toml | .venv-oracle/bin/python
	.venv-oracle/bin/python -m pip install --quiet -e '.[oracle]'
	touch $@

.venv-peers/peers.stamp: benchmarks/peers.txt | .venv-peers/bin/python
	.venv-peers/bin/python -m pip install --quiet -r benchmarks/peers.txt
	touch $@
