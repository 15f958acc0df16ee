"""Downloads from a loopback server that drops, throttles, ignores Range and serves wrong files."""

import gzip
import json
import random
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from support.mirror import Mirror
from support.study import DEMO

from metar import web
from metar.answers.sources.download import local_copy
from metar.cluster.site import Site
from metar.errors import MetarError
from metar.workflow import preflight

DUMP, NEWER = (random.Random(seed).randbytes(1_000_000) for seed in (1, 2))
DROP = {"drop_after": 300_000}


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setattr(web, "BACKOFF_SECONDS", 0)
    monkeypatch.setattr(web, "RETRIES", 2)
    monkeypatch.setattr(web, "TIMEOUT_SECONDS", 1)
    with Mirror() as site:
        site.publish_dump("20270104", DUMP)
        yield site


def fetch(study, mirror, path="/entities/latest-all.json.gz"):
    return local_copy(study.settings, mirror.address + path).read_bytes()


def test_latest_is_the_newest_finished_dump_until_the_user_asks_again(study, mirror):
    mirror.publish_dump("20261228", b"older")
    mirror.publish_dump("20270106", b"another format", name="lexemes.json.gz")
    mirror.publish_dump("20270111", b"half made", finished=False)
    study.set("wikidata.contact", "lab@example.org")
    assert fetch(study, mirror) == DUMP
    assert all("lab@example.org" in headers["User-Agent"] for _, headers in mirror.requests)

    mirror.publish_dump("20270118", NEWER)
    mirror.requests.clear()
    assert fetch(study, mirror) == DUMP
    assert mirror.requests == []
    study.set("wikidata.snapshot", "again")
    assert fetch(study, mirror) == NEWER
    sent = mirror.sent
    assert fetch(study, mirror, "/entities/20270104/wikidata-20270104-all.json.gz") == DUMP
    assert mirror.sent - sent < 1000


@pytest.mark.parametrize(
    ("faults", "most_sent"),
    [
        ([{"drop_after": 140_000}] * 7, 1.1),
        ([DROP | {"stall": 1.5}], 1.1),
        ([{"status": 503}, DROP, {"status": 500}], 1.1),
        ([DROP, {"ignore_range": True}], 1.31),
        ([DROP, DROP, {"ignore_range": True, "drop_after": 100_000}], 1.25),
        ([DROP, {"status": 200}], 1.1),  # a proxy's own page
    ],
)
def test_a_download_goes_on_from_where_it_broke(study, mirror, faults, most_sent):
    mirror.faults = faults
    assert fetch(study, mirror) == DUMP
    assert mirror.sent < most_sent * len(DUMP)


def test_a_throttled_download_waits_as_told(study, mirror):
    mirror.faults = [{"status": 429, "headers": {"Retry-After": "1"}}]
    started = time.monotonic()
    assert fetch(study, mirror) == DUMP
    assert time.monotonic() - started >= 1


def test_a_download_that_gets_nowhere_stops_and_a_rerun_resumes_the_same_dump(study, mirror):
    mirror.faults = [DROP | {"ignore_range": True}] * 4
    with pytest.raises(MetarError, match="stuck at byte"):
        fetch(study, mirror)
    mirror.publish_dump("20270111", NEWER)
    mirror.sent = 0
    assert fetch(study, mirror) == DUMP
    assert mirror.sent < 0.8 * len(DUMP)


def test_a_killed_job_resumes(study, mirror):
    mirror.faults = [DROP | {"stall": 30}]
    program = (
        "import sys; from metar.config import Settings\n"
        "from metar.answers.sources.download import local_copy\n"
        "local_copy(Settings.model_validate_json(sys.argv[1]), sys.argv[2])"
    )
    url = f"{mirror.address}/entities/latest-all.json.gz"
    with subprocess.Popen(
        [sys.executable, "-c", program, study.settings.model_dump_json(), url]
    ) as job:
        while not any(path.stat().st_size > 200_000 for path in study.folder.rglob(".partial")):
            assert job.poll() is None
            time.sleep(0.05)
        job.kill()
    assert fetch(study, mirror) == DUMP
    assert mirror.sent < 1.11 * len(DUMP)


def test_a_wrong_file_is_refused_and_not_kept(study, mirror):
    mirror.faults = [{"content": NEWER}]
    with pytest.raises(MetarError, match="but the published one is"):
        fetch(study, mirror)
    assert fetch(study, mirror) == DUMP


