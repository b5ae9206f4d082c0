"""A large table as pieces: blocks of consecutive items, of which only one need be in memory.

The pieces together are the table's one block. Counting and slicing go through them one by one,
and whatever else needs the labels puts them together.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError
from labelscore.labels.arrays import Floats, Ints, concatenate, ints, number_keys, ranges, starts_of
from labelscore.labels.batches.tables import add_labels, stack_items
from labelscore.labels.block import (
    EMPTY,
    FIRST_VALUE,
    NOT_GIVEN,
    REVIEWER,
    Answers,
    Block,
    Content,
    Piece,
)
from labelscore.labels.warnings import EXAMPLES_KEPT, Warnings

# Where the versions of a whole table would have this many times its pieces' cells, it keeps only
# the rows that each labeler was given.
_SPARSE = 10
_LINE = re.compile(r"line ([\d,]+)")
# The id that an item with none is given, by its place in its block.
STAND_IN_ID = re.compile(r"\(row (\d+)\)")


class NeedsWholeTableError(Exception):
    """Going piece by piece might not give the whole table's result, so it must be read whole."""


@dataclass(frozen=True)
class Pieces:
    """The pieces of one table. They can be read in any order, also in a forked process."""

    count: int
    # A piece that holds only blank rows has no documents.
    read: Callable[[int], Block]
    # The pieces that one process had best read in turn, such as those of a Parquet row group.
    # Without these, each piece stands alone.
    groups: Sequence[range] = ()

    def __iter__(self) -> Iterator[Block]:
        """The pieces that have items, in order."""
        return (piece for piece in map(self.read, range(self.count)) if piece.documents)

    def changed(self, change: Callable[[int, Block], Block]) -> "Pieces":
        """The same pieces, each as `change` makes it from its index and its block."""
        return Pieces(self.count, lambda index: change(index, self.read(index)), self.groups)

    def guarded(self, guard: Callable[[], AbstractContextManager[None]]) -> "Pieces":
        """The same pieces, each read within a context, such as one that names their file."""

        def read(index: int) -> Block:
            with guard():
                return self.read(index)

        return Pieces(self.count, read, self.groups)

    def in_groups(self) -> Sequence[range]:
        """Every piece's index, in its group."""
        return self.groups or one_by_one(self.count)

    def whole(self) -> Block:
        """Put the pieces together. That takes about the memory of the table as a CSV file."""
        pieces = list(map(self.read, range(self.count)))
        filled = list(_numbered_throughout(pieces))
        kept = [np.ones(piece.rows.sum(), np.bool_) for piece in filled]
        whole, new_rows = stack_items(filled, kept)
        _add_versions(whole, filled)
        if _is_dense(whole, filled):
            _add_answers(whole, filled)
        else:
            add_labels(whole, filled, new_rows)
        fields = {name: whole.row_meta[name] for name in common_fields(p.row_meta for p in filled)}
        warnings = table_warnings([piece.piece for piece in pieces])
        warnings.update(whole.warnings)
        return replace(whole, row_meta=fields, warnings=warnings)


def one_by_one(count: int) -> list[range]:
    """So many indexes, each as a group of its own."""
    return [range(index, index + 1) for index in range(count)]


def common_fields(by_piece: Iterable[Iterable[str]]) -> list[str]:
    """The metadata fields of all pieces. One that a piece lacks varies among an item's lines."""
    first, *others = map(list, by_piece)
    return [name for name in first if all(name in own for own in others)]


def require_one_encoding(pieces: Iterable[Piece | None]) -> None:
    """Refuse a file of which only some pieces are UTF-8, since one class might be read as two."""
    lines, first = 0, dict[bool | None, str]()
    for piece in filter(None, pieces):
        first.setdefault(piece.is_utf8, f"lines {lines + 1:,} to {lines + piece.lines:,}")
        lines += piece.lines
    if first.keys() >= {True, False}:
        raise InputError(
            f"the table mixes encodings: {first[True]} are UTF-8, and {first[False]} are not. "
            "Save all of it as UTF-8, or give --encoding."
        )


def table_warnings(pieces: Sequence[Piece | None]) -> Warnings:
    """Add up what was said of the pieces' lines, which are then numbered as in the file."""
    require_one_encoding(pieces)
    warnings, lines = Warnings(), 0
    for piece in filter(None, pieces):
        own = piece.warnings.copy()
        for code, tally in own.tallies.items():
            if all(found := [_LINE.fullmatch(example) for example in tally.examples]):
                numbers = sorted(lines + int(one[1].replace(",", "")) for one in found if one)
                # A whole table names its first such lines.
                shown = len(warnings.tallies[code].examples) if code in warnings.tallies else 0
                tally.examples = [f"line {one:,}" for one in numbers[: EXAMPLES_KEPT - shown]]
        warnings.update(own)
        lines += piece.lines
    return warnings


