"""The process of METAR's own vLLM. It has no port, only a socket in a folder of the user's own."""

import asyncio
import json
import logging
import re
import subprocess
import tempfile
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import httpx2

from metar import paths
from metar.cluster.environment import VLLM_COMPILATION, check_compiler, python, variables
from metar.cluster.network import on_loopback
from metar.cluster.node import local_folder
from metar.cluster.processes import last_lines, running
from metar.cluster.watchdog import Watchdog
from metar.config import Settings, Weights
from metar.errors import MetarError

log = logging.getLogger(__name__)

URL = "http://vllm.invalid"  # the socket decides where a request goes
HEALTH_TIMEOUT_SECONDS = 60
# An exception's own line, after the process's name and the logger's prefix.
ERROR_LINE = re.compile(
    r"(?:\(.*?\) )?(?:ERROR .*?\] )?([\w.]*(?:Error|Exception)\b: .*|  Value error, .*?(?= \[type))"
)
ERRORS_TO_QUOTE = 3
ABOUT_MEMORY = re.compile("memory|max_model_len", re.IGNORECASE)
MEMORY_KEYS = "\nThe model's entry can set `max_model_len`, `gpu_memory_utilization` and `gpus`."


class ServerLost(Exception):
    """It had started, and then died or hung."""


class _SocketTransport(httpx2.AsyncBaseTransport):
    """httpx's own pool slows with the square of its connections, and a server may have 2,048."""

    def __init__(self, socket: Path) -> None:
        connector = aiohttp.UnixConnector(str(socket), limit=0, force_close=True)
        self.session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout())

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            async with self.session.request(
                request.method, str(request.url), headers=request.headers, data=request.content
            ) as response:
                return httpx2.Response(response.status, content=await response.read())
        except aiohttp.ClientError as error:
            raise httpx2.NetworkError(str(error)) from error

    async def aclose(self) -> None:
        await self.session.close()


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    socket: Path
    log: Path
    context: int = 0

    def transport(self) -> httpx2.AsyncBaseTransport:
        return _SocketTransport(self.socket)

    def has_exited(self) -> bool:
        return self.process.poll() is not None

    async def is_healthy(self) -> bool:
        return await self.get("/health") is not None

    async def get(self, path: str) -> httpx2.Response | None:
        async with httpx2.AsyncClient(transport=self.transport()) as client:
            try:
                response = await asyncio.wait_for(client.get(URL + path), HEALTH_TIMEOUT_SECONDS)
            except httpx2.NetworkError, TimeoutError:
                return None
        return response if response.is_success else None

    def loss(self, what: str) -> ServerLost:
        return ServerLost(f"vLLM {what}. {cause(self.log)}")


@asynccontextmanager
async def started(
    settings: Settings, name: str, entry: Weights, folder: Path
) -> AsyncIterator[Server]:
    check_compiler(settings)
    launcher, environment = on_loopback(variables(settings))
    server_log = paths.LOG.at(settings, name=f"vllm-{name}-{uuid.uuid4().hex[:8]}")
    log.info(f"{name}: starting vLLM, which logs to {server_log}")
    with tempfile.TemporaryDirectory(dir=local_folder()) as private:
        socket = Path(private, "vllm.sock")
        serve = command(python(settings), name, entry, folder, socket)
        with running([*launcher, *serve], environment, server_log) as process:
            server, watchdog = (
                Server(process, socket, server_log),
                Watchdog(settings, 0, is_starting=True),
            )
            while not (models := await server.get("/v1/models")):
                if server.has_exited() or watchdog.is_stalled(None):
                    said = cause(server_log)
                    advice = MEMORY_KEYS if ABOUT_MEMORY.search(said) else ""
                    raise MetarError(f"{name}: vLLM did not start. {said}{advice}")
                await asyncio.sleep(0.5)
            server.context = models.json()["data"][0]["max_model_len"]
            yield server


def command(interpreter: Path, name: str, entry: Weights, folder: Path, socket: Path) -> list[str]:
    # In a request, a cap that a long prompt leaves no room for is an error. Here it is only a cap.
    cap = {"max_new_tokens": entry.sampling.max_tokens} if entry.sampling.max_tokens else {}
    options = {
        "served-model-name": name,
        "uds": socket,
        "tensor-parallel-size": entry.gpus,
        "data-parallel-size": entry.replicas,
        "max-model-len": entry.max_model_len,
        "gpu-memory-utilization": entry.gpu_memory_utilization,
        "generation-config": "vllm",  # or the checkpoint's own sampling defaults would apply
        "override-generation-config": json.dumps(cap),
        "compilation-config": json.dumps(VLLM_COMPILATION),
    }
    return [
        *(str(interpreter), "-P", "-m", "vllm.entrypoints.cli.main", "serve", str(folder)),
        *(f"--{option}={value}" for option, value in options.items() if value),
        "--disable-uvicorn-access-log",
    ]


def cause(server_log: Path) -> str:
    """The first errors. The log ends with those of the processes that only noticed."""
    with server_log.open(errors="replace") as file:
        errors = dict.fromkeys(found[1].strip() for found in map(ERROR_LINE.match, file) if found)
    if not errors:
        return last_lines(server_log, 10)
    return "\n  ".join([f"{server_log} says:", *list(errors)[:ERRORS_TO_QUOTE]])
