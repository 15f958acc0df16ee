"""The classes below a taxonomy's seeds, level by level from the query service.

What is learnt of each item is kept, so a restart, a new seed or a greater depth asks only the rest.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from metar import web
from metar.answers.sources.class_table import Class, write_classes
from metar.answers.sources.query_service import (
    BUSY_STATUSES,
    QueryService,
    QueryTooLarge,
    Row,
    bisecting,
)
from metar.answers.sources.terms import DEFAULT, Terms, Texts, english_label
from metar.answers.taxonomy import read_taxonomy, taxonomy_file
from metar.config import Settings
from metar.files import digest
from metar.journal import Journal
from metar.progress import Progress

ITEMS_PER_QUERY = 400
MAX_ENDING_DIGITS = 3
ITEM = re.compile(r"http://www\.wikidata\.org/entity/(Q\d+)")

CHILDREN = (
    "SELECT ?item ?child WHERE {{ VALUES ?item {{ {items} }} ?child wdt:P279 ?item . {only} }}"
)
DETAILS = """SELECT ?item ?label ?description ?alias ?sitelinks ?parent WHERE {{
  VALUES ?item {{ {items} }}
  {{ ?item rdfs:label ?label . FILTER({label}) }}
  UNION {{ ?item schema:description ?description . FILTER({description}) }}
  UNION {{ ?item skos:altLabel ?alias . FILTER({alias}) }}
  UNION {{ ?item wikibase:sitelinks ?sitelinks }}
  UNION {{ ?item wdt:P279 ?parent }}
}}"""


def query_classes(settings: Settings, output: Path) -> None:
    url = str(settings.wikidata.sparql)
    folder = settings.cache / "sparql" / digest([url, settings.wikidata.snapshot])
    seeds = read_taxonomy(taxonomy_file(settings.answers), settings.answers.max_depth)
    with web.session(settings.wikidata.contact, BUSY_STATUSES) as http:
        service = QueryService(url, http)
        children = _QueryCache[list[str]](folder, "subclasses", list[str])
        steps_left: dict[str, int] = dict(seeds.select("qid", "max_depth").iter_rows())
        # Those with the most steps left go first, so each class is expanded once, at its best.
        for steps in range(max(steps_left.values()), 0, -1):
            level = [qid for qid, left in steps_left.items() if left == steps]
            children.learn(level, lambda qids: _ask_children(service, qids), _read_children)
            for child in (child for qid in level for child in children.known[qid]):
                steps_left[child] = max(steps_left.get(child, 0), steps - 1)
        terms = Terms(settings.language)
        name = "details" if terms.is_english else f"{settings.language}_details"
        details, filters = _QueryCache[Class](folder, name, Class), _filters(terms)
        details.learn(
            steps_left,
            lambda qids: service.select(_about(DETAILS, qids, **filters)),
            partial(_read_class, terms),
        )
    classes = (details.known[qid] for qid in sorted(steps_left))
    write_classes((found for found in classes if found.parents), output, url, settings.language)


class _QueryCache[T]:
    """One kind of fact about each item."""

    def __init__(self, folder: Path, name: str, kind: Any) -> None:
        self.name, self.journal = name, Journal(folder, dict[str, kind], prefix=f"{name}-")
        self.known: dict[str, T] = {}
        for _, batch in self.journal.read_new():
            self.known |= batch

    def learn(
        self,
        qids: Collection[str],
        ask: Callable[[Sequence[str]], list[Row]],
        read: Callable[[str, list[Row]], T],
    ) -> None:
        missing = [qid for qid in qids if qid not in self.known]
        progress = Progress(self.name, len(missing), "items")
        for start in range(0, len(missing), ITEMS_PER_QUERY):
            for part, rows in bisecting(missing[start : start + ITEMS_PER_QUERY], ask):
                rows_of = defaultdict(list)
                for row in rows:
                    rows_of[row["item"].value.rpartition("/")[2]].append(row)
                batch = {qid: read(qid, rows_of[qid]) for qid in part}
                self.journal.append(batch)
                self.known |= batch
                progress.update(len(part))


def _about(query: str, qids: Sequence[str], **parts: str) -> str:
    return query.format(items=" ".join(f"wd:{qid}" for qid in qids), **parts)


def _filters(terms: Terms) -> dict[str, str]:
    """A service may write de-ch as de-CH."""

    def among(field: str, *codes: str) -> str:
        tag = f"LANG(?{field})" if terms.is_english else f"LCASE(LANG(?{field}))"
        quoted = [f'"{code}"' for code in dict.fromkeys(codes)]
        return f"{tag} IN ({', '.join(quoted)})" if quoted[1:] else f"{tag} = {quoted[0]}"

    return {
        "label": among("label", *terms.codes, "en", DEFAULT),
        "description": among("description", *terms.codes),
        "alias": among("alias", *terms.codes, DEFAULT),
    }


def _ask_children(service: QueryService, qids: Sequence[str], ending: str = "") -> list[Row]:
    """ "Protein" is too large even alone, so its children are split by their last digits."""
    only = f'FILTER(STRENDS(STR(?child), "{ending}"))' if ending else ""
    try:
        return service.select(_about(CHILDREN, qids, only=only))
    except QueryTooLarge:
        if len(qids) > 1 or len(ending) == MAX_ENDING_DIGITS:
            raise
    before = "0123456789Q" if ending else "0123456789"  # with "Q" the ending is the whole id
    return [row for first in before for row in _ask_children(service, qids, first + ending)]


def _read_children(qid: str, rows: list[Row]) -> list[str]:
    return _items(rows, "child")


def _read_class(terms: Terms, qid: str, rows: list[Row]) -> Class:
    def texts(field: str) -> Texts:
        found = [row[field] for row in rows if field in row]
        return lambda code: sorted({t.value for t in found if (t.language or "").lower() == code})

    return Class(
        qid,
        *terms.choose(texts("label"), texts("description"), texts("alias")),
        sitelinks=int(min(texts("sitelinks")(""), default=0)),
        parents=_items(rows, "parent"),
        english_label=None if terms.is_english else english_label(texts("label")),
    )


def _items(rows: list[Row], field: str) -> list[str]:
    """Without properties, lexemes and the stand-ins for an unknown value."""
    found = (ITEM.fullmatch(row[field].value) for row in rows if field in row)
    return sorted({item[1] for item in found if item})
