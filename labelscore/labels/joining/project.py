"""Reading a project lazily, only as far as a join needs it."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from labelscore.errors import InputError
from labelscore.labels.block import Block


class UnreadableProjectError(Exception):
    """Wraps an error in the project itself, so it is not blamed on the predictions."""

    def __init__(self, error: InputError) -> None:
        super().__init__(error)
        self.error = error


class Project:
    """A project's blocks, each read once and only when it is asked for."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._unread = self._reading(blocks)
        self._read: list[Block] = []

    def __iter__(self) -> Iterator[Block]:
        yield from self._read
        for block in self._unread:
            self._read.append(block)
            yield block

    def items(self) -> list[Block]:
        """Every block. The labels of those that were not yet read are let go."""
        self._read += [replace(block, answers={}, spans={}) for block in self._unread]
        return self._read

    @staticmethod
    def _reading(blocks: Iterable[Block]) -> Iterator[Block]:
        try:
            yield from blocks
        except InputError as error:
            raise UnreadableProjectError(error) from None
