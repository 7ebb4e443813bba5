"""These tests take files of the field through the API and the command line, and write TREC runs."""

import gzip

import pandas as pd
import pytest

from moregin import api
from moregin.cli import main
from support.tables import ITEMS, TRAIN, flags, measured, ranked, ratings, table

RUN = "u Q0 c 2 0.5 theirs\nu\tQ0  d 1 0.93 theirs\n"


def listed(candidates, method="OR", items=ITEMS, train=TRAIN, **options):
    lists = api.rerank(train, items, candidates, method, 2, **options)
    return list(zip(lists["item"], lists["score"], strict=True))


def test_a_trec_run_is_candidates_or_lists_and_qrels_are_the_test_set(write):
    assert listed(write("run", RUN)) == [("d", 0.93), ("c", 0.5)]
    found = measured(write("test", "u 0 c 2\nu 0 d 0\n"), write("run", RUN), 2)
    assert found["ndcg"] == pytest.approx(1 / 1.5849625)  # The one hit is second: 1 / log2(3).


def test_candidates_without_scores_go_by_rank_or_else_by_row(write, caplog):
    expected = [("e", 1), ("c", 0.5)]
    assert listed(ranked("ecd")[::-1]) == expected and "scores 1 / rank" in caplog.text
    assert listed(ranked("ecd").assign(rank=[0, 1, 2]).set_index(["user", "item"])) == expected
    assert listed(write("pairs", "u e\nu c\nu d\n")) == expected
    unnamed = ranked("ecd").rename(columns={"rank": "logit"})
    with pytest.raises(api.InputError, match="'logit' holds numbers.*`score: null`"):
        listed(unnamed)
    assert listed(unnamed, columns={"score": None}) == expected


@pytest.mark.parametrize("rows", ["e1 c2 d3", "e0 c1 d2", "e1 c2 d7", "c2 e1 d3"])
def test_a_third_column_that_may_be_the_rank_is_refused(write, rows):
    path = write("marco.tsv", "".join(f"u\t{item}\t{rank}\n" for item, rank in rows.split()))
    with pytest.raises(api.InputError, match=r"counts up as ranks do.*\[user, item, rank\]"):
        listed(path)
    assert listed(path, header={"candidates": ["user", "item", "rank"]}) == [("e", 1), ("c", 0.5)]
    assert listed(path, header={"candidates": ["user", "item", "score"]})[0][0] == "d"


def test_whole_scores_that_count_down_need_no_header(write):
    assert listed(write("run.tsv", "u\te\t3\nu\tc\t2\nu\td\t1\n")) == [("e", 3), ("c", 2)]


@pytest.mark.parametrize(
    ("method", "unused", "used"), [("PF", "categories", "groups"), ("CL", "groups", "categories")]
)
def test_an_empty_column_is_refused_only_by_a_method_that_uses_it(method, unused, used):
    candidates = ranked("ecd")
    assert listed(candidates, method, ITEMS.assign(**{unused: None})) == listed(candidates, method)
    with pytest.raises(api.InputError, match=f"no item has a value in .*'{used}'"):
        listed(candidates, method, ITEMS.assign(**{used: None}))


def test_popularity_as_the_groups_is_counted_on_training_alone():
    train = table("user item", *((user, "a") for user in "uvwx"), ("v", "b"))
    test = table("user item", *((user, "c") for user in "uvwxyz"))
    options = {
        "train": train,
        "items": ITEMS.drop(columns="groups"),
        "columns": {"groups": "popularity"},
    }
    # The head, a, has 0.8 of the training ratings, and every other item is in the tail.
    assert measured(test, ranked("c"), 1, **options)["delta_total"] == pytest.approx(1.6)


def test_ids_match_however_their_accents_are_composed(caplog):
    items = ITEMS.replace({"item": {"c": "é", "z": "E"}})
    assert listed(ranked(["e\u0301"]), items=items) == [("e\u0301", 1)]
    assert "They stay apart, as 'E' from 'e'" in caplog.text


@pytest.mark.parametrize("twin", ["7.", "\N{FULLWIDTH DIGIT SEVEN}"])
def test_an_id_that_looks_like_a_whole_number_among_them_is_reported(twin, caplog):
    items = ITEMS.replace({"item": {"c": "7", "z": twin}})
    assert listed(ranked(["7"]), items=items) == [("7", 1)]
    assert f"They stay apart, as {twin!r} from '7'" in caplog.text


def test_each_file_has_its_own_encoding_on_the_command_line(write, tmp_path):
    train = write("train.txt", "zoë\ta\t5\n".encode("utf-16"))
    items = write("items.csv", "a;N\né;N\n".encode("cp1252"))
    candidates = write("candidates.csv", "zoë,é,1\n".encode("cp1252"))
    command = ["rerank", "--train", train, "--items", items, "--candidates", candidates]
    how = ["--encoding=ratings=utf-16", "--encoding=cp1252", "--header=items=item,groups"]
    assert main([*command, *how, "--method=PF", f"--out={tmp_path}/out.trec"]) == 0
    assert (tmp_path / "out.trec").read_bytes() == "zoë Q0 é 1 1 PF\n".encode()


def test_a_written_run_keeps_its_order_for_a_tool_that_sorts_by_score(tmp_path):
    lists = ranked("ecd").assign(score=[1, 9, 5])
    api.write(lists, tmp_path / "run.gz", "trec", run_name="my run")
    text = gzip.decompress((tmp_path / "run.gz").read_bytes()).decode()
    assert text == "u Q0 e 1 3 my_run\nu Q0 c 2 2 my_run\nu Q0 d 3 1 my_run\n"
    assert measured(ratings(c=1), tmp_path / "run.gz", 3) == measured(ratings(c=1), lists, 3)


def test_what_a_run_cannot_hold_is_refused_and_nothing_is_written(tmp_path, capsys):
    with pytest.raises(api.InputError, match="cannot hold the id 'a b'"):
        api.write(ranked(["a b"]), tmp_path / "run.trec")
    with pytest.raises(api.InputError, match="needs the column 'rank'"):
        api.write(pd.DataFrame({"user": [1], "item": [1]}), tmp_path / "run.trec")
    assert not list(tmp_path.iterdir())
    files = flags(tmp_path, train=TRAIN, items=ITEMS, candidates=ranked("c"))
    assert main(["rerank", *files, "--method=OR", "--format=trec", f"--out={tmp_path}/a.csv"]) == 1
    assert "names another format than TREC" in capsys.readouterr().err


def test_a_header_for_all_tables_leaves_a_file_its_own(write):
    items = write("items.csv", ITEMS.drop(columns="groups").to_csv(index=False))
    options = {"header": ["item", "user"], "columns": {"groups": "popularity"}}
    assert listed(write("pairs.csv", "e,u\n"), "PF", items, **options) == [("e", 1)]
