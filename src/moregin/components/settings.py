"""Settings, checked by pydantic against the signature of whatever takes them.

That is a plain dataclass or a function, so that a job need not import pydantic.
"""

import dataclasses
import inspect
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial, reduce
from numbers import Real
from types import UnionType
from typing import Annotated, Any, ClassVar, Literal, Union, get_args, get_origin

import pydantic
from pydantic import BeforeValidator, Field

from moregin.core.errors import KeyedError, quoted, unknown


class StrictModel(pydantic.BaseModel):
    """A model that refuses a key that it does not know, and names the nearest known one."""

    model_config = pydantic.ConfigDict(extra="forbid", arbitrary_types_allowed=True)
    noun: ClassVar[str] = "key"

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        is_closed = isinstance(given, Mapping) and cls.model_config["extra"] == "forbid"
        if is_closed and (strangers := [key for key in given if key not in known]):
            raise KeyedError(strangers[:1], unknown(cls.noun, strangers[0], known))
        return given


class _Settings(StrictModel, coerce_numbers_to_str=True):
    noun = "setting"


def validated(settings: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values in their proper types, or raise a `KeyedError` that names the bad one.

    A dataclass's defaults are filled in. A function's stay with the function.
    """
    checked = checked_model(settings_model(settings), values)
    typed = {
        field.alias: getattr(checked, name)
        for name, field in type(checked).model_fields.items()
        if name in checked.model_fields_set or dataclasses.is_dataclass(settings)
    }
    return typed | (checked.model_extra or {})


def checked_model(model: type[pydantic.BaseModel], given: Any) -> Any:
    """Validate, and raise the first of pydantic's errors as a `KeyedError` in plain words."""
    try:
        return model.model_validate(given)
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
    keys, raised = (
        [key for key in error["loc"] if not str(key).startswith(("[key]", "function-"))],
        error.get("ctx", {}).get("error"),
    )
    if isinstance(raised, KeyedError):
        raise KeyedError([*keys, *raised.keys], raised.cause)
    if error["type"] == "missing":
        raise KeyedError(keys, "it has no default, so it needs a value")
    if error["type"] == "model_type":
        raise KeyedError(keys, f"{error['input']!r} should be a mapping of keys to values")
    raise KeyedError(keys, str(raised or f"{error['input']!r} {error['msg'].partition(' ')[2]}"))


@cache
def settings_model(settings: Callable[..., Any]) -> type[pydantic.BaseModel]:
    """Make the pydantic model of a signature. With `**settings` it takes any further key.

    Unlike a dataclass, a model remembers which keys were given, as the config's layers need.
    """
    parameters = inspect.signature(settings).parameters.values()
    descriptions = attribute_descriptions(settings)
    # Fields go by alias, since a setting may be called `copy` or `model_size`.
    fields: dict[str, Any] = {
        f"setting_{key.name}": (
            _type_like(key.default) if key.annotation is key.empty else field_type(key.annotation),
            Field(
                ... if key.default is key.empty else key.default,
                alias=key.name,
                description=descriptions.get(key.name),
            ),
        )
        for key in parameters
        if key.kind is not key.VAR_KEYWORD
    }
    return pydantic.create_model(
        getattr(settings, "__name__", "Settings"),
        __module__=settings.__module__,
        __base__=_Settings,
        __cls_kwargs__={"extra": "allow" if len(fields) < len(parameters) else "forbid"},
        **fields,
    )


def attribute_descriptions(holder: Any) -> dict[str, str]:
    """Read the `Attributes:` section of a class's docstring, and of its bases'."""
    sections = (
        inspect.cleandoc(base.__doc__ or "").partition("Attributes:")[2]
        for base in reversed(getattr(holder, "__mro__", ()))
    )
    described = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", "\n".join(sections), re.MULTILINE)
    return {name: " ".join(text.split()) for name, text in described}


def takes_list(settings: Callable[..., Any], name: str) -> bool:
    """Tell whether a setting's own value is a list, so that a list there is no grid."""
    parameter = inspect.signature(settings).parameters.get(name)
    if parameter is None:
        return False
    options = (parameter.annotation, *get_args(parameter.annotation), type(parameter.default))
    return any((get_origin(option) or option) in (list, tuple, set, Sequence) for option in options)


def field_type(annotation: Any) -> Any:
    """Return the type that pydantic checks, in which a choice may be in any letter case."""
    if get_origin(annotation) is Literal:
        return Annotated[annotation, BeforeValidator(partial(_choice, get_args(annotation)))]
    if get_origin(annotation) in (Union, UnionType):
        return reduce(operator.or_, map(field_type, get_args(annotation)))
    return annotation


def _choice(options: tuple[Any, ...], value: Any) -> Any:
    for option in options:
        if str(option).lower() == str(value).lower():
            return option
    raise ValueError(f"{value!r} is not one of {quoted(options)}")


def _type_like(default: Any) -> Any:
    if isinstance(default, bool):
        return bool
    if isinstance(default, int | float):
        return Annotated[Any, BeforeValidator(_any_number)]
    return tuple if isinstance(default, tuple) else Any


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
