"""vLLM's own CPU platform, with plain torch where the CUDA wheel has no CPU kernel."""

import os

import torch
from vllm.platforms.cpu import CpuPlatform
from vllm.platforms.interface import CpuArchEnum

from vllm_on_cpu import kernels

os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")  # or the sampler is compiled at each start
os.environ.setdefault("VLLM_CPU_KVCACHE_SPACE", "1")  # GiB; or 92% of the memory is claimed
os.environ.setdefault("VLLM_CPU_OMP_THREADS_BIND", "nobind")


class Platform(CpuPlatform):
    @classmethod
    def import_kernels(cls):
        ops = torch.ops._C
        ops.init_cpu_memory_env = ops.get_scheduler_metadata = lambda *_: None
        for name, kernel in vars(kernels).items():
            if "cpu" in name:
                setattr(ops, name, kernel)

    @classmethod
    def get_cpu_architecture(cls):
        return CpuArchEnum.OTHER  # on x86, vLLM insists on a Triton for CPUs, which is not on PyPI

    @classmethod
    def check_and_update_config(cls, config):
        from vllm.config import CompilationMode

        config.compilation_config.mode = CompilationMode.NONE
        config.compilation_config.custom_ops = ["none"]  # every layer takes forward_native
        config.kernel_config.enable_jit_warmup = False
        parallel = config.parallel_config
        parallel.worker_cls = "vllm_on_cpu.worker.Worker"
        executor = parallel.distributed_executor_backend
        super().check_and_update_config(config)
        parallel.distributed_executor_backend = executor  # as on a GPU, and a process fewer

    def is_sleep_mode_available(self):
        return True
