"""Ratings, lists and labels in the layouts of other tools read like their plain twins."""

import gzip
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse

from moregin import api
from moregin.cli import main
from moregin.core.errors import InputError
from moregin.datasets.own_files import Keys, inputs, read
from support.reading import read_items, read_ratings

ROWS = [("1", "3", 0.9), ("1", "5", 0.1), ("2", "4", 0.5)]
PAIRS = [row[:2] for row in ROWS]
BY_USER = {1: [(3, 0.9), (5, 0.1)], 2: [(4, 0.5)]}
MATRIX = scipy.sparse.csr_array(([0.9, 0.1, 0.5], ([1, 1, 2], [3, 5, 4])), shape=(3, 7))
FRAME = pd.DataFrame(ROWS, columns=["user", "item", "rating"])


def nested(**columns):
    cells = {name: [list(map(of, own)) for own in BY_USER.values()] for name, of in columns.items()}
    return pd.DataFrame({"userId": list(BY_USER), **cells})


def saved(save, *given):
    save(content := io.BytesIO(), *given)
    return content.getvalue()


def lines(frame):
    return frame.to_json(orient="records", lines=True)


SPARK = nested(recommendations=lambda pair: {"movieId": pair[0], "rating": pair[1]})
PARALLEL = nested(items=lambda pair: pair[0], ratings=lambda pair: pair[1])
MAPS = pa.table(
    {"user": [1, 2], "items": pa.array(BY_USER.values(), pa.map_(pa.int64(), pa.float64()))}
)
WITH_VALUES = {
    "ranx": json.dumps({user: dict(own) for user, own in BY_USER.items()} | {9: {}}, indent=1),
    "pandas' default JSON": FRAME.to_json(),
    "JSON columns": json.dumps(FRAME.to_dict("list")),
    "Spark's Parquet": SPARK.to_parquet(),
    "Spark's JSON": lines(SPARK),
    "records in a frame": SPARK,
    "unnamed records": nested(top=lambda pair: {"_1": pair[0], "_2": pair[1]}).to_parquet(),
    "pairs in a frame": nested(top=lambda pair: (str(pair[0]), pair[1])),
    "a map in JSON": lines(nested(recs=tuple).assign(recs=list(map(dict, BY_USER.values())))),
    "printed pairs": nested(top=tuple).to_csv(index=False),
    "parallel lists": lines(PARALLEL),
    "parallel printed lists": PARALLEL.to_csv(),
    "a map": saved(lambda file: pyarrow.parquet.write_table(MAPS, file)),
    "sparse": MATRIX,
    "npz": saved(scipy.sparse.save_npz, MATRIX),
    "Matrix Market": gzip.compress(saved(scipy.io.mmwrite, MATRIX[1:, 1:])),
    "write.table": '"user" "item" "rating"\n"1" 1 3 0.9\n"2" 1 5 0.1\n"7" 2 4 0.5\n',
    "write.table, a quote": '"user" "item" "rating" "title"\n"1" 1 3 0.9 "A \\"B\\" C"\n'
    '"2" 1 5 0.1 "D"\n"7" 2 4 0.5 "E"\n',
    "decimals called integers": "%%MatrixMarket matrix coordinate integer general\n2 5 3\n"
    "1 3 0.9\n1 5 0.1\n2 4 0.5\n",
    "write.table, no quotes": "user\titem\trating\n9\t1\t3\t0.9\n2\t1\t5\t0.1\n7\t2\t4\t0.5\n",
}


@pytest.fixture
def source(write):
    return lambda given: write("table", given) if isinstance(given, str | bytes) else given


@pytest.mark.parametrize("name", WITH_VALUES)
def test_ratings_with_values(source, name):
    assert read_ratings(source(WITH_VALUES[name])) == ROWS


@pytest.mark.parametrize("name", ["ranx", "Spark's Parquet", "printed pairs", "Matrix Market"])
def test_the_value_of_a_candidate_is_its_score(source, name):
    train = pd.DataFrame({"user": [1, 2], "book": 6, "rating": 1})
    items, columns = pd.DataFrame({"book": range(1, 7)}), {"item": ["book", "movieId"]}
    lists = api.rerank(train, items, source(WITH_VALUES[name]), "OR", 2, columns=columns)
    assert [
        (str(user), str(item), score) for user, item, score, _ in lists.to_numpy(object)
    ] == ROWS


