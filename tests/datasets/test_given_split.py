"""A dataset's own training, validation and test files."""

import pytest

from moregin.core.errors import InputError
from moregin.datasets.own_files import read

HEADER = "user,item,rating,groups\n"


@pytest.fixture
def given(write):
    def given(**parts):
        files = {part: write(f"{part}.csv", HEADER + rows) for part, rows in parts.items()}
        return read(files | {"items": files["train"]}, {})

    return given


def named_rows(dataset, part):
    rated = getattr(dataset, part)
    names = zip(rated.users, rated.items, rated.ratings, strict=True)
    return [f"{dataset.user_ids[u]}{dataset.item_ids[i]}{rating:g}" for u, i, rating in names]


def test_a_pair_stays_in_its_earliest_part_and_each_overlap_is_counted(given, caplog):
    dataset = given(
        train="v,b,1,S\nu,a,2,N\n",
        validation="u,a,3,N\nu,b,4,S\nv,a,5,N\n",
        test="u,a,1,N\nu,b,2,S\nv,c,3,E\nw,a,4,N\n",
    )
    assert [named_rows(dataset, part) for part in ("train", "validation", "test")] == [
        ["vb1", "ua2"],
        ["ub4", "va5"],
        ["vc3", "wa4"],
    ]
    assert dataset.item_columns() == {"item": list("abc"), "groups": list("NSE")}
    starts = [
        "validation.csv: 1 of its 3 ratings overlap with train.csv. They count only there, such as user 'u' and item 'a'",
        "test.csv: 1 of its 4 ratings overlap with train.csv",
        "test.csv: 1 of its 3 ratings overlap with validation.csv",
        "test.csv: 1 of its 2 users are not in train.csv. No model can know them",
        "test.csv: 1 of its 2 ratings are of items that are not in train.csv",
    ]
    folder = caplog.messages[0].partition("validation.csv")[0]
    for message, start in zip(caplog.messages, starts, strict=True):
        assert message.replace(folder, "").startswith(start)


def test_parts_that_do_not_fit_together_are_refused(given, write):
    with pytest.raises(InputError, match=r"test.csv: none of its users \('07'\) is in .*train.csv"):
        given(train="7,a,1,N\n", test="07,a,1,N\n")
    with pytest.raises(
        InputError, match="line 3 of .*test.csv.* 'S' here and 'N' on line 2 of .*tr"
    ):
        given(train="u,a,1,N\n", test="u,b,1,N\nv,a,1,S\n")
    with pytest.raises(InputError, match="test.csv: all its ratings are in .*train.csv too"):
        given(train="u,a,1,N\n", test="u,a,5,N\n")
    train, test = write("a.csv", HEADER + "u,a,1,N\n"), write("b.csv", "user,item,rating\nu,b,1\n")
    with pytest.raises(InputError, match="b.csv: no column 'groups', which .*a.csv has"):
        read({"train": train, "test": test, "items": train}, {})
