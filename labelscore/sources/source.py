"""What every reader gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from labelscore import limits
from labelscore.errors import InputError
from labelscore.labels.block import Block
from labelscore.labels.build import build_block
from labelscore.labels.document import Document
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header
from labelscore.models.options import Options

# How much of a source makes one block.
BLOCK_BYTES = 2 * limits.MIB


@dataclass(frozen=True)
class Source:
    """An open project. Its blocks can be read in any order, also in a forked process."""

    name: str
    header: Header
    # At least one.
    blocks: int
    # The documents of one block. It adds to the warnings as it goes.
    documents: Callable[[int, Warnings], Iterable[Document]]
    # About the source as a whole.
    warnings: Warnings = field(default_factory=Warnings)
    # Opening reads little of it, so workers gain by each opening it and reading some blocks.
    divisible: bool = False

    def read_block(self, index: int) -> Block:
        warnings = Warnings()
        if index == 0:
            warnings.update(self.warnings)
        try:
            return build_block(self.documents(index, warnings), warnings, self.header)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None


class Reader(Protocol):
    """A format's module. Its messages need not name the file: the caller adds that."""

    def open_project(self, path: Path, options: Options) -> Source: ...

    def read_predictions(
        self, path: Path, options: Options, warnings: Warnings
    ) -> Iterable[Document]:
        """Labels that the file gives to nobody in particular come as the reviewer's version."""


def read_whole(path: Path, limit: int) -> bytes:
    if (size := path.stat().st_size) > limit:
        raise InputError(
            f"it has {size // limits.MIB:,} MiB, and the limit for this format is "
            f"{limit // limits.MIB:,} MiB. Use the native .jsonl format."
        )
    return path.read_bytes()


def divide(sizes: Sequence[int]) -> list[range]:
    """Group documents of these sizes in bytes into blocks."""
    blocks, first, size = [], 0, 0
    for index, added in enumerate(sizes):
        if size >= BLOCK_BYTES:
            blocks.append(range(first, index))
            first, size = index, 0
        size += added
    return [*blocks, range(first, len(sizes))]
