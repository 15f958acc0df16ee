"""Entries of the `models` catalogue."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    Discriminator,
    Field,
    HttpUrl,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    Tag,
    field_validator,
)

from metar.config.section import Name, Section, Source
from metar.errors import MetarError

# A paid call always has a cap, or its cost would have no bound. Some hosts take none above this.
DEFAULT_PAID_MAX_TOKENS = 16000
RESERVED_FIELDS = {"max_tokens", "max_completion_tokens", "n", "service_tier", "stream"}


def check_header(value: str, variable: str) -> str:
    """A value from the environment, which is not repeated: it may be a secret."""
    if stray := re.search(r"[^ -~]", value):
        raise MetarError(
            f"{variable} has the character U+{ord(stray[0]):04X} at place {stray.start() + 1}, "
            "which HTTP cannot send. Copy its value again"
        )
    return value


class Sampling(Section):
    """What is unset is not sent: reasoning models reject even a default temperature."""

    max_tokens: PositiveInt | None = None
    temperature: NonNegativeFloat | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    top_k: PositiveInt | None = None
    reasoning_effort: str | None = None


class Price(Section):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None

    def of(self, input_tokens: int, output_tokens: int, cached: int = 0, written: int = 0) -> float:
        """`cached` and `written` are the input tokens read from and put in the provider's cache."""
        usd = self.input * input_tokens + self.output * output_tokens
        for tokens, price in ((cached, self.cached_input), (written, self.cache_write)):
            usd += 0 if price is None else tokens * (price - self.input)
        return usd / 1e6

    def worst(self, input_tokens: int, output_tokens: int) -> float:
        return max(self.of(input_tokens, output_tokens, written=n) for n in (0, input_tokens))


class Endpoint(Section):
    base_url: HttpUrl
    model: str
    revision: Annotated[str, Field(pattern=r"^[\w.:@+-]+$", coerce_numbers_to_str=True)] | None = (
        None
    )
    baseline: Name | None = None
    api_key_env: str | None = None
    price: Price | None = None
    sampling: Sampling = Sampling()
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    flex: bool = False
    concurrency: PositiveInt = 64
    requests_per_minute: PositiveInt | None = None
    tokens_per_minute: PositiveInt | None = None
    timeout_seconds: PositiveFloat = 1800
    retries: NonNegativeInt = 8

    @field_validator("base_url")
    @classmethod
    def _refuse_a_password(cls, url: HttpUrl) -> HttpUrl:
        if url.username or url.password:
            raise ValueError("leave `user:password@` out, and name a key with `api_key_env`")
        return url

    @field_validator("api_key_env")
    @classmethod
    def _refuse_a_pasted_key(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z_]\w{0,29}|[A-Z_][A-Z\d_]*", name):
            raise ValueError("give the name of an environment variable, not the key itself")
        return name

    @field_validator("extra_body")
    @classmethod
    def _refuse_what_escapes_the_budget(cls, body: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := sorted(body.keys() & RESERVED_FIELDS):
            raise ValueError(f"{', '.join(taken)} cannot be set here; see `sampling` and `flex`")
        return body

    def key(self) -> str | None:
        return os.environ.get(self.api_key_env, "").strip() if self.api_key_env else None

    def checked_key(self) -> str | None:
        """The key, for sending."""
        if (key := self.key()) == "":
            raise MetarError(f"the API key {self.api_key_env} is not set in the environment")
        return key and check_header(key, f"the API key {self.api_key_env}")

    def worst_usd(self, input_tokens: int, output_tokens: int) -> float:
        return self.price.worst(input_tokens, output_tokens) if self.price else 0

    @property
    def address(self) -> str:
        """For messages: a query may hold a key."""
        return str(self.base_url).partition("?")[0]

    @property
    def is_at_openai(self) -> bool:
        return f".{self.base_url.host}".endswith(".api.openai.com")

    @property
    def max_tokens(self) -> int | None:
        return self.sampling.max_tokens or (DEFAULT_PAID_MAX_TOKENS if self.is_paid else None)

    @property
    def is_paid(self) -> bool:
        """An endpoint with no key is the user's own, and free unless it is given a price."""
        if self.price is None:
            return self.api_key_env is not None
        return self.price.input + self.price.output > 0

    @property
    def source(self) -> str:
        return self.model

    def fingerprint(self) -> dict[str, Any]:
        """The settings that change a reply. Key, price and limits do not."""
        return self.model_dump(include={"model", "sampling", "extra_body"}, exclude_defaults=True)


class Weights(Section):
    weights: Source
    baseline: Name | None = None
    revision: str | None = None
    sampling: Sampling = Sampling()
    chat_template_kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    max_model_len: PositiveInt | None = None
    gpu_memory_utilization: Annotated[float, Field(gt=0, le=1)] | None = None
    gpus: PositiveInt = 1
    replicas: PositiveInt = 1
    concurrency: PositiveInt = 256

    @property
    def folder(self) -> Path | None:
        """Where the weights are, unless they are named by a hub id."""
        path = Path(self.weights)
        looks_like_hub_id = re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", self.weights)
        return None if looks_like_hub_id and not path.is_dir() else path

    @property
    def source(self) -> str:
        return self.weights

    def fingerprint(self) -> dict[str, Any]:
        """The settings that change a reply, beside the weights themselves."""
        shaping = {"sampling", "chat_template_kwargs", "max_model_len"}
        return self.model_dump(include=shaping, exclude_defaults=True)


def _kind(entry: object) -> str:
    if isinstance(entry, dict):
        hosted = "weights" not in entry and bool(entry.keys() & {"base_url", "model"})
    else:
        hosted = isinstance(entry, Endpoint)
    return "[endpoint]" if hosted else "[weights]"


Model = Annotated[
    Annotated[Endpoint, Tag("[endpoint]")] | Annotated[Weights, Tag("[weights]")],
    Discriminator(_kind),
]
