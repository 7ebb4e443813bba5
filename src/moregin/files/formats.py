"""The format in which a table is to be written, as a file's name states it."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from moregin.core.errors import InputError, unknown
from moregin.files.atomic import PathLike

KINDS = {".tsv": "TSV", ".csv": "CSV", ".parquet": "Parquet", ".trec": "TREC"}
COMPRESSORS: dict[str, Callable[[BinaryIO], AbstractContextManager[Any]]] = {
    "": nullcontext,
    # Without a name and a time, the same table gives the same bytes.
    ".gz": lambda file: gzip.GzipFile("", "wb", fileobj=file, mtime=0),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb"),
}
# An ending that names no format, such as .txt or .run2, gets TSV. These name one.
OTHER_FORMATS = """
    .7z .br .bz .bz2 .bzip2 .gz .gzip .lz .lz4 .lzma .rar .snappy .sz .tar .tbz .tbz2 .tgz .txz .xz
    .z .zip .zst .zstd
    .doc .docx .htm .html .md .numbers .ods .pdf .png .rtf .svg .tex .xls .xlsb .xlsm .xlsx
    .arff .json .jsonl .ndjson .psv .toml .xml .yaml .yml
    .arrow .avro .db .dbf .dta .duckdb .feather .h5 .hdf .hdf5 .ipc .joblib .mat .msgpack .mtx .nc
    .npy .npz .orc .parq .pickle .pkl .pq .pqt .pt .rda .rdata .rds .sav .sql .sqlite .sqlite3
"""


@dataclass(frozen=True)
class Format:
    """TSV, CSV, Parquet or TREC, with the ending of its compression if it has one."""

    kind: str
    compression: str = ""

    def compressing(self, file: BinaryIO) -> AbstractContextManager[Any]:
        """Return a stream that compresses into `file`, and leaves it open."""
        return COMPRESSORS[self.compression](file)


def stated_format(path: PathLike, usual: str = "TSV") -> Format | None:
    """Return the format that a name states, if any, and refuse one that we do not write."""
    name = Path(Path(path).name.lower())
    compression = name.suffix if name.suffix in COMPRESSORS else ""
    ending = Path(name.stem).suffix if compression else name.suffix
    if ending in OTHER_FORMATS.split() or (compression and ending == ".parquet"):
        raise InputError(
            f"{path}: moregin does not write {ending}{compression} files. End the name in .parquet, "
            ".tsv, .csv or .trec; the last three may be followed by .gz, .bz2 or .xz"
        )
    return Format(KINDS.get(ending, usual), compression) if compression or ending in KINDS else None


def output_format(*names: PathLike, kind: str | None = None) -> Format:
    """Return the format that the names of one file state. Where they do not, it is `kind` or TSV."""
    if not (usual := KINDS.get(f".{kind or 'tsv'}".lower())):
        raise InputError(unknown("format", kind, (ending[1:] for ending in KINDS)))
    stated = {form for name in names if (form := stated_format(name, usual))}
    if len(stated) > 1:
        raise InputError(
            f"{' and '.join(map(str, names))} are one file, but their endings name different formats"
        )
    form = stated.pop() if stated else Format(usual)
    if kind and (form.kind != usual or (form.compression and usual == "Parquet")):
        raise InputError(f"{names[0]}: its ending names another format than {usual}")
    return form
