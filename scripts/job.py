"""Every rule runs this, with its log and its cores. The job's step says what is done."""

import sys
from pathlib import Path

from metar.workflow.job import main

main(log_file=Path(sys.argv[1]), cores=int(sys.argv[2]))
