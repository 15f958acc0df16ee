"""vLLM's own CPU platform, with plain torch where the CUDA wheel has no CPU kernel."""

import os

import torch
from vllm.platforms.cpu import CpuPlatform

os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")  # or the sampler is compiled at each start
os.environ.setdefault("VLLM_CPU_KVCACHE_SPACE", "1")  # GiB; or 92% of the memory is claimed
os.environ.setdefault("VLLM_CPU_OMP_THREADS_BIND", "nobind")


class Platform(CpuPlatform):
    @classmethod
    def import_kernels(cls):
        ops = torch.ops._C
        ops.init_cpu_memory_env = ops.get_scheduler_metadata = lambda *_: None
        ops.compute_slot_mapping_kernel_impl = find_slots
        ops.cpu_attn_reshape_and_cache = store
        ops.cpu_attention_with_kv_cache = attend

    @classmethod
    def check_and_update_config(cls, config):
        from vllm.config import CompilationMode

        config.compilation_config.mode = CompilationMode.NONE
        config.compilation_config.custom_ops = ["none"]  # every layer takes forward_native
        parallel = config.parallel_config
        parallel.worker_cls = "vllm_on_cpu.worker.Worker"
        executor = parallel.distributed_executor_backend
        super().check_and_update_config(config)
        parallel.distributed_executor_backend = executor  # as on a GPU, and a process fewer

    def is_sleep_mode_available(self):
        return True


def find_slots(starts, positions, table, slots, size):
    request = torch.repeat_interleave(starts.diff().long())
    at = positions[: len(request)]
    slots[: len(request)] = table[request, at // size] * size + at % size


def store(key, value, keys, values, slots, *_):
    size = keys.shape[2]  # a cache is [block, head, place in block, width]
    for new, cache in (key, keys), (value, values):
        cache[slots // size, :, slots % size] = new[: len(slots)]


def attend(query, keys, values, out, starts, lengths, scale, causal, alibi, window, table, cap, *_):
    assert causal and alibi is None and window == -1 and not cap
    size, starts = keys.shape[2], starts.tolist()
    for row, length in enumerate(lengths.tolist()):
        new, blocks = slice(starts[row], starts[row + 1]), table[row, : -(-length // size)]
        k, v = (c[blocks].transpose(0, 1).flatten(1, 2)[None, :, :length] for c in (keys, values))
        q = query[new].transpose(0, 1)[None]
        seen = torch.ones(q.shape[2], length, dtype=torch.bool).tril(length - q.shape[2])
        out[new] = torch.nn.functional.scaled_dot_product_attention(
            q, k, v, seen, scale=scale, enable_gqa=True
        )[0].transpose(0, 1)
