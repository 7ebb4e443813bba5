"""The formats that are read, and how each is known."""

import re
from collections.abc import Callable

from moregin.core.errors import InputError
from moregin.files.delimited import read_delimited
from moregin.files.grid import Grid
from moregin.files.json_text import read_json
from moregin.files.matrices import read_matrix_market, read_npz
from moregin.files.parquet import is_parquet, read_parquet
from moregin.files.parts import read_parts
from moregin.files.table_file import TableFile, check_size
from moregin.files.workbook import read_workbook

# The first that fits counts.
FORMATS: tuple[tuple[Callable[[TableFile], object], Callable[[TableFile], Grid]], ...] = (
    (lambda file: file.path.is_dir(), lambda folder: read_parts(folder, read_grid)),
    (lambda file: file.is_zip_with("xl/workbook.xml"), read_workbook),
    (lambda file: file.is_zip_with("format.npy"), read_npz),
    (lambda file: is_parquet(file.path) or file.content(4) == b"PAR1", read_parquet),
    (lambda file: file.content(14).lower() == b"%%matrixmarket", read_matrix_market),
    (lambda file: re.match(r'\s*(\[\s*)?\{\s*"', file.text(2**12)), read_json),
    (lambda file: True, read_delimited),
)


def read_grid(file: TableFile) -> Grid:
    """Read a file or a folder with the reader of its format."""
    if not (path := file.path).is_file() and not path.is_dir():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    check_size(path, path.stat().st_size)
    return next(read for fits, read in FORMATS if fits(file))(file)
