"""Counting a large table piece by piece, to the counts that it would have as one block.

Each piece is read and counted as if it were the whole table. The pieces' surveys then decide what
the table's blanks mean, and only a piece that guessed otherwise is counted again.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from labelscore.errors import InputError
from labelscore.labels.block import Block, Piece
from labelscore.labels.pieces import (
    NeedsWholeTableError,
    common_fields,
    numbered_after,
    table_warnings,
)
from labelscore.scoring.adding import add_counts
from labelscore.scoring.block_counter import UNREVIEWED_DOCUMENT, UNREVIEWED_ROWS
from labelscore.scoring.counts import Counts
from labelscore.scoring.reading.blank_cells import UNREVIEWED
from labelscore.scoring.reading.blank_survey import BlankSurvey, TableBlanks
from labelscore.scoring.reading.record import Reading
from labelscore.scoring.scorer import ReadBlock, Scorer

# Gives a piece by its index, with a scorer that has the predictions for it.
LoadPiece = Callable[[int], tuple[Scorer, Block]]


class PieceReading(Struct):
    """How a piece read itself, and what the whole table needs to know of it."""

    reading: Reading
    survey: BlankSurvey
    # For each labeler who has answers here, what was decided of their probabilities.
    probabilities: dict[str, list[str]]
    # Its documents that have no reviewer's version, and its metadata fields.
    unreviewed: list[str]
    fields: list[str]


class CountedPiece(Struct):
    """One piece's counts. One that has no items has none."""

    piece: Piece | None
    own: PieceReading | None = None
    counts: Counts | None = None


def count_piece(scorer: Scorer, block: Block) -> CountedPiece:
    """Count a piece under the reading that it would have alone."""
    piece = block.piece and replace(block.piece, sample=None)
    if not block.documents:
        return CountedPiece(piece)
    cells = scorer.read_cells(block)
    survey, reading = scorer.survey_blanks(cells), cells.reading
    # Only the whole table's blanks can raise a question.
    with suppress(InputError):
        reading = scorer.decide_blanks(TableBlanks([survey], lambda _: cells.block), reading)
    read = scorer.read_blanks(cells._replace(reading=reading))
    counts = scorer.count_read(read)
    lacking = (read.block.reviewer_versions() < 0).nonzero()[0].tolist()
    own = PieceReading(
        reading=reading,
        survey=survey,
        probabilities={id_: _decided_of(id_, cells) for id_ in counts.active},
        unreviewed=[block.documents[index] for index in lacking],
        fields=list(block.row_meta),
    )
    return CountedPiece(piece, own, counts)


def _decided_of(labeler: str, cells: ReadBlock) -> list[str]:
    name, tallies = cells.block.labelers[labeler], cells.decisions.tallies
    # The decisions on probabilities are those that have a line for each message.
    apart = (key for key, one in tallies.items() if one.decision and one.decision.code != key)
    positives = cells.positives.get(labeler, {}).items()
    return sorted([*(key for key in apart if name in tallies[key].examples), *map(str, positives)])


def add_pieces(
    scorer: Scorer, count: int, counted: Callable[[int], CountedPiece], load: LoadPiece
) -> Counts:
    """Give the counts of the table as one block. Each piece's own are asked for twice.

    Raises:
        InputError: A question about the table's blanks.
        NeedsWholeTableError: The pieces took their cells for different things.
    """
    pieces, readings, reviewed = [], dict[int, PieceReading](), set[str]()
    for index, one in enumerate(map(counted, range(count))):
        pieces.append(one.piece)
        if one.own and one.counts:
            readings[index] = one.own
            reviewed.update(set(one.counts.documents).difference(one.own.unreviewed))
    indexes, own = list(readings), list(readings.values())
    table = TableBlanks([one.survey for one in own], lambda at: _cells(load, indexes[at])[1].block)
    reading = scorer.decide_blanks(table, _common_reading(own))
    firsts = accumulate((one.survey.rows for one in own), initial=0)

    def final_counts() -> Iterator[Counts]:
        for index, one, first in zip(indexes, own, firsts, strict=False):
            if _guessed_right(one, reading, first, scorer) and reviewed.isdisjoint(one.unreviewed):
                counts = counted(index).counts
                assert counts is not None
                yield counts
            else:
                piece_scorer, cells = _cells(load, index)
                cells = cells._replace(reading=reading.within(first, one.survey.rows))
                yield piece_scorer.count_read(piece_scorer.read_blanks(cells, reviewed))

    counts = add_counts(final_counts(), scorer.targets(reading))
    warnings = table_warnings(pieces)
    warnings.update(counts.warnings)
    if unreviewed := warnings.tallies.get(UNREVIEWED_DOCUMENT.code):
        unreviewed.count = len(counts.documents) - len(reviewed)
    if warnings.count(UNREVIEWED):
        warnings.tallies.pop(UNREVIEWED_ROWS.code, None)
    kept = common_fields(one.fields for one in own)
    fields = {name: values for name, values in counts.fields.items() if name in kept}
    return replace(counts, reading=reading, warnings=warnings, fields=fields)


def read_pieces(count: int, load: LoadPiece, counts: Counts) -> Iterator[Block]:
    """The pieces of a counted table, with its predictions joined in and its reading applied.

    Their `file_rows` and stand-in ids are those of the whole table.
    """
    reviewed: Collection[str] = {counts.documents[at] for at in counts.version_document.tolist()}
    first = file_rows = 0
    for scorer, block in map(load, range(count)):
        if rows := int(block.rows.sum()):
            cells = scorer.read_cells(block, counts.reading.within(first, rows))
            yield numbered_after(scorer.read_blanks(cells, reviewed).block, file_rows, first)
        first += rows
        file_rows += block.piece.rows if block.piece else 0


def _cells(load: LoadPiece, index: int) -> tuple[Scorer, ReadBlock]:
    scorer, block = load(index)
    return scorer, scorer.read_cells(block)


def _common_reading(pieces: Sequence[PieceReading]) -> Reading:
    """What all the pieces decided of their cells."""
    first, probabilities = pieces[0].reading, dict[str, list[str]]()
    for one in pieces:
        kinds = ({*each.ratings, *each.separators.items()} for each in (one.reading, first))
        others = (
            probabilities.setdefault(id_, own) != own for id_, own in one.probabilities.items()
        )
        if next(kinds) != next(kinds) or any(others):
            raise NeedsWholeTableError
    return first


def _guessed_right(piece: PieceReading, reading: Reading, first: int, scorer: Scorer) -> bool:
    """Whether a piece read its blanks as the table does. Where it has none, only a vote minds."""
    questions = reading.blanks if scorer.options.majority else piece.survey.doubtful
    return all(
        piece.survey.fitted(reading.blanks[id_], id_, first) == piece.reading.blanks.get(id_)
        for id_ in questions
        if id_ in reading.blanks
    )
