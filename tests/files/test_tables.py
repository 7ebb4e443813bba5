import bz2
import os

import pandas as pd
import pytest

from moregin.core import limits
from moregin.core.errors import InputError
from moregin.datasets.own_files import read as join
from moregin.files.atomic import replacing
from moregin.files.columns import Layout
from moregin.files.output import write_spreadsheet
from moregin.files.table import table_of_frame

RATINGS = "user,item,rating,timestamp\n007,a,4.5,86400\n7,b,3,172800\n7,é,1,86401\n"
ITEMS = "item,groups,categories\na,NA,Drama|War\nb,EU|NA,War\né,EU,Drama\n"
EXPECTED = (
    [("007", "a", 4.5, 86400), ("7", "b", 3, 172800), ("7", "é", 1, 86401)],
    {"a": (["NA"], ["Drama", "War"]), "b": (["EU", "NA"], ["War"]), "é": (["EU"], ["Drama"])},
)


@pytest.fixture
def read(write):
    def read(ratings=RATINGS, items=ITEMS, columns=None, separator="|"):
        files = {"ratings": write("ratings.csv", ratings), "items": write("items.csv", items)}
        dataset = join(files, columns or {}, separator=separator)
        rated, held = (
            dataset.train,
            [
                [[part.names[c] for c in codes] for codes in part.of_each_item()]
                for part in (dataset.groups, dataset.categories)
            ],
        )
        times = [None] * len(rated) if rated.times is None else rated.times
        rows = zip(rated.users, rated.items, rated.ratings, times, strict=True)
        return (
            [
                (dataset.user_ids[user], dataset.item_ids[item], rating, time)
                for user, item, rating, time in rows
            ],
            dict(zip(dataset.item_ids, zip(*held, strict=True), strict=True)),
        )

    return read


def with_header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


SAVED_AS = {
    "clean": str,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "Excel's sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "capitals": with_header(str.upper),
    "spaced header": with_header(
        lambda line: " " + line.replace(",", " , ").replace("user", "User ID")
    ),
    "spaced cells": lambda text: text.replace(",", " , ").replace("|", " | "),
    "blank rows": lambda text: (
        "\n" + text.replace("\n", "\n\n  \n" + "," * text.split("\n")[0].count(",") + "\n")
    ),
    "title": lambda text: '\ufeffOur items, by user\r\n\r\n"Exported today",,\r\n' + text,
    "quoted": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.split()),
    "index and notes": lambda text: "".join(
        f'{n or ""},{line},"a,\nb"\n' if n else f",{line},note\n"
        for n, line in enumerate(text.split())
    ),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_files_as_people_save_them(read, how):
    assert read(SAVED_AS[how](RATINGS), SAVED_AS[how](ITEMS)) == EXPECTED


def test_parquet_with_lists_and_dates(read):
    ratings = pd.DataFrame(EXPECTED[0], columns=["user", "item", "rating", "timestamp"])
    ratings["timestamp"] = pd.to_datetime(ratings["timestamp"], unit="s")
    items = pd.DataFrame(
        [(item, *held) for item, held in EXPECTED[1].items()],
        columns=["item", "groups", "categories"],
    )
    assert read(ratings.to_parquet(), items.to_parquet()) == EXPECTED


def test_iso_dates(read):
    dated = RATINGS.replace("86400", "1970-01-02").replace("172800", "1970-01-03T01:00:00+01:00")
    assert read(dated.replace("86401", "1970-01-02 00:00:01")) == EXPECTED


def test_one_file_with_its_own_names_and_separator(read):
    both = "who,song,stars,when,from,style\n007,a,4.5,86400,NA,Drama/War\n7,b,3,172800,EU/NA,War\n7,é,1,86401,EU,Drama\n"
    roles = ["user", "item", "rating", "timestamp", "groups", "categories"]
    assert (
        read(both, both, dict(zip(roles, both.split()[0].split(","), strict=True)), "/") == EXPECTED
    )


def test_ids_that_went_through_floats(read):
    rated, _ = read(
        "user,item,rating\n580456383.0,12.0,5\n", "item,groups,categories\n12,NA,Rock\n"
    )
    assert rated == [("580456383", "12", 5, None)]


def test_other_spellings_of_a_label_are_the_same_label(read, caplog):
    _, items = read(items=ITEMS + "c,eu,War.\nd,Oce\u0301anie,War\ne,Océanie,War\n")
    assert [items[item] for item in "cde"] == [(["EU"], ["War"]), *[(["Océanie"], ["War"])] * 2]
    assert "'eu' read as 'EU'" in caplog.text


@pytest.mark.parametrize(("delimiter", "end"), [("\t", "\n"), (",", ",\n")])
def test_a_file_without_a_header_is_read_in_elliots_order(read, caplog, delimiter, end):
    assert read(RATINGS.partition("\n")[2].replace(",", delimiter).replace("\n", end)) == EXPECTED
    assert "taken as user, item, rating, timestamp" in caplog.text


def test_treatments_are_counted(read, caplog):
    ratings = "user,item,timestamp\n1,a,9\n1,a,5\n1,bare,1\n1,stranger,1\n2,a,3\n"
    rated, items = read(ratings, ITEMS + "bare,N/A,Drama\n")
    assert [row[1::2] for row in rated] == [("a", 5), ("bare", 1), ("stranger", 1), ("a", 3)]
    assert (items["bare"], items["stranger"]) == (([], ["Drama"]), ([], []))
    for said in (
        "implicit feedback",
        "1 repeated",
        "1 of 4 items have no value in 'groups'",
        "kept 1 ratings of 1 items",
    ):
        assert said in caplog.text


