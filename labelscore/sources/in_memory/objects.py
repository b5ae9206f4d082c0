"""Python objects as the readers take them: a table as it is, and anything else as JSON."""

from collections.abc import Iterable, Mapping
from io import IOBase
from typing import Any

import msgspec

from labelscore.errors import InputError, quote
from labelscore.sources.in_memory.sequences import as_builtin, is_missing
from labelscore.sources.recognition import RECORDS_SEARCHED, Recognised, recognise_json


def recognise_object(data: Any) -> tuple[Recognised, object]:
    """The format of data in memory, and the data in the form that its reader takes."""
    if getattr(data, "ndim", None) == 1 and getattr(getattr(data, "index", None), "name", None):
        # The named index of a pandas Series holds the ids.
        return "table", data.to_frame(data.name or "answer")
    if hasattr(type(data), "columns") or hasattr(type(data), "schema"):
        return "table", data
    if isinstance(data, Mapping):
        if not is_native(data):
            return "table", data
        encoded = _as_json(dict(data))
        return recognise_json(encoded), encoded
    if isinstance(data, bytes | IOBase) or not isinstance(data, Iterable):
        raise InputError(
            f"{quote(data)} is not labels. Give a path, a table, a list of records or a project."
        )
    items = list(as_builtin(data))
    # A named tuple, as `itertuples` gives, is a record.
    if items and hasattr(items[0], "_asdict"):
        items = [item._asdict() if hasattr(item, "_asdict") else item for item in items]
    format_ = recognise_json(_as_json(items[:RECORDS_SEARCHED]))
    return format_, items if format_ == "table" else _as_json(items)


def is_native(data: Mapping[Any, Any]) -> bool:
    """Whether a mapping is read as JSON, such as a native project, and not as a table's columns."""
    is_project = not {"documents", "questions", "label_sets"}.isdisjoint(data)
    return is_project or not data or any(map(_is_scalar, data.values()))


def _is_scalar(value: object) -> bool:
    """Whether this is no column. A mapping counts as one value."""
    return isinstance(value, str | Mapping) or not isinstance(value, Iterable)


def _as_json(data: object) -> bytes:
    try:
        return msgspec.json.encode(data, enc_hook=_encodable)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"it holds something that is no label or text: {error}.") from None


def _encodable(value: Any) -> Any:
    """A value that JSON has no form for, as one that it has."""
    if (builtin := as_builtin(value)) is not value:
        return builtin
    if isinstance(value, Mapping):
        return dict(value)
    return None if is_missing(value) else str(value)
