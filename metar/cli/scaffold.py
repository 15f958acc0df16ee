"""Making a folder a study, in which the documented commands work as they do in a clone."""

from pathlib import Path

from metar.home import DEFAULTS, PACKAGE, WORKFLOW

SNAKEFILE = """\
# A METAR study. The rules come with the installed package, and the settings are in config.yaml.
from metar.home import WORKFLOW


include: WORKFLOW / "Snakefile"


use rule all as study with:
    default_target: True
"""
EXAMPLES = ("configs", "demo", "prompts")


def create_study(folder: Path) -> tuple[list[str], list[str]]:
    """The names of what was written, and of the files that were there already and differ."""
    files = {
        Path("Snakefile"): SNAKEFILE.encode(),
        Path("config.yaml"): DEFAULTS.read_bytes(),
        Path("slurm/config.yaml"): (WORKFLOW / "profiles/slurm/config.yaml").read_bytes(),
    }
    for path in (path for part in EXAMPLES for path in sorted((PACKAGE / part).rglob("*.*"))):
        if not path.suffix.startswith(".py"):
            files[path.relative_to(PACKAGE.parent)] = path.read_bytes()
    written: dict[str, None] = {}
    kept = []
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with (folder / name).open("xb") as file:
                file.write(content)
            written[name.parts[0] + "/" * (len(name.parts) > 1)] = None
        except FileExistsError:
            kept += [str(name)] if (folder / name).read_bytes() != content else []
    return list(written), kept
