"""The shipped prompts, for a study that is not in English: each ends by naming the language."""

from metar.config.language import english_name
from metar.files import digest
from metar.prompts import Template, shipped

WRITE = (
    "Write it in {0}, the language of the answer, as a native writer would. Use no word of another "
    "language, but keep the tags <riddle> and </riddle> as they are."
)
SOLVE = "Give your answer in {0}, between <answer> and </answer>."
REVIEW = (
    "The clues and the answers are in {0}. Copy each answer as it is written. Keep the tags, and "
    "the words true and false, in English."
)
REQUESTS = {
    "draft": WRITE,
    "solve": SOLVE,
    "review": REVIEW,
    "revise": WRITE,
    "literal_draft": WRITE,
    "literal_solve": SOLVE,
    "literal_review": REVIEW,
    "literal_revise": WRITE,
    "metaphors": (
        "The riddle is in {0}. Copy its clues without translating them, and write each image and "
        "what it stands for in {0}. Keep the tags, the | and the words figurative and literal as "
        "they are in the form above."
    ),
}
# Of the copies that `metar init` left in studies, before the shipped prompt changed.
EARLIER = {
    "draft": ["1f52daa40e756d0e006cf2fdc8db808c"],
    "revise": ["3f58704cddcfea5679fdbd6308eee5cc"],
}


def localised(name: str, template: Template, language: str) -> Template:
    """A user's own prompt stays as it is, and so does one that is localised already."""
    if language == "en" or name not in REQUESTS:
        return template
    if template != shipped(name) and digest(template) not in EARLIER.get(name, ()):
        return template
    return [*template[:-1], {"user": f"{template[-1]['user']}\n{_request(name, language)}"}]


def is_users_own(name: str, template: Template, language: str) -> bool:
    """Of a prompt in the settings: whether it would have been localised, but for that."""
    return name in REQUESTS and not template[-1].get("user", "").endswith(_request(name, language))


def _request(name: str, language: str) -> str:
    return REQUESTS[name].format(english_name(language))
