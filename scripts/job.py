"""Every rule runs this, with its log and its cores. The job's step says what is done."""

import sys
from pathlib import Path

from metar import interpreter

# These come before the imports, which are most of a short job.
interpreter.collect_garbage_seldom()
interpreter.let_idle_threads_sleep()

from metar.workflow.job import main  # noqa: E402

main(log_file=Path(sys.argv[1]), cores=int(sys.argv[2]))
