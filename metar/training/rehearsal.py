"""One step of verl on a GPU or two, with a shallow copy of the backbone and the run's own keys."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path

from metar.cluster.environment import check_compiler, python
from metar.cluster.resources import rehearsal_gpus
from metar.config import Run, Settings, verl_keys
from metar.files import digest, write_json
from metar.models.shape import gpu_memory_gb
from metar.training.checkpoints import Checkpoints
from metar.training.feasibility import attention_of
from metar.training.launch import Launch
from metar.training.parallelism import Parallelism
from metar.training.run import run_verl

log = logging.getLogger(__name__)

MIN_RESPONSE_TOKENS = 256
# Sizes that only the real batch or the real GPUs can meet, and folders for the real rollouts.
ONLY_FOR_THE_RUN = (
    r".*\.(ppo_mini_batch_size|fsdp_size|(data|expert|pipeline_model)_parallel_size)",
    r"trainer\.\w+_data_dir",
)
MICRO_BATCH = r".*_micro_batch_size(_per_gpu)?"


def rehearse(settings: Settings, run: str, data: Path, output: Path, cores: int) -> None:
    real = Launch.of(settings, run, data, held_out=None)
    if not settings.compute.rehearse or real.checkpoints.has(real.run.steps):
        write_json(None, output)
        return
    parallelism = real.parallelism
    small = small_run(real.run, parallelism)
    setting = [
        *map(str, (real.backbone, python(settings))),
        settings.compute.model_dump(mode="json"),
        settings.backbone(small).chat_template_kwargs,
        small.model_dump(
            include={"gpus_per_node", "max_response_tokens", "verl", "lora", "recipe"}
        ),
        parallelism,
    ]
    passed = settings.cache.absolute() / "rehearsals" / f"{digest(setting)}.json"
    if not passed.exists():
        check_compiler(settings)
        folder = passed.parent / run  # it stays, with its logs, only if the rehearsal fails
        shutil.rmtree(folder, ignore_errors=True)
        copy, probe_log = folder / "backbone", folder / "probe.log"
        arguments = real.backbone, copy, gpu_memory_gb(settings), attention_of(small)
        real.inspect("The check of the GPU", "gpu_check", arguments, probe_log)
        log.info(probe_log.read_text().strip())
        run_verl(replace(real, run=small, backbone=copy, checkpoints=Checkpoints(folder)), cores)
        shutil.rmtree(folder)
        write_json(parallelism._asdict(), passed)
    log.info(f"{run} will train with {parallelism}")
    write_json(parallelism._asdict(), output)


def small_run(run: Run, parallelism: Parallelism) -> Run:
    """Random weights never stop writing, so a GPU gets as many tokens as in the real run."""
    gpus = rehearsal_gpus(run)
    sequence, tensor = (gpus if size % gpus == 0 else 1 for size in parallelism[:2])
    tokens = max(MIN_RESPONSE_TOKENS, sequence * parallelism.tokens_a_gpu - run.max_prompt_tokens)
    keys = verl_keys.flatten(verl_keys.without(run.verl, *ONLY_FOR_THE_RUN))
    changes = {
        **dict.fromkeys(["nodes", "steps"], 1),
        **dict.fromkeys(["batch_size", "group_size"], 2),
        "dynamic_sampling": False,
        "gpus_per_node": gpus,
        "sequence_parallel": sequence,
        "tensor_parallel": tensor,
        "max_response_tokens": min(tokens, run.max_response_tokens),
        "loggers": [],
        "verl": {key: v and 1 if verl_keys.matches(key, MICRO_BATCH) else v for key, v in keys},
    }
    return run.model_copy(update=changes)
