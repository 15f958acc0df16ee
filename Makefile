PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: install cpu gpu demo test test-vllm test-cluster test-slow test-faults test-gpu test-gpu-stack perf-training check format

install: .venv/.base  ## enough for Wikidata, endpoints, planning, and a cluster's login host
cpu: .venv/.cpu       ## and local weights and training on a CPU

gpu: install          ## the GPU stack, ahead of the first run that would build it
	$(BIN)/metar install gpu

demo: cpu
	$(BIN)/metar demo

test: cpu .venv/.dev
	$(BIN)/pytest --numprocesses=2 --dist=loadgroup

test-vllm: cpu .venv/.dev .venv/.vllm  ## the GPU path, with real vLLM on the CPU
	$(BIN)/pytest -m vllm

test-cluster: cpu .venv/.dev  ## as root, on Debian
	$(BIN)/pytest -m cluster

test-slow: cpu .venv/.dev .venv/.vllm  ## likewise: the longest trainings, which CI leaves out
	$(BIN)/pytest -m slow

test-faults: cpu .venv/.dev .venv/.vllm  ## likewise: crashed nodes, time limits, cancels, kills and full disks
	$(BIN)/pytest -m faults

test-gpu: cpu .venv/.dev  ## on a machine with an NVIDIA GPU
	$(BIN)/pytest -m gpu

test-gpu-stack: cpu .venv/.dev
	$(BIN)/pytest -m gpu_stack

perf-training: cpu  ## accuracy and GPU hours of each recipe. Stop it at any time, and it resumes
	$(BIN)/python perf/training/benchmark.py

check: cpu .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/mypy

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile rules

.venv/.uv: .python-version
	@command -v $(PYTHON) >/dev/null || { echo 'METAR needs $(PYTHON); name it with PYTHON=...'; exit 1; }
	$(PYTHON) -m venv --clear .venv
	@$(BIN)/pip install --quiet uv
	@touch $@

.venv/.base: pyproject.toml .venv/.uv
	@echo "Installing METAR into .venv"
	@$(INSTALL) --editable .
	@touch $@

.venv/.dev: .venv/.base
	$(INSTALL) --editable '.[dev]'
	@touch $@

.venv/.cpu: envs/verl.txt envs/overrides.txt .venv/.base
	@echo "Installing torch and verl"
	@$(BIN)/metar install cpu
	@touch $@

.venv/.vllm: envs/*.txt tests/vllm_on_cpu/pyproject.toml tests/vllm_on_cpu/excluded.txt .venv/.cpu
	@echo "Installing vLLM for the CPU into .venv/vllm"
	@$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/vllm
	@$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/vllm --overrides envs/overrides.txt \
		--excludes tests/vllm_on_cpu/excluded.txt -r envs/gpu.txt --editable tests/vllm_on_cpu
	@touch $@
