"""The warnings of a run, ranked by their effect on the results."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from moregin.core.notes import Notes
from moregin.report.results import Results
from moregin.report.wording import listed


class Note(NamedTuple):
    """A warning: whom it is of, its text, and its effect."""

    lead: str
    text: str
    effect: float = 1.0


def ranked_notes(results: Results, of_data: Notes, rerankers: Collection[str] = ()) -> list[Note]:
    """Return the warnings of the data, models and re-rankers, or only those of some re-rankers."""
    notes = [] if rerankers else [Note("The data:", *note) for note in of_data.items()]
    notes += _of_runs(results, rerankers)
    return sorted(notes, key=lambda note: -note.effect)


def _of_runs(results: Results, rerankers: Collection[str]) -> Iterator[Note]:
    """Of the warnings that differ only in their numbers, give the one of most effect in full."""
    alike: dict[tuple[str, str, int], dict[tuple[str, str], tuple[str, float]]] = {}
    for row, runs in results.details.items():
        for run in runs:
            by_source = {"": run} | run["rerankers"]
            for source in (name for name in by_source if not rerankers or name in rerankers):
                seen = Counter[str]()
                for text, effect in by_source[source]["notes"].items():
                    seen[words := "".join(filter(str.isalpha, text))] += 1
                    kind = alike.setdefault((source, words, seen[words]), {})
                    kind[results.label(row), run["seed"]] = text, effect
    for (source, *_), by_run in alike.items():
        text, effect = max(by_run.values(), key=lambda note: note[1])
        same = _runs_in_words(results, {run: note[0] == text for run, note in by_run.items()})
        if others := _runs_in_words(
            results, {run: note[0] != text for run, note in by_run.items()}
        ):
            text = (
                f"{text.rstrip('.')}. The same warning, with other numbers, was given for {others}."
            )
        yield Note(f"{source} on {same}:" if source else f"{same}:", text, effect)


def _runs_in_words(results: Results, chosen: Mapping[tuple[str, str], bool]) -> str:
    """Name the models of the chosen runs, each with its seeds unless it has them all."""
    seeds: dict[str, list[str]] = {}
    for model, seed in filter(chosen.get, chosen):
        seeds.setdefault(model, []).append(seed)
    named = [
        model if each == results.seeds else f"{model} (seed {', '.join(each)})"
        for model, each in seeds.items()
    ]
    return listed(named) if named else ""
