"""A data file in Parquet."""

import pyarrow as pa
from pyarrow import parquet

from labelscore.report.data import DataFile, DataTable


def write(table: DataTable) -> DataFile:
    """Write every value as it is, with its column's type."""
    file = pa.BufferOutputStream()
    parquet.write_table(table.rows, file)
    return DataFile(file.getvalue().to_pybytes())
