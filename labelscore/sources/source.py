"""The interface between the readers of formats and the rest of labelscore.

A reader is a module named after its format, with two functions. `open_project(data, options)`
gives a `Source`. `read_predictions(data, options, warnings)` gives `Labels`, in which those that
belong to nobody in particular are the reviewer's version. Messages need not name the file.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct, structs

from labelscore import limits
from labelscore.choices import Choice
from labelscore.errors import InputError, NoReviewerError, PredictionsError
from labelscore.labels.block import Block
from labelscore.labels.build import build_block
from labelscore.labels.document import Document
from labelscore.labels.pieces import Pieces
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header

# How much of a source makes one block.
BLOCK_BYTES = 2 * limits.MIB

_WITHOUT_REVIEWER = (
    "With no reviewer, `labelscore agreement` compares the labelers with each other, and "
    "--majority scores them against their vote."
)

# A reader that works by column gives a whole block. The others give documents.
Labels = Block | Iterable[Document]


@dataclass(frozen=True)
class Source:
    """An open project. Its blocks can be read in any order, also in a forked process."""

    name: str
    header: Header
    # How many blocks it has, which is at least one.
    blocks: int
    # Gives one block, whole or as its documents, and adds to the warnings as it goes. A whole
    # block has its labels filed under the header's ids.
    read: Callable[[int, Warnings], Labels]
    # The warnings about the source as a whole.
    warnings: Warnings = field(default_factory=Warnings)
    # Opening reads little of it, so workers gain by each opening it and reading some blocks.
    divisible: bool = False
    # Where opening has done most of the work, a process pays off only with this many blocks.
    blocks_per_process: int = 1
    # The column or person that was taken as the ground truth, where the format names one.
    reviewer: str | None = None
    # The file's name without its ending, which is the id of a project that declares none.
    stem: str = "project"
    # Set for a large table. Its one block is put together from these, but only if it is read.
    pieces: Pieces | None = None
    # If it is divisible, this is all that another worker needs to read some of those.
    plan: Struct | None = None
    # Opens it again to be read whole, for when its files turn out not to be parts of one table.
    reopen_whole: "Callable[[], Source] | None" = None

    def read_block(self, index: int) -> Block:
        """Read one block with its warnings. The first also carries the whole source's."""
        warnings = Warnings()
        if index == 0:
            warnings.update(self.warnings)
        try:
            return as_block(self.read(index, warnings), warnings, self.header)
        except PredictionsError:
            raise
        except InputError as error:
            problem = error.message.removeprefix(f"{self.name}: ")
            raise InputError(f"{self.name}: {problem}", error.choices) from None

    def read_blocks(self) -> Iterator[Block]:
        """Read every block, in order."""
        return map(self.read_block, range(self.blocks))


def no_reviewer(problem: str, remedy: str, choices: Iterable[Choice]) -> NoReviewerError:
    """Make the error for a source with no ground truth, with the ways to do without one."""
    return NoReviewerError(f"{problem} {remedy} {_WITHOUT_REVIEWER}", choices)


def as_block(labels: Labels, warnings: Warnings, header: Header | None = None) -> Block:
    """Turn what a reader gave into a block that carries these warnings too."""
    if not isinstance(labels, Block):
        return build_block(labels, warnings, header)
    if labels.warnings is not warnings:
        warnings.update(labels.warnings)
    return structs.replace(labels, warnings=warnings)


def read_whole(path: Path, limit: int) -> bytes:
    """Read a file's bytes, unless there are more than `limit`."""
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
