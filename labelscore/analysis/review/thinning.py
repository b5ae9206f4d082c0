"""The even part of an uneven review, for figures that weights cannot serve.

An exact binomial test needs every row to have had the same chance of review. So each stratum's
reviewed rows are thinned at random, to the share of the stratum that was reviewed least. What is
left is a plain random sample. After `sample`, that is about seven rows in ten.
"""

import numpy as np

from labelscore.analysis.review.lottery import LOTTERIES, tickets
from labelscore.analysis.review.review import NOT_FOR_SPANS, Review
from labelscore.errors import InputError
from labelscore.labels.arrays import Mask
from labelscore.report.wording import counted
from labelscore.scoring.pairs import RowPairs
from labelscore.scoring.run_labels import BlockPairs
from labelscore.scoring.selection import Selection

_UNEVEN = "The reviewed rows are not like the rest"


class EvenPart:
    """Which rows of a review stand for all the selected rows, with no weights.

    Raises:
        InputError: A stratum has no review, or spans are selected too.
    """

    def __init__(self, review: Review, selection: Selection) -> None:
        if review.selection.matrices != selection.matrices:
            raise InputError(
                f"{_UNEVEN}. {NOT_FOR_SPANS} Take each apart, with --question or --label-set."
            )
        self._document = review.project.document
        # For each question and row, the share of its stratum that is reviewed.
        shares = np.full((len(selection.matrices), len(self._document)), np.nan)
        for own, question in zip(shares, selection.matrices, strict=True):
            rows, strata = review.stratified(question)
            own[rows] = (strata.reviewed / np.maximum(strata.rows, 1))[strata.stratum]
            # No ticket is low enough to keep these.
            own[rows[strata.is_surplus]] = np.inf
        if unknown := int(np.count_nonzero((shares == 0).any(axis=0))):
            raise InputError(
                f"{_UNEVEN}, and say nothing of the {counted(unknown, 'row')} in strata with no "
                "review. Draw from those with `labelscore sample`, and add their review with "
                "--corrections."
            )
        # No seed has this lottery, so the thinning owes nothing to the draw.
        ticket = tickets(review.project.key, LOTTERIES)
        is_kept = ticket * shares < np.nanmin(shares)
        self._is_kept = dict(zip(selection.matrices, is_kept, strict=True))

    def selected(self, part: BlockPairs) -> Mask:
        """Mark those of a block's selected pairs that are in the even part."""
        assert isinstance(part.pairs, RowPairs)
        rows = self._document.searchsorted(part.document) + part.pairs.row
        selected: Mask = part.selected & self._is_kept[part.matrix][rows]
        return selected
