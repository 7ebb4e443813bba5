"""These tests check that each format gives the values that were put into it, with no setting."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from datetime import datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from moregin.core import limits
from moregin.core.errors import InputError
from moregin.files import json_text
from support.reading import read_items, read_ratings, read_users

HEADER = ("user", "item", "rating", "timestamp")
ROWS = [("007", "10", 4.5, 978300760), ("7", "é", 3, 978300761), ("7", "10", 1, 978300762)]
FRAME = pd.DataFrame(ROWS, columns=HEADER)


def joined(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(map(str, row)) + end for row in rows)


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def excel(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def tar():
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("ratings.csv"))
    return content.getvalue()


CSV = joined([HEADER, *ROWS])
JSON_LINES = FRAME.to_json(orient="records", lines=True)
PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": lambda content: zipped(ratings=content),
}
FILES = {
    "aligned.txt": "  user  item rating timestamp\n" + joined(ROWS, "   ", " \n"),
    "mixed.txt": joined(ROWS, " ").replace(" ", "\t", 1),
    "numpy.txt": "# " + joined([HEADER, *ROWS], " "),
    "commented.tsv": "# Our ratings\n# of 2024\n" + joined(ROWS, "\t"),
    "time-first.csv": joined((user, item, time, rating) for user, item, rating, time in ROWS),
    "german.csv": joined(ROWS, ";").replace(".", ","),
    "german.tsv": joined([HEADER, *ROWS], "\t").replace(".", ","),
    "ended.csv": joined([HEADER]) + joined(ROWS, end=",\n"),
    "spaced.csv": joined([HEADER, *([f'"{cell}"' for cell in row] for row in ROWS)], ", "),
    "a.inter": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n" + joined(ROWS, "\t"),
    "lines.jsonl": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "numbers-and-text.jsonl": JSON_LINES.replace('"10"', "10"),
    "indented.json": "\n".join(json.dumps(row, indent=1) for row in FRAME.to_dict("records")),
    "array.json": FRAME.to_json(orient="records", indent=1),
    "lines.json.gz": gzip.compress(JSON_LINES.encode()),
    "ratings.dat.gz": gzip.compress(joined(ROWS, "::").encode()),
    "table.parquet.gz": gzip.compress(FRAME.to_parquet()),
    "indexed.parquet": FRAME.set_index(["user", "item"]).to_parquet(),
    "titled.xlsx": excel(Notes=[["Hello"]], Data=[["Ratings"], [], HEADER, ROWS[0], [], *ROWS[1:]]),
    "bare.xlsx": excel(Data=ROWS),
    **{f"ratings.csv.{ending}": pack(CSV.encode()) for ending, pack in PACKERS.items()},
}


@pytest.mark.parametrize("name", FILES)
def test_ratings_in_each_format(write, name):
    assert read_ratings(write(name, FILES[name])) == ROWS


@pytest.mark.parametrize("delimiter", ["::", "\t", ",", ";", "|", " "])
@pytest.mark.parametrize("width", [2, 3, 4])
@pytest.mark.parametrize("header", [[], [HEADER]], ids=["bare", "header"])
def test_each_delimiter_with_and_without_a_header(write, caplog, delimiter, width, header):
    text = joined((row[:width] for row in [*header, *ROWS]), delimiter)
    assert read_ratings(write("ratings.dat", text)) == [row[:width] for row in ROWS]
    assert (f"taken as {', '.join(HEADER[:width])}." in caplog.text) != bool(header)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("test.txt", "u1 0 i7 2\nu1 0 8 0\n", [("u1", "i7", 2), ("u1", "8", 0)]),
        ("test.tsv", "1\t0\t7\t2\n1\t0\t8\t1\n", [("1", "7", 2), ("1", "8", 1)]),
        ("qrels.txt", "1 4.5 7 2\n1 2 8 1\n", [("1", "7", 2), ("1", "8", 1)]),
        ("beir.tsv", "query-id\tcorpus-id\trelevance\n1\t7\t2\n", [("1", "7", 2)]),
        ("item-0.txt", "1 0 5 978300760\n", [("1", "0", 5, 978300760)]),
        ("item-0-first.txt", "1 0 5 1\n1 3 4 2\n", [("1", "0", 5, 1), ("1", "3", 4, 2)]),
        ("names.csv", "Ann Lee,Apollo 13 1\n", [("Ann Lee", "Apollo 13 1")]),
        ("savetxt.txt", "1.000000e+00 1.200000e+02 4.500000e+00\n", [("1", "120", 4.5)]),
    ],
)
def test_qrels_and_what_resembles_them(write, name, text, expected):
    assert read_ratings(write(name, text)) == expected


def test_a_third_column_of_times_is_no_rating(write, caplog):
    assert read_ratings(write("clicks.txt", "1 7 978300760\n")) == [("1", "7", 978300760)]
    assert "taken as user, item, timestamp." in caplog.text


def test_movielens_items_and_users(write):
    movies = write("films.txt", b'1::"Caf\xe9, Le: 2 (1995)::Comedy|Drama\n2::Ran (1985)::War\n')
    expected = {"1": ["Comedy", "Drama"], "2": ["War"]}
    assert read_items(movies, encoding="latin-1") == expected
    flags = ["|".join("01"[at in genres] for at in range(19)) for genres in ((5, 8), (17,))]
    old = f"1|Le (1995)|01-Jan-1995||http://x|{flags[0]}\n2|Ran (1985)||||{flags[1]}\n"
    assert read_items(write("u.item", old)) == expected
    for name, text in (("users.dat", "1::F::25::10::02139\n"), ("u.user", "1|25|F|10|02139\n")):
        assert read_users(write(name, text), ["1"]) == {
            "gender": ["F"],
            "age": ["25"],
            "occupation": ["10"],
            "zip": ["02139"],
        }


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        ("Children's Comedy", {}),
        ("Children's Comedy", {"separator": " ", "columns": {"categories": "class:token_seq"}}),
        ("Children's Comedy", {"columns": {"categories": "class"}}),
        ("Children's, Comedy", {"separator": ","}),
    ],
)
def test_recbole_sequences_are_split(write, cell, options):
    text = f"item_id:token\ttitle:token_seq\tclass:token_seq\n1\tToy Story\t{cell}\n2\tRan\tWar\n"
    expected = {"1": ["Children's", "Comedy"], "2": ["War"]}
    assert read_items(write("a.item", text), **options) == expected


def test_a_folder_of_parquet_files_keeps_their_order_and_the_text_of_partitions(write, tmp_path):
    for number, row in zip((1, 2, 10), range(3), strict=True):
        write(f"parts/part.{number}.parquet", FRAME[row : row + 1].to_parquet())
    write("parts/_SUCCESS", "")
    write("parts/.part.1.parquet.crc", "x")
    assert read_ratings(tmp_path / "parts") == ROWS
    FRAME.to_parquet(tmp_path / "hive", partition_cols=["user"])
    assert read_ratings(tmp_path / "hive") == ROWS
    write("parts/part.2.parquet", FRAME.assign(rating=[1, None, 1]).to_parquet())
    with pytest.raises(InputError, match="parts, row 2 of part.2.parquet, column 'rating'"):
        read_ratings(tmp_path / "parts")
    write("parts/part.2.parquet", FRAME[["user", "item"]].to_parquet())
    with pytest.raises(InputError, match="part.2.parquet: its columns are not those of"):
        read_ratings(tmp_path / "parts")


LABELS = pd.DataFrame({"categories": [["Maps, Atlases", "A|B"], ["Maps"], "Atlases"]})


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(5, 8, name="item"), pd.Index([5, 7, 6], name="movieId")]
)
def test_an_index_holds_the_ids_and_a_list_holds_whole_labels(write, index):
    lists = [["Maps, Atlases", "A|B"], ["Maps"], ["Atlases"]]
    expected = dict(zip(map(str, index), lists, strict=True))
    records = LABELS.set_index(index).reset_index().to_json(orient="records", lines=True)
    for source in (
        LABELS.set_index(index),
        LABELS.set_index(index).rename_axis(None),
        write("items.parquet", pd.DataFrame({"categories": lists}, index).to_parquet()),
        write("items.jsonl", records),
    ):
        assert read_items(source) == expected


@pytest.mark.parametrize("frame", [LABELS, LABELS[1:].assign(isbn=[0, 1])])
def test_an_index_that_may_only_count_the_rows_is_not_taken(frame):
    with pytest.raises(InputError, match="no column 'item'"):
        read_items(frame)


def test_a_workbook_has_dates_and_a_sheet_for_each_table(write):
    rated = [HEADER, (1, 10, 4, datetime(1970, 1, 2))]
    book = write("all.xlsx", excel(Ratings=rated, Items=[("item", "genres"), (10, "War")]))
    assert read_ratings(book) == [("1", "10", 4, 86400)] and read_items(book) == {"10": ["War"]}
    book = write("two.xlsx", excel(A=[HEADER, *ROWS], B=rated))
    with pytest.raises(InputError, match="the sheets 'A', 'B' could each .* `sheet: "):
        read_ratings(book)
    assert read_ratings(book, sheet="A") == ROWS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1::10::5\n\n1::11\n2::10::4\n", "line 3: 2 fields in a table of 3"),
        (gzip.compress((CSV + "8,a,good,1\n").encode()), "line 5, column 'rating': 'good'"),
        (gzip.compress(CSV.encode("cp1252")), "line 3: the text is not UTF-8"),
        (gzip.compress(CSV.encode() * 100)[:-30], "cannot be read to its end"),
        (PACKERS["zst"](CSV.encode())[:-5], "cannot be read to its end"),
        (JSON_LINES + '\n{"user": \n', "line 5: not valid JSON"),
        (JSON_LINES + '\n{"user": "8"}\n', "line 5, column 'item': the id is missing"),
        (JSON_LINES + "[1]\n", "row 4: not a JSON object"),
        (json.dumps([{"user": 1}]), "no column 'item'"),
        (excel(A=[HEADER, [], (1, 2, "good", 3)]), "sheet 'A', row 3, column 'rating': 'good'"),
        (excel(A=[HEADER, (1234567890123450000, 2, 3, 4)]), "a spreadsheet has rounded the id"),
        (zipped(**{"xl/workbook.xml": "x"}), "not a whole workbook"),
        (zipped(a=CSV, b=CSV), "the zip holds 'a', 'b'"),
        (tar(), "If it is no text, save it as CSV"),
        ("1;10;4,5;x;y\n", "name its columns with `header"),
        ("# user and item\n1 2 3\n", "line 1: it may be a comment or the header"),
        ("#user and item\n1,2,3\n", "line 1: it may be a comment or the header"),
        ("# user item\n", "there are no rows"),
        ("reader,book\n1,2\n3,4,5\n", "no column 'user' among 'reader', 'book'"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_place(write, content, cause):
    with pytest.raises(InputError) as error:
        read_ratings(write("ratings", content))
    assert cause in str(error.value) and "ratings" in str(error.value)


@pytest.mark.parametrize("kind", [*PACKERS, "xlsx", "parquet", "json"])
def test_the_size_limit_holds_for_what_a_file_unpacks_to(write, monkeypatch, kind):
    rows = [(f"{'u' * 200}{number}", 1) for number in range(200)]
    frame = pd.DataFrame(rows, columns=HEADER[:2])
    content = {
        "xlsx": lambda: excel(A=rows),
        "parquet": lambda: frame.to_parquet(compression="gzip"),
        "json": lambda: gzip.compress(frame.to_json(orient="records").encode()),
    }.get(kind, lambda: PACKERS[kind](joined(rows).encode()))()
    assert len(read_ratings(path := write("ratings", content))) == 200 and len(content) < 20_000
    monkeypatch.setattr(limits, "WORKBOOK_BYTES" if kind == "xlsx" else "FILE_BYTES", 20_000)
    with pytest.raises(InputError, match="unpacked, is above the limit of 20,000 bytes"):
        read_ratings(path)


def test_json_lines_keep_their_places_and_values_from_piece_to_piece(write, monkeypatch):
    monkeypatch.setattr(json_text, "PARSED_AT_ONCE", 1)
    assert read_ratings(write("r.jsonl", FILES["numbers-and-text.jsonl"])) == ROWS
    for last, cause in {'{"user": }': "not valid JSON", '{"user": 1}': "id is missing"}.items():
        with pytest.raises(InputError, match=f"line 5.*{cause}"):
            read_ratings(write("r.jsonl", f"{JSON_LINES}\n{last}\n"))


def test_the_row_limit_holds_before_a_compressed_file_is_parsed(write, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 100)
    with pytest.raises(InputError, match="its lines are above the limit of 100 rows"):
        read_ratings(write("ratings.gz", gzip.compress(b"1,2\n" * 200)))


@pytest.mark.parametrize("ids", [["2024-01-03", "2024-01-03T10:00Z"], [2**63 + 1, 2**63 + 2]])
def test_json_lines_keep_what_looks_like_a_date_and_every_digit(write, ids):
    def lines(records):
        return write("table.jsonl", "\n".join(map(json.dumps, records)))

    rated = lines({"user": "u", "item": item, "timestamp": "1970-02-01"} for item in ids)
    assert read_ratings(rated, time_format="%Y-%d-%m") == [("u", str(item), 86400) for item in ids]
    assert read_items(lines([{"item": 1, "genres": ids, "note": None}])) == {"1": [*map(str, ids)]}


@pytest.mark.parametrize("kind", [set, frozenset])
def test_the_labels_in_a_set_are_sorted(kind):
    frame = pd.DataFrame({"item": [1, 2], "categories": [kind("hgfedcba"), "z"]})
    assert read_items(frame) == {"1": list("abcdefgh"), "2": ["z"]}


@pytest.mark.parametrize(
    ("last", "decimal"), [(1200.5, ","), ("1.200,5", ","), ("1.200,5", None), ("1,200.5", ".")]
)
def test_the_decimal_mark_of_text_leaves_typed_numbers_alone(write, last, decimal):
    rows = [("u", 1.5, 1.125, 2.125), ("u", "i", 4.5, 3), ("u", "i", last, last)]
    frame = pd.DataFrame(rows, columns=HEADER)
    expected = [("u", "1.5", 1.125, 2.125), rows[1], ("u", "i", 1200.5, 1200.5)]
    for source in (
        frame,
        write("book.xlsx", excel(A=[HEADER, *rows])),
        write("lines.jsonl", frame.to_json(orient="records", lines=True)),
        write("array.json", frame.to_json(orient="records")),
    ):
        assert read_ratings(source, decimal=decimal) == expected


def test_fixed_point_numbers_are_typed_too(write):
    frame = pd.DataFrame({"user": ["u"], "item": "i", "rating": Decimal("1.125")})
    for source in (frame, write("table.parquet", frame.to_parquet())):
        assert read_ratings(source, decimal=",") == [("u", "i", 1.125)]


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#DIV/0!", "#NAME?"])
@pytest.mark.parametrize("saved", [lambda rows: excel(A=rows), joined], ids=["xlsx", "csv"])
def test_the_error_of_a_formula_is_no_label_and_no_id(write, saved, error):
    items = write("items", saved([("item", "genres"), (1, error), (2, "#1!")]))
    assert read_items(items) == {"1": [], "2": ["#1!"]}
    with pytest.raises(InputError, match="2, column 'item': the id .* is the error of a formula"):
        read_ratings(write("ratings", saved([HEADER[:2], (1, error)])))


@pytest.mark.parametrize("delimiter", ["\t", ",", "|", "~~"])
@pytest.mark.parametrize("last", ["x", ' "x"', '"two\n""lines"" here"'])
@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('"Weird Al" Yankovic', '"Weird Al" Yankovic'),
        ('"Heroes" / "Low"', '"Heroes" / "Low"'),
        ('"Heroes" ', "Heroes"),
        ('"a,""b"" c"', 'a,"b" c'),
        ('12" single', '12" single'),
    ],
)
def test_only_quotes_that_enclose_a_cell_are_removed(write, delimiter, last, cell, expected):
    rows = [("user", "item", "note"), *[("u", "i", "x")] * 40, ("u", cell, "x"), ("u", "i", last)]
    path = write("ratings.txt", joined(rows, delimiter))
    assert read_ratings(path, delimiter=delimiter)[-2:] == [("u", expected), ("u", "i")]


def test_quoted_rows_among_blank_ones(write):
    text = '\ufeff"user","item"\r\n' + '"é,","a,""b"" c"\r\n"",\r\nu,12" single\r\n' * 40_000
    assert read_ratings(write("ratings.csv", text))[-2:] == [("é,", 'a,"b" c'), ("u", '12" single')]


@pytest.mark.parametrize("delimiter", ["::", "\t", ",", ";", "|", " "])
@pytest.mark.parametrize(
    ("comments", "expected"),
    [
        ("# item user rating\n", ("2", "1", 3)),
        ("#item user rating\n\n# of 2024\n", ("2", "1", 3)),
        ("# one row per user and item\n", ("1", "2", 3)),
        ("# by user\n", ("1", "2", 3)),
        ("# user and item\nitem,user,rating\n", ("2", "1", 3)),
    ],
)
def test_a_comment_is_the_header_only_if_it_names_the_columns(write, delimiter, comments, expected):
    text = (comments + "1,2,3\n" * 2).replace(",", delimiter)
    assert read_ratings(write("ratings.txt", text)) == [expected] * 2


def test_a_comment_names_the_fields_of_all_rows(write):
    items = write("items.txt", "# item genres\n1 Drama|War\n2 War\n")
    assert read_items(items) == {"1": ["Drama", "War"], "2": ["War"]}
