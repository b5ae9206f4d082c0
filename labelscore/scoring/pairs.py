"""Pairs: each one is a reviewer's label beside a labeler's, and adds one to a cell."""

from dataclasses import dataclass

from labelscore.labels.arrays import Ints
from labelscore.scoring.axes import Spelling

# In place of a span's index: this side has no span.
NO_SPAN = -1


@dataclass(frozen=True)
class Pairs:
    """One matrix's pairs in one block."""

    # The block's classes beyond the declared ones, in order of code.
    found: list[Spelling]
    # The labeler's version, and the two class codes.
    version: Ints
    truth: Ints
    predicted: Ints


@dataclass(frozen=True)
class RowPairs(Pairs):
    # The row within its document, from 0.
    row: Ints


@dataclass(frozen=True)
class SpanPairs(Pairs):
    # Each side's span, as an index into `start` and `end`.
    truth_span: Ints
    predicted_span: Ints
    # The block's spans of this label set, trimmed if the options say so.
    start: Ints
    end: Ints
