"""One column of a table. Python looks at its distinct values, and never at each cell."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelscore.labels.arrays import Floats, Ints, Mask, count_codes, ints, look_up, starts_of
from labelscore.labels.texts import NumberTexts, Texts
from labelscore.sources.table import arrow
from labelscore.sources.table.arrow import Array
from labelscore.sources.table.digits import number_digits
from labelscore.sources.table.threads import map_on_threads
from labelscore.sources.unpacking import Allowance, raise_if_out_of_memory

SAMPLE_ROWS = 2000
# Steps of a large prime spread a sample over the rows, out of step with any pattern in them.
_SAMPLE_STEP = 2_654_435_761
# A column with no more distinct values than this is never taken for ids or free text.
_FEW_VALUES = 20
# Most columns show all their values within this many rows.
_FIRST_ROWS = 20_000
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def spread_rows(rows: int) -> Ints:
    """Some rows from all over a table of this many, in order."""
    if rows <= SAMPLE_ROWS:
        return np.arange(rows)
    return np.sort(np.arange(SAMPLE_ROWS) * _SAMPLE_STEP % rows)


class Coded(NamedTuple):
    """Cells as numbers: the cell of a row is `values[codes[row]]`."""

    values: list[str]
    codes: Ints

    def map(self, change: Callable[[str], str]) -> "Coded":
        """Change each value. Those that become equal share a code."""
        numbers: dict[str, int] = {}
        recode = [numbers.setdefault(change(value), len(numbers)) for value in self.values]
        if len(numbers) == len(self.values):
            return Coded(list(numbers), self.codes)
        return Coded(list(numbers), look_up(np.array(recode, np.int32), self.codes))

    def take(self, rows: Ints) -> "Coded":
        return Coded(self.values, self.codes[rows])

    def where(self, test: Callable[[str], bool]) -> Mask:
        """For each row, whether its value passes."""
        passing = np.fromiter(map(test, self.values), np.bool_)
        return passing.take(self.codes) if passing.any() else np.zeros(len(self.codes), np.bool_)


class Column:
    """Cells of any Arrow type, each of which is read as the text that a CSV file would hold.

    Cells that are coded by a dictionary stay so until `texts` spells them out. That spends the
    `allowance` of the packed file that they came from, if there is one.
    """

    def __init__(self, cells: Array, allowance: Allowance | None = None) -> None:
        self._cells = cells
        self._allowance = allowance

    @property
    def _is_coded(self) -> bool:
        return bool(pa.types.is_dictionary(self._cells.type))

    @property
    def _is_text(self) -> bool:
        return self._cells.type in (pa.string(), pa.large_string(), pa.string_view())

    @property
    def _is_all_integers(self) -> bool:
        return pa.types.is_integer(self._cells.type) and not self._cells.null_count

    @cached_property
    def _id_numbers(self) -> Ints | None:
        """Numbers that are equal just where the cells are, if each cell is an integer or digits."""
        if self._is_all_integers:
            integers: Ints = arrow.to_numpy(self._joined())
            return integers
        return number_digits(self._cells) if self._is_text else None

    def _entries(self) -> tuple["Column", Ints]:
        """Split a dictionary array into its entries and indices. A null gets a blank entry."""
        cells = self._joined()
        entries, indices = arrow.to_texts(cells.dictionary), cells.indices
        if indices.null_count:
            blank = arrow.from_numpy(ints([len(entries)]))[0]
            entries = pa.concat_arrays([entries, arrow.from_texts([""])])
            indices = pc.coalesce(indices.cast(pa.int64()), blank)
        return Column(entries), arrow.to_numpy(indices)

    def _joined(self) -> Array:
        """Join the chunks into one array. That copies them, so it waits until it is needed."""
        cells = self._cells
        if pa.types.is_string(cells.type) or pa.types.is_string_view(cells.type):
            cells = cells.cast(pa.large_string())
        if isinstance(cells, pa.ChunkedArray):
            cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
        self._cells = cells
        return cells

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, row: int) -> str:
        text: str = Column(self._cells.slice(row, 1)).texts[0].as_py()
        return text

    def take(self, rows: Ints) -> "Column":
        is_chunked = len(arrow.chunks_of(self._cells)) > 1
        if is_chunked and pa.types.is_large_string(self._cells.type) and _never_fall(rows):
            return Column(arrow.take_in_order(self._cells, rows))
        try:
            cells = self._joined().take(arrow.from_numpy(rows))
        except pa.ArrowNotImplementedError:
            # Arrow cannot pick rows from some nested types, such as Polars' lists of spans.
            cells = self.texts.take(arrow.from_numpy(rows))
        if pa.types.is_dictionary(cells.type):
            # The dictionary would keep the values of the rows that were left out.
            used = cells.indices.dictionary_encode()
            entries = arrow.to_texts(cells.dictionary).take(used.dictionary)
            cells = pa.DictionaryArray.from_arrays(used.indices, entries, safe=False)
        return Column(cells, self._allowance)

    @property
    def holds_lists(self) -> bool:
        """Whether the column's type says that each cell is a list of answers."""
        return arrow.is_list_of_answers(self._cells.type)

    @cached_property
    def texts(self) -> Array:
        if self._allowance and self._is_coded:
            self._allowance.spend(arrow.spelled_out_bytes(self._joined()))
        return arrow.to_texts(self._joined())

    def portable(self) -> Array:
        """Convert the cells to a plain type that survives being saved as Parquet."""
        type_ = self._cells.type
        if pa.types.is_integer(type_) or pa.types.is_floating(type_) or pa.types.is_boolean(type_):
            return self._cells
        return arrow.to_text_lists(self._joined()) if self.holds_lists else self.texts

    def packed(self, start: int, end: int) -> Texts:
        """Pack a range of rows into the `Texts` that a block keeps, copying them only once."""
        if self._is_all_integers:
            return NumberTexts(arrow.to_numpy(self._joined())[start:end])
        cells = (self.texts if self._is_coded else self._cells).slice(start, end - start)
        chunks = arrow.chunks_of(cells)
        data, ends = zip(*(arrow.text_buffers(Column(one).texts) for one in chunks), strict=True)
        starts = starts_of(ints(map(len, data)))
        for own, offset in zip(ends, starts, strict=True):
            own += offset
        return Texts(b"".join(data), np.concatenate(ends))

    @cached_property
    def coded(self) -> Coded:
        """The distinct values. Every one of them is in some row."""
        return self._code()

    def _code(self) -> Coded:
        entries, indices = (self if self._is_coded else Column(self._encode()))._entries()
        values, codes = entries.texts.to_pylist(), indices.astype(np.int32, copy=False)
        used = count_codes(codes[:_FIRST_ROWS], len(values)) > 0
        if not used.all() and not (used := count_codes(codes, len(values)) > 0).all():
            values, codes = list(compress(values, used)), (used.cumsum(dtype=np.int32) - 1)[codes]
        # Cells that were encoded as texts are distinct already. Others may be equal as texts.
        is_text = pa.types.is_large_string(self._cells.type)
        return Coded(values, codes) if is_text else Coded(values, codes).map(str)

    def _tally(self) -> Counter[str]:
        """How often each value that is not blank occurs."""
        values, codes = self.coded
        counts = zip(values, count_codes(codes, len(values)).tolist(), strict=True)
        return Counter({value: times for value, times in counts if value.strip()})

    def numbered(self) -> Ints:
        """Number the distinct values in order of appearance, and give each row's number."""
        numbers = self._id_numbers
        if numbers is not None and _never_fall(numbers):
            # Equal cells are neighbours, so each change brings a new value.
            codes: Ints = np.zeros(len(numbers), np.int32)
            np.not_equal(numbers[1:], numbers[:-1], out=codes[1:])
            codes.cumsum(out=codes)
        else:
            cells = self if numbers is None else Column(arrow.from_numpy(numbers))
            codes = arrow.to_numpy(cells._encode().indices)
        return codes

    def _encode(self) -> Array:
        if self._is_coded:
            # Entries may be equal as texts, and need not be in order of appearance.
            entries, indices = self._entries()
            return arrow.from_numpy(entries.numbered().take(indices)).dictionary_encode()
        type_ = self._cells.type
        if pa.types.is_integer(type_) or pa.types.is_float64(type_) or pa.types.is_boolean(type_):
            return self._joined().dictionary_encode("encode")
        return self.texts.dictionary_encode()

    @cached_property
    def sample(self) -> Counter[str]:
        """How often each value that is not blank occurs in some rows from all over the column."""
        some = self.take(spread_rows(len(self)))
        if self._is_coded:
            return some._tally()
        return Counter(filter(str.strip, some.texts.to_pylist()))

    @property
    def is_varied(self) -> bool:
        """Whether most cells differ, as in ids, free text or measurements."""
        return len(self.sample) > max(_FEW_VALUES, self.sample.total() / 2)

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each value that is not blank occurs. A varied column gives its sample's."""
        if self.is_varied or len(self) <= SAMPLE_ROWS:
            return self.sample
        return self._tally()

    def contains(self, text: str) -> bool:
        return bool(pc.any(pc.match_substring(self.texts, text)).as_py())

    def blanks(self) -> Mask:
        if self._is_all_integers:
            return np.zeros(len(self), np.bool_)
        if self._is_coded:
            entries, indices = self._entries()
            return entries.blanks().take(indices)
        cells = self._cells if pa.types.is_large_string(self._cells.type) else self.texts
        lengths = (pc.binary_length(arrow.to_texts(chunk)) for chunk in arrow.chunks_of(cells))
        return np.concatenate([np.zeros(0, np.bool_), *(arrow.to_numpy(n) == 0 for n in lengths)])

    def as_keys(self) -> "Column":
        """Trim space and write `1.0` as `1`, so that equal ids are equal texts."""
        if pa.types.is_integer(self._cells.type) or self._id_numbers is not None:
            return self
        # Bytes beyond ASCII are negative here, so one comparison finds them, space and points.
        data = np.frombuffer(arrow.text_buffers(self.texts)[0], np.int8)
        if data.min(initial=127) > ord("."):
            return Column(self.texts)
        keys = pc.utf8_trim_whitespace(self.texts)
        if self.contains(".0"):
            keys = pc.replace_substring_regex(keys, r"^(-?\d+)\.0+$", r"\1")
        return Column(keys)

    def is_unique(self) -> bool:
        """Whether no two cells are equal."""
        if (numbers := self._id_numbers) is not None:
            return bool((numbers[1:] > numbers[:-1]).all() or np.diff(np.sort(numbers)).all())
        return int(self.numbered().max()) + 1 == len(self)

    def numbers(self) -> Floats:
        """Parse numbers with a decimal point or comma, or in percent. Other cells give NaN."""
        if self._is_coded:
            entries, indices = self._entries()
            return entries.numbers().take(indices)
        try:
            numbers = self._joined().cast(pa.float64())
        except pa.ArrowException as error:
            raise_if_out_of_memory(error)
            texts = pc.replace_substring(pc.utf8_trim_whitespace(self.texts), ",", ".")
            texts = pc.replace_substring_regex(texts, r"\s*%$", "e-2")
            is_number = pc.match_substring_regex(texts, _NUMBER)
            numbers = pc.if_else(is_number, texts, arrow.from_texts(["nan"])[0]).cast(pa.float64())
        nan = arrow.from_texts(["nan"]).cast(pa.float64())[0]
        found = arrow.to_numpy(pc.coalesce(numbers, nan))
        return np.where(np.isfinite(found), found, np.nan)


def code_together(columns: Iterable[Column]) -> None:
    """Work out `coded` for several columns at once, on threads."""
    # In Python 3.11 only one thread at a time can be inside a cached property, so it is set here.
    waiting = [column for column in columns if "coded" not in vars(column)]
    for column, coded in zip(waiting, map_on_threads(Column._code, waiting), strict=True):
        column.coded = coded


def _never_fall(numbers: Ints) -> bool:
    return bool((numbers[1:] >= numbers[:-1]).all())