@pytest.mark.parametrize(
    ("ratings", "cause"),
    [
        ("", "ratings.csv: there are no rows"),
        ("user,item\n", "there are no rows"),
        (RATINGS.replace("item", "film"), "line 1: no column 'item' among 'user', 'film'"),
        (RATINGS.replace("rating", "stars"), "no column 'rating', but 'stars' holds numbers"),
        (RATINGS.replace("timestamp", "Item"), "'item', 'Item' could each be the item column"),
        (
            "title\n\n" + RATINGS + "\n8,a,good,1\n",
            "line 8, column 'rating': 'good' is not a number",
        ),
        (RATINGS + "8,a,,1\n", "line 5, column 'rating': the number is missing"),
        (RATINGS + "8,a,inf,1\n", "line 5, column 'rating': 'inf' is not a finite"),
        (RATINGS + "8,a,4,5,1\n", "line 5: 5 fields in a table of 4 columns"),
        (RATINGS + "8,a\n", "line 5: 2 fields"),
        (RATINGS + ",a,4,1\n", "line 5, column 'user': the id is missing"),
        (RATINGS + "1.23457E+11,a,4,1\n", "a spreadsheet has rounded the id"),
        (
            RATINGS.replace("86400", "01/02/24"),
            "line 2, column 'timestamp': '01/02/24' is not an ISO date",
        ),
        (
            RATINGS.replace("86400", "2024-01-02"),
            "line 3, column 'timestamp': '172800' is not an ISO date",
        ),
        (RATINGS.replace(",", ";") + "8;a;1,5;1\n", "has a point, others a comma"),
        ('user,item,rating,note\n1,a,4,"open\n2,a,4,x\n', "line 2: a stray quote"),
        ('user,note,item\n1,"open,a\n2,x,a\n3,12",b\n', "line 2: a stray quote joins"),
        ('user,item,note\n1,a,"open\n3,b,12"\n', "line 2: a stray quote joins"),
        ('user,note,item\n1,"open,a\n3,a "b,b\n', "line 2: a stray quote"),
        ("7,b,3,1\n" + RATINGS, "line 1: looks like data"),
        (RATINGS.encode("cp1252"), "line 4: the text is not UTF-8"),
        (
            (RATINGS[:27] + "1,a,1,1\n" * 5000 + "1,é,1,1\n").encode("cp1252"),
            "line 5002: the text is not UTF-8",
        ),
        (RATINGS.encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04", "cannot be read to its end"),
        (bz2.compress(RATINGS.encode())[:-9], "cannot be read to its end"),
        (b"\xd0\xcf\x11\xe0", "If it is no text, save it as CSV"),
        (RATINGS + "8\r9,a,4,1\n", "line 5: a carriage return splits the row"),
        (RATINGS + "8,a,4,1\r2\n", "line 5: a carriage return splits the row"),
        (RATINGS + "8\0,a,4,1\n", "line 5: it holds a NUL character"),
        (
            RATINGS + "8,a,4,1\n" * 40 + "8\0,a,4,1\n",
            "line 45, column 'user': the id '8\\x00' holds",
        ),
        (RATINGS + "8,a,4,1\n" * 40 + "8" * 200_000 + ",a,4,1\n", "line 45"),
        (b"PAR1 cut short", "not a whole Parquet file"),
        ("x" * 200_000, "line 1: above the limit"),
        ("user,item\n1,tt1\n", "none of its items"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_bad_ratings_are_refused_with_place_and_cause(read, ratings, cause):
    with pytest.raises(InputError) as error:
        read(ratings)
    assert cause in str(error.value) and "ratings.csv" in str(error.value)


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        (
            ITEMS + "a,EU,Drama|War\n",
            "line 5, column 'groups': item 'a' has 'EU' here and 'NA' on line 2",
        ),
        (
            ITEMS.replace("Drama|War", "Drama;War"),
            "line 2, column 'categories': 'Drama;War' looks like several",
        ),
        (ITEMS + "c,EU,[{'name': 'Jazz'}]\n", "line 5, column 'categories': .* is no plain list"),
        (ITEMS + "".join(f"{n},g{n},War\n" for n in range(500)), "502 groups is above the limit"),
    ],
    ids=["conflict", "separator", "printed list", "limit"],
)
def test_bad_items_are_refused(read, items, cause):
    with pytest.raises(InputError, match=cause):
        read(items=items)


def test_a_huge_file_is_refused_unread(write):
    os.truncate(path := write("huge.csv", RATINGS), limits.FILE_BYTES + 1)  # sparse
    with pytest.raises(InputError, match="above the limit"):
        join({"ratings": path, "items": path}, {}, "|")


def test_text_that_no_file_could_hold_is_refused_in_a_frame():
    frame = pd.DataFrame({"user": pd.Series(["ann", "b\udce9"], dtype=object)})
    with pytest.raises(InputError, match="train, row 2, column 'user': .* is not valid Unicode"):
        table_of_frame(frame, "train", Layout(required=("user",)))


def test_a_failed_write_keeps_the_old_file(write, tmp_path):
    path = write("out.tsv", "old")
    with (
        pytest.raises(InputError, match="out.tsv: cannot be written: No space"),
        replacing(path) as partial,
    ):
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_formulas_stay_text_in_spreadsheets(tmp_path):
    write_spreadsheet(tmp_path / "out.csv", ["name", "gap"], [["=1+1", -0.5], ["@x", 1]])
    assert (tmp_path / "out.csv").read_text() == "name,gap\n'=1+1,-0.5\n'@x,1\n"
    write_spreadsheet(tmp_path / "out.csv", ["value"], [["-1.6683"], ["-1.5+A1"]])
    assert (tmp_path / "out.csv").read_text() == "value\n-1.6683\n'-1.5+A1\n"
