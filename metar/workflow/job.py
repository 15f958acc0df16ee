"""What every script does around its one call."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from metar.cluster.node import raise_limits
from metar.cluster.resources import gpu_count
from metar.cluster.usage import metering
from metar.config import Settings
from metar.errors import MetarError
from metar.progress import ERASE_LINE, Progress
from metar.workflow.study import frozen_settings, record_failure

log = logging.getLogger("metar")

LINE, TIME = "%(asctime)s %(message)s", "%H:%M:%S"


@contextmanager
def job(snakemake: Any) -> Iterator[Settings]:
    """Log to the terminal and the rule's log, and end with the cause if the job fails."""
    terminal = logging.StreamHandler()
    file = logging.FileHandler(snakemake.log[0], encoding="utf-8")
    erase = ERASE_LINE if sys.stderr.isatty() else ""
    terminal.setFormatter(logging.Formatter(erase + LINE, TIME))
    if erase:  # there the bar is drawn in place
        terminal.addFilter(lambda record: record.name != Progress.__module__)
    logging.basicConfig(format=LINE, datefmt=TIME, handlers=[terminal, file])
    logging.raiseExceptions = False  # a full disk is reported once, as the cause
    log.setLevel(logging.INFO)
    # On busy cores, torch's threads would spin while they wait for each other.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that children are stopped too
    raise_limits()
    try:
        settings, asked = frozen_settings(), snakemake.resources
        gpus = gpu_count(asked.get("gres")) * asked.get("nodes", 1)
        with metering(settings.cache, snakemake.rule, " ".join(snakemake.wildcards), gpus):
            yield settings
    except (MetarError, OSError) as error:
        log.error(error)
        with suppress(OSError):
            record_failure(str(error))
        sys.exit(1)
    except KeyboardInterrupt:
        log.error("Interrupted. The same command goes on from here.")
        sys.exit(130)
    except Exception:
        log.exception("This is a fault in METAR:")
        sys.exit(1)
    finally:
        print(erase, end="", file=sys.stderr, flush=True)
