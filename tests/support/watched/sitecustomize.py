"""On the path of every study in the tests. A job then notes each setting that it reads unannounced.

A setting is announced if the step's `params` read it too, or if it is listed here as harmless.
"""

import re
import sys
from pathlib import Path

HARMLESS = [
    r"Settings\.(results|cache|budget_usd)",  # where things are kept, and whether a job may go on
    r"Riddles\.max_unusable_share",
    r"Compute\..*|Wikidata\.contact",  # the site
    # Which server it is counts through the revision, which each start settles.
    r"Endpoint\.(base_url|api_key_env|price|max_tokens_field|flex)",
    r"Endpoint\.(concurrency|\w+_per_minute|timeout_seconds|retries)|Price\..*",
    r"Weights\.(gpus|replicas|concurrency|gpu_memory_utilization)",
    r"Weights\.(weights|revision)",  # they count through the job's input under `results/weights`
    r"Run\.(name|backbone|data)",  # they choose the job's inputs
    r"Run\.(max_batches_per_step|save_every|test_every|loggers|keep_steps)",  # not the weights
    r"Run\.(sequence_parallel|tensor_parallel)",
]
READ = set()


def watch():
    from metar.config.section import Section
    from metar.step import Job

    def is_section(value):
        parts = value.values() if isinstance(value, dict) else value
        return isinstance(value, Section) or (
            isinstance(value, list | dict) and any(isinstance(part, Section) for part in parts)
        )

    def note(section, names):
        for name in names:
            value = object.__getattribute__(section, name)
            if not is_section(value) and name not in ("runs", "benchmarks"):
                READ.add(f"{type(section).__name__}.{name}")

    def attribute(section, name):
        if name in type(section).__pydantic_fields__:
            note(section, [name])
        return object.__getattribute__(section, name)

    def note_all(value, include=None, exclude=None):
        if isinstance(value, Section):
            names = set(include or type(value).__pydantic_fields__) - set(exclude or ())
            note(value, names)
            value = [object.__getattribute__(value, name) for name in names]
        for part in (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        ):
            note_all(part)

    def model_dump(section, dump=Section.model_dump, **options):
        note_all(section, options.get("include"), options.get("exclude"))
        return dump(section, **options)

    def run(job, cores, run=Job.run):
        READ.clear()
        note_all(job.step.params(job))
        announced = READ.copy()
        run(job, cores)
        strays = [name for name in READ - announced if not re.fullmatch("|".join(HARMLESS), name)]
        if job.rule == "ask_weights":  # METAR makes an entry of its own for the vLLM that it starts
            strays = [name for name in strays if not name.startswith("Endpoint.")]
        with Path("settings-read.txt").open("a") as file:
            print(job.rule, *sorted(strays), file=file)

    Section.__getattribute__, Section.model_dump, Job.run = attribute, model_dump, run


if any(argument.endswith("scripts/job.py") for argument in sys.orig_argv):
    watch()
