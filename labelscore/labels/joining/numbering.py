"""Ids that number their items, such as `17` or `doc-017`, and moving them along."""

import re
from collections.abc import Iterable

from labelscore.labels.joining.lookup import TextColumn

_NUMBERED = re.compile(r"(.*?)([0-9]{1,18})", re.DOTALL)
# How many ids tell how a file numbers its items.
_SAMPLED_IDS = 100


class Numbering:
    """How one file writes the numbers at the end of its ids."""

    def __init__(self, ids: TextColumn) -> None:
        step = len(ids) // _SAMPLED_IDS | 1
        sample = [_NUMBERED.fullmatch(ids[index]) for index in range(0, len(ids), step)]
        self.is_numbered = bool(sample) and all(sample)
        padded = (found[2] for found in sample if found and found[2][:-1].startswith("0"))
        self._width = len(next(padded, ""))

    def shifted(self, ids: Iterable[str], step: int) -> list[str]:
        """Any ids with `step` added to their numbers, written as this file writes them."""
        return [
            f"{found[1]}{int(found[2]) + step:0{self._width}}"
            if (found := _NUMBERED.fullmatch(id_))
            else id_
            for id_ in ids
        ]
