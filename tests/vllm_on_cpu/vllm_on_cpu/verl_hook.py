"""For VERL_USE_EXTERNAL_MODULES: METAR's CPU platform for verl, as a GPU of 80 GB."""

from metar.training.plugins.cpu import CpuPlatform
from vllm_on_cpu import fast_linear, flash_attention  # noqa: F401

CpuPlatform.device_module.mem_get_info = lambda: (80 * 2**30, 80 * 2**30)
