"""Many texts in one buffer, for tables whose rows are too many for a Python object each."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from labelscore.labels.arrays import Ints, ints

_OUTLINE = re.compile(r"[.\s]+")


@dataclass
class Texts:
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


class NumberTexts(Texts):
    """Whole numbers as texts, which are written out only when somebody reads them.

    Scoring reads no ids, and writing a million of them takes as long as counting their labels.
    They are stored as any other `Texts` are.
    """

    def __init__(self, numbers: Ints) -> None:
        # The numbers may lie in a frame that its owner goes on to change.
        self.numbers = numbers.copy()

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def data(self) -> bytes:  # type: ignore[override]
        return self._written.data

    @property
    def ends(self) -> Ints:  # type: ignore[override]
        return self._written.ends

    @cached_property
    def _written(self) -> Texts:
        import pyarrow as pa

        type_, buffer = pa.from_numpy_dtype(self.numbers.dtype), pa.py_buffer(self.numbers)
        texts = pa.Array.from_buffers(type_, len(self), [None, buffer]).cast(pa.large_string())
        _, offsets, data = texts.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(self) + 1)
        return Texts(data[: bounds[-1]].to_pybytes(), bounds[1:].copy())


def as_texts(texts: "Texts | list[str]") -> Texts:
    """These texts in one buffer, unless they are already."""
    return texts if isinstance(texts, Texts) else Texts.of(texts)


def is_outline(texts: Iterable[str | None]) -> bool:
    """Whether these texts are masked, as with text storage off: only dots and white space."""
    return all(map(_OUTLINE.fullmatch, filter(None, texts)))
