"""Running totals of a cache's dollars and GPU time. An update reads only the new lines."""

from pathlib import Path

import msgspec

from metar.journal import Journal


class Amounts(msgspec.Struct):
    """Of one line of the ledger or of the GPU meter, or of many."""

    calls: int = 0
    usd: float = 0.0
    unsettled_usd: float = 0.0
    gpu_seconds: float = 0.0


class Spending(msgspec.Struct, frozen=True):
    folders: list[str]
    total: Amounts = msgspec.field(default_factory=Amounts)
    read_up_to: dict[str, int] = {}

    def up_to_date(self) -> Spending:
        offsets = {Path(file): offset for file, offset in self.read_up_to.items()}
        if not all(file.exists() and file.stat().st_size >= n for file, n in offsets.items()):
            return Spending(self.folders).up_to_date()  # the cache was purged or mended
        total = msgspec.structs.replace(self.total)
        for folder in self.folders:
            for _, line in Journal(Path(folder), Amounts, read_up_to=offsets).read_new():
                total.calls += line.calls
                total.usd += line.usd
                total.unsettled_usd += line.unsettled_usd
                total.gpu_seconds += line.gpu_seconds
        return Spending(self.folders, total, {str(file): n for file, n in offsets.items()})
