from dataclasses import replace

import numpy as np

from moregin.elliot.exchange import read_recommendations
from moregin.elliot.parity import parity_rows
from support import cases


def test_ties_are_told_from_real_differences():
    def met(elliot, builtin):
        return [row[-1] for row in parity_rows(elliot, [builtin], 3, False, None, "")]

    first, other = cases.lists([[0, 1, 2]]), cases.lists([[0, 2, 1]])
    tied = np.array([3.0, 1, 1])
    assert met(replace(first, scores=tied), replace(other, scores=tied)) == ["yes"] * 3
    assert met(replace(first, scores=tied), other) == ["no"] * 3


def test_elliots_padding_is_dropped_and_its_codes_are_undone(write):
    # Nobody has rated item 1, so Elliot's items 1 and 2 are our 2 and 3.
    dataset = cases.dataset("AAAA", "xxxx", [(0, 0, 1), (1, 2, 1), (1, 3, 1)])
    written = write("recs.tsv", "0\t2\t0.5\n0\t1\t0.5\n0\t0\t-inf\n1\t0\tnan\n1\t1\t-inf\n")
    lists = read_recommendations(written, dataset)
    assert cases.rows_of(lists) == [[2, 3], [0]] and lists.scores.tolist() == [0.5, 0.5, 0]


def test_a_seeded_model_must_have_elliots_metrics_too():
    lists = cases.lists([[0, 1, 2]])

    def met(distance):
        values = [{"ndcg": 0.1}, {"ndcg": 0.1 + distance}]
        return parity_rows(lists, [lists], 3, True, lambda _: values.pop(), "ndcg")[-1][-1]

    assert (met(0.0004), met(0.0006)) == ("yes", "no")
    other = parity_rows(lists, [cases.lists([[0, 2, 1]])], 3, True, lambda _: {}, "ndcg")
    assert other == [["top-3 lists", "", "", "0 of 1 identical", "no"]]
