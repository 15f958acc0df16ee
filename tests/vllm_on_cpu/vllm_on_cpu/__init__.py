def register():
    return "vllm_on_cpu.platform.Platform"