@pytest.mark.parametrize(
    "given",
    [
        '{"1": [3, 5], "2": [4], "3": [], "4": null}',
        "user,items\n1,[3]\n1,[5]\n2,[4]\n",
        'user,items\n1,"[3, 5]"\n2,[4]\n3,[]\n',
        "user;item\n1;[3 5]\n2;[4]\n",
        'user,item\n1,"c(3, 5)"\n2,4\n',
        'user,top\n1,"[np.int64(3), np.int64(5)]"\n2,[np.int64(4)]\n',
        pd.DataFrame({"user": [1, 2, 3], "recs": [np.array([3, 5]), [4], None], "note": "x"}),
    ],
    ids=repr,
)
def test_a_list_of_items_for_each_user(source, given):
    assert read_ratings(source(given)) == PAIRS


def test_an_item_of_a_pair_stays_a_whole_number():
    train, items = pd.DataFrame({"user": [1, 2], "item": 6}), pd.DataFrame({"item": range(1, 7)})
    assert api.rerank(train, items, nested(top=tuple), "OR", 2)["item"].dtype == np.int64


@pytest.mark.parametrize("field", ["position", "distance"])
def test_a_field_of_another_name_is_no_score(field):
    train, items = pd.DataFrame({"user": [1, 2], "item": 6}), pd.DataFrame({"item": range(1, 7)})
    with pytest.raises(InputError, match=f"'{field}' holds numbers"):
        api.rerank(train, items, nested(recs=lambda pair: {"item": pair[0], field: 1}), "OR", 2)


