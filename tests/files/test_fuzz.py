"""Seeded damage to small files ends in a result or in a plain error."""

import csv
import io
import os
import random

import pytest

from moregin.core.errors import InputError, without_warnings
from support.reading import read_items, read_ratings

ROUNDS = int(os.environ.get("MOREGIN_FUZZ_ROUNDS", 40))
PIECES = [
    *",;|\t \n\r\"'[]{}():#\\\0-é",
    "::",
    '""',
    "1e+05",
    "c(",
    "null",
    "9" * 30,
    "user",
    "1.5",
]
SAMPLES = {
    "csv": (read_ratings, 'user,item,rating,date\n1,"a,\nb",4.5,2024-01-31\n2,c,3,2024-02-01\n', {}),
    "bare": (read_ratings, "1::10::5::978300760\n2::11::3::978300761\n", {}),
    "r": (read_ratings, '"user" "item" "rating"\n"1" 1 "a \\"b\\"" 4\n"2"  1e+05 "c" 3\n', {}),
    "rows": (read_ratings, "1 3 5\n2 4\n", {"layout": "user_rows"}),
    "printed": (read_ratings, 'user,items,ratings\n1,"[3, 5]","c(1, 2)"\n2,"[(4, 1)]",3\n', {}),
    "ranx": (read_ratings, '{"1": {"3": 0.9, "5": 0.1}, "2": {"4": 1}}', {}),
    "lines": (read_ratings, '{"user":1,"recs":[{"item":3,"x":1}]}\n{"user":"a","recs":[]}\n', {}),
    "mtx": (read_ratings, "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 3 4\n2 1 5\n", {}),
    "labels": (read_items, "item,genres\n1,\"['War', 'A']\"\n2,War|B\n1,C\n", {"layout": "long"}),
    "flags": (read_items, "item;A;B\n1;0;1\n2;1;1\n", {"one_hot": {"categories": ["A", "B"]}}),
}  # fmt: skip


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_a_result_or_a_plain_error(write, name):
    (read, sample, reading), draw, read_at_all = SAMPLES[name], random.Random(name), 0
    for _ in range(ROUNDS):
        text = sample
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(text))
            text = text[:at] + draw.choice(PIECES) + text[at + draw.choice((0, 0, 1, 4)) :]
        try:
            with without_warnings():
                read_at_all += bool(read(write("table", text), **reading))
        except InputError as error:
            assert "table" in str(error) and "line 0" not in str(error), text
    assert read_at_all


@pytest.mark.parametrize("delimiter", ",;\t| ")
def test_whatever_pythons_csv_writes_is_read_back(write, delimiter):
    draw = random.Random(delimiter)

    def cell():
        return "x" + "".join(draw.choices([*",;|\t \n\"'\\é", "\r\n", "  "], k=3)) + "y"

    for _ in range(ROUNDS // 4):
        rows = [(cell(), cell()) for _ in range(4)]
        quoting = draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL][: 1 if delimiter == " " else 2])
        writer = csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting)
        writer.writerows([("user", "item"), *rows])
        assert read_ratings(write("table", text.getvalue().encode()), trust="quotes") == rows
