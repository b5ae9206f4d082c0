"""Sorting predictions into the pieces of a large table, whatever their order.

Both sides' ids go into buckets on disk by their hash, so that one bucket at a time shows which
piece each prediction is for. A piece and its predictions are then joined as any others are.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelscore.errors import InputError, PredictionsError
from labelscore.labels.arrays import ints, starts_of
from labelscore.labels.block import Block
from labelscore.labels.joining.deciding import start_apart
from labelscore.labels.joining.locating import require_as_many
from labelscore.labels.joining.matching import Matcher
from labelscore.labels.joining.placement import Placement
from labelscore.labels.joining.predictions import (
    JOINED_BY_TEXT,
    AnyPredictions,
    Predictions,
    pieces_of,
)
from labelscore.labels.joining.text_pairs import TextPairs
from labelscore.labels.pieces import NeedsWholeTableError, Pieces, table_warnings
from labelscore.labels.texts import as_texts
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.table import arrow
from labelscore.sources.table.column import SAMPLE_ROWS
from labelscore.sources.table.large.hashing import hash_texts
from labelscore.sources.table.large.prediction_rows import PredictionRows
from labelscore.sources.table.large.spill import ROW_BITS, Spill, places_in_piece

# The join is decided in the first piece that has so many predictions.
_ENOUGH_ROWS = 200
# So many pairs of texts that differ can be held, to be weighed together.
_MOST_EDITED = 20_000


class Aligned:
    """One labeler's predictions, for one piece of a table at a time."""

    def __init__(self, predictions: AnyPredictions, table: Pieces, options: Options) -> None:
        """Read both through, and decide how they join.

        Raises:
            NeedsWholeTableError: They are not one for each row, or only their texts can place them.
            PredictionsError: They do not fit.
        """
        self.labeler, self._options, self._table = predictions.labeler, options, table
        self._own = pieces_of(predictions)
        first = next(iter(self._own))
        self._rows, self.placement = PredictionRows(first), first.placement or Placement()
        self._matcher = Matcher(first)
        self.in_order = self.placement.by == "order"
        if not self._can_align(first):
            raise NeedsWholeTableError
        self._sort(options.id_offset or 0)
        decided = self._decide()
        if self._may_be_shifted():
            raise NeedsWholeTableError
        if not self.in_order and decided.offset != (options.id_offset or 0):
            self._sort(decided.offset)
        self.warnings.update(decided.block.warnings)
        # From here on, no piece decides anything of its own.
        self._options = options.model_copy(update={"join": "id", "id_offset": decided.offset})
        if self._matcher.has_texts and options.join is None and not self._texts_agree():
            raise NeedsWholeTableError

    def for_piece(self, index: int, piece: Block) -> Predictions:
        """The predictions for one of the table's pieces, ready to be joined to it."""
        rows = self._by_piece.read(index)
        if self.in_order:
            return self._placed(rows, piece)
        return Predictions(self.labeler, self._rows.block(_sorted_by("place", rows)), self._options)

    def _can_align(self, first: Block) -> bool:
        is_by_text = self._options.join == "text" and self._matcher.has_texts
        if first.spans or is_by_text or any(answers.fault for answers in first.answers.values()):
            return False
        if self.in_order:
            return bool(first.answers)
        contents = [*first.contents, *next(iter(self._table)).contents]
        return self.placement.by == "id" and all(one.row_ids is not None for one in contents)

    def _may_be_shifted(self) -> bool:
        """Whether the ids start one apart and do not all match. One piece cannot tell why."""
        if self.in_order or self._options.join or self._options.id_offset is not None:
            return False
        if self.matched == min(self.size, self.items):
            return False
        head = [next(iter(self._table))]
        return any(start_apart(self._matcher, head, step) for step in (1, -1))

    def _texts_agree(self) -> bool:
        """Whether the texts of all the pieces confirm the join, though a few may be edited."""
        differing: list[tuple[str, str]] = []
        for index in self._matched.nonzero()[0].tolist():
            if (piece := self._table.read(index)).documents:
                pairs = self.for_piece(index, piece).text_pairs(piece)
                differing += map(pairs.pair, pairs.differing())
            if len(differing) > _MOST_EDITED:
                return False
        if not differing:
            return True
        texts, own = map(list, zip(*differing, strict=True))
        pairs, every = TextPairs(texts, own, np.arange(len(own))), list(range(len(own)))
        return not (pairs.have_changed_places(every) or pairs.are_other_items(every, self.matched))

    def _sort(self, offset: int) -> None:
        """Put each prediction into the piece that has its item."""
        self._by_piece, self._unmatched = Spill(self._table.count), list[Any]()
        self._matched = np.zeros(self._table.count, np.int64)
        if self.in_order:
            self._sort_by_order()
        else:
            self._sort_by_id(offset)
        self.matched = int(self._matched.sum())

    def _sort_by_order(self) -> None:
        sizes = ints(int(self._table.read(at).rows.sum()) for at in range(self._table.count))
        self.items, self._matched = int(sizes.sum()), sizes
        for _, rows in self._read_own():
            order = arrow.to_numpy(rows["order"])
            piece = starts_of(sizes).searchsorted(order, "right") - 1
            self._by_piece.add(rows, piece)
        if self.size != self.items and self._matcher.has_texts:
            raise NeedsWholeTableError
        try:
            require_as_many(self.size, self.items, "rows")
        except InputError as error:
            raise PredictionsError(self.labeler, error.message) from None

    def _sort_by_id(self, offset: int) -> None:
        buckets = 1 + max(self._table.count, self._own.count) // 2
        own, items, self.items = Spill(buckets), Spill(buckets), 0
        for block, rows in self._read_own():
            keys = as_texts(Matcher(block).ids)
            own.add(rows.append_column("key", keys.to_arrow()), hash_texts(keys) % buckets)
        for index in range(self._table.count):
            if (piece := self._table.read(index)).documents:
                ids = self._matcher.ids_of(piece)
                keys = as_texts(self._matcher.numbering.shifted(ids, -offset) if offset else ids)
                places = places_in_piece(index, len(keys))
                batch = pa.record_batch({"key": keys.to_arrow(), "place": places})
                items.add(batch, hash_texts(keys) % buckets)
                self.items += len(keys)
        for bucket in range(buckets):
            if rows := own.read(bucket):
                self._match(rows, items.read(bucket), SAMPLE_ROWS // buckets + 1)

    def _match(self, rows: Any, items: Any, most_unmatched: int) -> None:
        """Join one bucket of predictions to the same bucket of the table's items."""
        keys, rows = rows["key"], rows.drop_columns(["key"])
        is_unmatched = np.ones(len(rows), np.bool_)
        if items is not None:
            found = pc.index_in(items["key"], keys)
            places, found = items["place"].filter(found.is_valid()), found.drop_null()
            piece = arrow.to_numpy(places) >> ROW_BITS
            self._by_piece.add(rows.take(found).append_column("place", places), piece)
            self._matched += np.bincount(piece, minlength=len(self._matched))
            is_unmatched[arrow.to_numpy(found)] = False
        self._unmatched.append(
            rows.take(arrow.from_numpy(is_unmatched.nonzero()[0][:most_unmatched]))
        )

    def _read_own(self) -> Iterator[tuple[Block, Any]]:
        """Each piece of the predictions with its rows. What is known of them all is kept."""
        self.size, pieces, warnings, sample = 0, [], Warnings(), []
        for block in map(self._own.read, range(self._own.count)):
            pieces.append(block.piece)
            if block.documents:
                rows = self._rows.batch(block, self.size)
                self.size += len(rows)
                warnings.update(block.warnings)
                step = 1 + len(rows) * self._own.count // SAMPLE_ROWS
                sample.append(rows.take(arrow.from_numpy(np.arange(0, len(rows), step))))
                yield block, rows
        self.warnings = table_warnings(pieces)
        self.warnings.update(warnings)
        self.sample = self._rows.block(pa.concat_batches(sample))

    def _decide(self) -> Predictions:
        """Decide the join on one piece. Predictions that fit no item may show a shift of ids."""
        index = int(np.minimum(self._matched, _ENOUGH_ROWS).argmax())
        rows = self._by_piece.read(index)
        piece = self._table.read(index) if rows else next(iter(self._table))
        if self.in_order:
            return self._placed(rows, piece)
        parts = [*self._unmatched, *([rows.drop_columns(["place"])] if rows else [])]
        return self._for_project(_sorted_by("order", pa.concat_batches(parts)), piece)

    def _placed(self, rows: Any, piece: Block) -> Predictions:
        placed = self._for_project(rows, piece)
        placed.block.warnings = Warnings()
        return placed

    def _for_project(self, rows: Any, piece: Block) -> Predictions:
        own = Predictions(self.labeler, self._rows.block(rows))
        try:
            decided = own.for_project([piece], self._options)
        except PredictionsError:
            # The texts of other pieces might pair off.
            if self._matcher.has_texts:
                raise NeedsWholeTableError from None
            raise
        if decided.block.warnings.count(JOINED_BY_TEXT):
            raise NeedsWholeTableError
        return decided


def _sorted_by(column: str, rows: Any) -> Any:
    return rows and rows.take(arrow.from_numpy(arrow.to_numpy(rows[column]).argsort()))
