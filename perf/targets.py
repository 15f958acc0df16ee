"""Each target that needs no model, as users call it: `targets.py FOLDER BENCHMARK_SAMPLES SCALE`.

SCALE 1 is the paper's size, with 16 models. What models would have written is made up.
"""

import json
import sys
import time
from pathlib import Path

import made_up_study as made_up
from measure import measure

BIN, ROOT = Path(sys.executable).parent, Path(__file__).parents[1].absolute()
RULES = """
own_answers dataset export scores table2 table3 figure quality overlap report riddles_report
"""
RUN = """
import subprocess
done = subprocess.run({command!r}, cwd={folder!r}, capture_output=True, text=True)
assert done.returncode == {status}, done.stdout[-3000:] + done.stderr[-3000:]
"""
TIME_THE_FILTERS = """
const start = performance.now(), box = document.querySelector("#browser [name=search]");
box.value = "the rule"; box.dispatchEvent(new Event("input"));
return new Promise(setTimeout).then(() => (document.body.offsetHeight, performance.now() - start));
"""


def main(folder, samples, scale):
    folder, samples, scale = Path(folder).absolute(), Path(samples).absolute(), float(scale)
    overrides = made_up.configuration(folder, samples, scale)
    (folder / "study.json").write_text(json.dumps(overrides))
    settings, prose = made_up.settings_of(folder, overrides), made_up.Prose(samples)

    def timed(commands, repeats=1, status=0):
        programs = {
            label: RUN.format(command=list(map(str, command)), folder=str(folder), status=status)
            for label, command in commands.items()
        }
        for label, used in measure(programs, repeats).items():
            print(f"{label:34}{used}", flush=True)

    study = ["-s", ROOT / "Snakefile", "--cores=2", "--configfile", "study.json"]

    def build(label, *targets):
        paths = [f"results/{target}" for target in targets or [label]]
        timed({label: [BIN / "snakemake", *paths, *study, "--allowed-rules", *RULES.split()]})

    made_up.write_answers(folder, round(5466 * scale))
    build("answers.parquet")
    made_up.write_rounds(settings, prose)
    made_up.write_costs(settings)
    for target in ("riddles/dataset.parquet", "riddles/export", "riddles/report.html"):
        build(target)
    made_up.write_training(settings)
    made_up.write_responses(settings, samples, prose, scale)
    model = settings.training.runs[0].name
    build(
        "one model's scores",
        *(f"evaluation/{model}/{name}/scores.parquet" for name in made_up.BENCHMARKS),
    )
    build("tables, with 15 models' scores", "table2.csv", "table3.csv")
    build("report.html, with its figures", "report.html")
    (folder / "results/report.html").unlink()
    build("report.html alone", "report.html")
    open_in_a_browser(folder / "results/report.html")

    (folder / "empty.smk").write_text("rule all:\n    input: []\n")
    timed({"metar --help": [BIN / "metar", "--help"]}, repeats=5)
    (folder / "results/answers.parquet").unlink()
    rounds = ["results/answers.parquet", "results/riddles/round_09.parquet"]
    timed({"metar check": [BIN / "metar", "check", *rounds, *study]}, status=1)
    planning = [BIN / "snakemake", "-n", "--profile", ROOT / "slurm", "-d", "planned", "-s"]
    plans = {"Snakemake's own start": "empty.smk", "planning the paper": ROOT / "Snakefile"}
    timed({label: [*planning, snakefile] for label, snakefile in plans.items()}, repeats=7)


def open_in_a_browser(report):
    from support.browser import chromium

    with chromium() as browser:
        started = time.perf_counter()
        browser.get(report.as_uri())
        while not browser.find_elements("class name", "answer"):
            time.sleep(0.01)
        opened, searched = time.perf_counter() - started, browser.execute_script(TIME_THE_FILTERS)
    print(
        f"{report.stat().st_size / 1e6:.1f} MB, open in {opened:.2f} s, search in {searched:.0f} ms"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
