"""Settings of models and re-rankers: small dataclasses that check their own values."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, TypeVar

from moregin.errors import InputError, quoted

S = TypeVar("S")


def number(default: float, low: float, high: float) -> Any:
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def choice(default: Any, *others: Any) -> Any:
    return dataclasses.field(default=default, metadata={"choices": (default, *others)})


def build(kind: type[S], values: Mapping[str, Any]) -> S:
    """Settings from a mapping. An unknown key or a bad value is an error that names it."""
    fields = {field.name: field for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    for name in values:
        if name not in fields:
            known = f"there are {quoted(fields, 20)}" if fields else "there are none"
            raise InputError(f"{name}: unknown setting; {known}")
    return kind(**{name: _checked(fields[name], value) for name, value in values.items()})


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    if choices := field.metadata.get("choices"):
        for option in choices:
            if str(option).lower() == str(value).lower():
                return option
        raise InputError(f"{field.name}: {value!r} is not one of {quoted(choices)}")
    low, high = field.metadata["range"]
    try:
        # Through text, because YAML reads 1e-3 as text, and so that `true` is no number.
        amount = float(str(value))
    except ValueError:
        amount = math.nan
    whole = field.type is int
    if not low <= amount <= high or (whole and not amount.is_integer()):
        wanted = "a whole number" if whole else "a number"
        raise InputError(f"{field.name}: {value!r} is not {wanted} from {low} to {high}")
    return int(amount) if whole else amount
