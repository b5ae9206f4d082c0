"""What is known of each item besides its labels, such as its language or its source."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from labelscore.labels.arrays import Ints, ints
from labelscore.models.header import as_text

# The code of an item that has no value in a field. Code `1 + i` stands for `values[i]`.
NO_VALUE = 0


class MetadataColumn(Struct):
    """One field's values: a code for each document of a block, or for each of their rows."""

    values: list[str]
    codes: Ints


class MetadataBuilder:
    """Gathers one field. Only text, numbers and booleans are values; the rest is the user's own."""

    def __init__(self) -> None:
        self._codes_of: dict[str, int] = {}
        self._runs: list[tuple[int, Ints]] = []

    def add(self, first: int, values: Sequence[Any]) -> None:
        """Give the values of the items from `first` on."""
        self._runs.append((first, ints(map(self._code, values))))

    def finish(self, items: int) -> MetadataColumn:
        """The column for this many items. Those that were passed over have no value."""
        codes = np.full(items, NO_VALUE)
        for first, run in self._runs:
            codes[first : first + len(run)] = run
        return MetadataColumn(list(self._codes_of), codes)

    def _code(self, value: object) -> int:
        text = as_text(value)
        if not isinstance(text, str) or not text.strip():
            return NO_VALUE
        return self._codes_of.setdefault(text.strip(), 1 + len(self._codes_of))
