"""Parquet files, which are measured before they are unpacked.

A few bytes of Parquet can stand for gigabytes: pages are compressed, a run of equal values is
written once, and a dictionary holds a text once for any number of cells. A plain column keeps its
dictionary in memory, and `Column` spends the file's allowance if it ever spells the cells out.
Everything else is counted here.
"""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import parquet

from labelscore import limits
from labelscore.errors import InputError
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.formats.parquet_pages import (
    DELTA_BYTE_ARRAY,
    DELTA_LENGTH_BYTE_ARRAY,
    DICTIONARY_CODES,
    Page,
    RowGroup,
    read_chunks,
    read_row_groups,
)
from labelscore.sources.table.formats.records import from_schema, unreadable
from labelscore.sources.table.grid import Grid
from labelscore.sources.unpacking import Allowance, unpacked_limit

SOUND = "a sound Parquet file"
ADVICE = "Remove the columns that repeat a long text or list, or save it as CSV."
_BATCH_ROWS = 1 << 18
# A list or an object is read as its JSON, where each value takes about this much beside its name.
_NESTED_VALUE_BYTES = 8
# The parts of a path that stand for a list, and are no field's name.
_LIST_LEVELS = ("list", "element", "item")


class Footer(NamedTuple):
    """What a file says of itself at its end."""

    metadata: Any
    schema: Any
    # As `read_chunks` gives them.
    chunks: list[Any]

    def check_declared_cells(self, size: int) -> None:
        """Refuse a file of this size if its rows alone make too many cells."""
        row = sum(_fixed_values(field.type) for field in self.schema)
        _check_cells(self.metadata.num_rows * row, _most_cells(size))


def read_footer(file: Any) -> Footer:
    """Read the footer of an Arrow file."""
    described = parquet.ParquetFile(file)
    return Footer(described.metadata, described.schema_arrow, read_chunks(file))


def parquet_grid(path: Path) -> Grid:
    """Read the file's schema. Its columns are read when they are asked for."""
    with unreadable(SOUND), arrow.open_input(path) as file:
        footer = read_footer(file)
        return from_schema(footer.schema, footer.metadata.num_rows, partial(_load, path, footer))


def _load(path: Path, footer: Footer, varied: Collection[int]) -> list[Column]:
    size = path.stat().st_size
    allowance = Allowance(unpacked_limit(size), ADVICE)
    with unreadable(SOUND), arrow.open_input(path) as file:
        _check_cells(footer.metadata.num_rows * len(footer.schema), limits.PARQUET_CELLS)
        footer.check_declared_cells(size)
        reader = GroupReader(file, footer, range(len(footer.chunks)), varied, allowance)
        return as_columns(reader.read_all(), allowance)


def as_columns(table: Any, allowance: Allowance) -> list[Column]:
    """The columns of rows that were read."""
    # Reading does not check that the texts are UTF-8.
    table.validate(full=True)
    return [Column(arrow.compact(cells), allowance) for cells in table.columns]


class GroupReader:
    """Reads some row groups of an Arrow file. The `varied` columns hold ids or text."""

    def __init__(
        self,
        file: Any,
        footer: Footer,
        numbers: range,
        varied: Collection[int],
        allowance: Allowance,
    ) -> None:
        metadata, schema = footer.metadata, footer.schema
        self._file, self._metadata, self.allowance = file, metadata, allowance
        self._groups = groups = read_row_groups(file, footer.chunks, numbers, metadata.num_columns)
        values = sum(_count_values(pages) for group in groups for pages in group.pages)
        _check_cells(values, _most_cells(file.size()))

        varied_names = {name for place, name in enumerate(schema.names) if place in varied}
        flat = {field.name for field in schema if not pa.types.is_nested(field.type)}
        # Parquet keeps a list or an object as several columns of its own, which it calls leaves.
        # A leaf of texts is read as a dictionary or spelled out, and some can only be spelled out.
        self._coded: list[int] = []
        # For each leaf that is spelled out, whether it could be coded.
        self._spelled: dict[int, bool] = {}
        for index, leaf in enumerate(metadata.schema):
            pages = [page for group in groups for page in group.pages[index]]
            is_nested = leaf.path not in flat or leaf.max_repetition_level > 0
            allowance.spend(_unpacked_bytes(leaf, pages, is_nested))
            if leaf.physical_type == "BYTE_ARRAY":
                is_codable = _is_codable(leaf, pages)
                is_repetitive = leaf.path not in varied_names or _mostly_repeats(pages)
                if is_codable and is_repetitive and not is_nested:
                    self._coded.append(index)
                else:
                    self._spelled[index] = is_codable

    def read_all(self) -> Any:
        """Read the row groups as one Arrow table."""
        return pa.concat_tables(self._read_parts())

    def read_batches(self, rows: int) -> Iterator[Any]:
        """Read the row groups in batches of up to so many rows, holding only one."""
        for group in self._groups:
            if self._worst_bytes(group) > self.allowance.left:
                self._measure(group)
        numbers = [group.number for group in self._groups]
        yield from self._buffered(self._coded).iter_batches(rows, numbers, use_threads=False)

    def _read_parts(self) -> Iterator[Any]:
        """Read as many row groups at once as would fit the allowance at their worst.

        Most files are one such part. Measuring takes time, and is left for a group that may not.
        """
        allowance, is_local = self.allowance, isinstance(self._file, pa.OSFile)
        reader = parquet.ParquetFile(
            self._file, metadata=self._metadata, read_dictionary=self._coded, pre_buffer=is_local
        )
        waiting: list[int] = []
        worst = 0
        # Not every version of Arrow can read lists of categories from several row groups at once.
        nested = (str(type_) for type_ in reader.schema_arrow.types if pa.types.is_nested(type_))
        is_one_by_one = any("dictionary<" in type_ for type_ in nested)

        def read() -> Any:
            # A remote file is read by Python, which Arrow's threads must not call into.
            part = reader.read_row_groups(waiting, use_threads=is_local)
            plain = (one for one in part.columns if not pa.types.is_dictionary(one.type))
            allowance.spend(min(worst, sum(one.get_total_buffer_size() for one in plain)))
            return part

        for group in self._groups:
            own = self._worst_bytes(group)
            if waiting and (is_one_by_one or worst + own > allowance.left):
                yield read()
                waiting, worst = [], 0
            waiting.append(group.number)
            if own <= allowance.left:
                worst += own
            else:
                self._measure(group)
        yield read()

    def _worst_bytes(self, group: RowGroup) -> int:
        return sum(_worst_bytes(group.pages[index]) for index in self._spelled)

    def _measure(self, group: RowGroup) -> None:
        probe = self._buffered([index for index, codable in self._spelled.items() if codable])
        for index, is_codable in self._spelled.items():
            _measure(probe.reader, group, index, self.allowance, is_codable=is_codable)

    def _buffered(self, coded: list[int]) -> Any:
        """With a buffer, a reader reads no further than it is asked to."""
        return parquet.ParquetFile(
            self._file,
            metadata=self._metadata,
            read_dictionary=coded,
            buffer_size=limits.MIB,
            pre_buffer=False,
        )


