"""The dump scan beside DuckDB and bare ISA-L decompression.

.venv/bin/python perf/scan.py FOLDER GIGABYTES EXCERPT.json.gz...

The excerpts' entities are repeated into a dump of that size. They repeat far apart, beyond gzip's
32 KB window, so the dump compresses as a real one does.
"""

import gzip
import sys
from pathlib import Path

import polars as pl
from measure import measure

DUCKDB = """
import duckdb
duckdb.sql('''COPY (
  SELECT id AS qid, coalesce(labels.en.value, labels.mul.value) AS label,
    descriptions.en.value AS description, list_transform(aliases.en, lambda a: a.value) AS aliases,
    len(json_keys(sitelinks)) AS sitelinks,
    list_transform(list_filter(claims.P279, lambda s: s.rank != 'deprecated'),
      lambda s: s.mainsnak.datavalue.value."numeric-id") AS parents
  FROM read_json('{dump}', format = 'array', ignore_errors = false, columns = {{
    id: 'VARCHAR', sitelinks: 'JSON',
    labels: 'STRUCT(en STRUCT(value VARCHAR), mul STRUCT(value VARCHAR))',
    descriptions: 'STRUCT(en STRUCT(value VARCHAR))', aliases: 'STRUCT(en STRUCT(value VARCHAR)[])',
    claims: 'STRUCT(P279 STRUCT(rank VARCHAR,
      mainsnak STRUCT(datavalue STRUCT(value STRUCT("numeric-id" BIGINT))))[])'}})
  WHERE claims.P279 IS NOT NULL AND id LIKE 'Q%'
) TO '{output}' (FORMAT parquet)''')
"""
PROGRAMS = {
    "ISA-L alone": """
from isal import igzip
block = bytearray(1 << 20)
with igzip.open('{dump}') as file:
    while file.readinto(block): pass
""",
    "METAR": """
from pathlib import Path
from metar.answers.sources.dump import scan_dump
scan_dump(Path('{dump}'), Path('{output}'))
""",
    "DuckDB": DUCKDB,
}


def build(dump, size, excerpts):
    lines = [line for path in excerpts for line in gzip.decompress(path.read_bytes()).split(b"\n")]
    entities = [line.rstrip(b",") for line in lines if line.startswith(b"{")]
    text = b",\n".join(entities) + b",\n"
    member, repeats = gzip.compress(text), int(size // len(text)) + 1
    with dump.open("wb") as file:
        file.writelines([gzip.compress(b"[\n"), *[member] * repeats])
        file.write(gzip.compress(entities[0] + b"\n]\n"))
    return len(text) * repeats


def main(folder, gigabytes, *excerpts):
    Path(folder).mkdir(parents=True, exist_ok=True)
    dump = Path(folder, "dump.json.gz")
    size = build(dump, float(gigabytes) * 1e9, map(Path, excerpts))
    print(f"{size / 1e9:.1f} GB of JSON, {dump.stat().st_size / 1e9:.2f} GB of gzip")
    outputs = {name: Path(folder, f"{name}.parquet") for name in PROGRAMS}
    programs = {
        name: code.format(dump=dump, output=outputs[name]) for name, code in PROGRAMS.items()
    }
    for name, used in measure(programs).items():
        rows = f"{len(pl.read_parquet(outputs[name])):,} classes" if outputs[name].exists() else ""
        print(f"{name:12}{used}{size / 1e6 / used.cpu_seconds:7.0f} MB a CPU-second  {rows}")


if __name__ == "__main__":
    main(*sys.argv[1:])
