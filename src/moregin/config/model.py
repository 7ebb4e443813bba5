"""The config's model: its keys, with their types, defaults and descriptions.

The `Attributes:` of a class describe its keys in the schema. A component's settings and a source's
keys are declared in their own files.
"""

import re
from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass
from typing import Annotated, Any, Literal

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, TypeAdapter

from moregin.components import Between, builtin
from moregin.components.settings import StrictModel, field_type, from_text, settings_model
from moregin.config import protocols
from moregin.core import limits
from moregin.core.errors import KeyedError, quoted
from moregin.core.fairness import NAMED_TARGETS, Entry, NamedTargets, Shares, parse_entries
from moregin.core.recency import HalfLife
from moregin.datasets import filters
from moregin.datasets import split as splits
from moregin.datasets.lists import LIST_ORDERS
from moregin.datasets.ratings import Cleaning
from moregin.datasets.sources import PUBLIC_FILES, SOURCES
from moregin.files.columns import ROLES
from moregin.files.reading import SETTINGS as READING_KEYS
from moregin.files.reading import checked_reading
from moregin.metrics import accuracy

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.\-]{0,63}"
ALL_PAIRS = "all"


def _matching(pattern: str, description: str) -> Any:
    def checked(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} must be {description}")
        return text

    return Annotated[
        str, Field(json_schema_extra={"pattern": f"^{pattern}$"}), AfterValidator(checked)
    ]


def _distinct(entries: Any, least: int = 0, most: int | None = None) -> Any:
    def checked(values: list[Any]) -> list[Any]:
        if repeated := [value for at, value in enumerate(values) if value in values[:at]]:
            raise ValueError(f"{repeated[0]!r} is listed twice")
        return values

    bounds = Field(min_length=least, max_length=most, json_schema_extra={"uniqueItems": True})
    return Annotated[list[entries], bounds, AfterValidator(checked)]


def _group_targets(given: Any) -> Any:
    if not isinstance(given, Mapping):
        if given not in NAMED_TARGETS:
            raise ValueError(f"{given!r} is not one of {quoted(NAMED_TARGETS)}, or a share a group")
        return given
    for name in given:
        if not isinstance(name, str):
            raise ValueError(f"{name!r} must be text; put a name such as NO or 1990 in quotes")
    return TypeAdapter(Shares).validate_python(given)


def _fairness(given: Any) -> Any:
    """Return the entries as plain values, with labels as text and without the keys left out."""
    try:
        entries = map(asdict, parse_entries(given))
    except KeyedError as error:
        raise KeyedError(error.keys[1:], error.cause) from None  # pydantic adds the first key.
    return given and [{key: value for key, value in entry.items() if value} for entry in entries]


def _limit(given: Any) -> Any:
    limit = from_text(given)
    if isinstance(limit, bool) or not isinstance(limit, str | int | float) or limit != limit:
        raise ValueError(f"{given!r} is neither a number nor a re-ranker's name")
    return limit


def _paired_tests(given: Any) -> Any:
    if isinstance(given, Mapping):
        return TypeAdapter(Rivals).validate_python(given)
    if given != ALL_PAIRS:
        raise ValueError(f"{given!r} is neither {ALL_PAIRS!r} nor a mapping such as {{Mine: [CL]}}")
    return given


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


Name: Any = _matching(
    NAME_PATTERN,
    "a name of letters, digits, _, . and -, since it becomes a folder. A function gets its name under `settings`, with `use`",
)
MetricName: Any = _matching(
    NAME_PATTERN + r"(@[1-9][0-9]{0,3})?",
    "a name of letters, digits, _, . and -, which may end in a cut-off such as @5. A function gets its name under `settings`, with `use`",
)
Address: Any = _matching(r"https?://.+", "a web address")
Text = Annotated[str, Field(min_length=1)]
GroupTargets = Annotated[Any, PlainValidator(_group_targets, NamedTargets | Shares)]
Fairness = Annotated[Any, PlainValidator(_fairness, list[Entry] | None)]
Limit = Annotated[Any, PlainValidator(_limit, float | str)]
Engine = Literal["builtin", "elliot"]
Engines: Any = Annotated[
    _distinct(Engine, 1) | None, BeforeValidator(_listed, Engine | list[Engine] | None)
]
Headers = Annotated[list[str] | None, BeforeValidator(_listed, str | list[str] | None)]
_ROLE_KEYS: dict[str, Any] = {
    role: (Headers, Field(None, description=f"The header of the `{role}` column; null for none."))
    for role in ROLES
}
Columns: Any = pydantic.create_model("Columns", __base__=StrictModel, **_ROLE_KEYS)
Mirrors: Any = dict[Literal[tuple(PUBLIC_FILES)], Address]  # type: ignore[misc]
Weights: Any = _distinct(Annotated[float, Between(0, 1000)], most=50)
Seeds: Any = _distinct(Annotated[int, Between(0, limits.SEED)], 1, limits.SEEDS)
Names: Any = _distinct(Name)
SomeNames: Any = _distinct(Name, 1)
MetricNames: Any = _distinct(MetricName)
SomeTexts: Any = _distinct(Text, 1)
Rivals: Any = dict[Name, Names]
PairedTests = Annotated[Any, PlainValidator(_paired_tests, Literal["all"] | Rivals)]
Threshold: Any = accuracy.Settings.__annotations__["relevant_from"]
Repeats: Any = field_type(Cleaning.__annotations__["repeats"])
Unlabelled: Any = field_type(Cleaning.__annotations__["unlabelled"])
Split: Any = settings_model(splits.Settings)
MinRatings: Any = settings_model(filters.MinRatings)
OmdbAddress: Any = _matching(r"https?://[^?#]+", "a web address without a query")


