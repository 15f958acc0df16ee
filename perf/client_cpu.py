"""CPU a request: METAR's whole round, beside Curator and the stock `openai` client.

    .venv/bin/python perf/client_cpu.py FOLDER PYTHON_WITH_CURATOR

Each is run small and large, and the difference leaves its start-up out.
"""

import os
import sys
import uuid
from pathlib import Path

import world
from measure import measure

SIZES = (80, 6000)
SECONDS_PER_SLOT = 0.003  # latency grows with the limit, so that every slot is really in flight
PROMPTS = "prompts = [f'Solve the riddle. ~EASY~{{n}}~{filler}' for n in range({calls})]"
STOCK = """
import asyncio, openai
async def main():
    client, slots = openai.AsyncOpenAI(base_url='{url}', api_key='none'), asyncio.Semaphore({limit})
    async def ask(prompt):
        async with slots:
            messages = [dict(role='user', content=prompt)]
            return await client.chat.completions.create(model='m', messages=messages)
    await asyncio.gather(*map(ask, prompts))
asyncio.run(main())
"""
CURATOR = """
import litellm.litellm_core_utils.default_encoding  # its copy of the tokenizer, for use offline
from bespokelabs import curator
limits = dict(max_concurrent_requests={limit}, max_requests_per_minute=10**7,
              max_tokens_per_minute=10**12)
params = dict(base_url='{url}', api_key='none', **limits)
curator.LLM('gpt-4o-mini', backend='openai', backend_params=params)(prompts, working_dir='{folder}')
"""
METAR = """
import sys; sys.path.insert(0, '{here}')
import pathlib, world
# Of a trial's calls, about one in four goes to the writer, and the rest to six solvers.
folder, eighth = pathlib.Path('{folder}'), {limit} // 8
world.play(world.study(folder, '{url}', {calls} // 7, eighth, 2 * eighth, rounds=1))
"""


def main(folder, curator_python):
    os.environ |= {
        "TELEMETRY_ENABLED": "false",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "CURATOR_DISABLE_RICH_DISPLAY": "1",
    }
    clients = {
        "METAR": (sys.executable, METAR),
        "openai": (sys.executable, PROMPTS + STOCK),
        "Curator": (curator_python, PROMPTS + CURATOR),
    }
    for limit in (64, 256, 1024):
        with world.server(limit * SECONDS_PER_SLOT) as (url, report):
            for name, (python, program) in clients.items():
                runs = []
                for calls in SIZES:
                    code = program.format(
                        url=url,
                        limit=limit,
                        calls=calls,
                        filler=world.FILLER,
                        folder=Path(folder, uuid.uuid4().hex),
                        here=Path(__file__).parent,
                    )
                    runs.append((measure({name: code}, 1, python)[name].cpu_seconds, report()))
                (small_cpu, small), (cpu, large) = runs
                each = 1000 * (cpu - small_cpu) / (large["calls"] - small["calls"])
                print(
                    f"limit {limit:5} {name:8}{each:6.2f} ms, {large['peak']} in flight", flush=True
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