def test_row_names_without_quotes_are_reported(source, caplog):
    read_ratings(source(WITH_VALUES["write.table"]))
    assert not caplog.text
    read_ratings(source(WITH_VALUES["write.table, no quotes"]))
    assert "their first is taken as row names" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"), [("user,item,rating\n1,3,5\n", "line 1: the header names"), ("", "no rows")]
)
def test_other_files_are_not_rows_of_items(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_ratings(write("train.txt", text), layout="user_rows")


@pytest.mark.parametrize(
    "text", ["1 3 5\n2 4\n9\n", "user items\r\n1\t3,5 \r\n\r\n 2\t4\r\n", "1\t[3, 5]\n2\t[4]\n"]
)
def test_rows_of_a_user_and_their_items(write, text):
    assert read_ratings(write("train.txt", text), layout={"train": "user_rows"}) == PAIRS


@pytest.mark.parametrize("text", ["1 1 2 5 6\n2 4 5 6 7 8\n", "1 3 5\n2 4 5\n3 1 2 3 4\n"])
def test_such_rows_are_refused_until_the_layout_is_stated(write, text):
    with pytest.raises(InputError, match="`layout: {train: user_rows}`"):
        read_ratings(write("train.txt", text))


@pytest.fixture
def dataset(write):
    def dataset(reading=None, columns=None, **texts):
        def written(role, text):
            if isinstance(text, list):
                return [written(f"{role}{at}", one) for at, one in enumerate(text)]
            return str(write(role, text))

        keys = {role: written(role, text) for role, text in texts.items()}
        given = inputs(Keys(**keys, reading=reading or {}), "")
        return read(given.files, columns or {}, **given.options)

    return dataset


def test_user_rows_need_no_items_and_no_part_is_guessed_beside_them(dataset):
    parts = {"train": "1 3 5 6\n2 4\n", "test": "1 4 7\n2 3 5\n"}
    found = dataset({"layout": "user_rows"}, **parts)
    assert (found.item_ids, len(found.train), len(found.test)) == (list("34567"), 4, 4)
    with pytest.raises(InputError, match="test: it has no header.*`layout: {test: user_rows}`"):
        dataset({"layout": {"train": "user_rows"}}, **parts, items="item\n3\n4\n")


@pytest.mark.parametrize("items", [range(7), range(1, 6)])
def test_a_matrix_whose_numbering_misses_the_items_is_refused(dataset, items):
    files = {
        "ratings": saved(scipy.io.mmwrite, MATRIX),
        "items": pd.DataFrame({"item": items}).to_csv(),
    }
    with pytest.raises(InputError, match="numbered from 1.*`first_id: {ratings: 0}`"):
        dataset(**files)
    found = dataset({"first_id": 0}, **files)
    assert [found.item_ids[item] for item in found.train.items] == ["3", "5", "4"]


def test_a_stored_zero_is_no_rating():
    masked = MATRIX.copy()
    masked[1, 5] = 0
    assert read_ratings(masked) == [ROWS[0], ROWS[2]] and masked.nnz == 3


@pytest.mark.parametrize("header", [True, False])
def test_a_folder_of_text_parts(write, tmp_path, header):
    for name, rows in {"10-b": FRAME[2:], "2-a": FRAME[:2], "1-c": FRAME[:0]}.items():
        write(f"out/part-{name}.csv", rows.to_csv(index=False, header=header))
    write("out/_SUCCESS", "")
    write("out/.part-2-a.csv.crc", b"\0")
    assert read_ratings(tmp_path / "out") == ROWS
    write("out/part-10-b.csv", "user,item,rating\n2,4,good\n")
    with pytest.raises(InputError, match="out, line 2 of part-10-b.csv, column 'rating'"):
        read_ratings(tmp_path / "out")


@pytest.mark.parametrize("ending", [".csv", "/part-0.csv"])
def test_a_folder_of_several_tables_is_not_one(write, tmp_path, ending):
    for name in ("train", "test"):
        write(f"split/{name}{ending}", FRAME.to_csv())
    with pytest.raises(InputError, match="name the table's own file"):
        read_ratings(tmp_path / "split")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("user,item,rating\n1,3,4,5\n1,5,3,5\n", "line 1: the rows have a field more"),
        ("user,item,rating\n1,3,4,5\n", "line 2: 4 fields in a table of 3"),
        (
            '{"user": 1, "items": [3, 5], "ratings": [1]}',
            "row 1, column 'ratings': its list is not",
        ),
        ('{"1": {"3": 1}, "2": {"4": "good"}}', "user '2', column 'rating': 'good'"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n", "not a whole Matrix"),
        (FRAME.to_json(orient="split"), "keys .'columns', 'index', 'data'. name no column"),
        ("user,item\n1.23457e+06,1\n12,1\n", "rounded the id"),
    ],
)
def test_what_could_be_misread_is_refused(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read_ratings(write("ratings", content))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["99999", "1e+05", "1.2e+07"], ["99999", "100000", "12000000"]),
        (["9999999.0", "1.0E7", "1.2345678E7"], ["9999999", "10000000", "12345678"]),
        (["abc", "1e+05"], ["abc", "1e+05"]),
        (["{A-1}", "{B-2}"], ["{A-1}", "{B-2}"]),
        (["[REC]", "(500) Days"], ["[REC]", "(500) Days"]),
    ],
)
def test_ids_that_a_program_has_shortened(write, written, expected):
    text = "user,item\n" + "".join(f"u,{item}\n" for item in written)
    assert [item for _, item in read_ratings(write("ratings.csv", text))] == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["['War', 'Drama']", "['War']", "[]"], [["War", "Drama"], ["War"], []]),
        (["""["Children's", 'A, B|C']""", "['War' 'Ran']"], [["Children's", "A, B|C"], ["War", "Ran"]]),
        (["[5, 7]", "[5]", ""], [["5", "7"], ["5"], []]),
        (["{War,Ran}", "\\N", "NULL"], [["War", "Ran"], [], []]),
        (['c("War", "Drama")', "War", "character(0)"], [["War", "Drama"], ["War"], []]),
        (['list("War", "Ran")', 'list("War")'], [["War", "Ran"], ["War"]]),
        (["WrappedArray(War, Ran)", "WrappedArray()"], [["War", "Ran"], []]),
        (["c(5, 7)", "5:7", "5"], [["5", "7"], ["5", "6", "7"], ["5"]]),
        (["[Film Noir, War]", "{War,Ran}"], [["Film Noir", "War"], ["War", "Ran"]]),
        (["('War',)", "{'Ran'}", "[np.str_('A (B)')]"], [["War"], ["Ran"], ["A (B)"]]),
        (["[0,5]", "(5,10]"], [["[0,5]"], ["(5,10]"]]),
        (["[other]", "War|Ran"], [["[other]"], ["War", "Ran"]]),
    ],
    ids=str,
)  # fmt: skip
def test_printed_lists_of_labels(write, cells, expected):
    path = write("items.csv", pd.DataFrame({"genres": cells}).rename_axis("item").to_csv())
    assert list(read_items(path).values()) == expected


@pytest.mark.parametrize("item", ["7", "up"])
@pytest.mark.parametrize("second", ["Of love, war, and peace", "1, 2, 3", "a, b"])
@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1), (2, 0, 1)])
def test_a_synopsis_of_several_lines(write, item, second, order):
    items = pd.DataFrame({"item": [item], "genres": "War", "synopsis": f"One, two, go.\n{second}"})
    path = write("items.csv", items.iloc[:, list(order)].to_csv(index=False))
    assert read_items(path) == {item: ["War"]}


def test_quotes_that_a_backslash_escapes(write):
    text = 'user,item\nu,"a \\"b\\", c"\nu,"5\\""\nu,"C:\\"\n'
    assert [item for _, item in read_ratings(write("r.csv", text))] == ['a "b", c', '5"', "C:\\"]


