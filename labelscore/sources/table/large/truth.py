"""Joining ground truth from a file of its own into a table, where either of the two is large."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from labelscore.errors import InputError, PredictionsError, errors_within
from labelscore.labels.block import REVIEWER, Block
from labelscore.labels.joining.predictions import REPEATED_IDS, AnyPredictions
from labelscore.labels.joining.reviews import as_filled_in
from labelscore.labels.keys import Keys
from labelscore.labels.pieces import NeedsWholeTableError, Pieces, with_warnings
from labelscore.models.options import Options
from labelscore.sources.source import Source
from labelscore.sources.table.large.aligning import Aligned
from labelscore.sources.table.large.opening import labels_of
from labelscore.sources.truth import blaming_truth, no_common_ids


def with_truth_in_pieces(
    source: Source, truth: AnyPredictions, name: str, options: Options
) -> Source:
    """Make a file the ground truth of a table. That reads both through.

    Raises:
        NeedsWholeTableError: The file reviews only some rows, or cannot be joined piece by piece.
    """
    if not (source.pieces or (source.blocks == 1 and source.read_block(0).table)):
        raise NeedsWholeTableError
    pieces = source.pieces or Pieces(1, source.read_block)
    try:
        aligned = Aligned(truth, pieces, options)
    except PredictionsError as error:
        raise InputError(f"{name}: {error.problem}", error.choices) from None
    is_review = aligned.placement.is_review
    if is_review and aligned.items > aligned.size:
        raise NeedsWholeTableError
    with errors_within(source.name), blaming_truth(name):
        if not aligned.matched:
            raise no_common_ids(name, next(iter(pieces)))
        if aligned.matched > aligned.size:
            raise PredictionsError(aligned.labeler, REPEATED_IDS)
    sample = labels_of(aligned.sample)
    sample.answers = Keys(source.header).by_question(sample.answers)
    sample.labelers, sample.version_labeler = {}, np.full(len(sample.documents), REVIEWER)

    def joined(index: int, piece: Block) -> Block:
        if not piece.documents:
            return piece
        with errors_within(source.name), blaming_truth(name):
            labels = aligned.for_piece(index, piece)
            if is_review:
                labels = labels.like(as_filled_in(labels.block, blanks_are_unreviewed=False))
            piece = labels.join_as_reviewer(piece, source.header)
        return structs.replace(
            piece, piece=piece.piece and structs.replace(piece.piece, sample=sample)
        )

    reviewed = pieces.changed(joined)
    source = replace(source, reviewer=None, plan=None, divisible=False)
    if source.pieces is None:
        return replace(source, read=lambda *_: reviewed.read(0), warnings=aligned.warnings)
    reviewed = with_warnings(reviewed, aligned.warnings)
    return replace(source, read=lambda *_: reviewed.whole(), pieces=reviewed)
