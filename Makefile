PYTHON ?= $(firstword $(shell for p in python3 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])' 2>/dev/null && echo $$p; done))
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: install cpu gpu demo test test-vllm test-cluster test-faults test-gpu-stack perf-rollouts check format

install: .venv/.base  ## enough for Wikidata, endpoints, planning, and a cluster's login host
cpu: .venv/.cpu       ## and local weights and training on a CPU

gpu: install          ## the GPU stack, ahead of the first run that would build it
	$(BIN)/metar install gpu

demo: cpu
	$(BIN)/metar demo

test: cpu .venv/.dev
	$(BIN)/pytest

test-vllm: cpu .venv/.dev .venv/.vllm  ## the GPU path, with real vLLM on the CPU; as root, on a cluster too
	$(BIN)/pytest -m vllm

test-cluster: cpu .venv/.dev  ## as root, on Debian
	$(BIN)/pytest -m cluster

test-faults: cpu .venv/.dev .venv/.vllm  ## likewise: crashed nodes, time limits, cancels, kills and full disks
	$(BIN)/pytest -m faults

test-gpu-stack: cpu .venv/.dev
	$(BIN)/pytest -m gpu_stack

perf-rollouts: cpu
	$(BIN)/python perf/rollouts.py

check: cpu .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint
	$(BIN)/mypy

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile rules

$(BIN)/uv:
	$(if $(PYTHON),,$(error METAR needs Python 3.11 or 3.12; name it with PYTHON=...))
	$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet uv

.venv/.base: pyproject.toml | $(BIN)/uv
	@echo "Installing METAR into .venv"
	@$(INSTALL) --editable .
	@touch $@

.venv/.dev: .venv/.base
	$(INSTALL) --editable '.[dev]'
	@touch $@

.venv/.cpu: envs/cpu.txt envs/torch-cpu.txt envs/verl.txt .venv/.base
	@echo "Installing CPU torch and verl"
	@$(BIN)/metar install cpu
	@touch $@

VLLM := .venv/vllm/bin/python
.venv/.vllm: envs/*.txt tests/vllm_on_cpu/pyproject.toml tests/vllm_on_cpu/excluded.txt .venv/.cpu
	@echo "Installing vLLM for the CPU into .venv/vllm"
	@$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/vllm
	@$(BIN)/python -c 'from metar.cluster.installation import install_cpu_torch; install_cpu_torch("$(VLLM)")'
	@$(BIN)/uv pip install --quiet --compile-bytecode --python $(VLLM) \
		--excludes tests/vllm_on_cpu/excluded.txt -r envs/gpu.txt --editable tests/vllm_on_cpu
	@touch $@