def test_a_part_of_another_file_is_named_and_left_for_the_user_to_delete(study, mirror):
    mirror.faults = [{"content": NEWER[:200_000], "drop_after": 100_000}]
    with pytest.raises(MetarError, match="delete"):
        fetch(study, mirror)


def test_without_a_checksum_two_versions_are_never_spliced(study, mirror):
    mirror.files["/mine.json.gz"] = NEWER
    mirror.faults = [DROP | {"content": DUMP}, DROP]
    assert fetch(study, mirror, "/mine.json.gz") == NEWER
    assert mirror.sent < 1.4 * len(NEWER)


def test_a_dump_that_has_expired_gives_way_to_the_newest(study, mirror):
    mirror.faults = [DROP, {"status": 404}]
    with pytest.raises(MetarError, match="404"):
        fetch(study, mirror)
    mirror.publish_dump("20270111", NEWER)
    assert fetch(study, mirror) == NEWER


def test_a_dump_with_a_checksum_and_no_file_is_passed_over(study, mirror):
    dated = "/entities/20270111/wikidata-20270111-all.json.gz"
    mirror.publish_dump("20270111", NEWER)
    del mirror.files[dated]
    assert fetch(study, mirror) == DUMP
    with pytest.raises(MetarError, match=r"no such file \(404\). Give another URL"):
        fetch(study, mirror, dated)


def test_with_no_dump_left_the_advice_is_not_to_run_again(study, mirror):
    del mirror.files["/entities/20270104/wikidata-20270104-all.json.gz"]
    with pytest.raises(
        MetarError, match=r"20270104 has a checksum, but no file.* Give another URL"
    ):
        fetch(study, mirror)


def test_a_mirror_that_lacks_the_dated_qrank_gives_its_undated_one(study, mirror):
    mirror.publish_qrank("20270110", NEWER)
    mirror.files["/download/qrank.csv.gz"] = mirror.files.pop("/download/qrank-20270110.csv.gz")
    assert fetch(study, mirror, "/download/qrank.csv.gz") == NEWER


def test_a_pinned_dump_that_is_gone_gives_way_at_the_next_run(study, mirror):
    mirror.faults = [DROP | {"ignore_range": True}] * 4 + [{"status": 410}]
    for message in ("stuck at byte", "Run again to take the newest"):
        with pytest.raises(MetarError, match=message):
            fetch(study, mirror)
    mirror.publish_dump("20270111", NEWER)
    assert fetch(study, mirror) == NEWER


def test_free_disk_is_checked_first(study, mirror, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=len(DUMP) - 1))
    with pytest.raises(MetarError, match="Point `cache` at a larger disk"):
        fetch(study, mirror)
    assert all(path.stat().st_size == 0 for path in study.folder.rglob(".partial"))


def test_wikimedia_is_not_asked_without_a_contact(study):
    del study.config["wikidata"]
    (problem,) = preflight.problems(study.settings, [study.job("download", name="dump")], Site())
    assert "set wikidata.contact" in problem


def test_through_snakemake_a_newer_dump_reruns_nothing_until_asked(study, mirror):
    mirror.publish_dump("20270111", gzip.compress((DEMO / "dump.json").read_bytes()))
    mirror.publish_qrank("20270110", gzip.compress((DEMO / "qrank.csv").read_bytes()))
    study.config["wikidata"] = {
        "dump": f"{mirror.address}/entities/latest-all.json.gz",
        "qrank": f"{mirror.address}/download/qrank.csv.gz",
    }
    target = "results/answers.parquet"
    study.run(target)
    assert study.table("answers.parquet")["answer", "qrank"].row(0) == ("bread", 64000)
    receipt = json.loads((study.results / "wikidata/dump.json").read_text())
    assert receipt["url"].endswith("/20270111/wikidata-20270111-all.json.gz")

    mirror.publish_dump("20270118", NEWER)
    assert study.planned(target) == set()
    (study.folder / "seeds.csv").write_text("h1,h2,h3,qid\na,b,food,Q9000000001")
    study.config["answers"] |= {"taxonomy": "seeds.csv", "max_depth": 2, "min_sitelinks": 1}
    assert study.planned(target) == {"answers"}
    study.set("wikidata.snapshot", "2027-01-19")
    assert study.planned(target) == {"download", "classes", "answers"}
