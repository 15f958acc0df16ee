"""Makes a CPU one of verl's platforms. verl imports this first, in each of its processes."""

import os
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from types import SimpleNamespace

import torch
from verl.plugin.platform import platform_cuda, platform_manager


def _nothing(*args: object, **kwargs: object) -> None:
    pass


class CpuPlatform(platform_cuda.PlatformCUDA):  # type: ignore[misc]
    """Built on CUDA's, so that workers are still placed by Ray's "GPU" resource."""

    device_name = vendor_name = "cpu"
    device_module = SimpleNamespace(
        is_available=lambda: False,
        get_device_name=lambda: "CPU",
        mem_get_info=lambda: (0, 0),
        memory_allocated=lambda: 0,
        memory_reserved=lambda: 0,
        max_memory_allocated=lambda: 0,
        max_memory_reserved=lambda: 0,
        empty_cache=_nothing,
        synchronize=_nothing,
        set_device=_nothing,
        set_rng_state=_nothing,
    )
    set_device = synchronize = empty_cache = set_allocator_settings = _nothing

    def current_device(self) -> str:
        return "cpu"

    def communication_backend_name(self) -> str:
        return "gloo"

    def is_ipc_supported(self) -> bool:
        return False

    def nvtx_range(self, msg: str) -> AbstractContextManager[None]:
        return nullcontext()


platform_manager.set_platform(CpuPlatform())

if "WG_PREFIX" in os.environ:  # a training worker
    # verl would ask for "cpu:gloo,cpu:gloo", which torch refuses, but keeps a group that exists.
    torch.distributed.init_process_group("gloo")
    torch.set_num_threads(int(os.environ["METAR_THREADS"]))

# Only now: verl's engines read the platform as they are imported.
engines = import_module("verl.workers.engine")
engines.EngineRegistry.register("language_model", "fsdp2", device="cpu")(
    engines.fsdp.FSDPEngineWithLMHead
)
