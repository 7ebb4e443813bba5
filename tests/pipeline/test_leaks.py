"""Validation candidates from a model that was trained on the right ratings, or on too many."""

from dataclasses import replace

import pytest

from moregin.core.errors import InputError
from moregin.core.types import Lists
from moregin.datasets import split
from moregin.pipeline import leaks
from support import cases
from support.components import trained

DATASET = cases.synthetic_split(users=200, items=300, ratings=6000)
VALIDATION = split.for_validation(DATASET, split.Settings())


def check(candidates, model):
    leaks.require_held_out_items("theirs.tsv", candidates, VALIDATION)
    on_test = leaks.count_hits(trained(DATASET, model), DATASET)
    leaks.warn_if_too_accurate("theirs.tsv", leaks.count_hits(candidates, VALIDATION), on_test)


@pytest.mark.parametrize("model", ["Random", "MostPop", "ItemKNN"])
def test_the_right_training_set_passes_and_the_whole_one_is_refused(model, caplog):
    check(trained(VALIDATION, model, 20), model)
    assert "theirs.tsv" not in caplog.text
    with pytest.raises(
        InputError, match="theirs.tsv: its candidates hold none .* validation_train"
    ):
        check(trained(DATASET, model, 20), model)


def test_a_model_that_recalls_the_held_out_ratings_is_warned_of(caplog):
    held_out = VALIDATION.test
    recalled = Lists.by_score(
        held_out.users, held_out.items, held_out.ratings, len(DATASET.user_ids)
    )
    check(recalled, "ItemKNN")
    assert "make 100.0% of the possible hits" in caplog.text


def test_no_hit_where_chance_explains_it_is_no_error(caplog):
    dataset = cases.dataset("AAAA", "xxxx", [(0, 0, 1), (1, 1, 1), (1, 2, 1)], [(0, 1, 1)])
    candidates = cases.lists([[2], [0]])
    leaks.require_held_out_items(
        "a", candidates, replace(dataset, test=dataset.without_test().test)
    )
    assert not caplog.text
    leaks.require_held_out_items("a", candidates, dataset)
    assert "accuracy can choose no setting" in caplog.text
