"""Checking that no id of a large table comes twice, which no piece can show alone.

Where the ids count up, the pieces' ranges show it. Otherwise their hashes are sorted on disk.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate, pairwise
from string import ascii_letters
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints, concatenate, ints
from labelscore.labels.block import Block
from labelscore.labels.joining.lookup import TextColumn, end_to_end
from labelscore.labels.names import fold
from labelscore.labels.pieces import STAND_IN_ID, NeedsWholeTableError, Pieces
from labelscore.labels.texts import NumberTexts, as_texts
from labelscore.models.options import Options
from labelscore.sources.table import arrow
from labelscore.sources.table.items import MISSING_ID, REPEATED_ID_ADVICE, missing_ids
from labelscore.sources.table.large.hashing import hash_texts
from labelscore.sources.table.large.spill import Spill

# So many hashes are sorted at a time, and so many repeated ones are looked into.
_BUCKET_ROWS, _MOST_LOOKED_INTO = 2_000_000, 10_000
_BEFORE_NUMBER = f"{ascii_letters}_-#/ "


class OverlappingFilesError(NeedsWholeTableError):
    """Files that were taken for parts of one table share ids, so the source must be read anew."""


class Ids(Struct):
    """What a piece's ids show of whether another piece has any of them."""

    items: int
    # How many rows of the file the piece takes up, as in `Piece`.
    rows: int
    # The lowest and the highest of the numbers in them, if each has one.
    bounds: tuple[int, int] | None = None
    # These are kept unless those numbers rise.
    hashes: Ints | None = None
    has_ids: bool = True


def summarize_ids(piece: Block) -> Ids:
    """Describe a piece's ids, which are known to differ from each other."""
    items, rows = int(piece.rows.sum()), piece.piece.rows if piece.piece else 0
    if not piece.documents or piece.file_rows is None or piece.contents[0].row_ids is None:
        # The pieces of a long table have no row numbers, and no item in common.
        return Ids(items, rows, has_ids=False)
    numbers = _numbers([content.row_ids or [] for content in piece.contents])
    if numbers is None:
        return Ids(items, rows, hashes=_hashes(piece))
    in_file = numbers if piece.table_rows is None else numbers[piece.table_rows.argsort()]
    hashes = None if (in_file[1:] > in_file[:-1]).all() else _hashes(piece)
    return Ids(items, rows, (int(numbers.min()), int(numbers.max())), hashes)


def check_ids(pieces: Pieces, summary: Callable[[int], Ids], options: Options) -> None:
    """Refuse a table in which two pieces have the same id.

    Raises:
        OverlappingFilesError: The two are in different files.
    """
    sizes, bounds, rows = [], [], []
    for ids in map(summary, range(pieces.count)):
        sizes.append(ids.items * ids.has_ids)
        rows.append(ids.rows)
        bounds += [ids.bounds] if ids.has_ids else []
    known = sorted(filter(None, bounds))
    if len(known) == len(bounds) and all(one[1] < other[0] for one, other in pairwise(known)):
        return
    spill = Spill(1 + sum(sizes) // _BUCKET_ROWS)
    for index in (index for index, size in enumerate(sizes) if size):
        if (hashes := summary(index).hashes) is None:
            hashes = _hashes(pieces.read(index))
        spill.add(pa.record_batch([arrow.from_numpy(hashes)], ["hash"]), hashes % spill.buckets)
    repeated = concatenate([_repeated(spill.read(bucket)) for bucket in range(spill.buckets)])
    if len(repeated):
        _find_repeat(pieces, repeated, list(accumulate(rows, initial=0)), missing_ids(options))


def _repeated(bucket: Any) -> Ints:
    hashes = np.sort(arrow.to_numpy(bucket.column(0))) if bucket else ints()
    repeated: Ints = np.unique(hashes[1:][hashes[1:] == hashes[:-1]])[:_MOST_LOOKED_INTO]
    return repeated


class _Place(NamedTuple):
    file: str
    row: int


def _find_repeat(pieces: Pieces, hashes: Ints, rows_before: list[int], missing: set[str]) -> None:
    """Look at the ids themselves, since two may share a hash."""
    seen: dict[tuple[str, str], _Place] = {}
    for index in range(pieces.count):
        piece = pieces.read(index)
        if not (piece.documents and piece.piece and piece.file_rows is not None):
            continue
        ids = end_to_end([content.row_ids or [] for content in piece.contents])
        rows = np.isin(hash_texts(ids, _documents(piece)), hashes).nonzero()[0]
        for row in rows[piece.file_rows[rows].argsort()].tolist():
            if fold(id_ := ids[row]) in missing or STAND_IN_ID.fullmatch(id_):
                continue
            document = piece.documents[int(piece.rows.cumsum().searchsorted(row, "right"))]
            place = _Place(piece.piece.file, rows_before[index] + int(piece.file_rows[row]))
            if (first := seen.setdefault((document, id_), place)) is place:
                continue
            if first.file != place.file:
                raise OverlappingFilesError
            within = f" of {quote(place.file)}" if place.file else ""
            raise InputError(
                f"row {first.row:,} and row {place.row:,}{within} have the same id, {quote(id_)}. "
                f"{REPEATED_ID_ADVICE}"
            )


def _numbers(columns: list[TextColumn]) -> Ints | None:
    """The number in each id, such as `17` or `item-17`, or None if one is not like that."""
    if all(isinstance(ids, NumberTexts) for ids in columns):
        return concatenate([ids.numbers for ids in columns if isinstance(ids, NumberTexts)])
    ids = end_to_end(columns)
    texts = as_texts(ids).to_arrow().view(pa.large_string())
    if not ids[0].isdigit():
        texts = pc.ascii_ltrim(texts, _BEFORE_NUMBER)
    with suppress(pa.ArrowInvalid):
        numbers: Ints = arrow.to_numpy(texts.cast(pa.int64()))
        return numbers
    return None


def _hashes(piece: Block) -> Ints:
    ids = end_to_end([content.row_ids or [] for content in piece.contents])
    hashes = hash_texts(ids, _documents(piece))
    if piece.warnings.count(MISSING_ID):
        # Each piece numbers its rows that have no id from 1.
        return hashes[[not STAND_IN_ID.fullmatch(id_) for id_ in ids]]
    return hashes


def _documents(piece: Block) -> Ints:
    """The hash of each row's document."""
    return hash_texts(piece.documents).repeat(piece.rows)
