"""The checks of `table` and `paired_tests`, whose names need not be in every dataset."""

from collections.abc import Sequence

from moregin.config.experiment import Experiment
from moregin.core.errors import KeyedError, quoted, unknown

NOUNS = {"metrics": "metric", "models": "model", "rerankers": "re-ranker"}


def check_tables(datasets: Sequence[Experiment]) -> None:
    """Refuse a name or a pair that would be in no table, and a table that would be empty."""
    for dataset in datasets:
        for key in dataset.table:
            _check_names(dataset, key, datasets)
        rows = {
            name for model in dataset.in_table("models") for name in dataset.rerankers_for(model)
        }
        if rows.isdisjoint(dataset.in_table("rerankers")):
            cause = f"on {dataset.name}, none of these has lists for the table's models"
            raise KeyedError(dataset.places["table.rerankers"], cause)
        for pair in dataset.paired_tests:
            asking = [other for other in datasets if pair in other.paired_tests]
            if not any({*pair} <= {*other.in_table("rerankers")} for other in asking):
                raise KeyedError(dataset.places["paired_tests"], _why_untested(pair, asking))


def _check_names(dataset: Experiment, key: str, datasets: Sequence[Experiment]) -> None:
    place = dataset.places[f"table.{key}"]
    sharing = [other for other in datasets if other.table.get(key) == dataset.table[key]]
    known = [name for other in sharing for name in other.names(key)]
    if strangers := [name for name in dataset.table[key] if name not in known]:
        cause = unknown(NOUNS[key], strangers[0], known)
        raise KeyedError(place, f"a table shows only what the run's `{key}` has; {cause}")
    if not dataset.in_table(key):
        cause = f"{dataset.name} has none of these, but only {quoted(dataset.names(key), 20)}"
        raise KeyedError(place, f"{cause}. Give it a `table` in its own entry")


def _why_untested(pair: tuple[str, str], datasets: Sequence[Experiment]) -> str:
    known = [name for dataset in datasets for name in dataset.names("rerankers")]
    if strangers := [name for name in pair if name not in known]:
        return unknown("re-ranker", strangers[0], known)
    return (
        f"no dataset's table shows both {pair[0]} and {pair[1]}, and only what is shown is tested"
    )
