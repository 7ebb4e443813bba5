"""Datasets and candidates as they are stored between the stages of the workflow.

The files are NumPy archives, which load without pandas.
"""

import json
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from moregin.core.errors import InputError
from moregin.core.types import Array, Dataset, Interactions, Labels, Lists
from moregin.files.atomic import PathLike, replacing

About = dict[str, Any]  # Metadata, such as notes and sources, that is stored with the arrays.
LIST_PARTS = ("offsets", "items", "scores")


def save_dataset(path: PathLike, dataset: Dataset, about: About) -> None:
    """Store a dataset with its metadata."""
    arrays = {
        f"{part}.{name}": value
        for part in ("groups", "categories", "train", "validation", "test")
        if getattr(dataset, part) is not None
        for name, value in vars(getattr(dataset, part)).items()
        if isinstance(value, np.ndarray)
    }
    names = {
        "users": dataset.user_ids,
        "items": dataset.item_ids,
        "groups": dataset.groups.names,
        "categories": dataset.categories.names,
        "item_attributes": dataset.item_attributes,
        "separator": dataset.separator,
        "user_attributes": dataset.user_attributes,
        "headers": dataset.headers,
    }
    save_arrays(path, arrays, {"names": names, "about": about})


def load_dataset(path: PathLike) -> tuple[Dataset, About]:
    """Load the dataset and the metadata that `save_dataset` stored."""
    arrays, header = load_arrays(path)
    names = header["names"]

    def part(name: str) -> dict[str, Array]:
        return {key.split(".")[1]: arrays[key] for key in arrays if key.startswith(f"{name}.")}

    dataset = Dataset(
        names["users"],
        names["items"],
        Labels(names["groups"], **part("groups")),
        Labels(names["categories"], **part("categories")),
        Interactions(**part("train")),
        Interactions(**part("test")),
        names["item_attributes"],
        names["separator"],
        names["user_attributes"],
        Interactions(**part("validation")) if part("validation") else None,
        headers=names.get("headers", {}),
    )
    return dataset, header["about"]


def trained_counts(path: PathLike) -> tuple[int, ...]:
    """Count the users and the items that have training ratings in a stored dataset.

    A file that is missing or damaged counts none, since it is still to be made.
    """
    try:
        with open(path, "rb") as file, NpzFile(file) as archive:
            columns = (archive[name] for name in ("train.users", "train.items"))
            return tuple(int(np.count_nonzero(np.bincount(codes))) for codes in columns)
    except (OSError, zipfile.BadZipFile, ValueError, EOFError, KeyError):
        return 0, 0


def save_candidates(path: PathLike, lists: Lists | Sequence[Lists], about: About) -> None:
    """Store candidates with their metadata. One training may give several, as after each epoch."""
    arrays = {
        f"{part}{number or ''}": getattr(each, part)
        for number, each in enumerate([lists] if isinstance(lists, Lists) else lists)
        for part in LIST_PARTS
    }
    save_arrays(path, arrays, about)


def load_all_candidates(path: PathLike) -> tuple[list[Lists], About]:
    """Load the candidates and the metadata that `save_candidates` stored."""
    arrays, about = load_arrays(path)
    numbers = range(len(arrays) // len(LIST_PARTS))
    return [Lists(*(arrays[f"{part}{n or ''}"] for part in LIST_PARTS)) for n in numbers], about


def load_candidates(path: PathLike) -> tuple[Lists, About]:
    """Load the only candidates of a file, and their metadata."""
    (lists,), about = load_all_candidates(path)
    return lists, about


def save_arrays(path: PathLike, arrays: dict[str, Any], header: About) -> None:
    """Write arrays and a JSON header atomically, as one NumPy archive."""
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(
            file, header=np.frombuffer(json.dumps(header, default=str).encode(), np.uint8), **arrays
        )


def load_arrays(
    path: PathLike, advice: str = "delete it and run again"
) -> tuple[dict[str, Array], About]:
    """Read what `save_arrays` wrote. If it is damaged, the error ends with `advice`."""
    try:
        with open(path, "rb") as file, NpzFile(file) as archive:
            arrays = dict(archive)
        return arrays, json.loads(bytes(arrays.pop("header")))
    except (zipfile.BadZipFile, ValueError, EOFError, KeyError, NotImplementedError) as error:
        raise InputError(f"{path}: damaged ({error}); {advice}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from None
