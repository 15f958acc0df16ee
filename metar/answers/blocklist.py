"""Answers that nobody wants riddles about."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from metar.answers.taxonomy import as_qid
from metar.matching.names import Names
from metar.tables import read_table

SHIPPED = Path(__file__).with_name("blocklist.tsv")


def blocklist_files(names: Iterable[str]) -> list[Path]:
    return [SHIPPED if name == "shipped" else Path(name) for name in names]


def blocklists_for_own_answers(names: Sequence[str]) -> list[Path]:
    """The default is there for what Wikidata turns up, not for words that the user chose."""
    return [] if list(names) == ["shipped"] else blocklist_files(names)


class Blocklist:
    """An entry is a Q-id, or a whole label in any of its spellings. Subclasses are not blocked."""

    def __init__(self, files: Iterable[Path], language: str = "en") -> None:
        lists = {path: set(read_table(path, ["answer"])["answer"]) for path in files}
        entries = set().union(*lists.values())
        self.qids = {qid for entry in entries if (qid := as_qid(entry))}
        self.in_english = Names(entries)
        # Not the shipped one, whose words mean other things elsewhere: "rape" is a Spanish fish.
        own = (entry for path in lists.keys() - {SHIPPED} for entry in lists[path])
        self.in_language = Names(own, language)

    def has(self, qid: str | None, label: str, english_label: str | None = None) -> bool:
        is_named = (english_label or label) in self.in_english or label in self.in_language
        return qid in self.qids or is_named
