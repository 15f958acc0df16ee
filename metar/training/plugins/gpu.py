"""What verl needs of METAR on GPUs. verl imports this first, in each of its processes."""

import os
from importlib import import_module

from verl.workers.rollout import base, replica

ROLLOUT = "metar.training.plugins.vllm_rollout"  # only its users pay for importing vLLM

replica.RolloutReplicaRegistry.register("vllm", lambda: import_module(ROLLOUT).Replica)
base._ROLLOUT_REGISTRY["vllm", "async"] = f"{ROLLOUT}.Adapter"  # verl has no public way in

if "WG_PREFIX" in os.environ:  # a training worker
    import_module("metar.training.plugins.attention")
