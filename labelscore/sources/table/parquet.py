"""Parquet files, which are measured before they are unpacked.

A few bytes of Parquet can stand for gigabytes: pages are compressed, a run of equal values is
written once, and a dictionary holds a text once for any number of cells. A plain column keeps its
dictionary in memory, and `Column` spends the file's allowance if it ever spells the cells out.
Everything else is counted here.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from labelscore import limits
from labelscore.errors import InputError
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.grid import Grid
from labelscore.sources.table.parquet_pages import Page, read_row_groups
from labelscore.sources.table.records import Records, unreadable
from labelscore.sources.unpacking import Allowance, unpacked_limit

_SOUND = "a sound Parquet file"
_ADVICE = "Remove the columns that repeat a long text or list, or save it as CSV."
_CODABLE_TYPES = ("STRING", "ENUM", "NONE")
_BATCH_ROWS = 1 << 18
# A list or an object is read as its JSON, where each value takes about this much beside its name.
_NESTED_VALUE_BYTES = 8
# The parts of a path that stand for a list, and are no field's name.
_LIST_LEVELS = ("list", "element", "item")


@dataclass
class _Leaf:
    """One of Parquet's own columns. It keeps a list or an object as several of them."""

    index: int
    path: str
    is_text: bool
    # Whether Arrow can read it into a dictionary.
    is_codable: bool
    is_nested: bool
    # Both are by row group.
    pages: list[list[Page]]
    rows: list[int]

    def data_pages(self) -> Iterator[Page]:
        return (page for group in self.pages for page in group if page.encoding is not None)


def parquet_grid(path: Path) -> Grid:
    """The file's columns, which are read when they are asked for."""
    with unreadable(_SOUND), arrow.open_input(path) as file:
        described = parquet.ParquetFile(file)
        metadata, schema = described.metadata, described.schema_arrow
    return Records(schema.names, partial(_load, path, metadata, schema))


def _load(path: Path, metadata: Any, schema: Any, varied: Collection[int]) -> list[Column]:
    size = path.stat().st_size
    allowance = Allowance(unpacked_limit(size), _ADVICE)
    varied_names = {schema.names[place] for place in varied}
    with unreadable(_SOUND), arrow.open_input(path) as file:
        _check_cells(metadata.num_rows * len(schema), limits.PARQUET_CELLS)
        leaves = _read_headers(path, metadata, schema, allowance)
        values = sum(page.values for leaf in leaves for page in leaf.data_pages())
        values = max(values, metadata.num_rows * sum(_fixed_values(one.type) for one in schema))
        _check_cells(values, max(limits.SMALL_PARQUET_CELLS, limits.UNPACKING_RATIO * size))

        texts = [leaf for leaf in leaves if leaf.is_text]
        coded = {leaf.index for leaf in texts if _keeps_dictionary(leaf, varied_names)}
        reader = parquet.ParquetFile(file, metadata=metadata, read_dictionary=sorted(coded))
        repeats = _Repeats(file, metadata, [one for one in texts if one.index not in coded])
        table = pa.concat_tables(_read_parts(reader, repeats, allowance))
        # Reading does not check that the texts are UTF-8.
        table.validate(full=True)
    return [Column(arrow.compact(cells), allowance) for cells in table.columns]


def _read_parts(reader: Any, repeats: "_Repeats", allowance: Allowance) -> Iterator[Any]:
    """Read as many row groups at once as would fit the allowance at their worst.

    Most files are one such part. Measuring takes time, and is left for a group that may not fit.
    """
    groups: list[int] = []
    worst = 0

    def read() -> Any:
        part = reader.read_row_groups(groups)
        spelled = (one for one in part.columns if not pa.types.is_dictionary(one.type))
        allowance.spend(min(worst, sum(one.get_total_buffer_size() for one in spelled)))
        return part

    for group in range(reader.num_row_groups):
        own = repeats.at_worst(group)
        if groups and worst + own > allowance.left:
            yield read()
            groups, worst = [], 0
        groups.append(group)
        if own <= allowance.left:
            worst += own
        else:
            repeats.measure(group, allowance)
    yield read()


def _check_cells(cells: int, limit: int) -> None:
    if cells > limit:
        raise InputError(
            f"it has {cells:,} cells, past the limit of {limit:,} for a file of its size. "
            "Divide it."
        )


