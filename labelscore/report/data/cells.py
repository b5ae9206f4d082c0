"""Writing a whole Arrow column as JSON or as plain text."""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# The backslash comes first, since the other escapes add backslashes.
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# JSON allows the last three as they are, but some programs take them for the end of a line.
_RARE = [*map(chr, range(32)), "\x85", "\u2028", "\u2029"]
_ROWS_AT_ONCE = 65_536


def batches(rows: Any) -> list[Any]:
    """Divide a table into pieces that are small enough to copy, in which lists have become JSON."""
    return [
        pa.record_batch(list(map(_flat, batch.columns)), batch.schema.names)
        for batch in pieces(rows)
    ]


def pieces(rows: Any) -> list[Any]:
    """Divide a table into pieces that are small enough to copy."""
    return list(rows.to_batches(_ROWS_AT_ONCE))


def as_json(column: Any) -> Any:
    """Spell each value of a column in JSON."""
    if pa.types.is_dictionary(column.type):
        spelled = as_json(column.dictionary).take(column.indices)
    elif is_text(column):
        spelled = joined('"', _escaped(column.cast(pa.large_string())), '"')
    elif pa.types.is_struct(column.type):
        spelled = json_objects([field.name for field in column.type], column.flatten())
    elif pa.types.is_nested(column.type):
        spelled = _json_lists(column)
    else:
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_finite(column), column, None)
        spelled = column.cast(pa.large_string())
    return spelled.fill_null("null")


def json_objects(keys: list[str], columns: list[Any]) -> Any:
    """Spell each row of these columns as a JSON object."""
    parts: list[Any] = []
    for key, column in zip(keys, columns, strict=True):
        parts += [f"{', ' if parts else '{'}{json.dumps(key)}: ", as_json(column)]
    return joined(*parts, "}")


def as_text(column: Any) -> Any:
    """Turn a column of any type into text. Lists become JSON, and nulls stay."""
    return _flat(column).cast(pa.large_string())


def joined(*parts: Any) -> Any:
    """Join columns of text and fixed texts, row by row."""
    typed = [pa.scalar(one, pa.large_string()) if isinstance(one, str) else one for one in parts]
    return pc.binary_join_element_wise(*typed, pa.scalar("", pa.large_string()))


def is_text(column: Any) -> bool:
    """Whether a column holds plain texts."""
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def _flat(column: Any) -> Any:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    return _json_lists(column) if pa.types.is_nested(column.type) else column


def _json_lists(column: Any) -> Any:
    offsets = np.concatenate([[0], column.value_lengths().fill_null(0).to_numpy().cumsum()])
    lists = pa.LargeListArray.from_arrays(offsets, as_json(column.flatten()), mask=column.is_null())
    return joined("[", pc.binary_join(lists, pa.scalar(", ", pa.large_string())), "]")


def _escaped(texts: Any) -> Any:
    for character, escape in _ESCAPES.items():
        texts = pc.replace_substring(texts, character, escape)
    if pc.any(pc.match_substring_regex(texts, r"[\x00-\x1f\x85\x{2028}\x{2029}]")).as_py():
        for character in _RARE:
            texts = pc.replace_substring(texts, character, f"\\u{ord(character):04x}")
    return texts
