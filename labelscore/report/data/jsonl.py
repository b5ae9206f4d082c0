"""A data file in JSON Lines: an object for each row."""

import pyarrow as pa
import pyarrow.compute as pc

from labelscore.report.data import DataFile, DataTable
from labelscore.report.data.cells import joined, json_objects, pieces


def write(table: DataTable) -> DataFile:
    """Write every value as it is. An empty cell is null."""
    written = []
    for batch in pieces(table.rows):
        objects = joined(json_objects(batch.schema.names, batch.columns), "\n")
        lines = pa.LargeListArray.from_arrays([0, len(batch)], objects)
        written.append(pc.binary_join(lines, pa.scalar("", pa.large_string()))[0].as_buffer())
    return DataFile(b"".join(written))
