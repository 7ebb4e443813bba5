"""The items of a given validation set leave the candidates, and others take their places."""

from dataclasses import replace

from moregin.components import Model, running
from moregin.components.loading import Instance
from support import cases


def in_id_order(data, settings, seed, top_n, threads):
    return cases.lists([range(1, 7)] * 2).head(top_n)


def test_every_user_still_has_top_n_candidates():
    dataset = replace(
        cases.dataset("A" * 7, "x" * 7, [(0, 0, 1), (1, 0, 1)]),
        validation=cases.interactions([(0, 1, 1), (0, 2, 1), (0, 3, 1), (1, 2, 1)]),
    )
    model = Instance("m", "m", Model(in_id_order, lambda *given: [in_id_order(*given)]))
    (after_epoch,) = running.recommend_at_each_epoch(model, dataset, 1, 2)
    assert cases.rows_of(running.recommend(model, dataset, 1, 2)) == [[4, 5], [1, 3]]
    assert cases.rows_of(after_epoch) == [[4, 5], [1, 3]]
