"""The manual's commands, configs and links, held against the product. No job runs.

A block that starts with a comment such as `# pilot.yaml` is a file that any command may name.
"""

import re
import shlex
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest
import snakemake.cli
import yaml
from markdown_it import MarkdownIt
from support.study import ROOT

from metar import cli, paths
from metar.checkers import own
from metar.cli import planning
from metar.cli.scaffold import create_study
from metar.riddles.edits import read_edits
from metar.workflow.hooks import Hooks
from metar.workflow.study import configure

pytestmark = pytest.mark.xdist_group("docs")  # so that its plans are shared

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = sorted(ROOT.glob("metar/configs/*.yaml"))
DEFAULTS = yaml.safe_load((ROOT / "config.yaml").read_text())
# These install, upload or activate, which is other projects' work.
OTHER_PROGRAMS = {"hf", "pip", "python3.14", "source", "uv", "wandb"}


class Snippet(NamedTuple):
    page: Path
    text: str

    @property
    def file_name(self):
        named = re.match(r"# (\w+\.(?:yaml|py))\b", self.text)
        return named and named[1]


def label(value):
    return (
        f"{value.page.name}: {value.text.splitlines()[0]}" if isinstance(value, Snippet) else None
    )


def tokens(page, kind):
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text())
    return [t for block in blocks for t in [block, *(block.children or ())] if t.type == kind]


def blocks(language):
    fences = ((page, token) for page in PAGES for token in tokens(page, "fence"))
    return [Snippet(page, token.content) for page, token in fences if token.info == language]


def code_spans(page):
    return sorted({token.content for token in tokens(page, "code_inline")})


def commands_in(page, script):
    for line in script.replace("\\\n", " ").splitlines():
        for part in line.split("&&"):
            if words := shlex.split(part, comments=True):
                yield Snippet(page, shlex.join(words))


def usage_of(example):
    """The command in a shipped config's opening comment."""
    return Snippet(example, "\n".join(re.findall(r"^#     (.*)", example.read_text(), re.M)))


