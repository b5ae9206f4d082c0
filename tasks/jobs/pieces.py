"""Taking a large table's pieces into the store, and counting each while it is in memory."""

from collections.abc import Callable

from msgspec import Struct

from labelscore.errors import errors_within
from labelscore.labels.pieces import Pieces
from labelscore.large_tables import TableScorer
from labelscore.models.header import Header
from labelscore.scoring.pieces import CountedPiece
from labelscore.sources.table.large.spill import Shelf
from labelscore.sources.table.large.unique_ids import Ids, check_ids, summarize_ids
from tasks.jobs.context import JobContext
from tasks.jobs.new_run import CountingBasis, SourceLabels
from tasks.store import codec
from tasks.store.labels import StoredSource
from tasks.store.text import Categories, source_without_text, with_only_categories


class PieceSummary(Struct):
    """What the merge needs of a piece, so that it need not load it."""

    ids: Ids
    # Predictions are sorted into the pieces only once all are stored, so then this is None.
    counted: CountedPiece | None


def write_pieces(
    context: JobContext,
    pieces: Pieces,
    positions: range,
    header: Header,
    basis: CountingBasis,
    categories: Categories | None,
) -> Callable[[int], PieceSummary]:
    """Read, count and store some pieces, and give a function for their summaries.

    A part stores those too, for the process that merges them. With `categories`, no text is kept.
    """
    timing, is_part = context.timing, context.claim.parent_id is not None
    scorer = TableScorer(pieces, header, basis.options, agents=basis.agents)
    summaries = Shelf[PieceSummary]()
    for done, position in enumerate(positions, 1):
        with timing("fetch"):
            piece = pieces.read(position)
            if categories is not None:
                piece = source_without_text(with_only_categories(piece, categories, header), header)
        with timing("count"):
            counted = None if basis.predictions else scorer.count(position, piece)
            summary = PieceSummary(summarize_ids(piece), counted)
        with timing("store"):
            encoded = {position: codec.encode(summary)} if is_part else {}
            labels = {position: codec.encode(piece)}
            context.store.labels.write(context.claim, labels, encoded, done / len(positions))
            if not is_part:
                summaries.put(position, summary)
    return summaries.get


def labels_of_pieces(
    context: JobContext,
    stored: StoredSource,
    name: str,
    basis: CountingBasis,
    summary: Callable[[int], PieceSummary] | None = None,
) -> SourceLabels:
    """Check a table whose pieces are all stored. By default its parts have stored the summaries.

    Raises:
        InputError: An id comes twice.
        NeedsWholeTableError: Its files are not parts of one table, after all.
    """
    labels = context.store.labels
    load = summary or (lambda position: labels.summary(stored.job_id, position, PieceSummary))
    with context.timing("count"), errors_within(name):
        check_ids(labels.pieces(stored), lambda position: load(position).ids, basis.options)

    def counted(position: int) -> CountedPiece:
        own = load(position).counted
        assert own is not None
        return own

    if basis.predictions:
        return SourceLabels(stored)
    return SourceLabels(stored, counted_on=basis, counted_piece=counted)
