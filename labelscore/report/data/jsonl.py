"""A data file in JSON Lines: an object for each row."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from labelscore.report.data import DataFile, DataTable
from labelscore.report.data.cells import as_json, joined, pieces


def write(table: DataTable) -> DataFile:
    """Write every value as it is. An empty cell is null."""
    written = []
    for batch in pieces(table.rows):
        parts = []
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            key = json.dumps(name, ensure_ascii=False)
            parts += [f"{', ' if parts else '{'}{key}: ", as_json(column)]
        lines = pa.LargeListArray.from_arrays([0, len(batch)], joined(*parts, "}\n"))
        written.append(pc.binary_join(lines, pa.scalar("", pa.large_string()))[0].as_buffer())
    return DataFile(b"".join(written))
