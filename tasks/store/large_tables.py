"""Scoring a stored table piece by piece, where that is how it or its predictions are stored."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import AnyPredictions, LargePredictions, pieces_of
from labelscore.labels.pieces import Pieces
from labelscore.models.options import Options
from labelscore.scoring.reading.record import Reading
from tasks.store.labels import Labels, StoredSource, joining_options
from tasks.store.text_ids import has_digests

if TYPE_CHECKING:
    from labelscore.large_tables import TableScorer


def table_scorer(
    labels: Labels,
    source: StoredSource,
    first_block: Callable[[], Block],
    predictions: Sequence[AnyPredictions],
    options: Options,
    agents: Mapping[str, Options],
    reading: Reading | None = None,
) -> "TableScorer | None":
    """A scorer of the source's pieces, or None if it is scored block by block.

    A small table is one piece if its predictions are large. `reading` is that of a stored run.
    """
    if source.pieces:
        pieces = labels.pieces(source)
    elif source.blocks == 1 and any(isinstance(one, LargePredictions) for one in predictions):
        if not (block := first_block()).table:
            return None
        pieces = Pieces(1, lambda _: block)
    else:
        return None
    # Ids that were stored as digests find their texts again only in the whole table.
    if source.has_text and any(has_digests(next(iter(pieces_of(one)))) for one in predictions):
        return None
    # On demand, so that a process that meets no large table does not load their readers.
    from labelscore.large_tables import TableScorer

    joining = [(one, joining_options(one, options, agents)) for one in predictions]
    own = None if reading else agents
    return TableScorer(pieces, source.header, options, joining, agents=own, reading=reading)
