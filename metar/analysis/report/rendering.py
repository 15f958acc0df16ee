"""A page that stands alone, with its styles, its script and its data inside it."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

import jinja2
from isal import igzip

HERE = Path(__file__).parent
# They are named here so that they count as the code of every page that includes them.
LISTING_STYLES = ("page.css", "listing.css")
LISTING_SCRIPT = "listing.js"
BROWSER_SCRIPTS = (LISTING_SCRIPT, "edits.js", "editor.js", "history.js", "browser.js")


def render(template: str | Path, scripts: Sequence[str | Path], /, **values: object) -> str:
    """A file is given by its name if it is in this folder, and else by its whole path."""
    script = "\n".join((HERE / name).read_text("utf-8") for name in scripts)
    file = HERE / template
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([file.parent, HERE]), autoescape=True, trim_blocks=True
    )
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return templates.get_template(file.name).render(values, script=script, script_hash=script_hash)


def packed(json: bytes) -> str:
    """For `unpack` in the page. ISA-L is nine times as fast as zlib, for 7% more bytes."""
    return base64.b64encode(igzip.compress(json, 2, mtime=0)).decode()
