PYTHON ?= python3
INSTALL ?= $(@D)/bin/python -m pip install
PARALLEL = -q -n auto --maxprocesses 8 --dist worksteal
TRAINERS ?= .venv-trainers

.PHONY: app quick test test-lowest test-trainers lint kernels docs bench

app: .venv/app.stamp
	.venv/bin/tok app $(ARGS)

quick: lint
	.venv/bin/pytest $(PARALLEL) --ignore tests/oracle --ignore tests/browser --no-published -m 'not slow'

# What depends on the tokenizers library runs again on 0.23, beside transformers, which are also its oracles.
test: .venv/dev.stamp .venv-oracle/dev.stamp
	.venv/bin/pytest $(PARALLEL) --ignore tests/oracle
	.venv-oracle/bin/pytest $(PARALLEL) --ignore tests/browser -m engine

# Every dependency at the lowest version that pyproject.toml allows.
test-lowest: .venv-lowest/lowest.stamp
	.venv-lowest/bin/pytest $(PARALLEL) --ignore tests/oracle

# Real trainers read what Tok writes, and the docs' examples with torch run. No other target needs torch.
test-trainers: $(TRAINERS)/trainers.stamp
	$(TRAINERS)/bin/pytest -q tests/trainers tests/test_docs.py::test_examples_that_need_torch_run

lint: .venv/dev.stamp
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

# Otherwise each process of the tests would compile the same kernels.
kernels: .venv/dev.stamp
	.venv/bin/python -m tok.app.server.warm_up

# Rewrites the reference pages, and each output in the docs that is no longer what its example prints.
docs: .venv/dev.stamp
	.venv/bin/pytest -q tests/test_docs.py --update-docs

bench: .venv/dev.stamp .venv-oracle/dev.stamp .venv-peers/peers.stamp benchmarks/work/corpus.jsonl
	.venv/bin/python -m benchmarks $(ARGS)

benchmarks/work/corpus.jsonl:
	mkdir -p benchmarks/work
	$(PYTHON) benchmarks/make_corpus.py $@.part
	mv $@.part $@

%/bin/python:
	$(PYTHON) -m venv $*

.PRECIOUS: %/bin/python

.venv/app.stamp: pyproject.toml | .venv/bin/python
	$(INSTALL) -e .
	touch $@

.venv/dev.stamp: pyproject.toml | .venv/bin/python
	$(INSTALL) --quiet -e '.[dev]'
	touch .venv/app.stamp $@

.venv-oracle/dev.stamp: pyproject.toml Makefile | .venv-oracle/bin/python
	$(INSTALL) --quiet -e '.[oracle]'
	$(INSTALL) --quiet --no-deps trl==1.21.0  # for its chat templates; it would bring torch
	touch $@

.venv-lowest/lowest.stamp: pyproject.toml | .venv-lowest/bin/python
	.venv-lowest/bin/python tests/lowest_versions.py > .venv-lowest/lowest.txt
	$(INSTALL) --quiet -c .venv-lowest/lowest.txt -e '.[test]' playwright
	touch $@

$(TRAINERS)/trainers.stamp: pyproject.toml Makefile | $(TRAINERS)/bin/python
	$(INSTALL) --quiet -e '.[trainers]'
	$(INSTALL) --quiet --no-deps axolotl==0.19.0 llamafactory==0.9.5  # for their loading code
	touch $@

.venv-peers/peers.stamp: benchmarks/peers.txt | .venv-peers/bin/python
	$(INSTALL) --quiet -r benchmarks/peers.txt
	touch $@
