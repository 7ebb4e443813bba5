"""This module checks settings with pydantic, from the signature of whatever takes them.

Settings are plain dataclasses or functions, so that a job need not import pydantic.
"""

import dataclasses
import inspect
import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, reduce
from numbers import Real
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import pydantic
from pydantic import BeforeValidator, Field

from moregin.components.kinds import Between
from moregin.errors import KeyedError, quoted, unknown


class StrictModel(pydantic.BaseModel):
    """A strict model refuses a key that it does not know, and names the nearest known one."""

    model_config = pydantic.ConfigDict(extra="forbid", arbitrary_types_allowed=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        if isinstance(given, Mapping) and cls.model_config["extra"] == "forbid":
            for key in given:
                if key not in known:
                    what = "setting" if cls.__name__ == "Settings" else "key"
                    raise KeyedError([key], unknown(what, key, known))
        return given


def validated(settings: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values in their proper types, or raise a `KeyedError` that names the bad one.

    A dataclass's defaults are filled in. A function's stay with the function.
    """
    checked = checked_model(model_of(settings), values)
    fields = type(checked).model_fields
    own = {
        str(fields[name].alias): getattr(checked, name)
        for name in fields
        if name in checked.model_fields_set or dataclasses.is_dataclass(settings)
    }
    return own | (checked.model_extra or {})


def checked_model(model: type[pydantic.BaseModel], given: Any) -> Any:
    """Validate, and raise the first of pydantic's errors as a `KeyedError` in plain words."""
    try:
        return model.model_validate(given)
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
    keys, own = [key for key in error["loc"] if key != "[key]"], error.get("ctx", {}).get("error")
    if isinstance(own, KeyedError):
        raise KeyedError([*keys, *own.keys], own.cause)
    if error["type"] == "missing":
        raise KeyedError(keys, "it has no default, so it needs a value")
    if error["type"] == "model_type":
        raise KeyedError(keys, f"{error['input']!r} should be a mapping of keys to values")
    raise KeyedError(keys, str(own or f"{error['input']!r} {error['msg'].partition(' ')[2]}"))


@cache
def model_of(settings: Callable[..., Any]) -> type[pydantic.BaseModel]:
    """Make the pydantic model of a signature. With `**settings` it takes any further key."""
    parameters = inspect.signature(settings).parameters.values()
    # Fields go by alias, since a setting may be called `copy` or `model_size`.
    fields: dict[str, Any] = {
        f"setting_{one.name}": (
            field_type(one.annotation, one.default),
            Field(... if one.default is one.empty else one.default, alias=one.name),
        )
        for one in parameters
        if one.kind is not one.VAR_KEYWORD
    }
    open_ended = len(fields) < len(parameters)
    return pydantic.create_model(
        "Settings",
        __base__=StrictModel,
        __cls_kwargs__={
            "extra": "allow" if open_ended else "forbid",
            "coerce_numbers_to_str": True,
        },
        **fields,
    )


def takes_list(settings: Callable[..., Any], name: str) -> bool:
    """Tell whether a setting's own value is a list, so that a list there is no grid."""
    parameter = inspect.signature(settings).parameters.get(name)
    if parameter is None:
        return False
    options = (parameter.annotation, *get_args(parameter.annotation), type(parameter.default))
    return any((get_origin(option) or option) in (list, tuple, set, Sequence) for option in options)


def field_type(annotation: Any, default: Any = None) -> Any:
    """Return the type that pydantic checks, from a parameter's annotation or else its default."""
    base, *notes = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    bounds = next((note for note in notes if isinstance(note, Between)), None)
    if bounds:
        limits = Field(json_schema_extra={"minimum": bounds.low, "maximum": bounds.high})
        return Annotated[base, limits, BeforeValidator(_number(base is int, bounds))]
    if get_origin(base) is Literal:
        return Annotated[base, BeforeValidator(_choice(get_args(base)))]
    if base is annotation and get_origin(base) in (Union, UnionType):
        return reduce(operator.or_, map(field_type, get_args(base)))
    if base is not inspect.Parameter.empty:
        return annotation
    if isinstance(default, bool):
        return bool
    if isinstance(default, int | float):
        return Annotated[Any, BeforeValidator(_any_number)]
    return tuple if isinstance(default, tuple) else Any


def _number(whole: bool, bounds: Between) -> Callable[[Any], float]:
    def checked(value: Any) -> float:
        amount = math.nan
        with suppress(ValueError):
            amount = float(str(value))  # Through text, so that `true` is no number.
        if not bounds.low <= amount <= bounds.high or (whole and not amount.is_integer()):
            wanted = "a whole number" if whole else "a number"
            raise ValueError(f"{value!r} is not {wanted} from {bounds.low} to {bounds.high}")
        return int(amount) if whole else amount

    return checked


def _choice(options: tuple[Any, ...]) -> Callable[[Any], Any]:
    def checked(value: Any) -> Any:
        for option in options:
            if str(option).lower() == str(value).lower():
                return option
        raise ValueError(f"{value!r} is not one of {quoted(options)}")

    return checked


def _any_number(value: Any) -> Any:
    number = from_text(value)
    if number is not None and (isinstance(number, bool) or not isinstance(number, Real)):
        raise ValueError(f"{value!r} is not a number, as its default is")
    return number


def from_text(value: Any, only: str = ".*") -> Any:
    """Read numbers and truth values from text that matches `only`, also in lists and mappings."""
    if isinstance(value, Mapping):
        return {key: from_text(held, only) for key, held in value.items()}
    if isinstance(value, list):
        return [from_text(held, only) for held in value]
    if not isinstance(value, str) or not re.fullmatch(only, value):
        return value
    if re.fullmatch(r"[+-]?(0|[1-9]\d*)", value):
        return int(value)
    if re.fullmatch(r"[+-]?(\d*\.\d+|\d+(\.\d*)?[eE][+-]?\d+)", value):
        return float(value)
    return {"true": True, "false": False}.get(value.lower(), value)