CONFIGS = blocks("yaml")
COMMANDS = [
    *(
        each
        for script in [*blocks("sh"), *map(usage_of, EXAMPLES)]
        for each in commands_in(*script)
    ),
    *(
        Snippet(page, span)
        for page in PAGES
        for span in code_spans(page)
        if re.match(r"(make|metar) \w", span)
    ),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A study from `metar init`, with the files that the manual spells out."""
    folder = tmp_path_factory.mktemp("manual")
    create_study(folder)
    for block in [*CONFIGS, *blocks("python")]:
        if block.file_name:
            with (folder / block.file_name).open("x") as file:  # a name means one file
                file.write(block.text)
    return folder


@pytest.fixture(scope="module")
def plans():
    return {}


@pytest.fixture
def plan(folder, plans, monkeypatch):
    """Has Snakemake parse its arguments and build their DAG. It gives the rules that would run."""
    monkeypatch.chdir(folder)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it used the network"))
    for owner, name in [(Hooks, "instead_of_running"), (snakemake.workflow, "JobScheduler")]:
        monkeypatch.setattr(owner, name, getattr(owner, name))  # planning replaces them
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(Hooks, "_site", None)  # a dry run has no executor to describe

    def planned(arguments):
        key = tuple(word for word in arguments if word != "-n")
        if key not in plans:
            found = []
            with suppress(SystemExit):
                planning.with_the_plan(lambda plan, _: found.extend(plan.to_run), ["-n", *key])
            plans[key] = {job.rule for job in found}
        return plans[key]

    return planned


@pytest.mark.parametrize("command", COMMANDS, ids=label)
def test_a_command_is_understood(command, plan, monkeypatch):
    program, *arguments = shlex.split(command.text)
    if program == "snakemake":
        assert plan(arguments)
    elif program == "metar":
        monkeypatch.setattr(sys, "argv", [program, *arguments])
        for action in ("init", "plan", "status", "report", "replay", "install", "demo"):
            monkeypatch.setattr(cli, action, lambda *_: 0)
        assert cli.main() == 0
        if arguments[0] in ("check", "keep", "replay") and arguments[1:]:
            assert plan(cli.for_snakemake(arguments[1:]))
    elif program == "make":
        subprocess.run(["make", "--dry-run", *arguments], cwd=ROOT, check=True)
    elif program.startswith(".venv/bin/python"):
        assert (ROOT / arguments[0]).is_file()
    else:
        assert program in OTHER_PROGRAMS


@pytest.mark.parametrize("config", CONFIGS, ids=label)
def test_a_config_loads_and_is_planned(config, folder, plan):
    content = yaml.safe_load(config.text)
    if isinstance(content, list):  # a prompt, which the config that names it loads
        assert any(config.file_name in other.text for other in CONFIGS if other != config)
    elif config.file_name and any(config.file_name in each.text.split() for each in COMMANDS):
        configure(folder / config.file_name, on_cluster=False)  # its command plans it
    else:
        file = folder / f"block-{CONFIGS.index(config)}.yaml"
        file.write_text(config.text)
        assert "table2" in plan(["--profile", "slurm", "--configfile", file.name])


def test_a_broken_command_has_no_plan(plan):
    assert not plan(["--cores=1", "results/table4.csv"])
    assert not plan(["--cores=1", "--config", "budget=5"])


def test_the_example_checker_judges(folder):
    row = {"letters": "3"}
    assert [own.check(folder / "length.py", text, row) for text in ("egg", "hen's")] == [
        True,
        False,
    ]


def test_the_example_edits_are_read(tmp_path):
    (table,) = blocks("csv")
    (tmp_path / "edits.csv").write_text(table.text)
    edits = read_edits(tmp_path / "edits.csv")
    assert [(edit.drop, bool(edit.riddle), list(edit.aliases)) for edit in edits] == [
        (True, False, []),
        (False, True, []),
        (False, False, ["fiddle"]),
    ]


def anchors(page):
    """As GitHub makes them from the headings."""
    lines = page.read_text().splitlines()
    titles = (lines[token.map[0]].lstrip("# ") for token in tokens(page, "heading_open"))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    found = [token.attrs["href"] for token in tokens(page, "link_open")]
    found += [token.attrs["src"] for token in tokens(page, "image")]
    for file, _, anchor in (link.partition("#") for link in found if "://" not in link):
        yield (page.parent / file).resolve() if file else page, anchor


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert not [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_named_settings_and_results_exist(page):
    spans = code_spans(page)
    settings = filter(None, (re.fullmatch(r"(\w+)\.(\w+)(: .*)?", span) for span in spans))
    assert not [
        setting[0]
        for setting in settings
        if isinstance(section := DEFAULTS.get(setting[1]), dict)
        and setting[2] not in {*section, "parquet", "tsv", "yaml"}
    ]
    known = [each for each in vars(paths).values() if isinstance(each, paths.ResultPath)]
    known = [*paths.STATISTICS.values(), *(each for each in known if each != paths.TABLE)]
    patterns = [re.sub(r"\{\w+\}", "[^/]+", each.removeprefix(paths.ROOT)) for each in known]
    result = re.compile(rf"results/(demo/)?({'|'.join(patterns)}|(table[23]|controls)\.\w+)")
    files = [span for span in spans if re.fullmatch(r"results/(?!perf/)\S+\.\w+", span)]
    assert not [file for file in files if not result.fullmatch(file)]


def test_every_page_and_package_is_on_its_map():
    assert set(PAGES[1:]) <= {file for file, _ in links(ROOT / "README.md")}
    packages = {file.parent for file in ROOT.glob("metar/*/__init__.py")}
    assert packages <= {file for file, _ in links(ROOT / "docs/code.md")}
