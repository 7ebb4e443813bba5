"""A Parquet file."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from moregin.files.grid import Grid, check_rows
from moregin.files.table_file import TableFile, check_size, first_bytes, reporting_damage


def is_parquet(path: Path) -> bool:
    """Tell whether a file starts as Parquet does, or is named so."""
    return first_bytes(path) == b"PAR1" or path.suffix.lower() == ".parquet"


def read_parquet(file: TableFile) -> Grid:
    """Check the stated size, and read the columns, with pandas' index if that is a named range."""
    import pyarrow.parquet

    source = file.path if first_bytes(file.path) == b"PAR1" else pa.BufferReader(file.content())
    # Arrow aborts the process if it lacks the memory for a thread, so none is started.
    with (
        reporting_damage(file.path, "not a whole Parquet file"),
        pyarrow.parquet.ParquetFile(source, pre_buffer=False) as parquet,
    ):
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        check_size(file.path, sum(group.total_byte_size for group in groups))
        check_rows(file.path, rows := parquet.metadata.num_rows)
        schema = parquet.schema_arrow
        cells = schema.empty_table() if file.header_only else parquet.read(use_threads=False)
        cells.validate(full=True)
        for index in (schema.pandas_metadata or {}).get("index_columns", []):
            if isinstance(index, dict) and index["name"] and index["name"] not in schema.names:
                ids = range(index["start"], index["stop"], index["step"])
                if len(ids) == rows:
                    column = ids.start + ids.step * np.arange(len(cells))
                    cells = cells.append_column(str(index["name"]), [column])
        return Grid(cells.column_names, cells.columns)
