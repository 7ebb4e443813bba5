"""The config's JSON schema, for editors and for the reference in the docs."""

from typing import Any

from moregin.components import Metric, Reranker, builtin
from moregin.components.kinds import Component
from moregin.components.loading import load
from moregin.components.settings import attribute_descriptions, settings_model
from moregin.config.model import (
    CandidateFiles,
    Config,
    DatasetEntry,
    Elliot,
    Omdb,
    Protocol,
    Table,
    Tuning,
)
from moregin.core.fairness import Entry

# The keys that the model gathers from the sources and from the reading settings, by their holder.
GATHERED_KEYS = {
    "DatasetEntry": {
        "ratings": "Your table of ratings. Without `items`, it holds the items' columns too.",
        "train": "The training ratings of a split of your own, in place of `ratings`.",
        "validation": "The validation ratings of that split, if it has any.",
        "test": "The test ratings of that split.",
        "items": "Your table of items, with their groups, categories and other attributes. Several are joined.",
        "providers": "A table of the attributes of the items' providers, such as artists.",
        "users": "A table of the users' attributes.",
        "separator": "What stands between the values of one cell.",
        "missing_labels": "Further labels that mean none, as in `{categories: [NA]}`.",
        "movielens": "A folder or a zip of MovieLens-1M, 20M, 25M or 32M. Left out, 1M is downloaded.",
        "continents": "`realigned` (the default), `authors`, `omdb`, or the path of a table.",
        "authors_table": "A copy of the authors' table of continents, in place of the download.",
        "links": "The movies' IMDb ids, for OMDb. Left out, they are the release's own, or for 1M those of 20M.",
        "country_overrides": "A table that gives countries from OMDb their continents.",
        "compare_with": "What OMDb's table is compared with: `realigned`, `authors` or a path.",
        "synthetic": "The settings of a made-up dataset.",
        "folder": "A folder with the dataset's files, or `downloaded`.",
        "steam_reviews": "Which of Steam's reviews count: `all`, or those of games `played` for ten hours.",
        "songs_file": "A copy of the authors' file of Songs, or `downloaded`.",
        "encoding": "The encoding of text files, such as `cp1252`. Left out, it is UTF-8.",
        "delimiter": "What stands between the fields, such as `;` or `tab`.",
        "quote": "The character that may enclose a field, or an empty text for none.",
        "header": "The names of the columns, for a file without a header.",
        "sheet": "The sheet of a workbook.",
        "decimal": "The decimal mark, `.` or `,`.",
        "time_format": "The format of the times, such as `%d/%m/%Y %H:%M`.",
        "layout": "`user_rows` for a user and their items on each row; `long` for a row for each item and label.",
        "one_hot": "The 0/1 columns that make a column of labels, as in `{categories: [War, Drama]}`.",
        "first_id": "The id of a matrix's first row and column. Left out, it is 1 in Matrix Market, and otherwise 0.",
        "trust": "The guards that refuse nothing, where a file is meant as it stands.",
    },
    "MinRatings": {
        "user": "The fewest ratings that a user must have to stay.",
        "item": "The fewest ratings that an item must have to stay.",
    },
    "MissingLabels": {
        "groups": "Labels that mean that an item has no group.",
        "categories": "Labels that mean that an item has no category.",
    },
}


def json_schema() -> dict[str, Any]:
    """Return the config's JSON schema, with the settings of every built-in component."""
    schema = Config.model_json_schema()
    definitions = schema["$defs"]
    _describe(schema, attribute_descriptions(Config))
    for holder in (CandidateFiles, DatasetEntry, Elliot, Entry, Omdb, Protocol, Table, Tuning):
        _describe(definitions[holder.__name__], attribute_descriptions(holder))
    for name, descriptions in GATHERED_KEYS.items():
        _describe(definitions[name], descriptions)
    components = {
        name: _component_schema(name, load(kind, address))
        for kind, addresses in builtin.ADDRESSES.items()
        for name, address in addresses.items()
    }
    for holder_schema in (schema, definitions["DatasetEntry"], definitions["Protocol"]):
        holder_schema["properties"]["settings"]["properties"] = components
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _describe(schema: dict[str, Any], descriptions: dict[str, str]) -> None:
    """Give keys their descriptions, and cut those from the docstring that describes the whole."""
    for key in descriptions.keys() & schema["properties"]:
        schema["properties"][key]["description"] = descriptions[key]
    if "description" in schema:
        schema["description"] = schema["description"].partition("\n\nAttributes:")[0]


def _component_schema(name: str, component: Component) -> dict[str, Any]:
    schema = settings_model(component.settings).model_json_schema()
    if not isinstance(component, Metric):
        schema["properties"] = {key: _or_grid(value) for key, value in schema["properties"].items()}
    if isinstance(component, Reranker):
        description = "A rule for this re-ranker's grid, in place of the shared one."
        schema["properties"]["tuning"] = {"$ref": "#/$defs/Tuning", "description": description}
    description = f"The settings of the {component.noun} {name}."
    return schema | {"title": name, "description": description}


def _or_grid(setting: dict[str, Any]) -> dict[str, Any]:
    """Let a setting be one value, or a list of them."""
    notes = {key: setting[key] for key in ("title", "description", "default") if key in setting}
    value = {key: setting[key] for key in setting if key not in notes}
    return notes | {"anyOf": [value, {"type": "array", "items": value, "minItems": 1}]}
