"""Selection, on small graphs and on the real sample."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.study import sample, settings_with

from metar.answers import taxonomy
from metar.answers.sources.class_table import COLUMNS, Class
from metar.answers.sources.dump import scan_dump
from metar.answers.sources.qrank import read_qrank
from metar.answers.table import Outputs, answers_from_file, answers_from_wikidata, own_answers
from metar.errors import MetarError


def thing(number, *parents, label=None, sitelinks=50, aliases=()):
    label = label or f"thing{number}"
    return Class(f"Q{number}", label, None, list(aliases), sitelinks, [f"Q{p}" for p in parents])


def outputs(folder):
    return Outputs(*(folder / name for name in Outputs._fields))


def select(folder, classes, seeds, views=(), depths=None, **rules):
    """`seeds` maps each seed's number to its H2."""
    pl.DataFrame(classes, schema=COLUMNS, orient="row").write_parquet(folder / "classes")
    (folder / "qrank").write_text("Entity,QRank\n" + "".join(f"Q{q},{n}\n" for q, n in views))
    rows = "".join(
        f"top,{h2},seed{n},Q{n},{(depths or {}).get(n, '')}\n" for n, h2 in seeds.items()
    )
    (folder / "seeds.csv").write_text("h1,h2,h3,qid,max_depth\n" + rows)
    paths = [folder / name for name in ("classes", "qrank", "seeds.csv")]
    answers_from_wikidata(*paths, settings_with(answers=rules).answers, outputs(folder))
    return pl.read_parquet(folder / "answers")


def test_the_shipped_taxonomy_has_the_papers_shape():
    seeds = taxonomy.read_taxonomy(taxonomy.SHIPPED, 4)
    assert [seeds[level].n_unique() for level in ("h1", "h2", "h3")] == [3, 11, 44]


def test_filters_come_after_the_walk(tmp_path):
    classes = [
        thing(2, 1, label="three word label"),
        thing(3, 2, sitelinks=20),
        thing(4, 3, sitelinks=21),
        thing(5, 4),
    ]
    table = select(tmp_path, classes, {1: "a"}, max_depth=3)
    assert table["answer", "path"].rows() == [("thing4", ["Q1", "Q2", "Q3", "Q4"])]


def test_the_quota_is_shared_within_an_h2_and_filled_by_popularity(tmp_path):
    classes = [thing(n, 1, sitelinks=100 - n) for n in range(10, 15)] + [thing(20, 2)]
    views = [(14, 9), (12, 5), (11, 1)]
    seeds = {1: "a", 2: "a"}
    assert select(tmp_path, classes, seeds, views, quota=5)["qid"].to_list() == [
        "Q14",
        "Q12",
        "Q20",
    ]
    cut = select(tmp_path, classes, seeds, views, quota=5, candidates=3)
    assert cut["qid", "qrank"].rows() == [("Q12", 5), ("Q11", 1), ("Q20", 0)]


def test_a_label_is_used_once_and_an_alias_may_name_no_other_answer(tmp_path):
    classes = [
        thing(3, 1, label="Spring", sitelinks=30),
        thing(4, 2, label="spring", aliases=["springtime", "fall"]),
        thing(5, 2, label="fall"),
    ]
    table = select(tmp_path, classes, {1: "a", 2: "b"})
    assert table["answer", "aliases"].rows() == [("spring", ["springtime"]), ("fall", [])]


def test_a_pilot_is_spread_over_the_taxonomy(tmp_path):
    classes = [thing(10 * seed + n, seed) for seed in (1, 2, 3) for n in range(5)]
    table = select(tmp_path, classes, {1: "a", 2: "a", 3: "b"}, limit=4)
    assert table["h3"].to_list() == ["seed1", "seed2", "seed3", "seed3"]


@given(st.dictionaries(st.integers(1, 12), st.sets(st.integers(1, 12), min_size=1, max_size=3)))
def test_each_answer_lies_under_its_nearest_seed(tmp_path_factory, parents):
    parents = parents | {13: {1}}
    expected = {}
    for seed in (1, 2):
        level = {seed}
        for depth in (1, 2, 3):
            level = {child for child, above in parents.items() if above & level} - {seed}
            for child in level:
                expected[child] = min(expected.get(child, (9, 9)), (depth, seed))
    classes = [thing(child, *above) for child, above in parents.items()]
    table = select(tmp_path_factory.mktemp("graph"), classes, {1: "a", 2: "b"}, max_depth=3)
    paths = [[int(qid[1:]) for qid in path] for path in table["path"]]
    assert {path[-1]: (len(path) - 1, path[0]) for path in paths} == expected
    assert all(path[i - 1] in parents[path[i]] for path in paths for i in range(1, len(path)))


def test_a_seeds_own_depth_applies_and_a_farther_seed_may_take_what_it_leaves(tmp_path):
    classes = [thing(1, 9, 2), thing(3, 1), thing(4, 3), thing(5, 4)]
    table = select(tmp_path, classes, {1: "a", 2: "a"}, depths={1: 1}, max_depth=3)
    assert sorted(table["qid", "h3"].rows()) == [("Q1", "seed2"), ("Q3", "seed1"), ("Q4", "seed2")]
    assert table.filter(qid="Q4")["path_labels"].to_list() == [
        ["seed2", "thing1", "thing3", "thing4"]
    ]


def test_the_block_list_takes_labels_and_ids_and_frees_their_quota(tmp_path):
    (tmp_path / "block.txt").write_text("q3\nThe Apples\n")
    labels = ["Pepsi", "pear", "apple", "apple pie", "pear"]
    classes = [thing(n, 1, label=label) for n, label in enumerate(labels, start=2)]
    table = select(
        tmp_path, classes, {1: "a"}, quota=2, blocklist=["shipped", str(tmp_path / "block.txt")]
    )
    assert table["qid"].to_list() == ["Q5", "Q6"]


