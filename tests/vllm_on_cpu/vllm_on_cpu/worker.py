import os
import time

from vllm.v1.worker import cpu_worker

from vllm_on_cpu import fast_linear  # noqa: F401

cpu_worker.get_visible_memory_node = lambda _: [0]  # or each replica wants a socket of its own


class Worker(cpu_worker.CPUWorker):
    def sleep(self, level=1):
        """Forget what a GPU forgets, so that a missed weight update cannot go unnoticed."""
        weights = self.get_model().parameters() if level == 2 else ()
        for tensor in (*weights, *self.model_runner.kv_caches):
            tensor.data.fill_(float("nan"))

    def wake_up(self, tags=None):
        pass

    def execute_model(self, *arguments):
        """It hangs, as a GPU can, for as long as that file exists."""
        while os.access(os.environ.get("VLLM_ON_CPU_HANG", ""), os.F_OK):
            time.sleep(0.1)
        return super().execute_model(*arguments)
