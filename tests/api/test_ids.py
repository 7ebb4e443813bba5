"""Ids come back in the type in which they were given."""

import uuid

import pandas as pd
import pytest

from moregin import api
from support.tables import flags, table

RATINGS = table(
    "user item rating timestamp",
    *[(1, 10, 5, 1), (1, 20, 4, 2), (1, 30, 3, 3), (2, 20, 5, 1), (2, 30, 4, 2), (2, 40, 3, 3)],
)
ITEMS = pd.DataFrame({"item": [10, 20, 30, 40, 50], "groups": [*"NSNSN"], "categories": [*"xyxyx"]})
CANDIDATES = table("user item score", (1, 30, 3.0), (1, 40, 2.0), (2, 40, 1.0), (2, 50, 4.0))
TYPES = {
    "int64": lambda ids: ids,
    "uint8": lambda ids: ids.astype("uint8"),
    "nullable": lambda ids: ids.astype("Int32"),
    "arrow": lambda ids: ids.astype("int64[pyarrow]"),
    "float": lambda ids: ids.astype("float64"),
    "fraction": lambda ids: (ids / 4).astype("float32"),
    "text": lambda ids: ids.astype(str),
    "padded text": lambda ids: ids.map(" 0{}".format).astype("string"),
    "object": lambda ids: ids.astype(str).astype(object),
    "uuid": lambda ids: ids.map(lambda number: uuid.UUID(int=number)),
    "categorical": lambda ids: ids.astype(pd.CategoricalDtype(range(60, 0, -1), ordered=True)),
    "categorical text": lambda ids: ids.astype(str).astype(
        pd.CategoricalDtype(list(map(str, range(60))))
    ),
}


def typed(frame, convert):
    return frame.assign(
        **{role: convert(frame[role]) for role in ("user", "item") if role in frame}
    )


def outcomes(convert):
    ratings, items, candidates = (typed(frame, convert) for frame in (RATINGS, ITEMS, CANDIDATES))
    train, test = api.split(ratings, method="leave_last_out")
    lists = api.rerank(train, items, candidates, "OR", 2)
    per_user = api.evaluate(train, test, items, lists, per_user=True)
    return train, test, api.recommend(train, items, "MostPop"), lists, per_user


@pytest.mark.parametrize("convert", TYPES.values(), ids=TYPES)
def test_every_frame_has_the_given_ids(convert):
    for found, plain in zip(outcomes(convert), outcomes(TYPES["int64"]), strict=True):
        pd.testing.assert_frame_equal(found, typed(plain, convert))


@pytest.mark.parametrize("kind", ["int64", "float", "fraction", "text", "uuid", "categorical"])
def test_serving_returns_the_requests_own_ids_also_after_loading(kind, tmp_path):
    train, items, candidates = (
        typed(frame, TYPES[kind]) for frame in (RATINGS.query("timestamp < 3"), ITEMS, CANDIDATES)
    )
    api.fit(train, items, candidates, k=1).save(tmp_path / "joint.npz")
    user, asked = candidates["user"].iloc[0], candidates["item"].iloc[1:2]
    (served,) = api.load(tmp_path / "joint.npz").rerank(user, asked, [1])
    assert served == asked.tolist()[0] and type(served) is type(asked.tolist()[0])


def fifty(data, top_n):
    return data.items.tail(2).assign(user="1", score=[1, 2])


@pytest.mark.parametrize("dtype", ["int16", "Int64", "float64", "category", "string"])
@pytest.mark.parametrize("in_a_file", [False, True])
def test_an_item_that_only_the_catalogue_has_gets_the_type_of_train(dtype, in_a_file, write):
    items = write("items.csv", ITEMS.to_csv(index=False)) if in_a_file else ITEMS
    found = api.recommend(RATINGS.astype({"item": dtype}), items, fifty)["item"]
    assert found.dtype == dtype and found.astype(int).tolist() == [50, 40]


def test_ids_that_the_type_would_change_stay_text():
    items = ITEMS.assign(item=["10", "20", "30", "40", "050"])
    assert api.recommend(RATINGS, items, fifty)["item"].tolist() == ["050", "40"]


def test_text_files_give_text_and_any_other_table_gives_its_type(tmp_path):
    flags(tmp_path, train=RATINGS[:2], items=ITEMS, candidates=CANDIDATES)
    train, items, candidates = (
        tmp_path / f"{name}.csv" for name in ("train", "items", "candidates")
    )
    CANDIDATES.to_parquet(tmp_path / "candidates.parquet")

    def first(*tables):
        return api.rerank(*tables, "OR").loc[0, ["user", "item"]].tolist()

    assert first(train, items, candidates) == ["1", "30"]
    assert first(train, items, tmp_path / "candidates.parquet") == [1, 30]
    assert first(RATINGS[:2], items, candidates) == [1, 30]
    assert first(train, ITEMS.set_index("item"), candidates) == ["1", 30]
    assert first(train, items, CANDIDATES.set_index(["user", "item"])) == [1, 30]


@pytest.mark.parametrize("kind", ["float", "nullable", "uuid", "categorical"])
@pytest.mark.parametrize("ending", ["tsv", "parquet", "trec"])
def test_written_lists_name_the_same_ids(kind, ending, tmp_path):
    train, test, _, lists, _ = outcomes(TYPES[kind])
    items, path = typed(ITEMS, TYPES[kind]), tmp_path / f"lists.{ending}"
    api.write(lists, path)
    assert api.evaluate(train, test, items, path).equals(api.evaluate(train, test, items, lists))
    assert ending != "trec" or ".0" not in path.read_text()


@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        (pd.Categorical([1, 1, None, 2]), "row 3, column 'user': the id is missing"),
        (pd.array([1, 1, 2, None], "Int64"), "row 4, column 'user': the id is missing"),
        ([None] * 4, "row 1, column 'user': the id is missing"),
        (["1", "1", "2", " "], "row 4, column 'user': the id is missing"),
        ([1, 1, 1e17, 2], "row 3, column 'user': .* has lost digits"),
        ([{"a": 1}] * 4, "column 'user': .* cannot be read as text"),
        (["1", "2", "2", " 1"], "user '2' has item '40' twice; it is also on row 2"),
    ],
)
def test_a_bad_id_is_found_on_its_own_row(ids, cause):
    with pytest.raises(api.InputError, match=cause):
        api.rerank(RATINGS, ITEMS, CANDIDATES.assign(user=ids), "OR")


@pytest.mark.parametrize("kind", ["nullable", "uuid", "categorical"])
def test_a_frame_with_a_row_for_each_user_gives_its_type_too(kind):
    nested = typed(table("user items", (1, [10, 20]), (2, [20, 30])), TYPES[kind])
    for train in (nested, nested.set_index("user")):
        found = api.recommend(train, ITEMS, "MostPop")
        assert found["user"].equals(nested["user"]) and found["item"].tolist() == [30, 10]
