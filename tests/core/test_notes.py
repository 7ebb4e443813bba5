"""Warnings as they are kept with a result."""

import logging

import pandas as pd
import pytest

from moregin import api
from moregin.core.notes import UNKNOWN, Collector

TRAIN = pd.DataFrame({"user": ["ann", "Ann", "bob", "bob"], "item": [1, 1, 2, 2], "rating": 1})
ITEMS = pd.DataFrame({"item": [1, 2, 3], "groups": list("ABA"), "categories": list("XYY")})
CANDIDATES = pd.DataFrame({"user": ["ann", "Ann", "bob"], "item": 3, "score": 1.0})


@pytest.fixture
def notes():
    logging.getLogger("moregin").addHandler(collector := Collector())
    yield collector.notes
    logging.getLogger("moregin").removeHandler(collector)


def test_a_note_has_the_share_that_it_concerns_and_only_the_log_has_user_ids(notes, caplog):
    users = pd.DataFrame({"user": ["ann"], "age": [1]})
    api.rerank(TRAIN, ITEMS, CANDIDATES, "OR", 1, users)
    assert "'bob'" in caplog.text and "'Ann'" in caplog.text
    assert not any(name in text for text in notes for name in ("'bob'", "'Ann'", "'ann'"))
    assert [effect for text, effect in notes.items() if "1 repeated" in text] == [1 / 4]


def test_a_call_has_no_table_of_aims_and_so_warns_of_one_that_is_ignored(notes):
    api.rerank(TRAIN, ITEMS, CANDIDATES, "CL", 1, fairness=[{"attribute": "popularity"}])
    assert notes["CL cannot aim at the `fairness` entry for popularity"] == UNKNOWN
