"""These tests check that what is ambiguous or suspect is refused, naming a setting that settles it."""

import gzip

import pandas as pd
import pytest

from moregin.core.errors import InputError
from support.reading import read_items, read_ratings

EURO, RATED = "user,item,rating\nzoë,€,4\n", [("zoë", "€", 4)]
JANUARY_31, FEBRUARY_1 = 1706659200, 1706745600


def column(role, *cells, delimiter="\t"):
    rows = [("user", "item", role), *(("u", "i", cell) for cell in cells)]
    return "".join(delimiter.join(row) + "\n" for row in rows)


def values(*cells):
    return [("u", "i", cell) for cell in cells]


@pytest.mark.parametrize(
    ("content", "setting", "expected"),
    [
        (EURO.encode("cp1252"), {"encoding": "cp1252"}, RATED),
        (EURO.replace(",", "\t").encode("utf-16"), {"encoding": "utf-16"}, RATED),
        ("u,i,4\r\n".encode("utf-16-le"), {"encoding": "utf-16-le"}, values(4)),
        ("\ufeffu,i,4\n".encode("utf-16-be"), {"encoding": "utf-16-be"}, values(4)),
        (gzip.compress(EURO.encode("cp1252")), {"encoding": {"ratings": "cp1252"}}, RATED),
        ('{"user": "é", "item": 1}'.encode("cp1252"), {"encoding": "cp1252"}, [("é", "1")]),
        (EURO.replace(",", "~~"), {"delimiter": "~~"}, RATED),
        ("4,x,i,u,y\n", {"header": ["rating", "", "item", "user", "note"]}, values(4)),
        ('user,item\n"u,i\n', {"quote": ""}, [('"u', "i")]),
        (column("rating", "1,200", "3"), {"decimal": "."}, values(1200, 3)),
        (column("rating", "1,200", "3"), {"decimal": ","}, values(1.2, 3)),
        (column("rating", "1.200", "3", delimiter=";"), {"decimal": ","}, values(1200, 3)),
        (column("rating", "1,200", "3.5"), {"decimal": "."}, values(1200, 3.5)),
        (column("timestamp", "01/02/2024"), {"time_format": "%d/%m/%Y"}, values(FEBRUARY_1)),
        (column("timestamp", "1/31/24"), {"time_format": "%m/%d/%y"}, values(JANUARY_31)),
        (column("timestamp", "1.7E+09"), {"trust": ["times"]}, values(1.7e9)),
        ("user,item\n1E+10,i\n", {"trust": ["ids"]}, [("1E+10", "i")]),
        ("user,item\n1.23E+05,i\n", {"trust": ["ids"]}, [("1.23E+05", "i")]),
        ("user,item\n1.001,i\n", {"trust": ["ids"]}, [("1.001", "i")]),
        (pd.DataFrame({"user": [2.0**60], "item": "i"}), {"trust": "ids"}, [(str(2**60), "i")]),
        ("From,our,shop\n" + EURO, {"trust": ["titles"]}, RATED),
        ('user,item,note\nu,i,"a\nb,c,d"\n', {"trust": ["quotes"]}, [("u", "i")]),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_the_message_names_the_setting_that_gives_the_right_value(
    write, content, setting, expected
):
    source = content if isinstance(content, pd.DataFrame) else write("ratings.txt", content)
    with pytest.raises(InputError, match=f"`{next(iter(setting))}"):
        read_ratings(source)
    assert read_ratings(source, **setting) == expected


@pytest.mark.parametrize(
    "time",
    [
        "2024-01-31 10:00:00 UTC",
        "2024-01-31 10:00:00.000 GMT",
        "2024-01-31 11:00:00 +0100 UTC",
        "2024-01-31T10:00:00Z[UTC]",
        "2024-01-31 12:00:00 UTC+02:00",
        "2024/1/31 10:00",
        "31.01.2024 10:00",
        "31/01/2024 10:00:00",
        "1/31/2024 10:00",
        "31 Jan 2024 10:00",
        "Wed, 31 Jan 2024 10:00:00 GMT",
        "Wed Jan 31 10:00:00 +0000 2024",
    ],
)
def test_times_that_can_mean_one_thing(write, time):
    assert read_ratings(write("r.tsv", column("timestamp", time))) == values(JANUARY_31 + 36000)


def test_one_date_settles_the_order_of_day_and_month_for_all(write):
    text = column("timestamp", "01/02/2024", "31/01/2024")
    assert read_ratings(write("r.tsv", text)) == values(FEBRUARY_1, JANUARY_31)
    with pytest.raises(InputError, match="line 4, column 'timestamp': '01/30/2024'"):
        read_ratings(write("r.tsv", text + "u\ti\t01/30/2024\n"))


@pytest.mark.parametrize("time", ["now", "2024-01-31 10:00 IST", "31 Jan 2024 10:00 IST", "May"])
def test_a_time_that_would_be_a_guess_is_refused(write, time):
    with pytest.raises(InputError, match="line 2, column 'timestamp'"):
        read_ratings(write("r.tsv", column("timestamp", time)))


@pytest.mark.parametrize(
    "cells", [("1,234.5", "−0.5"), ("1.234,5", "-0,5"), ("1\xa0234,5", "-0,5")]
)
def test_grouped_numbers_that_can_mean_one_thing(write, cells):
    assert read_ratings(write("r.tsv", column("rating", *cells))) == values(1234.5, -0.5)


def test_labels_with_commas(caplog):
    def labels(*names, **reading):
        items = pd.DataFrame({"item": range(len(names)), "categories": names})
        return [name for (name,) in read_items(items, **reading).values()]

    countries = ["Korea, Republic of", "Moldova, Republic of", "Korea"]
    assert labels(*countries) == countries and "may be several values" in caplog.text
    caplog.clear()
    shelves = ["Maps, Atlases", "Maps", "Atlases"]
    with pytest.raises(InputError, match=r"looks like several values.*`trust: \[labels\]`"):
        labels(*shelves)
    assert labels(*shelves, trust=["labels"]) == shelves and not caplog.text


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"encoding": "base64"}, "encoding: 'base64' is not an encoding"),
        ({"encoding": {"itmes": "cp1252"}}, "did you mean 'items'"),
        ({"encodng": "cp1252"}, "did you mean 'encoding'"),
        ({"encoding": "utf-16"}, "line 1: the text is not UTF-16"),
        ({"delimiter": ""}, "is not a delimiter"),
        ({"trust": ["all"]}, "trust: 'all' is not one of"),
        ({"header": True}, "should be a list of names"),
        ({"header": ["user", "item"]}, "does not have the 2 fields"),
        ({"time_format": "%Q"}, "time_format: .*bad directive"),
    ],
)
def test_a_bad_setting_is_refused(write, setting, cause):
    with pytest.raises(InputError, match=cause):
        read_ratings(write("ratings.csv", "u,i,4,2024-01-31\n"), **setting)


def test_a_stated_header_yields_only_to_a_row_that_is_surely_one(write):
    def items(text):
        return read_items(write("items.csv", text), header=["item", "groups", "categories"])

    assert items("7,EU,Item\n8,NA,War\n") == {"7": ["Item"], "8": ["War"]}
    assert items("8,NA,War\n7,Group,Item\n") == {"7": ["Item"], "8": ["War"]}
    assert items("# genres by item\n8,NA,War\n") == {"8": ["War"]}
    assert items("# item list 2024\n8,NA,War\n") == {"8": ["War"]}
    assert items("genres,title,item\nWar,Ran,8\n") == {"8": ["War"]}
    with pytest.raises(InputError, match="items.csv, line 1: it may be data or the header"):
        items("ran,EU,Item\n")
