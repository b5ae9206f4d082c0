"""A large table's rows, a piece at a time, each with a random number that decides if it is held."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from labelscore.analysis.review.lottery import LOTTERIES, tickets
from labelscore.analysis.review.rows import ProjectRows, join_rows, questions_of, rows_of
from labelscore.labels.arrays import Floats, Ints, ints, ranges, starts_of
from labelscore.labels.block import Block
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.labels.item_ids import documents_of
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

# No seed has this lottery, so which rows are held owes nothing to a draw by `sample`.
_OWN_LOTTERY = LOTTERIES + 1


class HeldRows(NamedTuple):
    """Some of a table's rows. Those whose luck is below any limit are a random sample."""

    # A row's key is its place in its document, until `with_ids` and `final_keys` have been used.
    project: ProjectRows
    # From 0 to 1. It depends only on the row's document and place, and so not on the pieces.
    luck: Floats

    def take(self, rows: Ints) -> "HeldRows":
        """Only these rows."""
        return HeldRows(self.project.take(rows), self.luck[rows])


def join_held(parts: Sequence[HeldRows]) -> HeldRows:
    """Lay the rows of one or more parts end to end."""
    project = join_rows([part.project for part in parts])
    return HeldRows(project, np.concatenate([part.luck for part in parts]))


def read_rows(scored_run: ScoredRun, selection: Selection) -> Iterator[tuple[Block, HeldRows]]:
    """Give each piece with all its rows."""
    seen = np.zeros(len(selection.documents), np.int64)
    for answers in scored_run.answers_in_pieces(selection, questions_of(scored_run)):
        sizes = answers.block.rows[answers.block.rows > 0].astype(np.int64)
        documents = answers.document[starts_of(sizes)]
        place = ranges(seen[documents], sizes)
        seen[documents] += sizes
        luck = tickets(place * len(seen) + answers.document, _OWN_LOTTERY)
        yield answers.block, HeldRows(rows_of(scored_run, selection, answers, place), luck)


def with_ids(piece: Block, held: HeldRows, rows: Ints) -> HeldRows:
    """Take some rows of a piece, in order, and key those that have an id by its hash.

    Hashing is slow, which is why it waits until the rows are chosen.
    """
    taken = held.take(rows)
    documents, firsts = documents_of(piece, rows), starts_of(piece.rows)
    distinct, starts, sizes = np.unique(documents, return_index=True, return_counts=True)
    for document, start, size in zip(distinct.tolist(), starts, sizes, strict=True):
        if ids := piece.contents[document].row_ids:
            places = (rows[start : start + size] - firsts[document]).tolist()
            own = ids if size == len(ids) else map(ids.__getitem__, places)
            hashes = ints(crc32(id_.encode(errors="replace")) for id_ in own)
            taken.project.key[start : start + size] = hashes << 32
    return taken


class Documents:
    """Gives rows with no id the keys that they have in the whole table, which needs its sizes."""

    def __init__(self, ids: Sequence[str], sizes: Ints) -> None:
        # The only row of a document goes by that document's id, and other rows by their order.
        is_lone = (sizes == 1) & np.array([id_ != MADE_UP_DOCUMENT for id_ in ids])
        self._first_keys = starts_of(sizes * ~is_lone)
        lone = is_lone.nonzero()[0]
        self._first_keys[lone] = ints(crc32(ids[at].encode(errors="replace")) for at in lone) << 32

    def final_keys(self, project: ProjectRows) -> Ints:
        """The key of each of these rows. Rows whose ids have the same hash share theirs."""
        has_id = project.key >> 32 != 0
        return np.where(has_id, project.key, project.key + self._first_keys[project.document])
