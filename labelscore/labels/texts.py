"""Many texts in one buffer, for tables whose rows are too many for a Python object each."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec import Struct

from labelscore.labels.arrays import Ints, ints

_OUTLINE = re.compile(r"[.\s]+")


class Texts(Struct):
    """A sequence of texts, held as UTF-8 laid end to end."""

    data: bytes
    # Where each text ends in `data`.
    ends: Ints

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Texts":
        """These texts in one buffer."""
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        return cls(b"".join(encoded), ints(map(len, encoded)).cumsum())

    def to_arrow(self) -> Any:
        """An Arrow array of the texts' bytes, which are not copied."""
        # Only tables need Arrow, so other formats do not pay for importing it.
        import pyarrow as pa

        offsets = np.append(0, self.ends).astype(np.int64, copy=False)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_binary(), len(self), buffers)

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, index: int) -> str:
        index = range(len(self))[index]
        start = int(self.ends[index - 1]) if index else 0
        return str(self.data[start : int(self.ends[index])], "utf-8")

    def __iter__(self) -> Iterator[str]:
        for start, end in pairwise([0, *self.ends.tolist()]):
            yield str(self.data[start:end], "utf-8")


def is_outline(texts: Iterable[str | None]) -> bool:
    """Whether these texts are masked, as with text storage off: only dots and white space."""
    return all(map(_OUTLINE.fullmatch, filter(None, texts)))
