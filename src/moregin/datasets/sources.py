"""Where the public files are, and their checksums."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    url: str
    algorithm: str
    digest: str
    most_bytes: int
    config_key: str  # under the dataset; it names a local copy instead


SOURCES = {
    "ml-1m.zip": Source(
        "https://files.grouplens.org/datasets/movielens/ml-1m.zip",
        "sha256",
        "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
        10**7,
        "movielens",
    ),
    # For its links.csv. Later releases have lost ids, and given one to another film.
    "ml-20m.zip": Source(
        "https://files.grouplens.org/datasets/movielens/ml-20m.zip",
        "md5",
        "cd245b17a1ae2cc31bb14903e1204af3",
        4 * 10**8,
        "links",
    ),
    "authors-continents.csv": Source(
        "https://raw.githubusercontent.com/davidcontrerasaguilar/CONFIGRE/"
        "c3337363bf6f68f30c70af6062edf5a23bd5709a/Movies/items.csv",
        "sha256",
        "edda82115af44c19366583741b229fd7993db846b241a50b33ecce1d7806ab42",
        10**7,
        "continents",
    ),
}
