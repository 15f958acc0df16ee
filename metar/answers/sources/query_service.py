"""Asking the Wikidata Query Service about many items, inside its limits.

One query at a time cannot use more than the service's minute of work a minute. A query that needs
more than its 60 seconds is halved until the parts fit.
"""

import logging
import re
import time
from collections.abc import Callable, Iterator, Sequence

import msgspec
import requests
from requests.exceptions import ChunkedEncodingError

from metar import web
from metar.errors import MetarError

log = logging.getLogger(__name__)

PREFIXES = """\
PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX wikibase: <http://wikiba.se/ontology#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX schema: <http://schema.org/>
PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
"""
BUSY_STATUSES = (429, 502, 503)
TIMEOUT_STATUSES = (500, 504)
SECONDS_AFTER_FAILURE = 2.0  # the service allows 30 failed queries a minute
LATER = "Run again later to go on from here, or use the dump."


class Term(msgspec.Struct):
    value: str
    language: str | None = msgspec.field(name="xml:lang", default=None)


Row = dict[str, Term]


class _Results(msgspec.Struct):
    bindings: list[Row]


class _Answer(msgspec.Struct):
    results: _Results


class QueryTooLarge(MetarError):
    """The query did not finish."""


class QueryService:
    def __init__(self, url: str, http: requests.Session) -> None:
        self.url, self.http = url, http

    def select(self, query: str) -> list[Row]:
        try:
            response = self.http.post(
                self.url,
                data={"query": PREFIXES + query},
                headers={"Accept": "application/sparql-results+json"},
                timeout=web.TIMEOUT_SECONDS,
            )
            if response.status_code not in TIMEOUT_STATUSES:
                response.raise_for_status()
            return msgspec.json.decode(response.content, type=_Answer).results.bindings
        except msgspec.DecodeError, UnicodeDecodeError:
            cause = _what_came(response)
        except ChunkedEncodingError:
            cause = f"the connection broke off, as it does when a query has timed out. {LATER}"
        except requests.RequestException as error:
            raise MetarError(f"{self.url}: {error}\nRun again to go on from here.") from error
        time.sleep(SECONDS_AFTER_FAILURE)
        raise QueryTooLarge(f"{self.url} gives no whole answer, even to a small query: {cause}")


def _what_came(response: requests.Response) -> str:
    """A timeout can also come under 200, as JSON that breaks off into a stack trace."""
    body, status = response.content, response.status_code
    if status == 504 or re.search(rb"Timeout\w*Exception|timed out", body):
        return f"the query timed out. {LATER}"
    if status in TIMEOUT_STATUSES:
        return f"the service failed with status {status}. {LATER}"
    if not body.strip() or (body.lstrip().startswith(b"{") and not body.rstrip().endswith(b"}")):
        return f"the answer broke off, as it does when a query has timed out. {LATER}"
    return f"it sent {body[:80].decode(errors='replace')!r}. Check wikidata.sparql."


def bisecting(
    qids: Sequence[str], ask: Callable[[Sequence[str]], list[Row]]
) -> Iterator[tuple[Sequence[str], list[Row]]]:
    """Parts of `qids`, each with its whole answer."""
    try:
        rows = ask(qids)
    except QueryTooLarge:
        if len(qids) == 1:
            raise
        log.info(f"A query about {len(qids)} items did not finish; halving it")
        yield from bisecting(qids[: len(qids) // 2], ask)
        yield from bisecting(qids[len(qids) // 2 :], ask)
    else:
        yield qids, rows
