"""Quotes, lists and numbers in cells, as programs and people write them."""

import csv
import io
import json

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metar.answers.table import read_answers
from metar.errors import MetarError
from metar.riddles.dataset import read_riddles
from metar.tables import read_table

TEXT = st.text("ab é'\",;|\\[]`\n😀\N{LINE SEPARATOR}", min_size=1, max_size=8).map("<{}>".format)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def save(name, text):
        (folder / name).write_text(text, encoding="utf-8")
        return folder / name

    return save


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@settings(max_examples=60)
@given(
    st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_what_a_csv_writer_wrote_is_read_back(saved, rows, delimiter, quoting):
    text = delimited([("riddle", "answer"), *rows], delimiter=delimiter, quoting=quoting)
    assert read_table(saved("a.csv", text), ["riddle", "answer"]).rows() == rows


@pytest.mark.parametrize(
    ("cell", "riddle"),
    [
        ('"Tick," I say', '"Tick," I say'),
        ('"Tick," I say. "Tock"', '"Tick," I say. "Tock"'),
        ('I am 6" long', 'I am 6" long'),
        ('"I say ""tick""" ', 'I say "tick"'),
        ('"I tick\n\tand tock"', "I tick\n\tand tock"),
        ('"I tick\n```\ntock\n```"', "I tick\n```\ntock\n```"),
    ],
)
def test_quotes_in_a_tsv_are_text_unless_they_hold_the_whole_cell(saved, cell, riddle):
    path = saved("a.tsv", f"riddle\tanswer\n{cell}\tclock\nb\tbee\n")
    assert read_riddles(path)["riddle", "answer"].rows() == [(riddle, "clock"), ("b", "bee")]


@pytest.mark.parametrize("end", ["", '"', '" long', ' "tock"'])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("row", [2, 4])
def test_an_unclosed_quote_in_a_tsv_swallows_no_rows(saved, row, order, end):
    rows = [["answer", "riddle"], *([name, f"I am {name}"] for name in "abcd")]
    rows[row - 1][1] = '"I tick'
    rows[4][1] += end
    path = saved("a.tsv", "".join("\t".join(cells[::order]) + "\n" for cells in rows))
    with pytest.raises(MetarError, match=f"row {row}: a quote opens a cell and is not closed"):
        read_riddles(path)


@pytest.mark.parametrize(
    "text",
    [
        "1. violin\n2. light bulb\n10. 1984\n",
        "1) violin\n2)light bulb\n(3) 1984",
        "1.\tviolin\n2.\tlight bulb\n3.\t1984",
        "1 violin\n2 light bulb\n3 1984",
        "Here are three:\n\n```\n- **violin**\n* `light bulb`\n---\n## Books\n•\t1984\n```",
        "**Tools**\n- violin\n* light bulb\n\n**Books**\n1. 1984",
        "- violin\n2) light bulb\n1984",
        "*violin*\n• light bulb\n1984",
        'violin,\n"light bulb",\n1984',
        "Answer\n1. violin\n2. light bulb\n3. 1984",
        "violin\t\n\N{ZERO WIDTH SPACE}light bulb\n\N{BYTE ORDER MARK}1984",
    ],
)
def test_a_list_is_read_without_its_markup(saved, text):
    assert list(read_answers(saved("a.txt", text))["answer"]) == ["violin", "light bulb", "1984"]


def test_names_that_look_like_markup_are_kept(saved):
    names = ["1. FC Köln", "-1", "3.5 inch", "1,000,000", "I, Robot", "E. coli", "7 Up", "C#", "*"]
    path = saved("a.txt", "\n".join([*names, '"Eat, Pray, Love"']))
    assert list(read_table(path, ["answer"])["answer"]) == [*names, "Eat, Pray, Love"]


def test_a_numbered_list_in_a_column_loses_its_numbers(saved):
    path = saved("a.csv", "answer\n1. violin\n2. anchor\n")
    assert list(read_answers(path)["answer"]) == ["violin", "anchor"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("anchor\ncandle\nviolin\tstring instrument", "row 3: .* several entries or columns"),
        ("violin, anchor, candle", "row 1: .* several"),
        ("violin, anchor", "row 1: .* several"),
        ("egg\nkey\nviolin; anchor; candle", "row 3: .* several"),
        ("小提琴、锚、蜡烛", "row 1: .* several"),
        ("1. violin - an instrument\n2. anchor - a weight", "row 1: .* several"),
        ("violin: an instrument\nanchor: a weight", "row 1: .* several"),
        ("- violin\n- anchor\nI hope that helps!", "row 3: .* has no bullet or number"),
        ("Tools\n- saw\nSky\n- moon", "row 1: .* has no bullet or number"),
        ("a\n1. FC Köln\n1. FC Ulm\nb\nc", "row 2: .* starts with a bullet or number"),
        ("violin\n#REF!", "row 2: answer is the spreadsheet error #REF!"),
    ],
)
def test_a_line_that_is_not_one_answer_is_refused(saved, text, message):
    with pytest.raises(MetarError, match=message):
        read_answers(saved("a.txt", text))


@settings(max_examples=60)
@given(
    st.lists(TEXT, max_size=12, unique=True),
    st.sampled_from(
        [
            repr,
            ascii,
            json.dumps,
            lambda names: repr(tuple(names) or []),
            lambda names: str(np.array(names, dtype=object)),
            lambda names: repr(list(np.array(names))),
        ]
    ),
)
def test_a_printed_list_of_aliases_is_read_back(saved, aliases, printed):
    path = saved("a.csv", delimited([("answer", "aliases"), ("violin", printed(aliases))]))
    assert read_answers(path)["aliases"].to_list() == [aliases]


