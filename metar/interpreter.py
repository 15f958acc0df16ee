"""Settings that keep a process from spending CPU time on nothing."""

import atexit
import gc
import os

OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_garbage_seldom() -> None:
    """Modules and tables are many objects and little garbage, so searching them is wasted."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python would search them all again as it exits


def let_idle_threads_sleep() -> None:
    """NumPy's would spin from its import on, and torch's while they wait for each other."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # the least: 2**4 cycles
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