def _numbered_throughout(pieces: list[Block]) -> Iterator[Block]:
    """The pieces that have items, with their rows numbered as in the whole table."""
    rows = accumulate((one.piece.rows if one.piece else 0 for one in pieces), initial=0)
    items = accumulate((int(one.rows.sum()) for one in pieces), initial=0)
    for piece, rows_before, items_before in zip(pieces, rows, items, strict=False):
        if piece.documents:
            yield numbered_after(piece, rows_before, items_before)


def numbered_after(piece: Block, rows_before: int, items_before: int) -> Block:
    """A piece with its rows numbered as in the whole table, after so many rows and items."""
    file_rows = None
    if piece.file_rows is not None and piece.contents[0].row_ids is None:
        file_rows = piece.file_rows.astype(np.int64) + rows_before
    contents = piece.contents
    if "missing_id" in piece.warnings.tallies:
        contents = [_with_stand_in_ids(one, items_before) for one in contents]
    return replace(piece, file_rows=file_rows, contents=contents)


def _with_stand_in_ids(content: Content, before: int) -> Content:
    found = ((id_, STAND_IN_ID.fullmatch(id_)) for id_ in content.row_ids or ())
    return replace(content, row_ids=[f"(row {before + int(m[1])})" if m else i for i, m in found])


def _add_versions(whole: Block, pieces: list[Block]) -> None:
    whole.labelers = {id_: name for piece in pieces for id_, name in piece.labelers.items()}
    whole.models = sorted({id_ for piece in pieces for id_ in piece.models})
    keys, documents = concatenate(list(_version_keys(whole, pieces))), len(whole.documents)
    distinct, _ = number_keys(keys, (len(whole.labelers) + 1) * documents)
    owner, whole.version_document = np.divmod(distinct, documents)
    whole.version_labeler = owner + REVIEWER


def _version_keys(whole: Block, pieces: list[Block]) -> Iterator[Ints]:
    """For each piece, a number for each version that orders them by labeler and document."""
    owners = {id_: code for code, id_ in enumerate(whole.labelers, 1)}
    documents = {id_: code for code, id_ in enumerate(whole.documents)}
    for piece in pieces:
        # `REVIEWER` indexes the last entry.
        owner = ints([*map(owners.__getitem__, piece.labelers), 0])[piece.version_labeler]
        document = ints(map(documents.__getitem__, piece.documents))[piece.version_document]
        yield owner * len(documents) + document


def _is_dense(whole: Block, pieces: list[Block]) -> bool:
    cells = sum(int(piece.version_rows.sum()) for piece in pieces)
    is_assigned = any(piece.assigned for piece in pieces)
    return not is_assigned and int(whole.version_rows.sum()) <= _SPARSE * cells


def _places(whole: Block, pieces: list[Block]) -> Iterator[Ints]:
    """For each piece, where each of its cells goes."""
    documents = len(whole.documents)
    keys = (whole.version_labeler - REVIEWER) * documents + whole.version_document
    starts, filled = starts_of(whole.version_rows), np.zeros(documents, np.int64)
    codes = {id_: code for code, id_ in enumerate(whole.documents)}
    for piece, own in zip(pieces, _version_keys(whole, pieces), strict=True):
        yield ranges(starts[keys.searchsorted(own)] + filled[own % documents], piece.version_rows)
        filled[ints(map(codes.__getitem__, piece.documents))] += piece.rows


def _add_answers(whole: Block, pieces: list[Block]) -> None:
    cells = int(whole.version_rows.sum())
    for question, first in pieces[0].answers.items():
        parts = [piece.answers[question] for piece in pieces]
        values = list(dict.fromkeys(value for part in parts for value in part.values))
        known = {value: code for code, value in enumerate(values, FIRST_VALUE)}
        codes = np.full(cells, NOT_GIVEN, np.min_scalar_type(-FIRST_VALUE - len(values)))
        confidence, complement = (
            _numbers(cells, [getattr(part, name) for part in parts])
            for name in ("confidence", "complement")
        )
        for part, places in zip(parts, _places(whole, pieces), strict=True):
            recode = np.array([EMPTY, NOT_GIVEN, *map(known.__getitem__, part.values)], codes.dtype)
            codes[places] = recode[part.codes]
            for column, own in ((confidence, part.confidence), (complement, part.complement)):
                if column is not None and own is not None:
                    column[places] = own
        whole.answers[question] = Answers(values, codes, None, confidence, complement, first.column)


def _numbers(cells: int, parts: list[Floats | None]) -> Floats | None:
    return None if all(part is None for part in parts) else np.full(cells, np.nan)


def with_warnings(pieces: Pieces, warnings: Warnings) -> Pieces:
    """The pieces, of which the first also carries what is said of the whole table."""

    def carrying(index: int, block: Block) -> Block:
        if index or block.piece is None:
            return block
        both = warnings.copy()
        both.update(block.piece.warnings)
        return replace(block, piece=replace(block.piece, warnings=both))

    return pieces.changed(carrying)


def empty_piece() -> Block:
    """The block of some rows that are all blank."""
    return Block([], [], ints(), [], {}, ints(), ints(), {}, {}, Warnings())
