"""A JSON Lines file, read in blocks of bytes without reading what comes before them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

from labelscore import limits
from labelscore.errors import InputError
from labelscore.sources.json_text import open_json

T = TypeVar("T")

# A first line longer than this is a whole project, and no header.
_FIRST_LINE_BYTES = 32 * limits.MIB


class JsonLines:
    """The first line that is not blank, and the rest. A line belongs to the block it starts in."""

    def __init__(self, path: Path, block_bytes: int) -> None:
        self.path = path
        self._block_bytes = block_bytes
        with open_json(path) as file:
            lines = iter(lambda: file.readline(_FIRST_LINE_BYTES), b"")
            filled = (line for line in lines if not line.isspace())
            self.first = next(filled, b"")
            self._start = file.tell()
            self.has_more = self.first.endswith(b"\n") and next(filled, None) is not None
            size = file.seek(0, os.SEEK_END)
        self.blocks = max(1, -(-(size - self._start) // block_bytes))

    def decode(self, index: int, read: Callable[[bytes], T]) -> Iterator[T]:
        """Apply `read` to each line of one block. An error says which line it is about."""
        offset = self._start + index * self._block_bytes
        end = offset + self._block_bytes
        with open_json(self.path) as file:
            # Start one byte earlier, so that a line that starts just here is not passed over.
            file.seek(offset - 1)
            offset += len(file.readline(self._block_bytes + 1)) - 1
            while offset < end and (line := file.readline(limits.DOCUMENT_BYTES + 1)):
                try:
                    _check_length(line)
                    if not line.isspace():
                        yield read(line)
                except InputError as error:
                    raise error.within(f"line {_line_number(file, offset):,}") from None
                offset += len(line)


def _check_length(line: bytes) -> None:
    if len(line) > limits.DOCUMENT_BYTES:
        raise InputError(
            f"it is longer than the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB. "
            "Divide the document into several."
        )


def _line_number(file: BinaryIO, offset: int) -> int:
    file.seek(0)
    chunks = (file.read(min(limits.MIB, offset - at)) for at in range(0, offset, limits.MIB))
    return 1 + sum(chunk.count(b"\n") for chunk in chunks)
