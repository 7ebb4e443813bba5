"""The attributes of artists or authors, joined to their items."""

import pandas as pd
import pytest

from moregin.core.errors import InputError
from moregin.datasets.own_files import read
from moregin.datasets.ratings import Cleaning

PROVIDERS = (
    "provider,continent,gender,genres,name\n1,EU,f,Ode,Ann\n2,AS,m,Saga,Bo\n3,EU,N/A,Ode,Cy\n"
)


@pytest.fixture
def joined(write):
    def joined(items, providers=PROVIDERS, **columns):
        files = {"ratings": "user,item,rating\nu,a,1\n", "providers": providers}
        paths = {role: write(f"{role}.csv", text) for role, text in files.items()}
        paths["items"] = write("items.csv", items) if "\n" in items else items
        return read(paths, columns, Cleaning(unlabelled="drop")).item_columns()

    return joined


def test_items_take_the_values_of_all_their_providers_and_keep_their_own(joined, caplog):
    items = "item,provider,genre,name\na,2,X,A\nb,1|2,Y,B\nc,3 | 1,X,C\nd,3,X,D\ne,9,X,E\nf,,X,F\n"
    assert joined(items) == {
        "item": list("abcd"),
        "groups": ["AS", "EU|AS", "EU", "EU"],
        "categories": list("XYXX"),
        "provider": ["2", "1|2", "3 | 1", "3"],
        "name": list("ABCD"),
        "continent": ["AS", "EU|AS", "EU", "EU"],
        "gender": ["m", "f|m", "f", ""],
        "provider_genres": ["Saga", "Ode|Saga", "Ode", "Ode"],
        "provider_name": ["Bo", "Ann|Bo", "Cy|Ann", "Cy"],
    }
    assert "1 providers of" in caplog.text and "2 of 6 items have no value" in caplog.text


def test_any_column_of_either_file_may_have_a_role(joined):
    found = joined(
        "item,by,genre\na,2,X\n",
        PROVIDERS.replace("provider", "writer"),
        provider=["by", "writer"],
        groups="gender",
        categories="genres",
    )
    assert (found["groups"], found["categories"], found["genre"]) == (["m"], ["Saga"], ["X"])


@pytest.mark.parametrize(
    ("cells", "name"),
    [([2.0, None], "a.csv"), ([2.0, None], "a.parquet"), ([[2], []], "a.parquet")],
)
def test_ids_may_be_floats_or_lists(joined, tmp_path, cells, name):
    items = pd.DataFrame({"item": ["a", "b"], "author_id": cells})
    getattr(items, f"to_{name[2:]}")(tmp_path / name, index=False)
    assert joined(str(tmp_path / name))["groups"] == ["AS"]


@pytest.mark.parametrize(
    ("items", "more", "cause"),
    [
        ("item,by\na,1\n", "", "items.csv, line 1: no column 'provider' among 'item', 'by'"),
        ("item,provider\na,01\n", "", "providers.csv: none of its providers .* do the ids match"),
        (
            "item,provider\na,1\n",
            "1,EU,m,Ode,Ann\n",
            "providers.csv, line 5, column 'gender': provider '1' has 'm' here and 'f' on line 2",
        ),
    ],
)
def test_files_that_do_not_fit_are_refused(joined, items, more, cause):
    with pytest.raises(InputError, match=cause):
        joined(items, PROVIDERS + more)
