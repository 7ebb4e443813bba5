"""This module is the config's one model: its validation, its defaults and its JSON schema.

A component's settings and a source's keys are declared in their own files, and gathered here.
"""

import inspect
import re
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from typing import Annotated, Any, Literal

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, TypeAdapter

from moregin import limits
from moregin.components import Between, Metric, Reranker, builtin
from moregin.components.loading import load
from moregin.components.settings import StrictModel, field_type, from_text, model_of
from moregin.datasets import filters
from moregin.datasets import split as splits
from moregin.datasets.sources import PUBLIC_FILES, SOURCES
from moregin.errors import KeyedError, quoted
from moregin.fairness import MEASURES, NAMED_TARGETS, entries_of
from moregin.files.columns import ROLES
from moregin.files.reading import SETTINGS as READING_KEYS
from moregin.files.reading import checked_reading
from moregin.metrics import accuracy

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.\-]{0,63}"


def _matching(pattern: str, description: str) -> Any:
    def checked(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} must be {description}")
        return text

    return Annotated[
        str, Field(json_schema_extra={"pattern": f"^{pattern}$"}), AfterValidator(checked)
    ]


def _number(kind: type, low: float, high: float) -> Any:
    return field_type(Annotated[kind, Between(low, high)])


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
        entries = map(asdict, entries_of(given))
    except KeyedError as error:
        raise KeyedError(error.keys[1:], error.cause) from None  # pydantic adds the first key.
    return given and [{key: value for key, value in one.items() if value} for one in entries]


def _is_nested(annotation: Any) -> bool:
    return is_dataclass(annotation)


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
Shares: Any = dict[str, _number(float, 0, 1)]  # type: ignore[misc]
GroupTargets: Any = Annotated[Any, PlainValidator(_group_targets, Literal[NAMED_TARGETS] | Shares)]
Engine = Literal["builtin", "elliot"]
Engines: Any = Annotated[
    _distinct(Engine, 1) | None, BeforeValidator(_listed, Engine | list[Engine] | None)
]
Headers = Annotated[list[str] | None, BeforeValidator(_listed, str | list[str] | None)]
Columns: Any = pydantic.create_model(
    "Columns",
    __base__=StrictModel,
    **dict.fromkeys(ROLES, (Headers, None)),  # type: ignore[call-overload]
)
Mirrors: Any = dict[Literal[tuple(PUBLIC_FILES)], Address]  # type: ignore[misc]
ListLength: Any = _number(int, 1, limits.K)
CandidateCount: Any = _number(int, 1, limits.TOP_N)
Threshold: Any = field_type(accuracy.Settings.__annotations__["relevant_from"])
Weights: Any = _distinct(_number(float, 0, 1000), most=50)
Seeds: Any = _distinct(_number(int, 0, limits.SEED), 1, limits.SEEDS)
Split: Any = model_of(splits.Settings)
MinRatings: Any = model_of(filters.MinRatings)
ItemCount: Any = _number(int, 1, limits.ROWS)
Names: Any = _distinct(Name)
MetricNames: Any = _distinct(MetricName)
SomeNames: Any = _distinct(Name, 1)
OmdbAddress: Any = _matching(r"https?://[^?#]+", "a web address without a query")


class FairnessEntry(StrictModel):
    """An entry of `fairness` says which shares the lists should have; see docs/fairness.md."""

    attribute: Text
    measure: Literal[MEASURES] = MEASURES[0]  # type: ignore[valid-type]
    targets: GroupTargets | None = None
    at_least: Shares | None = None
    at_most: Shares | None = None
    within: Text | None = None


Fairness: Any = Annotated[Any, PlainValidator(_fairness, list[FairnessEntry] | None)]


def _limit(given: Any) -> Any:
    limit = from_text(given)
    if isinstance(limit, bool) or not isinstance(limit, str | int | float) or limit != limit:
        raise ValueError(f"{given!r} is neither a number nor a re-ranker's name")
    return limit


Limit: Any = Annotated[Any, PlainValidator(_limit, float | str)]


class Tuning(StrictModel):
    """This rule chooses a point of a re-ranker's grid; see docs/tuning.md."""

    best: Text | None = Field(
        default=None, description="The metric that decides; left out, `ndcg`."
    )
    at_most: dict[str, Limit] = Field(default={}, description="A number or a re-ranker, by metric.")
    at_least: dict[str, Limit] = Field(
        default={}, description="A number or a re-ranker, by metric."
    )


