"""Components made of users' plain functions on pandas frames."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from moregin.components import frames
from moregin.components.data import MetricData, ModelData, RerankerData
from moregin.components.kinds import (
    Component,
    Context,
    Direction,
    Metric,
    Model,
    Reranker,
    Reranking,
)
from moregin.components.settings import validated
from moregin.components.user_code import UserCode
from moregin.core.bounds import Between
from moregin.core.errors import InputError, KeyedError, call_users_code, unknown
from moregin.core.types import Array, Dataset, Lists

Call = Callable[..., Any]

ARGUMENTS: dict[type[Component], tuple[str, ...]] = {
    Model: ("data", "top_n"),
    Reranker: ("candidates", "data", "k"),
    Metric: ("lists", "data", "k"),
}


def wrap_function(kind: type[Component], use: str | Call) -> Any:
    """Return the component of a function, or of the one at an address."""
    if isinstance(use, str):
        code = UserCode(use)
        function, name, call = code.load(), use, code.call
    else:
        function, name = use, getattr(use, "__name__", type(use).__name__)
        call = partial(call_users_code, name)
    if isinstance(function, Component):
        held = vars(function).items()
        wrapped: Any = {
            key: partial(call, code) for key, code in held if key != "settings" and callable(code)
        }
        return replace(function, **wrapped)
    if not callable(function):
        raise InputError(f"{name} is a {type(function).__name__}, not a function")
    parameters = _keyword_parameters(kind, function, name)
    takes_seed = parameters.pop("seed", None) is not None

    def run(arguments: tuple[Any, ...], seed: int, settings: dict[str, Any]) -> Any:
        return call(function, *arguments, **settings, **({"seed": seed} if takes_seed else {}))

    taken = [*list(inspect.signature(function).parameters)[: len(ARGUMENTS[kind])], "seed"]
    facts: dict[str, Any] = {} if kind is Metric else {"seeded": takes_seed}
    docstring = inspect.cleandoc(_without_partial(function).__doc__ or "")
    facts["summary"] = " ".join(docstring.partition("\n\n")[0].split())
    facts |= _declared_facts(kind, function, name)
    make: Any = kind
    return make(partial(_ADAPTERS[kind], run), settings=_Settings(parameters, taken), **facts)


class _Settings:
    """The settings of a function, in the place that a built-in component's dataclass has."""

    def __init__(self, parameters: dict[str, inspect.Parameter], taken: list[str]) -> None:
        self.__signature__, self._taken = inspect.Signature(list(parameters.values())), taken

    def __call__(self, /, **values: Any) -> dict[str, Any]:
        if taken := [name for name in values if name in self._taken]:
            raise KeyedError(
                taken[:1], "the function is given this by moregin, so it is no setting"
            )
        return validated(self, values)


def _keyword_parameters(
    kind: type[Component], function: Call, name: str
) -> dict[str, inspect.Parameter]:
    signature, arguments = inspect.signature(function), ARGUMENTS[kind]
    try:
        given = signature.bind_partial(*arguments).arguments
    except TypeError:
        given = None
    if given is None or "seed" in given:
        form = ", ".join([*arguments, *(["seed"] if kind is Model else [])])
        raise InputError(f"{name} is no {kind.noun}, whose parameters are ({form}, **settings)")
    parameters = signature.parameters.values()
    if all(key.kind in (key.VAR_POSITIONAL, key.VAR_KEYWORD) for key in parameters):
        raise InputError(
            f"{name} hides its parameters, so its seed and settings are unknown. If it is decorated, "
            "use functools.wraps in the decorator"
        )
    defined = inspect.unwrap(_without_partial(function))
    namespace = getattr(
        defined if inspect.isroutine(defined) else type(defined).__call__, "__globals__", {}
    )
    return {
        key.name: key.replace(annotation=_evaluated(key.annotation, namespace))
        for key in parameters
        if key.name not in given and key.kind is not key.VAR_POSITIONAL
    }


def _without_partial(function: Call) -> Call:
    return _without_partial(function.func) if isinstance(function, partial) else function


def _evaluated(annotation: Any, namespace: dict[str, Any]) -> Any:
    """Resolve an annotation that `from __future__ import annotations` has left as text."""
    with suppress(Exception):  # Python itself runs a function whatever its annotations say.
        annotation = eval(annotation, namespace) if isinstance(annotation, str) else annotation
    return inspect.Parameter.empty if isinstance(annotation, str) else annotation


def _declared_facts(kind: type[Component], function: Call, name: str) -> dict[str, Any]:
    try:
        facts = {
            fact: value
            for holder in (_without_partial(function), function)
            for fact, value in getattr(holder, "declared_facts", {}).items()
        }
        if strangers := [fact for fact in facts if fact not in _FACTS[kind]]:
            raise KeyedError([], unknown(f"fact about a {kind.noun}", strangers[0], _FACTS[kind]))
        return validated(_facts, facts)
    except KeyedError as error:
        raise InputError(f"{name}, in @declare: {error}") from None


def _facts(
    needs: tuple[str, ...] = (),
    seeded: bool = False,
    threads: Annotated[int, Between(1, 1024)] = 1,
    swept: str = "",
    better: Direction = "higher",
    title: str = "",
    label: str = "",
) -> None:
    """The type of each fact that a function may declare, as a signature."""


def _recommend(run: Call, data: Dataset, settings: Any, seed: int, top_n: int, _: int) -> Lists:
    returned = run((ModelData(data), top_n), seed, settings)
    return frames.parse_candidates(returned, data)


def _rerank(run: Call, candidates: Lists, context: Context, settings: Any) -> Reranking:
    data = RerankerData(context, candidates)
    frame = frames.lists_frame(candidates, context.data)
    returned = run((frame, data, context.k), context.seed, settings)
    lists, facts = frames.parse_reranking(returned, candidates, context.data)
    targets, was_read = context.targets, vars(data)  # A frame is cached there once it is read.
    return Reranking(
        lists,
        facts=facts,
        aims=targets.fairness,
        calibrated="user_shares" in was_read and bool(targets.categories.names),
        warns_of_misses="targets" in was_read or targets.fairness_is_stated,
    )


def _measure(run: Call, lists: Lists, context: Context, settings: Any) -> float | Array:
    data = MetricData(context, lists)
    frame = frames.lists_frame(lists, context.data)
    returned = run((frame, data, context.k), context.seed, settings)
    return frames.parse_measurement(returned, context.data)


_ADAPTERS: dict[type[Component], Call] = {Model: _recommend, Reranker: _rerank, Metric: _measure}
_FACTS: dict[type[Component], list[str]] = {
    Model: ["needs", "seeded", "threads"],
    Reranker: ["needs", "seeded", "swept"],
    Metric: ["needs", "better", "title", "label"],
}
