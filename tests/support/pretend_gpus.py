"""METAR's `device: cuda` path on a CPU, with the real vLLM that `make test-vllm` installs."""

import json
import os

from support.study import ROOT

PYTHON = ROOT / ".venv/vllm/bin/python"
VARIABLES = {
    "PATH": f"{ROOT / 'tests/vllm_on_cpu/bin'}{os.pathsep}{os.environ['PATH']}",
    "VERL_USE_EXTERNAL_MODULES": "vllm_on_cpu.verl_hook",
    **dict.fromkeys(["OMP_NUM_THREADS", "METAR_THREADS", "TQ_NUM_THREADS"], "1"),
}
VERL = {
    "trainer.device": "cpu",
    # On a CPU, new weights go through a block of shared memory of this size for each worker.
    "actor_rollout_ref.rollout.checkpoint_engine.update_weights_bucket_megabytes": 128,
    "actor_rollout_ref.actor.fsdp_config.use_torch_compile": False,
}
# Only to save processes.
FEW_HELPERS = {
    "actor_rollout_ref.rollout.agent.num_workers": 1,
    "reward.num_workers": 1,
    "transfer_queue.backend.SimpleStorage.num_data_storage_units": 1,
}


def use_pretend_gpus(study):
    """vLLM hangs for as long as the file `study.hang` exists."""
    study.hang = study.folder / "hang"
    study.environment |= VARIABLES | {"VLLM_ON_CPU_HANG": str(study.hang)}
    study.config["compute"] |= {"device": "cuda", "gpu_python": str(PYTHON), "cpus_per_gpu": 1}
    study.set("training.verl", VERL | FEW_HELPERS)


def verls_metrics(study, name):
    logs = sorted(study.folder.glob("cache/checkpoints/*/*/metrics-*.jsonl"))
    rows = [json.loads(line) for log in logs for line in log.read_text().splitlines()]
    return [row["data"][name] for row in rows if row["step"]]
