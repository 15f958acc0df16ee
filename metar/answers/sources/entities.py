"""One line of a Wikidata dump as a row of the class table."""

from typing import Any

import simdjson

from metar.answers.sources.class_table import Class
from metar.answers.sources.terms import Terms, Texts, english_label


def read_class(parser: simdjson.Parser, line: bytes | memoryview, terms: Terms) -> Class | None:
    """None unless the entity is an item with a subclass-of statement in force."""
    entity: Any = parser.parse(line)  # makes Python objects only of the parts asked for
    # As the query service does: the preferred statements if any, and never deprecated ones.
    statements = list(_part(entity, "claims").get("P279", ()))
    rank = "preferred" if any(s["rank"] == "preferred" for s in statements) else "normal"
    values = [s["mainsnak"].get("datavalue") for s in statements if s["rank"] == rank]
    # "No value" and "unknown value" have no datavalue, and old dumps have no `id` in theirs.
    parents = {f"Q{value['value']['numeric-id']}" for value in values if value}
    if not (parents and entity["id"].startswith("Q")):
        return None
    labels, aliases = _single(_part(entity, "labels")), _part(entity, "aliases")
    wording = terms.choose(
        labels,
        _single(_part(entity, "descriptions")),
        lambda code: [alias["value"] for alias in aliases.get(code) or ()],
    )
    english = None if terms.is_english else english_label(labels)
    return Class(entity["id"], *wording, len(_part(entity, "sitelinks")), sorted(parents), english)


def _part(entity: Any, name: str) -> Any:
    return entity.get(name) or {}  # Wikidata writes an empty map as []


def _single(texts: Any) -> Texts:
    return lambda code: (text["value"],) if (text := texts.get(code)) else ()
