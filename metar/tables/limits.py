"""How large a table may be. The paper's riddles are 3,444 rows and 3 MB."""

import csv
from pathlib import Path

from metar.errors import MetarError

MAX_BYTES = 200_000_000
MAX_ROWS = 500_000
MAX_LINES = 10 * MAX_ROWS  # some are empty, and a cell may take several
MAX_COLUMNS = 100
MAX_CELL_LENGTH = csv.field_size_limit()
MAX_LINE_LENGTH = MAX_COLUMNS * MAX_CELL_LENGTH
MAX_ROWS_ABOVE_A_HEADER = 100


def refuse_if_huge(path: Path, size: int = 0, rows: int = 0, lines: int = 0) -> None:
    if size > MAX_BYTES or rows > MAX_ROWS or lines > MAX_LINES:
        raise MetarError(
            f"{path} is past the limit for a table: {MAX_ROWS:,} rows on {MAX_LINES:,} lines, "
            f"and {MAX_BYTES / 1e6:.0f} MB when unpacked."
        )
