"""What a job needs of the node that it runs on: a folder of its own, and high limits."""

import os
import resource
from contextlib import suppress
from pathlib import Path

from metar.errors import MetarError

# A socket's path may have 107 bytes, of which Ray takes 70.
MAX_FOLDER_BYTES = 37
# On a shared disk, workers that compile into one cold cache get stale handles, and hang.
KERNEL_CACHES = {
    "TRITON_CACHE_DIR": "triton",
    "TORCHINDUCTOR_CACHE_DIR": "inductor",
    "VLLM_CACHE_ROOT": "vllm",
    "FLASHINFER_WORKSPACE_BASE": "flashinfer",
    "CUDA_CACHE_PATH": "cuda",
}


def local_folder() -> Path:
    """For sockets and compiled kernels. It stays, so that the node's next job starts warm."""
    folder = Path(os.environ.get("RAY_TMPDIR") or "/tmp", f"metar-{os.getuid()}").absolute()
    return make_private(
        folder if len(bytes(folder)) <= MAX_FOLDER_BYTES else "/tmp" / Path(folder.name)
    )


def make_private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise MetarError(f"{folder} is another user's. Set RAY_TMPDIR to another local folder.")
    folder.chmod(0o700)
    return folder


def local_variables() -> dict[str, str]:
    folder = local_folder()
    caches = {name: str(folder / part) for name, part in KERNEL_CACHES.items()}
    return caches | dict.fromkeys(["RAY_TMPDIR", "TMPDIR", "VLLM_RPC_BASE_PATH"], str(folder))


def raise_limits() -> None:
    """A login shell's 1,024 open files run out at some 256 workers, and InfiniBand locks memory."""
    for limit in (resource.RLIMIT_NOFILE, resource.RLIMIT_MEMLOCK):
        _, hard = resource.getrlimit(limit)
        with suppress(ValueError):  # macOS names a hard limit that it does not grant
            resource.setrlimit(limit, (hard, hard))


def memory_bytes() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
