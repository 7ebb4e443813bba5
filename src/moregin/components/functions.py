"""This module makes a component of a user's plain function on pandas frames."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from moregin.components import frames
from moregin.components.kinds import (
    Between,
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
from moregin.core import Array, Dataset, Lists
from moregin.errors import InputError, KeyedError, call_users_code, unknown

Call = Callable[..., Any]

ARGUMENTS: dict[type[Component], tuple[str, ...]] = {
    Model: ("data", "top_n"),
    Reranker: ("candidates", "data", "k"),
    Metric: ("lists", "data", "k"),
}


def component_of(kind: type[Component], use: str | Call) -> Any:
    """Return the component of a function, or of the one at an address."""
    if isinstance(use, str):
        code = UserCode(use)
        function, name, call = code.load(), use, code.call
    else:
        function, name = use, getattr(use, "__name__", type(use).__name__)
        call = partial(call_users_code, name)
    if isinstance(function, Component):
        held = vars(function).items()
        own: Any = {
            key: partial(call, code) for key, code in held if key != "settings" and callable(code)
        }
        return replace(function, **own)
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
    """This stands for the settings of a function, as a dataclass does for a built-in component."""

    def __init__(self, parameters: dict[str, inspect.Parameter], taken: list[str]) -> None:
        self.__signature__, self._taken = inspect.Signature(list(parameters.values())), taken

    def __call__(self, /, **values: Any) -> dict[str, Any]:
        for name in values.keys() & self._taken:
            raise KeyedError([name], "the function is given this by moregin, so it is no setting")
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
    if all(
        one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in signature.parameters.values()
    ):
        raise InputError(
            f"{name} hides its parameters, so its seed and settings are unknown. If it is decorated, "
            "use functools.wraps in the decorator"
        )
    defined = inspect.unwrap(_without_partial(function))
    namespace = getattr(
        defined if inspect.isroutine(defined) else type(defined).__call__, "__globals__", {}
    )
    return {
        one.name: one.replace(annotation=_evaluated(one.annotation, namespace))
        for one in signature.parameters.values()
        if one.name not in given and one.kind is not one.VAR_POSITIONAL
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
        for fact in facts.keys() - _FACTS[kind]:
            raise KeyedError([], unknown(f"fact about a {kind.noun}", fact, _FACTS[kind]))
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
    """This signature gives the type of each fact that a function may declare."""


def _recommend(run: Call, data: Dataset, settings: Any, seed: int, top_n: int, _: int) -> Lists:
    returned = run((frames.Data(data), top_n), seed, settings)
    return frames.candidates_of(returned, data)


def _rerank(run: Call, candidates: Lists, context: Context, settings: Any) -> Reranking:
    data = frames.Data(context.data, candidates)
    returned = run(
        (frames.frame_of(candidates, context.data), data, context.k), context.seed, settings
    )
    return Reranking(frames.final_lists_of(returned, candidates, context.data))


def _measure(run: Call, lists: Lists, context: Context, settings: Any) -> float | Array:
    data = frames.DataWithTest(context.data, lists)
    returned = run((frames.frame_of(lists, context.data), data, context.k), context.seed, settings)
    return frames.measurement_of(returned, context.data)


_ADAPTERS: dict[type[Component], Call] = {Model: _recommend, Reranker: _rerank, Metric: _measure}
_FACTS: dict[type[Component], list[str]] = {
    Model: ["needs", "seeded", "threads"],
    Reranker: ["needs", "seeded", "swept"],
    Metric: ["needs", "better", "title", "label"],
}
