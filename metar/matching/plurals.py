"""English plurals. They are added and never stripped: stemming would make "plan" of "plane"."""

IRREGULAR_ENDINGS = {
    "child": "children",
    "foot": "feet",
    "goose": "geese",
    "louse": "lice",
    "man": "men",
    "mouse": "mice",
    "menon": "mena",
    "ox": "oxen",
    "person": "people",
    "tooth": "teeth",
    "lf": "lves",
    "af": "aves",
    "arf": "arves",
    "ife": "ives",
    "thief": "thieves",
    "sis": "ses",
    "cactus": "cacti",
    "fungus": "fungi",
    "nucleus": "nuclei",
    "alga": "algae",
    "larva": "larvae",
    "nebula": "nebulae",
    "matrix": "matrices",
}
# Only these endings in -ium take -ia: India is not more indium.
IRREGULAR_ENDINGS |= {
    f"{stem}ium": f"{stem}ia"
    for stem in ("bacter", "med", "stad", "cil", "millenn", "aquar", "atr", "cran", "pod", "mycel")
}
ENDINGS = tuple(IRREGULAR_ENDINGS)
PLURAL_ENDINGS = ("s", "es", "ies", *IRREGULAR_ENDINGS.values())
# Words of their own, which the rules would make of others.
NOT_PLURALS = {"news", "mars", "lens", "omen", "amen", "ramen", "does", "his", "yes", "gas", "bus"}


def plurals(name: str) -> set[str]:
    """Of a name in lower case."""
    if len(name) < 2 or not name[-1].isalpha():  # "as" is not more "A", nor "1990s" more 1990
        return set()
    found = set()
    if not name.endswith("s"):
        found.add(name + "s")
    if name.endswith(("s", "x", "z", "ch", "sh", "o")):
        found.add(name + "es")
    if name.endswith("y"):
        found.add(name[:-1] + "ies")
    if name.endswith(ENDINGS):
        found |= {
            name.removesuffix(singular) + plural
            for singular, plural in IRREGULAR_ENDINGS.items()
            if name.endswith(singular)
        }
    return found - NOT_PLURALS
