"""A page of some chosen pairs, in order of document, matrix, position and labeler."""

import numpy as np

from labelscore.analysis.describer import Describer, extent
from labelscore.analysis.places import Position, describe_places
from labelscore.analysis.portions import Portion
from labelscore.labels.arrays import Ints
from labelscore.models.findings import Item
from labelscore.scoring.run_labels import BlockPairs
from labelscore.scoring.scored_run import ScoredRun


class PairPage:
    """Takes in the chosen pairs of one block or piece after another, and keeps a page of them.

    Blocks come in the page's order, so their items are described at once. Pieces share their
    documents, so until the last one only the codes of the earliest pairs so far are kept.
    """

    def __init__(self, scored_run: ScoredRun, offset: int, limit: int) -> None:
        self._run, self._describer = scored_run, Describer(scored_run)
        self._first, self._last = offset, offset + limit
        # How many pairs were chosen in all.
        self.total = 0
        self._described: list[Item] = []
        # The rows are the pairs' document, matrix, row, labeler, truth and prediction.
        self._earliest: Ints = np.zeros((6, 0), np.int64)

    def add(self, portion: Portion, parts: list[BlockPairs], chosen: list[Ints]) -> None:
        """Take in one block of a portion. `chosen` has the indexes of pairs for each part."""
        if self._run.load_pieces is None:
            first, last = self._first - self.total, self._last - self.total
            self._described += self._describer.page(parts, chosen, first, last)
        elif self._last:
            added = (self._codes(portion, *one) for one in zip(parts, chosen, strict=True))
            codes = np.hstack([self._earliest, *added])
            self._earliest = codes[:, np.lexsort(codes[::-1])[: self._last]]
        self.total += sum(map(len, chosen))

    def ends_within(self, document: int, matrix: int) -> bool:
        """Tell whether the pieces so far fill the page with pairs up to this document's matrix."""
        is_full = self._earliest.shape[1] == self._last > 0
        return is_full and self._earliest[:2, -1].tolist() <= [document, matrix]

    def items(self) -> list[Item]:
        """Describe the pairs on the page."""
        describer, shown = self._describer, self._earliest[:, self._first :].T.tolist()
        positions = [Position(document, matrix, row, row) for document, matrix, row, *_ in shown]
        places = describe_places(self._run, describer, positions)
        return self._described + [
            Item(
                **places[position],
                labeler=describer.labelers[labeler],
                truth=describer.class_(position.matrix, truth),
                predicted=describer.class_(position.matrix, predicted),
                truth_span=None,
                predicted_span=None,
            )
            for position, (*_, labeler, truth, predicted) in zip(positions, shown, strict=True)
        ]

    def _codes(self, portion: Portion, part: BlockPairs, at: Ints) -> Ints:
        if self._earliest.shape[1] == self._last:
            # These rows follow all the earlier pieces', so they lose a tie with the last one kept.
            last_document, last_matrix = self._earliest[:2, -1]
            bound = last_document + (part.matrix < last_matrix)
            at = at[portion.documents[part.document[at]] < bound]
        document, row = portion.in_run(part.document[at], extent(part, at)[0])
        labels = part.labeler[at], part.pairs.truth[at], part.pairs.predicted[at]
        return np.stack([document, np.full_like(row, part.matrix), row, *labels])
