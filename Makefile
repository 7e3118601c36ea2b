PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed

.PHONY: install demo test test-cluster test-library test-unit test-vllm lint quality bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml .python-version
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/python examples/demo.py

# The S3 tests need seaweedfs, and the web page's need Chromium. Without them those tests are skipped.
# Two parts run at a time, the longest first, since most tests keep only one core busy.
test: install $(if $(shell command -v micromamba),.tools/bin/weed)
	$(MAKE) --jobs=2 --output-sync --no-print-directory test-library lint test-cluster

test-cluster: install
	$(BIN)/pytest -q tests/cluster

test-library: install
	$(BIN)/pytest -q --ignore=tests/cluster

test-unit: install
	$(BIN)/pytest -q tests/unit

.tools/bin/weed:
	micromamba create --quiet --yes --prefix $(CURDIR)/.tools --channel conda-forge seaweedfs

# Not part of `make test`: it needs 8 GB of disk and ten minutes.
test-vllm: .venv-vllm/installed
	.venv-vllm/bin/pytest -q tests/cluster/on_vllm.py

.venv-vllm/installed: pyproject.toml .python-version tests/support/install_vllm_cpu.sh
	PYTHON=$(PYTHON) tests/support/install_vllm_cpu.sh .venv-vllm
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The evidence figures of every data set under DATA. Their indexes are kept in INDEXES.
DATA ?= tests/quality/sets
INDEXES ?= build/quality
quality: install
	$(BIN)/python benchmarks/quality.py "$(DATA)" --indexes "$(INDEXES)" $(addprefix --preset ,$(PRESETS))

# make bench DATASET=path/to/a/BEIR/folder. The million chunks need 15 GB of disk; SIZES="10000 100000" spares them.
SIZES ?= 10000 100000 1000000
bench: install
	$(BIN)/python benchmarks/side_by_side.py $(DATASET)
	$(BIN)/python benchmarks/scale.py $(SIZES)