class Protocol(StrictModel):
    """These keys apply to all datasets, and a dataset's entry may override them."""

    k: ListLength = Field(10, description="The length of a final list.")
    top_n: CandidateCount = Field(1000, description="The number of candidates for a user.")
    split: Split = Field(default_factory=Split)
    category_counting: Literal["first", "split"] = "first"
    group_targets: GroupTargets = "training"
    fairness: Fairness = Field(None, description="Shares to meet, the most important first.")
    relevant_from: Threshold = Field(None, description="A test rating below this is no hit.")
    sweep_weights: Weights = [0.5, 1, 2, 4, 8, 16]
    tuning: Tuning = Field(default_factory=Tuning)
    paired_tests: dict[Name, Names] = Field({}, description="The rivals of each re-ranker.")
    settings: dict[Name, dict[str, Any]] = Field({}, description="The settings of each component.")


class _Reading(StrictModel):
    """These keys say how files are read, for all tables or by table; see docs/formats.md."""

    encoding: Any = None
    delimiter: Any = None
    quote: Any = None
    header: Any = None
    sheet: Any = None
    decimal: Any = None
    time_format: Any = None
    trust: Any = None

    @pydantic.model_validator(mode="after")
    def _check_reading(self) -> "_Reading":
        checked_reading({key: getattr(self, key) for key in READING_KEYS})
        return self


class _AnyEntry(Protocol, _Reading):
    like: Name | None = Field(None, description="The dataset that this entry starts from.")
    title: Annotated[str, Field(max_length=200)] | None = None
    replay: bool = Field(False, description="Whether it replays a run with known faults.")
    paper: Literal["movies", "songs"] | None = Field(None, description="Printed cells to show.")
    columns: Columns = Field(default_factory=Columns)
    min_ratings: MinRatings | None = Field(None, description="The k-core that is kept.")
    max_items: ItemCount | None = Field(None, description="So many most rated items are kept.")
    candidates: dict[Name, Text] = Field({}, description="Outside models' files, by name.")
    lists: dict[Name, dict[Name, Text]] = Field(
        {}, description="Other tools' finished lists, by name and then by model."
    )


_SOURCE_KEYS: dict[str, Any] = {
    key.name: (model_of(key.annotation) if _is_nested(key.annotation) else key.annotation, None)
    for source in SOURCES.values()
    for key in inspect.signature(source.keys).parameters.values()
    if key.name != "reading"
}
Entry: Any = pydantic.create_model(
    "Entry", __base__=_AnyEntry, __doc__="An entry defines one dataset.", **_SOURCE_KEYS
)


class Elliot(StrictModel):
    """These name a checkout of Elliot, and a Python that can run it."""

    home: Text | None = None
    python: Text | None = None


class Omdb(StrictModel):
    """These say where OMDb is asked, and where its answers are kept."""

    url: OmdbAddress = "https://www.omdbapi.com/"
    cache: Text = "cache/omdb.sqlite"


class Config(Protocol):
    """This is a config of moregin. The shipped config.yaml names the datasets and methods to run."""

    run: SomeNames = []
    datasets: dict[Name, Entry] = {}
    engine: Engines = None
    elliot: Elliot | None = None
    mirrors: Mirrors = {}
    omdb: Omdb = Omdb()
    models: Names = []
    rerankers: SomeNames = []
    metrics: MetricNames = Field([], description="Metrics beside those that every run measures.")
    seeds: Seeds = [42]


def json_schema() -> dict[str, Any]:
    """Return the config's JSON schema, with the settings of every built-in component."""
    schema = Config.model_json_schema()
    named = {}
    for kind, addresses in builtin.ADDRESSES.items():
        for name, address in addresses.items():
            named[name] = own = model_of(load(kind, address).settings).model_json_schema()
            if kind is not Metric:
                own["properties"] = {
                    key: {"anyOf": [one, {"type": "array", "items": one, "minItems": 1}]}
                    for key, one in own["properties"].items()
                }
            if kind is Reranker:
                own["properties"]["tuning"] = {"$ref": "#/$defs/Tuning"}
    for holder in (schema, schema["$defs"]["Entry"]):
        holder["properties"]["settings"]["properties"] = named
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
