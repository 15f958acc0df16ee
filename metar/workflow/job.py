"""The life of a job: its log, its record, and the cause if it fails."""

import logging
import os
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from metar.cluster.node import raise_limits
from metar.cluster.requeue import requeue_before_time_limit
from metar.cluster.resources import Resources, gpu_count
from metar.cluster.usage import metering
from metar.errors import MetarError
from metar.models.ledger import Ledger
from metar.progress import log_to
from metar.workflow import invocation, provenance
from metar.workflow.estimate import cached, spending

log = logging.getLogger("metar")


def main(log_file: Path, cores: int) -> None:
    log_to(log_file)
    # On busy cores, torch's threads would spin while they wait for each other.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that children are stopped too
    raise_limits()
    try:
        _run(invocation.order_for(log_file), cores)
    except (MetarError, OSError) as error:
        log.error(error)
        with suppress(OSError):
            invocation.record_failure(str(error))
        sys.exit(1)
    except KeyboardInterrupt:
        log.error("Interrupted. The same command goes on from here.")
        sys.exit(130)
    except Exception:
        log.exception("This is a fault in METAR:")
        sys.exit(1)


def _run(order: invocation.Order, cores: int) -> None:
    job = order.job(settings := invocation.frozen_settings())
    if order.is_guarded and spending(job):
        raise MetarError(
            f"{job}: under this version of METAR its inputs have changed, so it would "
            "pay or train again. To let it, add `--config pay_again=true`."
        )
    asked = job.step.resources(job) if job.step.resources else Resources()
    provenance.write(job, order.record, is_finished=False, cached=cached(job))
    with ExitStack() as during:
        subject, gpus = " ".join(job.wildcards.values()), gpu_count(asked.gres) * asked.nodes
        during.enter_context(metering(settings.cache, job.rule, subject, gpus))
        if job.roles:
            advice = "Raise compute.generation_hours."
            during.enter_context(
                requeue_before_time_limit(lambda: Ledger.calls_of_this_process, advice)
            )
        job.run(cores)
    provenance.write(job, order.record, cached=cached(job))
