"""Choosing answers from a generated class table and QRank of Wikidata's size.

.venv/bin/python perf/answers.py FOLDER [MILLIONS_OF_CLASSES]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from isal import igzip
from measure import measure

PROGRAM = """
from pathlib import Path
from metar.answers.table import Outputs, answers_from_wikidata
from metar.config import load_settings
folder = Path('{folder}')
rules = load_settings(Path('{config}'), {{}}).answers.model_copy(update=dict(max_depth={depth}))
inputs = [folder / name for name in ('classes.parquet', 'qrank.csv.gz', 'seeds.csv')]
answers_from_wikidata(*inputs, rules, Outputs(*(folder / f'{{n}}{depth}' for n in Outputs._fields)))
"""
QRANK_ROWS_A_CLASS = 6


def build(folder, count):
    """Parents favour early classes, which gives a few huge hubs. A third of classes have two."""
    random = np.random.default_rng(0)
    numbers = np.arange(1, count + 1)
    first, second = ((numbers * random.random(count) ** 3).astype(int) + 1 for _ in range(2))
    pl.DataFrame(
        {
            "n": numbers,
            "first": first,
            "second": np.where(random.random(count) < 1 / 3, second, first),
            "sitelinks": random.zipf(2.2, count).clip(max=300) - 1,
        }
    ).sample(fraction=1, shuffle=True, seed=0).select(
        qid=pl.format("Q{}", "n"),
        label=pl.format("class {}", "n"),
        description=pl.format("a generated class, with a description of the usual length, {}", "n"),
        aliases=pl.concat_list(pl.format("alias {}", "n")),
        sitelinks="sitelinks",
        parents=pl.concat_list(pl.format("Q{}", "first"), pl.format("Q{}", "second")).list.unique(),
    ).write_parquet(folder / "classes.parquet", row_group_size=20_000)

    rows = QRANK_ROWS_A_CLASS * count
    ranks = pl.DataFrame({"n": random.permutation(rows) + 1, "QRank": np.arange(rows, 0, -1)})
    with igzip.open(folder / "qrank.csv.gz", "wb") as file:
        for index, part in enumerate(ranks.iter_slices(1_000_000)):
            part = part.select(pl.format("Q{}", "n").alias("Entity"), "QRank")
            file.write(part.write_csv(include_header=index == 0).encode())
    seeds = (f"top,group {n % 11},class {n},Q{n}\n" for n in range(1, 45))
    (folder / "seeds.csv").write_text("h1,h2,h3,qid\n" + "".join(seeds))


def main(folder, millions="5"):
    (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
    build(folder, int(float(millions) * 1e6))
    config = Path(__file__).parents[1] / "config.yaml"
    programs = {
        depth: PROGRAM.format(folder=folder, config=config, depth=depth) for depth in (1, 4)
    }
    for depth, used in measure(programs).items():
        audit = pl.read_csv(folder / f"seeds{depth}")
        reached, answers = audit["reached"].sum(), audit["answers"].sum()
        print(f"depth {depth}{used}  {reached:,} reached, {answers:,} answers")


if __name__ == "__main__":
    main(*sys.argv[1:])
