"""Sparse counts by document, labeler, matrix, truth and predicted class. Any filter is a sum."""

from msgspec import Struct

from labelscore.labels.arrays import Ints
from labelscore.labels.warnings import Warnings
from labelscore.scoring.axes import Spelling


class MatrixCounts(Struct):
    """One entry for each cell above zero of each version, in order of document.

    The arrays are as narrow as their values allow: widen them before arithmetic.
    """

    # The classes beyond the declared ones, in order of code.
    found: list[Spelling]
    version: Ints
    truth: Ints
    predicted: Ints
    count: Ints


class Counts(Struct):
    """The counts of one block, or of many merged."""

    # One entry for each document. Its items are its reviewed answers. With no rows it weighs as
    # much as one row, and with no reviewer nothing.
    documents: list[str]
    names: list[str]
    items: Ints
    # How many documents each block holds.
    block_sizes: list[int]
    # Ids and names. A labeler's code is its place here.
    labelers: dict[str, str]
    # The labelers with a label anywhere, reviewed or not.
    active: set[str]
    # One entry for each labeler's version of a reviewed document, in order of document.
    version_document: Ints
    version_labeler: Ints
    version_items: Ints
    # One entry for each axis.
    matrices: list[MatrixCounts]
    warnings: Warnings
    # As in `Block`.
    joined: dict[str, int]