def _read_headers(path: Path, metadata: Any, schema: Any, allowance: Allowance) -> list[_Leaf]:
    """Find every page, and spend what its header shows that it will take."""
    with path.open("rb") as file:
        groups = read_row_groups(file, metadata.num_columns)
    flat = {field.name for field in schema if not pa.types.is_nested(field.type)}
    rows, leaves = [group.rows for group in groups], []
    for index, column in enumerate(metadata.schema):
        by_group = [group.pages[index] for group in groups]
        pages = list(chain.from_iterable(by_group))
        leaf = _Leaf(
            index,
            column.path,
            is_text=column.physical_type == "BYTE_ARRAY",
            is_codable=column.logical_type.type in _CODABLE_TYPES
            and not any(page.is_delta for page in pages),
            is_nested=column.path not in flat or column.max_repetition_level > 0,
            pages=by_group,
            rows=rows,
        )
        if any(page.encoding is None and page.values > page.unpacked_bytes for page in pages):
            raise ValueError("a dictionary has more entries than bytes")
        value_bytes = _value_bytes(column, leaf.is_nested)
        allowance.spend(sum(page.unpacked_bytes + page.values * value_bytes for page in pages))
        leaves.append(leaf)
    return leaves


def _value_bytes(column: Any, is_nested: bool) -> int:
    """What each value takes beyond a plain cell, whether or not it is missing."""
    size: int = max(0, column.length) if column.physical_type == "FIXED_LEN_BYTE_ARRAY" else 0
    if not is_nested:
        return size
    names = [part for part in column.path.split(".")[1:] if part not in _LIST_LEVELS]
    return size + _NESTED_VALUE_BYTES + sum(map(len, names))


def _fixed_values(type_: Any) -> int:
    """The values in one cell. A list of fixed size has all of them even where it is missing."""
    inner = sum(_fixed_values(type_.field(place).type) for place in range(type_.num_fields))
    return max(1, inner * getattr(type_, "list_size", 1))


def _keeps_dictionary(leaf: _Leaf, varied_names: Collection[str]) -> bool:
    """Whether to read texts into a dictionary. For ids or free text, building one is slow."""
    if leaf.is_nested or not leaf.is_codable:
        return False
    if leaf.path not in varied_names:
        return True
    # In a long table, they repeat for every labeler.
    entries = sum(page.values for own in leaf.pages for page in own if page.encoding is None)
    codes = [page.values for page in leaf.data_pages() if page.has_codes]
    return len(codes) == len(list(leaf.data_pages())) and 2 * entries <= sum(codes)


class _Repeats:
    """The bytes that texts gain where reading spells them out, beyond those of their pages."""

    def __init__(self, file: Any, metadata: Any, leaves: list[_Leaf]) -> None:
        self._leaves = leaves
        codable = [leaf.index for leaf in leaves if leaf.is_codable]
        # With a buffer, it reads no further than it is asked to.
        self._reader = parquet.ParquetFile(
            file,
            metadata=metadata,
            read_dictionary=codable,
            buffer_size=limits.MIB,
            pre_buffer=False,
        ).reader

    def at_worst(self, group: int) -> int:
        """Their size in a row group, were each text as long as the page that it comes from."""
        by_leaf = (leaf.pages[group] for leaf in self._leaves)
        return sum(_values_up_to_last_repeat(pages) * _longest(pages) for pages in by_leaf)

    def measure(self, group: int, allowance: Allowance) -> None:
        """Spend their real size in a row group, which is found in little memory."""
        for leaf in self._leaves:
            pages = leaf.pages[group]
            if not (values := _values_up_to_last_repeat(pages)):
                continue
            rows = min(values, _BATCH_ROWS)
            if not leaf.is_codable:
                rows = min(rows, _rows_that_fit(pages, leaf.rows[group], allowance))
            for batch in self._reader.iter_batches(rows, [group], [leaf.index], use_threads=False):
                batch.validate(full=True)
                texts = _innermost(batch.column(0))
                is_coded = pa.types.is_dictionary(texts.type)
                allowance.spend(arrow.spelled_out_bytes(texts) if is_coded else texts.nbytes)
                # A missing or empty list counts as a value in a page, and has none here.
                if (values := values - max(len(texts), len(batch))) <= 0:
                    break


def _longest(pages: list[Page]) -> int:
    """No text that repeats is longer than this."""
    sources = (page for page in pages if page.encoding is None or page.shares_prefixes)
    return max((page.unpacked_bytes for page in sources), default=0)


def _rows_that_fit(pages: list[Page], rows: int, allowance: Allowance) -> int:
    """How many average rows fit the allowance, were each text as long as it can be."""
    values = -(-_values_up_to_last_repeat(pages) // max(1, rows))
    row_bytes = max(1, values * _longest(pages))
    allowance.require(row_bytes)
    return allowance.left // row_bytes


def _values_up_to_last_repeat(pages: list[Page]) -> int:
    """A writer gives up its dictionary once that is large, so most pages often repeat nothing."""
    values = last = 0
    for page in pages:
        values += 0 if page.encoding is None else page.values
        if page.has_codes or page.shares_prefixes:
            last = values
    return last


def _innermost(cells: arrow.Array) -> arrow.Array:
    """The values of the one leaf that was read."""
    if isinstance(cells, pa.ExtensionArray):
        return _innermost(cells.storage)
    if pa.types.is_nested(cells.type):
        return _innermost(cells.field(0) if pa.types.is_struct(cells.type) else cells.values)
    return cells
