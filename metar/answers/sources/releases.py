"""From an address whose content moves to a dated file and its published checksum."""

import re
from collections.abc import Iterator
from urllib.parse import urljoin

import msgspec
import requests

from metar import web
from metar.download import Release
from metar.errors import MetarError

LATEST_DUMP = re.compile(r"latest-all(\.json\.(?:gz|bz2))")
DATED_DUMP = re.compile(r"wikidata-(\d{8})-all\.json\.(?:gz|bz2)")


class _Resource(msgspec.Struct):
    name: str
    path: str
    hash: str | None = None


class _DataPackage(msgspec.Struct):
    resources: list[_Resource]


def resolve(http: requests.Session, url: str) -> Iterator[Release]:
    """What the address may mean, the best first: a mirror can list a file that it lacks.

    A mirror that publishes no checksums, or any other address, is taken as it is.
    """
    name = url.rpartition("/")[2]
    if latest := LATEST_DUMP.fullmatch(name):
        yield from _newest_dumps(http, url, extension=latest[1])
    elif dated := DATED_DUMP.fullmatch(name):
        yield Release(url, _dump_checksum(http, url, date=dated[1]))
        return
    elif name == "qrank.csv.gz" and (package := _text(http, urljoin(url, "datapackage.json"))):
        for resource in msgspec.json.decode(package, type=_DataPackage).resources:
            if resource.name == "qrank":
                yield Release(urljoin(url, resource.path), resource.hash)
    yield Release(url)


def _newest_dumps(http: requests.Session, url: str, extension: str) -> Iterator[Release]:
    """Many dated folders hold only other formats. A dump's checksum appears when it is whole."""
    folder = urljoin(url, ".")
    dates = set(re.findall(r'href="(\d{8})/"', _text(http, folder)))
    listed = []
    for date in sorted(dates, reverse=True):
        dated = f"{folder}{date}/wikidata-{date}-all{extension}"
        if checksum := _dump_checksum(http, dated, date):
            listed.append(date)
            yield Release(dated, checksum)
    if dates:
        lacking = (
            f" That of {', '.join(listed)} has a checksum, but no file (404)." if listed else ""
        )
        raise MetarError(
            f"{folder} lists no finished {extension} dump.{lacking} Give another URL or a file."
        )


def _dump_checksum(http: requests.Session, url: str, date: str) -> str | None:
    sums = _text(http, urljoin(url, f"wikidata-{date}-sha1sums.txt"))
    name = re.escape(url.rpartition("/")[2])
    found = re.findall(rf"^([0-9a-f]{{40}}) +{name}\s*$", sums, re.MULTILINE)
    return f"sha1:{found[-1]}" if found else None


def _text(http: requests.Session, url: str) -> str:
    """Empty if there is no such page."""
    response = http.get(url, timeout=web.TIMEOUT_SECONDS)
    if response.status_code == requests.codes.not_found:
        return ""
    response.raise_for_status()
    return response.text
