"""Run in verl's environment: `BACKBONE EXPORT` says whether they have the same weights."""

import sys
from pathlib import Path
from typing import Any

from safetensors import safe_open


def tensors(folder: Path) -> dict[str, Any]:
    files = [safe_open(path, "pt") for path in folder.glob("*.safetensors")]
    return {name: file for file in files for name in file.keys()}  # noqa: SIM118


def are_equal(backbone: Path, export: Path) -> bool:
    """In the export's precision, and as far as the two name their tensors alike."""
    before, after = tensors(backbone), tensors(export)
    shared = sorted(before.keys() & after.keys(), key=lambda name: "proj" not in name)
    pairs = ((before[name].get_tensor(name), after[name].get_tensor(name)) for name in shared)
    is_whole = 2 * len(shared) > len(after)
    return is_whole and all(old.to(new.dtype).equal(new) for old, new in pairs)


if __name__ == "__main__":
    print("equal" if are_equal(*map(Path, sys.argv[1:])) else "different")
