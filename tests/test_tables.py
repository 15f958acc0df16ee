import datetime
import subprocess
import sys
import time
import zipfile

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from metar.errors import MetarError
from metar.tables import limits, read_table, with_unambiguous_aliases
from metar.tables.limits import MAX_BYTES, MAX_CELL_LENGTH

CLEAN = [
    {"answer": "NA", "aliases": ["null", "n/a"]},
    {"answer": "1984", "aliases": []},
    {"answer": "café, au lait", "aliases": []},
]


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, ["answer"], ["aliases"]).to_dicts()


@pytest.mark.parametrize(
    "content",
    [
        'answer,aliases\nNA,null|n/a\n1984,\n"café, au lait",\n',
        "\ufeffAnswer ; ALIASES\r\nNA;null | n/a\r\n1984\r\ncafé, au lait;\r\n",
        "```csv\nanswer;aliases\nNA;null|n/a\n1984\ncafé,\xa0au lait\n```",
        "My answers\n\nnote\tanswer\taliases\n\t\t\nx\tNA\tnull|n/a\n\t1984\n\n\tcafé, au lait",
        '"aliases","answer"\r"null|n/a","NA"\r"","1984"\r"","café, au lait"',
    ],
)
def test_text_as_people_save_it(tmp_path, content):
    assert read(tmp_path / "a.csv", content) == CLEAN


def test_parquet_and_json_lines(tmp_path):
    pl.DataFrame(CLEAN).write_parquet(tmp_path / "a[1].parquet")
    pl.DataFrame(CLEAN).rename({"answer": "Answer"}).write_ndjson(tmp_path / "a.jsonl")
    for name in ("a[1].parquet", "a.jsonl"):
        assert read_table(tmp_path / name, ["answer"], ["aliases"]).to_dicts() == CLEAN


def test_a_plain_list_may_have_the_word_answer_in_it(tmp_path):
    rows = read(tmp_path / "a.txt", "question\n\nanswer\nsalt, fine\n")
    assert [row["answer"] for row in rows] == ["question", "answer", "salt, fine"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word\ncat\n", "needs a header row with answer"),
        ("answer\n", "no rows"),
        ("answer,aliases\ncat,\n,kitty\n", "row 3: no answer"),
        ("answer,aliases\ncat,kitty,puss\n", "row 2: more cells"),
        ("answer,Answer\ncat,dog\n", "answer twice"),
        ('answer\n"cat\ndog\n', "row 3: unexpected end"),
        ("answer\ncafé".encode("cp1252"), "row 2: this is not UTF-8"),
        ('answer\nant\n"cat\ndog\n', "quote that opens in row 3"),
        ("answer,aliases\ncat,\naliases,answer\n,dog\n", "row 3: the header comes again"),
        ("answer,aliases\ncat,\ndog,#N/A\n", "row 3: aliases is the spreadsheet error #N/A"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(MetarError, match=message):
        read(tmp_path / "a.csv", content)


TRICKY = ["null", "NA", 1984, "café"]


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_is_read_wherever_its_table_is(tmp_path):
    rows = [
        ["My list"],
        [],
        [None, " Answer ", "H1"],
        [],
        *([None, answer, "a"] for answer in TRICKY),
    ]
    table = read_table(
        workbook(tmp_path / "mes réponses.XLSX", [["notes"]], rows), ["answer"], ["h1"]
    )
    assert table.rows() == [("null", "a"), ("NA", "a"), ("1984", "a"), ("café", "a")]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ([[["answer"], ["a"]]] * 2, "several sheets"),
        (
            [[["answer"], ["a"], [datetime.date(2020, 5, 4)]]],
            "row 3: answer is the date 2020-05-04",
        ),
        ([[["a"], ["b"]]], "needs a header row with answer"),
    ],
)
def test_an_ambiguous_workbook_is_refused(tmp_path, sheets, message):
    with pytest.raises(MetarError, match=message):
        read_table(workbook(tmp_path / "a.xlsx", *sheets), ["answer"])


def refusals_in_a_gigabyte(folder):
    program = """
import pathlib, resource, sys
from metar.tables import MetarError, read_table
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        read_table(path, ["answer"], ["aliases"])
    except MetarError as error:
        print(error)
"""
    said = subprocess.check_output([sys.executable, "-c", program, folder], text=True, timeout=300)
    return said.splitlines()


def test_what_is_past_a_limit_is_refused_under_a_cap_on_memory(tmp_path):
    with (tmp_path / "sparse.csv").open("wb") as file:
        file.truncate(10**11)
    with zipfile.ZipFile(
        tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("sheet.xml", bytes(MAX_BYTES + 1))
    pl.select(answer=pl.repeat("a", 10**6)).write_parquet(tmp_path / "long.parquet")
    (tmp_path / "long.txt").write_text("\n" * 10**7)
    (tmp_path / "wide.csv").write_text("answer\n" + "a" * 10**6)
    assert ["limit" in line for line in refusals_in_a_gigabyte(tmp_path)] == [True] * 5


def test_a_text_that_is_stored_once_counts_each_time_that_it_is_used(tmp_path):
    cell = "a" * MAX_CELL_LENGTH
    repeated = pa.DictionaryArray.from_arrays(pa.array([0] * 45_000), [cell])
    in_a_list = pa.ListArray.from_arrays([0, 45_000], repeated)
    pq.write_table(pa.table({"answer": repeated}), tmp_path / "a.parquet", store_schema=False)
    pq.write_table(pa.table({"answer": repeated}), tmp_path / "categories.parquet")
    pq.write_table(
        pa.table({"answer": ["a"], "aliases": in_a_list}),
        tmp_path / "b.parquet",
        store_schema=False,
    )
    batch = pa.table({"answer": [cell] * 500})
    delta = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    pq.write_table(pa.concat_tables([batch] * 20), tmp_path / "delta.parquet", **delta)
    assert ["limit" in line for line in refusals_in_a_gigabyte(tmp_path)] == [True] * 4


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".jsonl", ".parquet", ".xlsx"])
def test_the_limit_counts_rows_of_data_and_nothing_else(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)

    def read_so_many(count):
        path, table = tmp_path / f"a{suffix}", pl.DataFrame({"answer": list("abcd"[:count])})
        match suffix:
            case ".csv":
                path.write_text("A title\n\n" + table.write_csv().replace("\n", "\n\n"))
            case ".txt":
                path.write_text(table.write_csv().replace("\n", "\n\n"))
            case ".jsonl":
                path.write_text(table.write_ndjson().replace("\n", "\n\n"))
            case ".parquet":
                table.write_parquet(path)
            case ".xlsx":
                workbook(path, [["A title"], ["answer"], *table.rows()])
        return len(read_table(path, ["answer"]))

    assert read_so_many(3) == 3
    with pytest.raises(MetarError, match="past the limit"):
        read_so_many(4)


def test_one_alias_on_many_rows_is_dropped_in_linear_time():
    answers = [f"word{number}" for number in range(20_000)]
    table = pl.DataFrame({"answer": answers, "aliases": [["thing"]] * len(answers)})
    started = time.process_time()
    assert with_unambiguous_aliases(table)["aliases"].list.len().sum() == 0
    assert time.process_time() - started < 4
