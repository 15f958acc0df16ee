"""HTTP by Wikimedia's rules: one connection, a User-Agent with a contact, a wait when told to."""

from collections.abc import Collection
from importlib.metadata import version
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

WIKIMEDIA = ("wikimedia.org", "wikidata.org", "toolforge.org")
# With waits that double up to two minutes, this outlasts an outage of a quarter of an hour.
RETRIES = 12
BACKOFF_SECONDS = 2.0
TIMEOUT_SECONDS = 120.0


def is_url(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def needs_contact(url: str) -> bool:
    return (urlsplit(url).hostname or "").endswith(WIKIMEDIA)


def session(contact: str | None, retry_on: Collection[int]) -> requests.Session:
    retry = Retry(
        total=RETRIES,
        connect=min(RETRIES, 4),  # enough for a blip, and quick to say that there is no network
        status_forcelist=retry_on,
        allowed_methods=None,
        backoff_factor=BACKOFF_SECONDS,
        raise_on_status=False,
    )
    http = requests.Session()
    for scheme in ("http://", "https://"):
        http.mount(scheme, HTTPAdapter(max_retries=retry))
    about = "; ".join(filter(None, ["riddle research bot", contact]))
    library = http.headers["User-Agent"]
    http.headers["User-Agent"] = f"metar-riddles/{version('metar-riddles')} ({about}) {library!s}"
    return http
