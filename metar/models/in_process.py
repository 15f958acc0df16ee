"""Local weights on a CPU, run inside the job."""

import asyncio
import gc
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import transformers

from metar.config import Weights
from metar.errors import MetarError
from metar.models import decoding
from metar.models.ledger import Ledger
from metar.models.messages import Generate, PendingRequest, Reply, Request
from metar.progress import Progress
from metar.prompts import as_chat, prefill


@asynccontextmanager
async def run_in_process(folder: Path, entry: Weights, ledger: Ledger) -> AsyncIterator[Generate]:
    transformers.logging.disable_progress_bar()
    generator = _Generator(folder, entry, ledger)
    try:
        yield generator
    finally:
        del generator.model  # before the next one is loaded
        gc.collect()


class _Generator:
    def __init__(self, folder: Path, entry: Weights, ledger: Ledger) -> None:
        self.folder, self.entry, self.sampling, self.ledger = folder, entry, entry.sampling, ledger
        self.model = decoding.load_model(folder)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    async def __call__(self, jobs: Sequence[PendingRequest], progress: Progress) -> list[Reply]:
        tasks = [self._task(job.seed, job.request) for job in jobs]
        replies = {}
        stop = decoding.stop_tokens(self.model, self.tokenizer)
        for index, tokens in decoding.generate(self.model, tasks, stop):
            (_, request, keep), task = jobs[index], tasks[index]
            if request.choices:
                text = request.choices[list(task.choices).index(tokens[0])][0]
            else:
                text = self.tokenizer.decode(tokens, skip_special_tokens=True)
            finish_reason = "stop" if request.choices or tokens[-1] in stop else "length"
            text = prefill(request.messages) + text
            replies[index] = Reply(text, finish_reason, len(task.prompt), len(tokens))
            keep(replies[index])
            self.ledger.settle(request, replies[index])
            progress.update()
            await asyncio.sleep(0)  # lets Ctrl-C in
        return [replies[index] for index in range(len(jobs))]

    def _task(self, seed: int, request: Request) -> decoding.Task:
        continues = bool(prefill(request.messages))
        prompt = self.tokenizer.apply_chat_template(
            as_chat(request.messages),
            add_generation_prompt=not continues,
            continue_final_message=continues,
            return_dict=False,
            **self.entry.chat_template_kwargs,
        )
        context = self.entry.max_model_len or self.model.config.max_position_embeddings
        room = context - len(prompt)
        if room < 1:
            raise MetarError(
                f"{self.folder} reads {context} tokens, but a prompt has {len(prompt)}."
            )
        choices = {
            self.tokenizer.encode(word, add_special_tokens=False)[0]: bias
            for word, bias in request.choices
        }
        return decoding.Task(
            prompt,
            max_tokens=1 if choices else min(room, self.sampling.max_tokens or room),
            seed=seed,
            choices=choices,
            **self.sampling.model_dump(
                include={"temperature", "top_p", "top_k"}, exclude_none=True
            ),
        )
