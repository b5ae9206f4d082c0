"""Telling an item's metadata from its text, in exports that keep both in the same fields."""

from collections.abc import Mapping
from typing import Any

# A longer value is a text or a link, by which nobody slices scores.
_LONGEST_VALUE = 64


def is_short(value: object) -> bool:
    """Whether this is a number, a boolean, or a text that could name a group of items."""
    if isinstance(value, str):
        return len(value) <= _LONGEST_VALUE and "\n" not in value.strip()
    return isinstance(value, int | float)


def short_fields(fields: Mapping[str, Any], *texts: str | None) -> dict[str, Any]:
    """Keep the fields that are metadata. One that holds a labelled text never is."""
    return {name: value for name, value in fields.items() if is_short(value) and value not in texts}