class Tuning(StrictModel):
    """The rule that chooses a point of a re-ranker's grid.

    Attributes:
        best: The metric that decides. Left out, it is `primary_metric`.
        at_most: Each metric's upper limit: a number, or a re-ranker whose value is the limit.
        at_least: Each metric's lower limit: a number, or a re-ranker whose value is the limit.
    """

    best: Text | None = None
    at_most: dict[str, Limit] = {}
    at_least: dict[str, Limit] = {}


class Table(StrictModel):
    """What the tables for a paper show. Each dataset shows those of the names that it has.

    Attributes:
        metrics: The columns, in order. Left out, they are all but `unshown_metrics`.
        models: The models, in order. Left out, they are all.
        rerankers: Each model's rows, in order. Left out, they are all, with other tools' lists.
    """

    metrics: SomeTexts | None = None
    models: SomeNames | None = None
    rerankers: SomeNames | None = None


class Protocol(StrictModel):
    """A protocol's keys. They may also stand at the top of a config, and in a dataset's entry.

    Attributes:
        models: Built-in models, Elliot's or your own. It may be empty beside outside `candidates`.
        rerankers: Built-in re-rankers, or your own.
        seeds: Each seeded model is trained once for each.
        primary_metric: It tunes models, is the default of a `tuning` rule, and leads the tables and
            figures.
        metrics: Metrics beside the six that every run measures, at any cut-off, as in `recall@5`.
        unshown_metrics: Metrics that have a table of their own, but no other and no test unless in
            `metrics` or `table`.
        repeats: Which of a user's rows for one item stays. With `count`, their number is the
            rating.
        unlabelled: What becomes of items without a group or a category, and of their ratings.
        k: The length of a final list.
        top_n: The number of candidates for each user.
        split: How the test set is held out.
        category_counting: Whether an item counts for its `first` category, or is `split` among all
            of them.
        profile_half_life: In a user's category shares, a rating's weight halves every so many
            ratings back. Left out, all weigh alike.
        group_targets: Each group's target: its share of the ratings or of the items, equal, or as
            stated.
        fairness: Shares to meet, the most important first. Left out, `groups` gets `group_targets`.
        relevant_from: The lowest test rating that is a hit. Left out, any above 0 is one.
        sweep_weights: The weights along the trade-off curve of a re-ranker without a grid. `[]`
            leaves it out.
        tuning: The rule that chooses a point of each re-ranker's grid, unless its settings give
            one.
        table: What the tables for a paper show. Only that is tested for significance.
        paired_tests: Further tests of significance: of each re-ranker against those listed for it,
            or of `all` pairs.
        settings: Each component's settings. `use` makes a named instance of one, or of your
            function.
    """

    models: Names = []
    rerankers: SomeNames = [builtin.BASELINE]
    seeds: Seeds = [42]
    primary_metric: MetricName = builtin.ACCURACY
    metrics: MetricNames = []
    unshown_metrics: MetricNames = []
    repeats: Repeats = Cleaning.repeats
    unlabelled: Unlabelled = Cleaning.unlabelled
    k: Annotated[int, Between(1, limits.K)] = 10
    top_n: Annotated[int, Between(1, limits.TOP_N)] = 1000
    split: Split = Split()
    category_counting: Literal["first", "split"] = "split"
    profile_half_life: HalfLife | None = None
    group_targets: GroupTargets = "training"
    fairness: Fairness = None
    relevant_from: Threshold = None
    sweep_weights: Weights = [0.5, 1, 2, 4, 8, 16]
    tuning: Tuning = Tuning()
    table: Table = Table()
    paired_tests: PairedTests = {}
    settings: dict[Name, dict[str, Any]] = {}


