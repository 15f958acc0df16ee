"""The life of a job: its log, its record, and the cause if it fails."""

import errno
import logging
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from metar import gauges
from metar.cluster.node import raise_limits
from metar.cluster.requeue import requeue_before_time_limit
from metar.cluster.resources import Resources, gpu_count
from metar.cluster.usage import metering
from metar.errors import MetarError
from metar.files import write_json
from metar.models.budget import BudgetReached
from metar.models.ledger import Ledger
from metar.models.offline import is_replay
from metar.progress import log_to
from metar.step import Job
from metar.workflow import board, invocation, provenance
from metar.workflow.estimate import cached, spending

log = logging.getLogger("metar")


class HeldBack(MetarError):
    pass


def main(log_file: Path, cores: int) -> None:
    log_to(log_file)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that children are stopped too
    raise_limits()
    try:
        order = invocation.order_for(log_file)
        with _posting(order):
            _run(order, cores)
    except (MetarError, OSError) as error:
        log.error(error)
        sys.exit(1)
    except KeyboardInterrupt:
        log.error("Interrupted. Run the same command to resume.")
        sys.exit(130)
    except Exception:
        log.exception("This is a fault in METAR:")
        sys.exit(1)


@contextmanager
def _posting(order: invocation.Order) -> Iterator[None]:
    name = " ".join([order.rule, *order.wildcards.values()])
    post = board.Post(board.Pulse.now(), began=time.time())

    def write() -> None:
        post.pulse, post.gauges = board.Pulse.now(), gauges.shown()
        write_json(post, board.post_file(invocation.folder(), name))

    heartbeat = board.Heartbeat(write, is_due=lambda: post.gauges != gauges.shown())
    try:
        yield
        write_json(gauges.shown(), board.summary_file(name, order.record.basis))
        post.state = "done"
    except KeyboardInterrupt:
        post.state = "interrupted"
        raise
    except Exception as error:
        is_plain = isinstance(error, MetarError | OSError)
        post.cause = str(error) if is_plain else f"This is a fault in METAR: {error!r}"
        post.state, post.stops_all = "failed", _stops_all(error)
        raise
    finally:
        heartbeat.end()


def _stops_all(error: Exception) -> bool:
    """Where money or the disk has run out, more work would only spend in vain."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return isinstance(error, BudgetReached | HeldBack)


def _hold_back(job: Job, doubt: invocation.Doubt, gpus: int) -> None:
    start = board.read_start(invocation.folder())
    if start and all(start.jobs[name].state == "done" for name in doubt.jobs):
        return
    if spending(job) or +job.step.calls([job]) or (gpus and not job.roles):
        title = f"{job} needs more than the cache has, so nothing is spent while this is missing"
        raise HeldBack.listing(title, doubt.lacking)


def _run(order: invocation.Order, cores: int) -> None:
    job = order.job(settings := invocation.frozen_settings())
    if order.is_guarded and spending(job):
        raise MetarError(
            f"{job}: under this version of METAR its inputs have changed, so it would "
            "pay or train again. To let it, add `--config pay_again=true`."
        )
    asked = job.step.resources(job) if job.step.resources else Resources()
    gpus = 0 if job.roles and is_replay() else gpu_count(asked.gres) * asked.nodes
    if order.doubt.jobs:
        _hold_back(job, order.doubt, gpus)
    provenance.write(job, order.record, is_finished=False, cached=cached(job))
    with ExitStack() as during:
        subject = " ".join(job.wildcards.values())
        during.enter_context(metering(settings.cache, job.rule, subject, gpus))
        if job.roles:
            advice = "Raise compute.generation_hours."
            during.enter_context(
                requeue_before_time_limit(lambda: Ledger.calls_of_this_process, advice)
            )
        job.run(cores)
    provenance.write(job, order.record, cached=cached(job))