@pytest.mark.parametrize(
    ("cell", "aliases"),
    [
        ("['fiddle', 'violon']", ["fiddle", "violon"]),
        ('c("fiddle", "violon")', ["fiddle", "violon"]),
        ("fiddle; violon", ["fiddle", "violon"]),
        ("fiddle\nviolon", ["fiddle", "violon"]),
        ("[1984, None, 'x']", ["1984", "x"]),
        ("Washington, D.C.", ["Washington, D.C."]),
        ("NA", []),
        ("N/A", []),
        ("none", []),
        ("Na", ["Na"]),
        ("NA|", ["NA"]),
        ("salt, fine|", ["salt, fine"]),
        ("[sic] fiddle|(old) viol", ["[sic] fiddle", "(old) viol"]),
    ],
)
def test_aliases_in_one_cell(saved, cell, aliases):
    path = saved("a.csv", delimited([("answer", "aliases"), ("violin", cell)]))
    assert read_answers(path)["aliases"].to_list() == [aliases]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"answer": ["violin", "fiddle"]}, "answer holds several values"),
        ({"answer": "['violin', 'fiddle']"}, "answer holds several values"),
        ({"answer": {"text": "violin"}}, "answer holds several values"),
        ({"answer": "violin\tan instrument"}, "answer .* has a tab"),
        ({"aliases": "fiddle, violon"}, "aliases .* may be one or several"),
        ({"aliases": "['fiddle', 'viol"}, "aliases .* no whole list"),
        ({"aliases": "[fiddle, violon]"}, "aliases .* no whole list"),
        ({"aliases": "['a' 'b' ... 'z']"}, "aliases .* no whole list"),
        ({"aliases": [{"value": "fiddle"}]}, "aliases holds several values"),
        ({"Answer": "viola"}, "it has answer twice"),
        ({"riddle": "\ud83d"}, "is not one JSON object"),
    ],
)
@pytest.mark.parametrize("read", [read_answers, read_riddles])
def test_a_value_that_is_not_one_text_is_refused(saved, read, row, message):
    rows = [{"riddle": "a", "answer": "egg"}, {"riddle": "b", "answer": "violin"} | row]
    with pytest.raises(MetarError, match=f"row 2:? {message}"):
        read(saved("a.jsonl", "\n".join(map(json.dumps, rows))))


def test_typed_values_are_read_as_their_text(saved, tmp_path):
    rows = [{"answer": ["violin"], "aliases": float("nan")}, {"answer": "['egg']", "h1": np.nan}]
    paths = [
        saved("a.jsonl", "\n".join(map(json.dumps, rows))),
        saved("a.json", json.dumps(rows, indent=1)),
        tmp_path / "a.parquet",
    ]
    pl.DataFrame({"answer": [b"violin", b"egg"], "h1": [np.nan] * 2}).write_parquet(paths[2])
    for path in paths:
        table = read_answers(path)
        assert table["answer", "aliases", "h1"].rows() == [("violin", [], None), ("egg", [], None)]


def sheet_with(path, value, number_format="General", column="answer"):
    book = openpyxl.Workbook()
    book.active.append(["riddle", "answer", "pass_rate", "notes"])
    book.active.append(["I am", "egg", None, "#N/A"])
    cell = book.active["B2" if column == "answer" else "C2"]
    cell.value, cell.number_format = value, number_format
    book.save(path / "a.xlsx")
    return path / "a.xlsx"


@pytest.mark.parametrize(
    ("value", "number_format", "column", "expected"),
    [
        (7, "000", "answer", "007"),
        (0.5, "0%", "answer", "50%"),
        (0.125, "0.0%", "answer", "12.5%"),
        (1984, "#,##0.00_);[Red](#,##0.00)", "answer", "1984"),
        ("a_x000D_", "@", "answer", "a"),
        (0.125, "0%", "pass_rate", 0.125),
        ("12,5 %", "@", "pass_rate", 0.125),
        (None, "0%", "pass_rate", None),
    ],
)
def test_a_workbook_gives_what_was_typed(tmp_path, value, number_format, column, expected):
    assert read_riddles(sheet_with(tmp_path, value, number_format, column))[column][0] == expected


@pytest.mark.parametrize(
    ("value", "number_format", "message"),
    [
        ("#N/A", "General", "is the spreadsheet error #N/A"),
        ("=A2", "General", "is a formula with no value"),
        (5, '"$"#,##0', "is the number 5, shown as"),
        (0.5, "# ?/?", "is the number 0.5, shown as"),
        (1.5, "[h]:mm", "is the date"),
    ],
)
def test_a_cell_whose_text_is_unknown_is_refused(tmp_path, value, number_format, message):
    with pytest.raises(MetarError, match=f"row 2: answer {message}"):
        read_riddles(sheet_with(tmp_path, value, number_format))


def test_a_merged_category_belongs_to_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["h1", "answer"], ["food", "egg"], [], [None, "tea"], [None, "key"]):
        book.active.append(row)
    book.active.merge_cells("A2:A4")
    book.save(tmp_path / "a.xlsx")
    table = read_answers(tmp_path / "a.xlsx")
    assert table["answer", "h1"].rows() == [("egg", "food"), ("tea", "food"), ("key", None)]
