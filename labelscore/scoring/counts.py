"""Sparse counts by document, labeler, target, truth and predicted class. A filter is a sum.

These are stored, so a new field needs a default that is right for the runs stored without it.
"""

from msgspec import Struct

from labelscore.labels.arrays import Ints, ints, narrow
from labelscore.labels.warnings import Warnings
from labelscore.scoring.classes import CodeOrText, Spelling
from labelscore.scoring.reading.record import BlankRows, Reading
from labelscore.scoring.scores import Cells

# By labeler and question, the id of the positive class, where the labeler gives its probability.
Positives = dict[str, dict[str, str]]


class TeamCounts(Struct):
    """Some entries of a `MatrixCounts`, divided by the team that had their items."""

    hashes: Ints
    # For each part of an entry: its team's index in `hashes`, the entry's index, and its count.
    team: Ints
    entry: Ints
    count: Ints


class MatrixCounts(Struct):
    """One target's counts: an entry for each cell above zero of each version, in order of version.

    The arrays are as narrow as their values allow: widen them before arithmetic.
    """

    # The classes beyond the declared ones, in order of code.
    found: list[Spelling]
    version: Ints
    truth: Ints
    predicted: Ints
    count: Ints
    # How many items of each document are reviewed, and how many of those each version was given.
    # They are None in a run that was stored in format 1.
    reviewed: Ints | None = None
    given: Ints | None = None
    # The found classes of blocks, by key, that stand for another class.
    aliases: dict[str, CodeOrText] = {}
    # Why a question that is not in the headline could not be scored.
    fault: str | None = None
    # These cover the blocks in which a labeler had only part of a document. See `teams.py`.
    teams: TeamCounts | None = None

    @classmethod
    def of(cls, found: list[Spelling], cells: Cells, reviewed: Ints, given: Ints) -> "MatrixCounts":
        """Keep some cells, whose groups are versions, in as little memory as can be."""
        version, truth, predicted, count = map(narrow, cells)
        return cls(found, version, truth, predicted, count, narrow(reviewed), narrow(given))

    @classmethod
    def unscored(cls, fault: str) -> "MatrixCounts":
        """The counts of a question that could not be scored."""
        return cls([], ints(), ints(), ints(), ints(), fault=fault)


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
    # One entry for each target. A run stored in format 1 has only those of the headline.
    matrices: list[MatrixCounts]
    warnings: Warnings
    # For each labeler whose predictions were joined in: how many of them found their place.
    joined: dict[str, int]
    has_reviewer: bool = True
    # The labelers that the source or a join shows to be models, and those that give confidences.
    models: set[str] = set()
    confident: set[str] = set()
    # For each metadata field, how many items have each value. None where there are too many.
    fields: dict[str, dict[str, int] | None] = {}
    # The classes that the options name and no label does.
    unknown_classes: set[str] = set()
    reading: Reading = Reading(as_written=True)
    blank_rows: BlankRows = BlankRows()
    positives: Positives = {}
    # Whether they are of a table that was counted piece by piece, and so can be sliced that way.
    in_pieces: bool = False
