"""The range of a numeric setting."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any


@dataclass(frozen=True)
class Between:
    """Bounds on a numeric setting, ends included: `Annotated[float, Between(0, 1)]`.

    pydantic enforces them through its hooks for markers, which need no import of it.
    """

    low: float
    high: float

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        check = {"type": "no-info", "function": partial(self._checked, whole=source is int)}
        return {"type": "function-before", "function": check, "schema": handler(source)}

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return handler(schema) | {"minimum": self.low, "maximum": self.high}

    def _checked(self, value: Any, whole: bool) -> float:
        amount = math.nan
        with suppress(ValueError):
            amount = float(str(value))  # Through text, so that `true` is no number.
        if not self.low <= amount <= self.high or (whole and not amount.is_integer()):
            wanted = "a whole number" if whole else "a number"
            raise ValueError(f"{value!r} is not {wanted} from {self.low} to {self.high}")
        return int(amount) if whole else amount