class Shared(Protocol):
    """The keys that apply to all datasets, and that a dataset's entry may override.

    Attributes:
        protocol: The protocol that gives the keys that are left out.
    """

    protocol: Name = protocols.DEFAULT


class CandidateFiles(StrictModel):
    """An outside model's candidates for each split.

    Attributes:
        validation: From the model trained on `validation_train.tsv`. Re-rankers are tuned on them.
        test: From the model trained on `train.tsv`.
    """

    validation: Text | None = None
    test: Text


def _candidate_files(given: Any) -> Any:
    """Fill in both paths, so that an entry never takes one of the two from its `like`."""
    if not isinstance(given, str | Mapping):
        raise ValueError(f"{given!r} is neither a path nor {{validation: PATH, test: PATH}}")
    return CandidateFiles.model_validate(
        {"test": given} if isinstance(given, str) else given
    ).model_dump()


Candidates = Annotated[Any, PlainValidator(_candidate_files, Text | CandidateFiles)]


class _AnyEntry(Shared):
    """The keys of a dataset's entry, whatever its source.

    Attributes:
        like: Another entry to start from. Mappings merge key by key, and a `title` is not
            inherited.
        title: The dataset's name in tables.
        replay: Marks a replay of a run with known faults. Its title says so, and it judges no
            claim.
        paper: The printed cells to show. A MovieLens-1M entry shows `movies`, unless it is
            `realigned`.
        columns: Which column has which role. `groups: popularity` needs no column.
        min_ratings: Users and items with fewer ratings are dropped, until all that stay have
            enough.
        max_items: Only so many of the most rated items are kept.
        candidates: Outside models' candidates, as `NAME: PATH` or, to tune re-rankers on them,
            `NAME: {validation: PATH, test: PATH}`.
        lists: Other tools' finished lists, as `NAME: {MODEL: PATH}`.
        order: What ranks the rows of `lists`. Ranks with gaps need `positions` or `rank`.
    """

    like: Name | None = None
    title: Annotated[str, Field(max_length=200)] | None = None
    replay: bool = False
    paper: Literal["movies", "songs"] | None = None
    columns: Columns = Columns()
    min_ratings: MinRatings | None = None
    max_items: Annotated[int, Between(1, limits.ROWS)] | None = None
    candidates: dict[Name, Candidates] = {}
    lists: dict[Name, dict[Name, Text]] = {}
    order: Literal[LIST_ORDERS] = "auto"  # type: ignore[valid-type]

    @pydantic.model_validator(mode="after")
    def _check_reading(self) -> "_AnyEntry":
        checked_reading({key: getattr(self, key) for key in READING_KEYS})
        return self


_GATHERED_KEYS: dict[str, Any] = dict.fromkeys(READING_KEYS, (Any, None)) | {
    key.name: (settings_model(key.type) if is_dataclass(key.type) else key.type, None)  # type: ignore[arg-type]
    for source in SOURCES.values()
    for key in fields(source.keys)
    if key.name != "reading"
}
DatasetEntry: Any = pydantic.create_model("DatasetEntry", __base__=_AnyEntry, **_GATHERED_KEYS)


class Elliot(StrictModel):
    """Elliot's installation.

    Attributes:
        home: A checkout of Elliot.
        python: A Python that can run it. Left out, the run needs `--sdm conda`.
    """

    home: Text | None = None
    python: Text | None = None


class Omdb(StrictModel):
    """OMDb's address and cache.

    Attributes:
        url: Where OMDb is asked.
        cache: Where its answers are kept.
    """

    url: OmdbAddress = "https://www.omdbapi.com/"
    cache: Text = "cache/omdb.sqlite"


class Config(Shared):
    """A config of moregin. The shipped config.yaml names the datasets and methods to run.

    Attributes:
        run: The datasets to run.
        datasets: An entry for each dataset, by its name.
        engine: What trains the models. Left out, it is `elliot` if `elliot.home` is set, else
            `builtin`.
        elliot: Where Elliot is installed.
        mirrors: Another address for a public file, by its name. The checksum still applies.
        omdb: The service that gives movies their countries under `continents: omdb`.
        protocols: Named sets of defaults for the keys that datasets share.
    """

    run: SomeNames = []
    datasets: dict[Name, DatasetEntry] = {}
    engine: Engines = None
    elliot: Elliot | None = None
    mirrors: Mirrors = {}
    omdb: Omdb = Omdb()
    protocols: dict[Name, Protocol] = {}
