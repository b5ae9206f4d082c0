"""Many texts in one buffer, for tables whose rows are too many for a Python object each."""

from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from labelscore.labels.arrays import Ints


class Texts(Struct):
    """A sequence of texts, held as UTF-8 laid end to end."""

    data: bytes
    # Where each text ends in `data`.
    ends: Ints

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, index: int) -> str:
        index = range(len(self))[index]
        start = int(self.ends[index - 1]) if index else 0
        return str(self.data[start : int(self.ends[index])], "utf-8")

    def __iter__(self) -> Iterator[str]:
        for start, end in pairwise([0, *self.ends.tolist()]):
            yield str(self.data[start:end], "utf-8")
