"""The rows of a large table from which its layout is proposed.

They are stretches from all over it. Those cannot show everything, so the table is read through
once if a column is nearly empty in them, or if an item's lines may lie far apart.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from labelscore.labels.arrays import Ints, Mask, ints
from labelscore.labels.model_names import names_truth
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.large.division import sampled_pieces
from labelscore.sources.table.large.hashing import hash_texts
from labelscore.sources.table.large.rows import LargeTable
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.sample import FEWEST_ROWS
from labelscore.sources.table.table import Table

# A reading of the whole table keeps about so many rows, and so many more for each sparse column.
_ROWS, _SPARSE_ROWS = 30_000, 2000
# With fewer filled cells than this, the stretches say too little of a column.
_FEWEST_FILLED = 200
# Stretches from fewer places than this may all have one class, if the table is sorted.
_FEWEST_PLACES = 8
# Of so many labelers, each adds some lines. The reviewer's may be few, and all in one place.
_MOST_LABELERS, _LINES_OF_EACH = 200, 100
_LINES_PER_ITEM = 1.5
_MOST_KEYS = 3
# However long its rows are, a sample takes no more memory than so many pieces.
_MOST_PIECES_KEPT = 4


def sample_by_file(table: LargeTable) -> dict[int, Table]:
    """Sample a table. Each of some of its files, by its number, gives a table."""
    places = sampled_pieces(table.count, table.groups)
    stretches = {at: table.read(at, _detached, is_sample=True)[0] for at in places}
    first = _end_to_end(stretches.values())
    is_too_little = len(places) < min(_FEWEST_PLACES, table.count) or len(first) < _FEWEST_FILLED
    sparse = _sparse_columns(first) if len(first) else []
    keys, labelers = _keys_of_lines(first, table) if len(first) else ([], [])
    if is_too_little or sparse or keys:
        stretches = _read_through(table, sparse, keys, labelers)
    files = sorted({table.file_of(at) for at in places})
    by_file = defaultdict(list)
    for at, rows in stretches.items():
        # The rows of the other files go with those of a neighbour.
        by_file[max(file for file in files if file <= table.file_of(at))].append(rows)
    return {file: _end_to_end(own) for file, own in by_file.items() if any(map(len, own))}


def first_rows_of(table: LargeTable) -> Table:
    """The table's first rows, for comparing with another table's by their order."""
    rows, _ = table.read(0, lambda piece: _rows_of(piece, np.arange(min(len(piece), _ROWS))))
    return _end_to_end([rows])


def rows_with_ids(table: LargeTable, column: str, ids: Column) -> Table:
    """Read the table through for the rows that have one of these ids."""
    wanted = _hashes(ids)

    def matching(piece: Table) -> Table:
        rows = np.isin(_hashes(piece[column]), wanted).nonzero()[0] if len(piece) else ints()
        return _rows_of(piece, rows[:_ROWS])

    return _end_to_end(table.read(at, matching)[0] for at in range(table.count))


def _sparse_columns(sample: Table) -> list[str]:
    fewest = min(_FEWEST_FILLED, len(sample) / 2)
    names = filter(column_names.may_hold_answers, sample.columns)
    return [name for name in names if np.count_nonzero(~sample[name].blanks()) < fewest]


def _keys_of_lines(sample: Table, table: LargeTable) -> tuple[list[str], list[str]]:
    """If an item may have several lines: the columns that may name it, and their labelers."""
    roles = table.division.roles
    truth = roles.get("reviewer") or next(filter(names_truth, sample.columns), None)

    def may_name_labelers(name: str) -> bool:
        values = sample[name].counts.keys()
        if truth and 2 * len(values & sample[truth].counts.keys()) > len(values):
            # A column called `model` holds that model's answers.
            return False
        return column_names.may_name_people(name) or column_names.names_models(name)

    named = [roles[role] for role in ("labeler", "question") if role in roles]
    labelers = list(dict.fromkeys([*named, *filter(may_name_labelers, sample.columns)]))
    if not labelers and ("id" not in roles or sample.is_unique(roles["id"])):
        return [], []
    items = filter(column_names.names_items, sample.columns)
    keys = [roles.get("id"), *items, roles.get("text"), roles.get("question"), *sample.columns]
    distinct = (n for n in dict.fromkeys(keys) if n and len(sample[n].sample) > FEWEST_ROWS)
    few = [name for name in labelers if len(sample[name].sample) <= _MOST_LABELERS]
    return list(distinct)[:_MOST_KEYS], few


def _read_through(
    table: LargeTable, sparse: list[str], keys: list[str], labelers: list[str]
) -> dict[int, Table]:
    """Take rows from every piece. If items have several lines, it takes all those of some."""
    seen: set[tuple[str, str]] = set()
    sizes: list[int] = []

    def choose(piece: Table) -> list[Table]:
        if not len(piece):
            return [_detached(piece)] * (len(keys) + 1)
        # Every piece has to choose the same items.
        sizes.append(len(piece))
        one_in = 1 + max(sizes[0] * table.count // _ROWS, table.count // _MOST_PIECES_KEPT)
        needed = _filled_rows(piece, sparse, table.count) | _first_lines(piece, labelers, seen)
        spread = np.zeros(len(piece), np.bool_)
        spread[np.random.default_rng(0).integers(len(piece), size=len(piece) // one_in + 1)] = True
        masks = [*(_hashes(piece[key]) % one_in == 0 for key in keys), spread | (one_in == 1)]
        return [_rows_of(piece, (mask | needed).nonzero()[0][:_ROWS]) for mask in masks]

    *by_key, spread = zip(*(table.read(at, choose)[0] for at in range(table.count)), strict=True)
    repeating = (own for key, own in zip(keys, by_key, strict=True) if _repeats(own, key))
    return dict(enumerate(next(repeating, spread)))


def _repeats(pieces: Iterable[Table], key: str) -> bool:
    sample = _end_to_end(pieces)
    return bool(len(sample)) and _LINES_PER_ITEM * sample.number_rows([key]).max() < len(sample)


def _filled_rows(piece: Table, sparse: list[str], pieces: int) -> Mask:
    """Some rows for each sparse column. One piece may hold all that it has."""
    chosen = np.zeros(len(piece), np.bool_)
    most = max(_SPARSE_ROWS // pieces, _FEWEST_FILLED // max(len(sparse), 1), FEWEST_ROWS)
    for name in sparse:
        filled = (~piece[name].blanks()).nonzero()[0]
        chosen[filled[:: 1 + len(filled) // (most + 1)]] = True
    return chosen


def _first_lines(piece: Table, labelers: list[str], seen: set[tuple[str, str]]) -> Mask:
    """The first lines of each labeler that no earlier piece has."""
    chosen = np.zeros(len(piece), np.bool_)
    for name in labelers:
        values, codes = piece[name].coded
        for code, value in enumerate(values):
            if (name, value) not in seen and len(seen) < _MOST_LABELERS:
                seen.add((name, value))
                chosen[(codes == code).nonzero()[0][:_LINES_OF_EACH]] = True
    return chosen


def _hashes(ids: Column) -> Ints:
    return hash_texts(ids.as_keys().packed(0, len(ids)))


def _detached(piece: Table) -> Table:
    return _rows_of(piece, np.arange(len(piece)))


def _rows_of(piece: Table, rows: Ints) -> Table:
    """Copy some rows, so that the piece can be let go."""
    columns = {name: _plain(column.take(rows)) for name, column in piece.columns.items()}
    return Table(piece.name, columns, _somewhere, unnamed=piece.unnamed)


def _plain(column: Column) -> Column:
    return Column(column.portable() if column.holds_lists else column.texts)


def _somewhere(_: int) -> str:
    return "a row"


def _end_to_end(pieces: Iterable[Table]) -> Table:
    pieces = list(pieces)
    filled = [piece for piece in pieces if len(piece)] or pieces[:1]
    columns = {}
    for name in filled[0].columns:
        # Where only some pieces have lists, these are read as texts.
        are_lists = all(piece[name].holds_lists for piece in filled)
        cells = [piece[name].portable() if are_lists else piece[name].texts for piece in filled]
        columns[name] = Column(arrow.compact(pa.concat_arrays(cells)))
    unnamed = sorted({place for piece in pieces for place in piece.unnamed})
    rows = range(1, 1 + sum(map(len, filled)))
    return Table(filled[0].name, columns, _somewhere, rows, unnamed)
