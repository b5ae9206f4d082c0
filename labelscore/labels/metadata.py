"""What is known of each item besides its labels, such as its language or its source."""

from collections.abc import Hashable, Sequence
from typing import Any

from msgspec import Struct

from labelscore.labels.arrays import Ints, ints, narrow
from labelscore.models.header import as_text

# The code of an item that has no value in a field. Code `1 + i` stands for `values[i]`.
NO_VALUE = 0
# The field that says which batch an item is of.
BATCH = "batch"


class MetadataColumn(Struct):
    """One field's values: a code for each document of a block, or for each of their rows."""

    values: list[str]
    codes: Ints


class _Codes(dict[object, int]):
    """Numbers a field's values as they come. Only text, numbers and booleans are values."""

    def __init__(self) -> None:
        self.by_text: dict[str, int] = {}

    def __missing__(self, value: object) -> int:
        text = as_text(value)
        code = NO_VALUE
        if isinstance(text, str) and text.strip():
            code = self.by_text.setdefault(text.strip(), 1 + len(self.by_text))
        # Numbers are not kept, since to a dict true is 1.
        if isinstance(value, str):
            self[value] = code
        return code


class MetadataBuilder:
    """Gathers one field. A list or an object in it is the user's own, and counts as no value."""

    def __init__(self) -> None:
        self._code_of = _Codes()
        self._codes: list[int] = []

    def add(self, first: int, values: Sequence[Any]) -> None:
        """Give the values of the items from `first` on. Those passed over have no value."""
        try:
            codes = list(map(self._code_of.__getitem__, values))
        except TypeError:
            codes = [self._code_of[one if isinstance(one, Hashable) else None] for one in values]
        self._codes += [NO_VALUE] * (first - len(self._codes)) + codes

    def finish(self, items: int) -> MetadataColumn:
        """The column for this many items."""
        self.add(items, [])
        return MetadataColumn(list(self._code_of.by_text), narrow(ints(self._codes)))
