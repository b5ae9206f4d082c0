"""Runs of consecutive blank rows, and which of them are too long to be chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import Ints, Mask, concatenate, ints, narrow, run_starts
from labelscore.scoring.reading.record import RowRange

# A run is long if scattered blanks would give one like it less often than this.
_CHANCE = 0.001
_SHORTEST_RUN, _SHORTEST_LAST_RUN = 5, 3


class Runs(NamedTuple):
    """The runs that may be long, or may go on in the next piece of the table."""

    starts: Ints
    lengths: Ints
    # How many rows are blank, in these runs or not. It is an array of one number.
    blanks: Ints


def find_runs(blank_rows: Ints, rows: int) -> Runs:
    """Find the runs among these ascending rows, of so many in all."""
    firsts = run_starts(blank_rows - np.arange(len(blank_rows)))
    starts, lengths = blank_rows[firsts], np.diff(firsts, append=len(blank_rows))
    kept = (lengths >= _SHORTEST_RUN) | (starts == 0) | (starts + lengths == rows)
    return Runs(narrow(starts[kept]), narrow(lengths[kept]), ints([len(blank_rows)]))


def join_runs(pieces: Sequence[tuple[int, Runs]]) -> Runs:
    """The runs of a whole table, from each piece's first row and runs."""
    starts = concatenate([first + runs.starts.astype(np.int64) for first, runs in pieces])
    ends = starts + concatenate([runs.lengths for _, runs in pieces])
    is_first = np.append(True, starts[1:] != ends[:-1])[: len(starts)]
    starts, ends = starts[is_first], ends[np.roll(is_first, -1)]
    return Runs(starts, ends - starts, ints([sum(int(runs.blanks[0]) for _, runs in pieces)]))


def long_runs(runs: Runs, rows: int) -> list[RowRange]:
    """Choose the runs that are too long to be chance, in a table of so many rows."""
    starts, lengths, (blanks,) = runs

    def chance(of_runs: Mask, length: int) -> float:
        """How likely so many blanks in a row are, going by the rows outside these runs."""
        inside = int(lengths[of_runs].sum())
        return float(((blanks - inside + 1) / (rows - inside + 2)) ** length)

    is_long = np.zeros(len(lengths), np.bool_)
    for length in np.unique(lengths[lengths >= _SHORTEST_RUN]).tolist():
        if rows * chance(lengths >= length, length) < _CHANCE:
            is_long = lengths >= length
            break
    # Work stops early far more often than it pauses, and only one run can be the last.
    is_last = (starts + lengths == rows) & (lengths >= _SHORTEST_LAST_RUN)
    if is_last.any() and chance(is_long | is_last, int(lengths[-1])) < _CHANCE:
        is_long |= is_last
    return list(zip(starts[is_long].tolist(), (starts + lengths)[is_long].tolist(), strict=True))
