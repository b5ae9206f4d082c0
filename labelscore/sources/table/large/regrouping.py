"""Bringing each item's lines together, for a long table that has them in any order.

The lines go to disk twice. First they are sorted into buckets by a hash of their item, so that
one bucket shows where each of its items first comes. Then they are sorted by that place, which
gives the items the order that they have in the file.
"""

from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from labelscore.labels.arrays import Ints, ints, look_up
from labelscore.labels.block import Piece
from labelscore.labels.names import fold
from labelscore.labels.pieces import table_warnings
from labelscore.models.layout import TableLayout
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.items import names_in
from labelscore.sources.table.large.hashing import hash_texts
from labelscore.sources.table.large.rows import LargeTable
from labelscore.sources.table.large.spill import ROW_BITS, Spill, places_in_piece
from labelscore.sources.table.table import Table, first_rows, number_pairs


class Regrouped:
    """A long table as pieces that each have all the lines of their items."""

    def __init__(self, table: LargeTable, layout: TableLayout, sample: Table) -> None:
        """Read the whole table. Its `sample` shows which columns have few values."""
        assert layout.id_column is not None
        self._table, self._id, self._document = table, layout.id_column, layout.document_column
        keys = [layout.document_column, layout.labeler_column, layout.question_column]
        self._keys = list(filter(None, keys))
        self._names = list(dict.fromkeys([self._id, *self._keys, *_other_columns(layout)]))
        # For each column of few values, the code of each value.
        self._codes: dict[str, dict[str, int]] = {
            name: {}
            for name in self._names[1:]
            if name in self._keys or (name != layout.text_column and not sample[name].is_varied)
        }
        self.count = table.count
        by_item, pieces = Spill(self.count), list[Piece]()
        for index in range(table.count):
            lines, piece = table.read(index, partial(self._lines, index))
            pieces.append(piece)
            if lines:
                by_item.add(lines[0], lines[1] % self.count)
        self.warnings = table_warnings(pieces)
        self._in_order = self._by_first_line(by_item)
        self._values = {name: list(codes) for name, codes in self._codes.items()}
        for name in filter(None, [layout.labeler_column, layout.question_column]):
            self._values[name] = _one_spelling(self._values[name])
        self._dictionaries = {name: arrow.from_texts(own) for name, own in self._values.items()}

    def values(self, column: str) -> list[str]:
        """The different labelers or questions, in their order in the file."""
        return list(dict.fromkeys(self._values[column]))

    def read(self, index: int) -> Table | None:
        """The lines of some consecutive items in the order of the file, or None for no lines."""
        if (lines := self._in_order.read(index)) is None:
            return None
        lines = lines.take(arrow.from_numpy(_places(lines).argsort()))
        places = _places(lines)
        columns = {}
        for name, cells in zip(self._names, lines.columns, strict=False):
            if name in self._dictionaries:
                cells = pa.DictionaryArray.from_arrays(cells, self._dictionaries[name], safe=False)
            columns[name] = Column(cells)

        def locate(row: int) -> str:
            return self._table.locate(*divmod(int(places[row]), 1 << ROW_BITS))

        return Table(self._table.file_names[0], columns, locate)

    def _lines(self, index: int, piece: Table) -> tuple[Any, Ints] | None:
        """A piece's lines with their places, and the hash of each one's item."""
        if not len(piece):
            return None
        ids = piece[self._id].as_keys()
        piece.refuse_blanks(self._id, ids.blanks())
        columns, documents = [ids.texts], None
        for name in self._names[1:]:
            if (known := self._codes.get(name)) is None:
                columns.append(piece[name].texts)
                continue
            values, codes = names_in(piece, name) if name in self._keys else piece[name].coded
            recode = np.array([known.setdefault(value, len(known)) for value in values], np.int32)
            columns.append(arrow.from_numpy(codes := look_up(recode, codes)))
            documents = codes if name == self._document else documents
        columns.append(places_in_piece(index, len(piece)))
        batch = pa.record_batch(columns, names=list(map(str, range(len(columns)))))
        return batch, hash_texts(Column(columns[0]).packed(0, len(piece)), documents)

    def _by_first_line(self, by_item: Spill) -> Spill:
        in_order, bounds = Spill(self.count), None
        for lines in filter(None, map(by_item.read, range(self.count))):
            item = Column(lines.column(0)).numbered()
            if self._document:
                item = number_pairs(arrow.to_numpy(lines.column(1)), item)
            first = _places(lines)[first_rows(item)][item]
            if bounds is None:
                # A bucket is a fair sample of the items, so these make pieces of equal size.
                bounds = np.sort(first)[ints(range(1, self.count)) * len(first) // self.count]
            in_order.add(lines, bounds.searchsorted(first, "right"))
        return in_order


def _places(lines: Any) -> Ints:
    places: Ints = arrow.to_numpy(lines.column(lines.num_columns - 1))
    return places


def _other_columns(layout: TableLayout) -> Iterable[str]:
    answers = ([one.name, one.confidence, *one.probabilities] for one in layout.answers)
    return filter(None, [layout.text_column, *chain(*answers), *layout.metadata])


def _one_spelling(names: list[str]) -> list[str]:
    """`Ann` and `ann` are one, also where a piece has only one of them."""
    least = {fold(name): name for name in sorted(names, reverse=True)}
    return [least[fold(name)] for name in names]
