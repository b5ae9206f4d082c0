"""Telling whether a table is large, and dividing it if it is."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from labelscore import limits
from labelscore.models.options import Options
from labelscore.sources.named_files import NamedFiles, files_with_labels, members_with_labels
from labelscore.sources.ranged import RangedFile, RemoteFiles, Sizes, local_file
from labelscore.sources.table.formats.files import is_parquet, is_text
from labelscore.sources.table.proposing.tools import tool_of

if TYPE_CHECKING:
    from labelscore.sources.table.beside import OtherTable
    from labelscore.sources.table.large.division import ParquetDivision, TextDivision
    from labelscore.sources.table.large.rows import LargeTable

_START_BYTES = 4096
# A table's pieces are made no smaller than this share of the usual, to match a larger one's.
_SMALLEST_SHARE = 16


def divide(
    data: object,
    options: Options,
    sizes: Sizes,
    *,
    is_source: bool,
    beside: "Sequence[OtherTable]" = (),
) -> "LargeTable | None":
    """Divide a table's files, or give None if it is to be read whole.

    Each piece is later held with its rows of the tables `beside` it. So where those are larger,
    its pieces are smaller.
    """
    files = files_of(data)
    size = sum(file.size for file in files)
    pieces_beside = max((one.large.count for one in beside if one.large), default=0)
    if pieces_beside:
        piece = min(sizes.piece, max(2 * size // pieces_beside, sizes.piece // _SMALLEST_SHARE))
        sizes = Sizes(min(sizes.whole, 2 * piece), piece)
    # Not even a packed file can stand for more than this.
    if limits.UNPACKING_RATIO * size <= sizes.whole:
        return None
    start = files[0].read(0, _START_BYTES)
    is_packed = is_parquet(start) and all(map(_is_named_parquet, files[1:]))
    if not (is_packed or (len(files) == 1 and size > sizes.whole and is_text(start))):
        return None
    # On demand, so that a small table does not wait for them to load.
    from labelscore.sources.table.large.rows import LargeTable

    division: ParquetDivision | TextDivision | None
    if is_packed:
        from labelscore.sources.table.large.parquet_files import divide_parquet

        division = divide_parquet(files, sizes, options, is_source=is_source)
    else:
        from labelscore.sources.table.large.text_files import divide_text

        division = divide_text(files[0], sizes.piece, options, is_source=is_source)
    # A tool's cells are unpacked into columns, which depend on all its rows.
    if division is None or tool_of(division.names):
        return None
    table = LargeTable(files, division, options, is_source=is_source)
    # One process regroups a long table, so only its memory is a reason to divide it.
    is_held = "labeler" in division.roles and table.count * sizes.piece <= limits.WHOLE_TABLE_BYTES
    return None if is_held and not pieces_beside else table


def files_of(data: object) -> Sequence[RangedFile]:
    """The files of labels that some data is, in order. Data in memory has none."""
    if isinstance(data, RemoteFiles):
        return files_with_labels(data.files) if data.is_folder else data.files
    if isinstance(data, Path) and data.is_dir():
        data = NamedFiles({name: data / name for name in members_with_labels(data)})
    if isinstance(data, NamedFiles):
        return [local_file(path, name) for name, path in data.paths.items()]
    return [local_file(data)] if isinstance(data, Path) else []


def _is_named_parquet(file: RangedFile) -> bool:
    return file.name.lower().endswith(".parquet")
