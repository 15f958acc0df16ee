"""The sections of the configuration, in the order of the stages."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    HttpUrl,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from metar import paths
from metar.config import verl_keys
from metar.config.language import Language
from metar.config.models import Model, Weights
from metar.config.prompt_settings import Prompts
from metar.config.question_tables import RIDDLES, BenchmarkEntry, DataSource
from metar.config.section import LocalPath, Name, Section, Source, merge
from metar.config.sweeps import expanded
from metar.matching import Matching

Device = Literal["auto", "cpu", "cuda"]
SlurmName = Annotated[str, Field(pattern=r"^[\w@.,+-]+$", coerce_numbers_to_str=True)]
Constraint = Annotated[str, Field(pattern=r"^[\w.,&|*()\[\]=-]+$", coerce_numbers_to_str=True)]
# The hub refuses a card that names a licence in any other way.
License = Literal[
    "apache-2.0",
    "mit",
    "cc0-1.0",
    "cc-by-4.0",
    "cc-by-sa-4.0",
    "cc-by-nc-4.0",
    "cc-by-nc-sa-4.0",
    "cc-by-nd-4.0",
    "cc-by-nc-nd-4.0",
    "cdla-permissive-2.0",
    "odc-by",
    "odbl",
    "other",
]
LITERAL_PROMPTS = ("draft", "solve", "review", "revise")


class Compute(Section):
    device: Device
    cuda: Literal[12, 13]
    gpu_python: LocalPath | None
    account: SlurmName | None
    partition: SlurmName | None
    cpu_partition: SlurmName | None
    qos: SlurmName | None
    constraint: Constraint | None
    cpu_constraint: Constraint | None
    gpu_type: SlurmName | None
    gpu_memory_gb: PositiveFloat | None
    cpus_per_gpu: PositiveInt
    memory_gb_per_gpu: PositiveInt
    cpu_job_cores: PositiveInt
    cpu_job_memory_gb: PositiveInt
    generation_hours: PositiveFloat
    training_hours: PositiveFloat
    stall_minutes: PositiveFloat | None
    rehearse: bool


class Wikidata(Section):
    dump: Source
    sparql: HttpUrl | None
    qrank: Source
    contact: Annotated[str, Field(pattern=r"^[ -~]+$")] | None
    snapshot: Annotated[str, BeforeValidator(str)] | None  # YAML makes a date of 2027-01-02


class Taxonomy(Section):
    model: Name | None
    domains: Annotated[list[str], Field(min_length=1)]
    categories: PositiveInt
    seeds: PositiveInt


class Answers(Section):
    taxonomy: LocalPath | None
    quota: PositiveInt
    min_sitelinks: NonNegativeInt
    max_words: PositiveInt
    max_depth: Annotated[int, Field(ge=1, le=999)]
    blocklist: list[Source]
    candidates: PositiveInt | None
    file: LocalPath | None
    limit: PositiveInt | None


class Riddles(Section):
    generator: Name
    reviewer: Name
    reviser: Name
    solvers: Annotated[list[Name], Field(min_length=1)]
    per_answer: PositiveInt
    imagery: list[Annotated[str, Field(min_length=1)]]
    max_rounds: Annotated[int, Field(ge=1, le=100)]
    max_pass_rate: Annotated[float, Field(gt=0, le=1)]
    max_unusable_share: Annotated[float, Field(gt=0, le=1)]
    only_cached: bool
    review_margin: float | None
    judge: Name | None
    min_figurative: Annotated[float, Field(gt=0, le=1)] | None
    holdout: Annotated[float, Field(ge=0, lt=1)]
    file: Source | None
    edits: LocalPath | None
    probe_limit: PositiveInt | None
    license: License | None

    def roles(self, round: int) -> list[tuple[str, str]]:
        """Each stage of a round with its model: the writer first."""
        writing = ("revise", self.reviser) if round else ("draft", self.generator)
        solving = [("solve", name) for name in self.solvers]
        judging = [("metaphors", self.metaphor_judge)] if self.min_figurative else []
        return [writing, ("review", self.reviewer), *solving, *judging]

    @property
    def metaphor_judge(self) -> str:
        return self.judge or self.reviewer


class Lora(Section):
    rank: PositiveInt
    alpha: PositiveInt | None = None
    """The rank, if it is not given."""


RECIPES = ("paper", "async", "fast")


class Hyperparameters(Section):
    """Training settings: shared under `training`, and each can be set again for one run."""

    nodes: PositiveInt
    gpus_per_node: PositiveInt
    seed: NonNegativeInt
    learning_rate: PositiveFloat
    batch_size: PositiveInt
    group_size: Annotated[int, Field(ge=2)]
    temperature: PositiveFloat
    max_prompt_tokens: PositiveInt
    max_response_tokens: PositiveInt
    clip_low: PositiveFloat
    clip_high: PositiveFloat
    dynamic_sampling: bool
    recipe: Literal["paper", "async", "fast", "skipping"]
    """The last no longer trains. It names the runs that were finished with it."""
    lora: Lora | None
    max_batches_per_step: PositiveInt
    save_every: PositiveInt
    test_every: PositiveInt | None
    sequence_parallel: PositiveInt | None
    tensor_parallel: PositiveInt | None
    loggers: list[Literal["tensorboard", "wandb"]]
    verl: dict[str, JsonValue]

    @model_validator(mode="before")
    @classmethod
    def _refuse_skipping(cls, given: Any) -> Any:
        if isinstance(given, dict) and "skipping" in given:
            raise ValueError(
                "`recipe` has replaced `skipping`. Delete `skipping: false`. For a finished run, "
                "change `skipping: true` to `recipe: skipping`, and for a new one to `recipe: fast`"
            )
        if isinstance(given, dict) and given.get("recipe", "paper") not in (*RECIPES, "skipping"):
            raise ValueError(f"`recipe` is one of {', '.join(RECIPES)}, not {given['recipe']!r}")
        return given


class Run(Hyperparameters):
    name: Name
    backbone: Name
    steps: PositiveInt
    keep_steps: list[PositiveInt] = Field(default_factory=list)
    data: (
        Annotated[
            Annotated[Source, Tag("[riddles]")]
            | Annotated[list[DataSource], Field(min_length=1), Tag("[list]")],
            Discriminator(lambda data: "[riddles]" if isinstance(data, str) else "[list]"),
            BeforeValidator(lambda data: [data] if isinstance(data, dict) else data),
        ]
        | None
    ) = None
    control: Literal["literal", "format_only"] | None = None
    baseline: Name | None = None

    @property
    def riddle_file(self) -> str | None:
        """Its own table of riddles, in place of the study's."""
        return self.data if isinstance(self.data, str) else None

    @property
    def sources(self) -> list[DataSource]:
        """One without a checker is its riddles."""
        return self.data if isinstance(self.data, list) else [DataSource(source=RIDDLES)]

    @property
    def tables(self) -> list[DataSource]:
        """Its sources other than riddles."""
        return [source for source in self.sources if source.checker]

    @property
    def has_riddles(self) -> bool:
        return any(not source.checker for source in self.sources)

    @property
    def drops_groups(self) -> bool:
        """A reward for format alone is soon earned by every rollout, which would drop them all."""
        return self.dynamic_sampling and self.control != "format_only"

    @property
    def is_asynchronous(self) -> bool:
        return self.recipe in ("async", "fast")

    @property
    def rollouts_a_group(self) -> int:
        return max(2, self.group_size // 4) if self.recipe == "fast" else self.group_size

    def fingerprint(self) -> dict[str, Any]:
        """The settings that change the weights after any given step.

        Checkpoints are found by it, so an option that is off leaves no trace here.
        """
        options = {"control", "lora"}
        progress = {"steps", "keep_steps", "max_batches_per_step", "save_every", "test_every"}
        others = {"name", "backbone", "data", "baseline", "loggers"}
        others |= {"sequence_parallel", "tensor_parallel"}
        unused = {option for option in options if not getattr(self, option)}
        verl = verl_keys.without(self.verl, *verl_keys.LOGGING, *verl_keys.SPEED_AND_MEMORY)
        shaping = self.model_dump(exclude=progress | others | unused | {"verl", "recipe"})
        recipes: dict[str, dict[str, Any]] = {"paper": {}, "skipping": {"skipping": True}}
        shaping |= recipes.get(self.recipe, {"recipe": self.recipe})
        return shaping | ({"verl": verl} if verl else {})

    @property
    def prompt(self) -> str:
        return "literal_solve" if self.control == "literal" else "solve"


class Trained(NamedTuple):
    run: Run
    step: int


def _with(shared: dict[str, Any], run: Any) -> Any:
    """`lora: null` turns it off, where any other empty section would keep what is shared."""
    is_off = isinstance(run, dict) and run.get("lora", True) is None
    return merge(shared | ({"lora": None} if is_off else {}), run)


class Training(Hyperparameters):
    runs: list[Run]

    @model_validator(mode="before")
    @classmethod
    def _share_with_runs(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(given.get("runs"), list):
            return given
        shared = {key: value for key, value in given.items() if key in Hyperparameters.model_fields}
        return given | {"runs": [_with(shared, run) for run in expanded(given["runs"])]}


class Evaluation(Section):
    models: list[Name]
    benchmarks: Annotated[list[Name], Field(min_length=1)]


class Analysis(Section):
    run: Name | None
    sample: Annotated[int, Field(ge=2)]
    embedder: Source


class Settings(Section):
    results: LocalPath
    cache: LocalPath
    language: Language
    compute: Compute
    wikidata: Wikidata
    taxonomy: Taxonomy
    answers: Answers
    models: dict[Name, Model]
    budget_usd: NonNegativeFloat | None
    pay_again: bool
    matching: Matching
    prompts: Prompts
    riddles: Riddles
    training: Training
    benchmarks: dict[Name, BenchmarkEntry]
    evaluation: Evaluation
    analysis: Analysis

    @field_validator("prompts")
    @classmethod
    def _localise(cls, prompts: Prompts, info: ValidationInfo) -> Prompts:
        return prompts.in_language(info.data.get("language", "en"))  # absent if it is invalid

    @property
    def taxonomist(self) -> str:
        return self.taxonomy.model or self.riddles.generator

    @property
    def runs(self) -> dict[str, Run]:
        return {run.name: run for run in self.training.runs}

    @property
    def trained(self) -> dict[str, Trained]:
        """What training makes: each run's kept steps, and its last under its own name."""
        return {
            run.name if step == run.steps else f"{run.name}-step{step}": Trained(run, step)
            for run in self.training.runs
            for step in sorted({*run.keep_steps, run.steps})
        }

    @property
    def literal_backbones(self) -> list[str]:
        return sorted({run.backbone for run in self.training.runs if run.control == "literal"})

    def for_rounds_of(self, kind: str) -> Self:
        """For "literal" puzzles, with that control's prompts in the riddle loop's places."""
        if kind != "literal":
            return self
        swapped = {name: getattr(self.prompts, f"literal_{name}") for name in LITERAL_PROMPTS}
        plain = self.riddles.model_copy(update={"per_answer": 1, "min_figurative": None})
        return self.model_copy(
            update={"prompts": self.prompts.model_copy(update=swapped), "riddles": plain}
        )

    def model(self, name: str) -> Model:
        """A catalogue entry, or a trained model, which is sampled as its backbone is."""
        if name in self.models:
            return self.models[name]
        backbone = self.backbone(self.trained[name].run)
        folder = paths.MODEL.at(self, model=name).absolute()
        return backbone.model_copy(
            update={"weights": str(folder), "revision": None, "baseline": None}
        )

    def baseline_of(self, name: str) -> str | None:
        """What a model is tested against."""
        if name in self.trained:
            return self.trained[name].run.baseline or self.trained[name].run.backbone
        return self.models[name].baseline

    def base_of(self, name: str) -> str:
        """The catalogue's name for a model, or for the backbone that it was trained from."""
        return self.trained[name].run.backbone if name in self.trained else name

    def backbone(self, run: Run) -> Weights:
        entry = self.models[run.backbone]
        assert isinstance(entry, Weights)
        return entry

    def benchmark(self, name: str) -> BenchmarkEntry:
        return self.benchmarks.get(name, BenchmarkEntry())
