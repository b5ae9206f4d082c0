"""The metadata fields of a run: their values, and which items have which."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce

import numpy as np

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints, Mask, count_codes, ints, look_up, narrow, starts_of
from labelscore.labels.block import Block
from labelscore.labels.metadata import NO_VALUE, MetadataColumn
from labelscore.labels.names import Names, by_number, fold
from labelscore.models.results import MetadataField
from labelscore.scoring.layout import KeptItems, Slices

# For each field, how many items have each value. None where there are too many values.
FieldCounts = dict[str, dict[str, int] | None]
# Each field with the values that it may have. A blank value stands for having none.
Conditions = tuple[tuple[str, tuple[str, ...]], ...]

_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def count_fields(block: Block) -> FieldCounts:
    """Count the values of a block's fields."""
    parts: list[FieldCounts] = []
    for name, column in [*block.meta.items(), *block.row_meta.items()]:
        values = column.values
        if len(values) > limits.SLICES:
            parts.append({name: None})
        elif values:
            counts = count_codes(column.codes, 1 + len(values))[1:].tolist()
            parts.append({name: {one: n for one, n in zip(values, counts, strict=True) if n}})
    return merge_fields(parts)


def merge_fields(parts: Iterable[FieldCounts]) -> FieldCounts:
    """Add up the counts of several blocks' fields."""
    merged: FieldCounts = {}
    for part in parts:
        for name, added in part.items():
            counts = merged.setdefault(name, {})
            if counts is None or added is None or len(counts.keys() | added) > limits.SLICES:
                merged[name] = None
            else:
                counts.update({value: counts.get(value, 0) + n for value, n in added.items()})
    return merged


class MetadataFields:
    """A run's fields. Values that differ only in letter case or space are one value."""

    def __init__(self, counts: FieldCounts) -> None:
        self.listed = [
            MetadataField(name=name, values=values and _commonest_first(values))
            for name, values in sorted(counts.items())
        ]
        self._names = Names("metadata field", [field.name for field in self.listed])

    def find(self, name: str) -> MetadataField:
        """The field of this name. An unknown name is an error."""
        try:
            return self.listed[self._names.require(name)]
        except InputError as error:
            raise InputError(
                f"{error} A column is not kept as a field if it is scored, is an id, or holds free "
                "text or too many different values."
            ) from None

    def values_of(self, name: str) -> list[str]:
        """A field's values in order of code, from 1. Too many to slice by is an error."""
        if (values := self.find(name).values) is None:
            raise InputError(
                f"The field {quote(name)} has more than the limit of {limits.SLICES:,} values to "
                "give scores for. Choose a field with fewer, or select some values with --where."
            )
        return list(values)

    def conditions(self, where: Iterable[str]) -> Conditions:
        """Parse `--where` filters of the form NAME=VALUE. An unknown value is an error."""
        chosen: dict[str, dict[str, None]] = {}
        for text in where:
            field, value = self._split(text)
            if value and field.values is not None:
                known = Names(f"value of {quote(field.name)}", list(field.values))
                value = known.ids[known.require(value)]
            chosen.setdefault(field.name, {})[value] = None
        return tuple((name, tuple(values)) for name, values in chosen.items())

    def slices(self, block: Block, name: str) -> Slices:
        """The code of each of a block's items in a field: 0 for no value, else as `values_of`."""
        codes = {fold(value): code for code, value in enumerate(self.values_of(name), 1)}
        rows, documents = _item_codes(block, self.find(name).name, lambda key: codes.get(key, 0))
        return Slices(rows, documents, 1 + len(codes))

    def _split(self, text: str) -> tuple[MetadataField, str]:
        # A field's own name may hold the sign.
        names = (name for name in self._names.ids if text.startswith(f"{name}="))
        name = max(names, key=len, default=text.partition("=")[0])
        if name == text:
            raise InputError(f"{quote(text)} is not NAME=VALUE, such as lang=de.")
        return self.find(name), text[len(name) + 1 :].strip()


class ItemFilter:
    """Finds the items that meet some conditions, in one block after another."""

    def __init__(self, conditions: Conditions) -> None:
        self._wanted = {name: {fold(one): one for one in values} for name, values in conditions}
        self._met: set[tuple[str, str]] = set()

    def kept(self, block: Block) -> KeptItems | None:
        """The block's items that meet the conditions, or None if there are no conditions."""
        return reduce(_both, (self._kept_by(block, name) for name in self._wanted), None)

    def check_values(self) -> None:
        """Refuse a value that no block had. A field with too many to list is checked only here."""
        for name, wanted in self._wanted.items():
            for key, value in wanted.items():
                if key and (name, key) not in self._met:
                    raise InputError(f"No item has the value {quote(value)} in {quote(name)}.")

    def _kept_by(self, block: Block, name: str) -> KeptItems:
        wanted = self._wanted[name]

        def code_of(key: str) -> int:
            if key not in wanted:
                return 2
            self._met.add((name, key))
            return 1

        is_kept = np.array(["" in wanted, True, False])
        return KeptItems(*(is_kept[codes] for codes in _item_codes(block, name, code_of)))


def within_documents(block: Block, kept: KeptItems | None, documents: Mask) -> KeptItems | None:
    """Narrow the kept items to those of some documents."""
    if documents.all():
        return kept
    return _both(kept, KeptItems(documents.repeat(block.rows), documents))


def _both(one: KeptItems | None, other: KeptItems) -> KeptItems | None:
    return KeptItems(one.rows & other.rows, one.documents & other.documents) if one else other


def value_order(
    value: str | None, listed: Sequence[str] = ()
) -> tuple[int, float, list[str | int]]:
    """A key that sorts a field's values: those `listed`, numbers, words, and last no value."""
    if value is None:
        return 3, 0, []
    if value in listed:
        return 0, listed.index(value), []
    return (
        (1, float(value), [value]) if _NUMBER.fullmatch(value) else (2, 0, by_number(fold(value)))
    )


def _commonest_first(counts: Mapping[str, int]) -> dict[str, int]:
    """Each value under its commonest spelling."""
    spellings: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for value in sorted(counts, key=lambda value: (-counts[value], value)):
        totals[spellings.setdefault(fold(value), value)] += counts[value]
    return dict(totals.most_common())


def _item_codes(block: Block, name: str, code_of: Callable[[str], int]) -> tuple[Ints, Ints]:
    """A code for each row and each document, from its folded value.

    A row with no value has its document's, and a document with none has that of its only row.
    """

    def recoded(columns: Mapping[str, MetadataColumn], items: int) -> Ints:
        if name not in columns:
            return np.full(items, NO_VALUE, np.int8)
        table = ints([NO_VALUE, *(code_of(fold(value)) for value in columns[name].values)])
        return look_up(narrow(table), columns[name].codes)

    rows = recoded(block.row_meta, int(block.rows.sum()))
    documents = recoded(block.meta, len(block.documents)).astype(np.int64)
    if name in block.meta:
        rows = narrow(np.where(rows == NO_VALUE, documents.repeat(block.rows), rows))
    from_row = (block.rows == 1) & (documents == NO_VALUE)
    documents[from_row] = rows[starts_of(block.rows)[from_row]]
    return rows, documents
