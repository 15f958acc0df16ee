"""A page that stands alone, with its styles and its script inside it."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

import jinja2

HERE = Path(__file__).parent
BROWSER_SCRIPTS = ("browser.js",)


def render(template: str, scripts: Sequence[str], /, **values: object) -> str:
    script = "\n".join((HERE / name).read_text("utf-8") for name in scripts)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE), autoescape=True, trim_blocks=True
    )
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return templates.get_template(template).render(values, script=script, script_hash=script_hash)