RATED = "user,item,rating\nu,1,1\nu,2,1\nu,3,1\n"
GENRES = "movieID\tgenre\n1\tWar\n2\tRan\n1\tDrama\n3\tWar\n"
COUNTRIES = "movieID\tcountry\ttag\n2\tPeru\tx\n1\tChad\ty\n2\tMali\tz\n"
FLAGS = "item,War,Drama,Ran,country\n1,1,1,0,Chad\n2,0,,TRUE,Peru|Mali\n3,1.0,0,0,\n"
LABELS = [["Chad"], ["Peru", "Mali"], []], [["War", "Drama"], ["Ran"], ["War"]]
ONE_HOT = {"categories": ["War", "Drama", "Ran"]}


def labels(dataset):
    return tuple(
        [[part.names[code] for code in codes] for codes in part.of_each_item()]
        for part in (dataset.groups, dataset.categories)
    )


@pytest.mark.parametrize(
    ("items", "reading"),
    [
        ([GENRES, COUNTRIES], {"layout": {"items": "long"}}),
        (FLAGS, {"one_hot": ONE_HOT}),
        (FLAGS, {"one_hot": {"categories": pd.Index(ONE_HOT["categories"])}}),
        (["item,title\n1,A\n", FLAGS], {"one_hot": {"items": ONE_HOT}}),
    ],
)
def test_labels_in_long_tables_and_in_flags(dataset, items, reading):
    assert labels(dataset(reading, {"groups": "country"}, ratings=RATED, items=items)) == LABELS


@pytest.mark.parametrize(
    ("items", "reading", "cause"),
    [
        (GENRES, {}, "items, line 4, .* `layout: {items: long}`"),
        ([FLAGS, GENRES], {}, "items1, line 4, .* `layout: {items: long}`"),
        ([GENRES, GENRES], {"layout": "long"}, "items1, .*items0 has a column for 'categories'"),
        (["item,genre\n1,A\n", "item,categories\n1,B\n"], {}, "has a column for 'categories' too"),
        ([FLAGS, "item,War\n1,0\n"], {"one_hot": ONE_HOT}, "has a column for 'War' too"),
        ("item,A,A\n1,0,1\n", {"one_hot": {"groups": ["A"]}}, "several columns have that name"),
        ([FLAGS, "item,x\ntt1,a\n"], {}, "items1: none of its items"),
        (FLAGS, {"one_hot": {"categories": ["Wra"]}}, "did you mean 'War'"),
        (
            FLAGS,
            {"one_hot": {"groups": ["country"]}},
            "line 2, column 'country': 'Chad' is neither",
        ),
    ],
)
def test_labels_that_do_not_fit_together_are_refused(dataset, items, reading, cause):
    with pytest.raises(InputError, match=cause):
        dataset(reading, ratings=RATED, items=items)


@pytest.mark.parametrize("header", ["artistID,genres", "who,what"])
def test_an_error_shows_the_header_as_it_stands(write, header):
    path = write("items.csv", f"Our artists\n{header}\n2,ambient|electronic|industrial\n3,a|b|c\n")
    with pytest.raises(InputError, match=f"line 2: no column 'item' .* The header reads: {header}"):
        read_items(path)


def test_the_commands_take_these_layouts(write, capsys):
    def evaluate(train, test, items, lists, *options):
        files = {"train": [train], "test": [test], "items": items, "lists": [lists]}
        given = [
            part
            for name, texts in files.items()
            for at, text in enumerate(texts)
            for part in (f"--{name}", str(write(f"{name}{at}", text)))
        ]
        assert main(["evaluate", "--k", "1", "--column", "groups=country", *given, *options]) == 0
        return capsys.readouterr().out

    items = "item,country,genres\n1,Chad,War|Drama\n2,Peru|Mali,Ran\n3,,War\n"
    plain = evaluate("user,item\nu,1\nv,2\n", "user,item\nu,2\nv,3\n", [items], "u,2\nv,1\n")
    run, test = '{"u": {"2": 1}, "v": {"1": 1}}', "user,item,timestamp\nu,2,\nv,3,5\n"
    options = "--layout", "train=user_rows", "--layout", "items=long"
    assert evaluate("u 1\nv 2\n", test, [GENRES, COUNTRIES], run, *options) == plain
    train, options = "user,item,date\nu,1,\nv,2,?\n", ("--one-hot", "categories=War,Drama,Ran")
    assert evaluate(train, test, [FLAGS], run, *options) == plain and "ndcg,0.5" in plain