def _measure(
    probe: Any, group: RowGroup, index: int, allowance: Allowance, *, is_codable: bool
) -> None:
    """Spend the real size of a leaf's repeated texts, which is found in little memory."""
    if not (values := _values_up_to_last_repeat(group.pages[index])):
        return
    rows = min(values, _BATCH_ROWS)
    if not is_codable:
        # Each batch is spelled out, so it has only as many average rows as fit at their worst.
        row_bytes = _worst_bytes(group.pages[index]) // max(1, min(values, group.rows)) + 1
        allowance.require(row_bytes)
        rows = min(rows, allowance.left // row_bytes)
    for batch in probe.iter_batches(rows, [group.number], [index], use_threads=False):
        batch.validate(full=True)
        texts = _innermost(batch.column(0))
        is_coded = pa.types.is_dictionary(texts.type)
        allowance.spend(arrow.spelled_out_bytes(texts) if is_coded else texts.nbytes)
        # A missing or empty list counts as a value in a page, and has none here.
        if (values := values - max(len(texts), len(batch))) <= 0:
            break


def _most_cells(size: int) -> int:
    return max(limits.SMALL_PARQUET_CELLS, limits.UNPACKING_RATIO * size)


def _check_cells(cells: int, limit: int) -> None:
    if cells > limit:
        raise InputError(
            f"it has {cells:,} cells, past the limit of {limit:,} for a file of its size. "
            "Divide it."
        )


def _unpacked_bytes(leaf: Any, pages: list[Page], is_nested: bool) -> int:
    """Count a leaf's pages, and what each value takes beyond a plain cell even if it is missing."""
    if any(page.encoding is None and page.values > page.unpacked_bytes for page in pages):
        raise ValueError("a dictionary has more entries than bytes")
    value_bytes: int = max(0, leaf.length) if leaf.physical_type == "FIXED_LEN_BYTE_ARRAY" else 0
    if is_nested:
        names = [part for part in leaf.path.split(".")[1:] if part not in _LIST_LEVELS]
        value_bytes += _NESTED_VALUE_BYTES + sum(map(len, names))
    return sum(page.unpacked_bytes + page.values * value_bytes for page in pages)


def _fixed_values(type_: Any) -> int:
    """Count the values in one cell. A list of fixed size has them all even where it is missing."""
    inner = sum(_fixed_values(type_.field(place).type) for place in range(type_.num_fields))
    return max(1, inner * getattr(type_, "list_size", 1))


def _count_values(pages: list[Page]) -> int:
    return sum(page.values for page in pages if page.encoding is not None)


def _is_codable(leaf: Any, pages: list[Page]) -> bool:
    """Whether Arrow can read these texts into a dictionary."""
    is_delta = any(page.encoding in (DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY) for page in pages)
    return leaf.logical_type.type in ("STRING", "ENUM", "NONE") and not is_delta


def _mostly_repeats(pages: list[Page]) -> bool:
    """Whether ids or free text are worth a dictionary, as they are in a long table."""
    entries = sum(page.values for page in pages if page.encoding is None)
    codes = sum(page.values for page in pages if page.encoding in DICTIONARY_CODES)
    return 2 * entries <= codes == _count_values(pages)


def _worst_bytes(pages: list[Page]) -> int:
    """Count the bytes of the repeated texts, were each as long as the page that it comes from."""
    sources = (page.unpacked_bytes for page in pages if page.encoding in (None, DELTA_BYTE_ARRAY))
    return _values_up_to_last_repeat(pages) * max(sources, default=0)


def _values_up_to_last_repeat(pages: list[Page]) -> int:
    """A writer gives up its dictionary once that is large, so most pages often repeat nothing."""
    repeating = (*DICTIONARY_CODES, DELTA_BYTE_ARRAY)
    ends = (end for end, page in enumerate(pages, 1) if page.encoding in repeating)
    return _count_values(pages[: max(ends, default=0)])


def _innermost(cells: arrow.Array) -> arrow.Array:
    """Find the values of the one leaf that was read."""
    if isinstance(cells, pa.ExtensionArray):
        return _innermost(cells.storage)
    if pa.types.is_nested(cells.type):
        return _innermost(cells.field(0) if pa.types.is_struct(cells.type) else cells.values)
    return cells
