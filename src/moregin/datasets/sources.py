"""The sources of datasets. A new one is its own file and one line here."""

import importlib

from moregin.datasets.source import Download, Source

MODULES = (
    "moregin.datasets.own_files",
    "moregin.datasets.movielens",
    "moregin.datasets.synthetic",
    "moregin.datasets.ambar",
    "moregin.datasets.songs",
    "moregin.datasets.steam",
)

SOURCES: dict[str, Source] = {name: importlib.import_module(name).SOURCE for name in MODULES}
PUBLIC_FILES: dict[str, Download] = {
    name: file for source in SOURCES.values() for name, file in source.downloads.items()
}