def test_the_audit_accounts_for_every_class_and_names_odd_seeds(tmp_path, caplog):
    classes = [
        thing(1, 9, label="Seed1"),
        thing(2, 9, label="=other"),
        thing(10, 1, 2),
        thing(11, 1)._replace(label=None),
        thing(12, 1, sitelinks=3),
        thing(13, 1, label="far too long"),
        thing(14, 1, label="genocide"),
        thing(15, 1, label="thing10"),
        *(thing(n, 1) for n in (16, 17, 18)),
    ]
    select(tmp_path, classes, {1: "a", 2: "b", 3: "b"}, candidates=3, quota=2, limit=1)
    first, second, third = pl.read_csv(tmp_path / "seeds").to_dicts()
    removed = {key: count for key, count in first.items() if key.startswith("removed_by")}
    assert removed == dict.fromkeys(removed, 1) | {"removed_by_nearer_seed": 0}
    assert (len(removed), first["reached"], first["answers"], first["problem"]) == (9, 9, 1, None)
    assert (second["removed_by_nearer_seed"], second["wikidata_label"]) == (1, "'=other")
    assert third["reached"] == 0
    assert "'seed2' (Q2) is labelled '=other' in Wikidata and yields no answer" in caplog.text
    assert "'seed3' (Q3) has no label in the class table" in caplog.text
    candidates = pl.read_parquet(tmp_path / "candidates")
    assert candidates.filter(qid="Q14")["via", "removed_by"].rows() == [("Q1", "blocklist")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,b,c,https://www.wikidata.org/wiki/Q7,", "row 3: it lists Q7 twice, here and in row 2"),
        ("a,b,c,food,", "row 3: .* not one like Q42"),
        ("a,b,c,Q1,deep", "max_depth"),
        ("a,b,c,q7,", "Q7 twice"),
    ],
)
def test_a_mistake_in_a_taxonomy_is_named(tmp_path, row, message):
    (tmp_path / "t.csv").write_text(f"H1,H2,H3,QID,Max Depth\na,b,c,Q7,2\n{row}")
    with pytest.raises(MetarError, match=message):
        taxonomy.read_taxonomy(tmp_path / "t.csv", 4)


def test_real_qrank_is_read_and_half_of_it_is_refused(tmp_path):
    path, everest = sample("wikidata/qrank_mountains.csv.gz"), pl.Series(["Q513", "Q1"])
    assert read_qrank(path, everest).rows() == [("Q513", 9049218)]
    (tmp_path / "half.csv.gz").write_bytes(path.read_bytes()[:9000])
    with pytest.raises(MetarError, match="not a whole QRank table"):
        read_qrank(tmp_path / "half.csv.gz", everest)


def test_no_answers_is_an_error(tmp_path):
    with pytest.raises(MetarError, match="No class under any root class"):
        select(tmp_path, [thing(2, 9)], {1: "a"})


def test_an_own_list_may_repeat_a_row_but_not_contradict_itself(tmp_path):
    path, rules = tmp_path / "a.csv", settings_with().answers
    path.write_text("answer,description\nspring,season\nspring,season\n")
    answers_from_file(path, rules, tmp_path / "out")
    assert pl.read_parquet(tmp_path / "out")["answer", "qid"].rows() == [("spring", None)]
    path.write_text("answer,description\nspring,season\nSpring,coil\n")
    with pytest.raises(MetarError, match="row 3: 'Spring' is listed twice, and row 2 differs"):
        answers_from_file(path, rules, tmp_path / "out")


def test_a_block_list_applies_to_an_own_list_unless_it_is_the_default(tmp_path, caplog):
    path, mine = tmp_path / "a.csv", str(tmp_path / "block.txt")
    path.write_text("answer,qid\nPepsi,\napple,\npear,Q3\nplum,\nfig,\n")
    (tmp_path / "block.txt").write_text("- The Apples\n- wd:Q3\n")

    def kept(**rules):
        return own_answers(path, settings_with(answers=rules).answers)["answer"].to_list()

    assert kept() == ["Pepsi", "apple", "pear", "plum", "fig"]
    answers_from_file(path, settings_with().answers, tmp_path / "out")
    assert "spares your own answers, such as ['Pepsi']" in caplog.text
    assert kept(blocklist=[mine], limit=2) == ["Pepsi", "plum"]
    assert kept(blocklist=["shipped", mine]) == ["plum", "fig"]
    with pytest.raises(MetarError, match="Every answer"):
        kept(blocklist=[str(path)])


def test_an_edited_block_list_reruns_an_own_list(study):
    (study.folder / "a.txt").write_text("apple\npear\n")
    (study.folder / "block.txt").write_text("apple\n")
    study.config["answers"] |= {"file": "a.txt", "blocklist": ["block.txt"]}
    study.run("results/answers.parquet")
    (study.folder / "block.txt").write_text("pear\n")
    assert "last execution: answers.blocklist\n" in study.run("results/answers.parquet")
    assert study.table("answers.parquet")["answer"].to_list() == ["apple"]


@pytest.mark.parametrize(("depth", "count"), [(1, 183), (2, 473), (3, 777), (4, 1016)])
def test_the_real_sample(tmp_path, depth, count):
    scan_dump(sample("wikidata/classes.json.gz"), tmp_path / "classes")
    rules = settings_with(answers={"max_depth": depth, "quota": 10**6, "blocklist": []}).answers
    qrank = sample("wikidata/qrank.csv.gz")
    answers_from_wikidata(tmp_path / "classes", qrank, taxonomy.SHIPPED, rules, outputs(tmp_path))
    assert len(pl.read_parquet(tmp_path / "answers")) == count
