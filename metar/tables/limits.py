"""How large a table may be. The paper's riddles are 3,444 rows and 3 MB."""

import csv
from pathlib import Path

from metar.errors import MetarError

MOST_BYTES = 200_000_000
MOST_ROWS = 500_000
MOST_LINES = 10 * MOST_ROWS  # some are empty, and a cell may take several
MOST_COLUMNS = 100
LONGEST_CELL = csv.field_size_limit()
LONGEST_LINE = MOST_COLUMNS * LONGEST_CELL
MOST_ROWS_ABOVE_A_HEADER = 100


def refuse_if_huge(path: Path, size: int = 0, rows: int = 0, lines: int = 0) -> None:
    if size > MOST_BYTES or rows > MOST_ROWS or lines > MOST_LINES:
        raise MetarError(
            f"{path} is past the limit for a table: {MOST_ROWS:,} rows on {MOST_LINES:,} lines, "
            f"and {MOST_BYTES / 1e6:.0f} MB when unpacked."
        )
