"""The items that labelers differ on most, gathered over a run's portions."""

from typing import NamedTuple

import numpy as np

from labelscore.analysis.agreement.judgments import Judgments
from labelscore.analysis.portions import Portion
from labelscore.labels.arrays import Floats, Ints, run_starts


class Dispute(NamedTuple):
    """One item with its labels, in order of labeler. It is placed as in `Judgments`."""

    document: int
    start: int
    end: int
    labelers: list[int]
    classes: list[int]


class MostDisputed:
    """Keeps a page of the most disputed items. Those that tie are in the run's order."""

    def __init__(self, page: slice) -> None:
        self._page = page
        # How many items are disputed at all.
        self.total = 0
        # An entry for each label of the items so far that are on the page or before it, in order.
        self._disagreement: Floats = np.zeros(0)
        self._rank: Ints = np.zeros(0, np.int64)
        # The rows are the labels' document, start, end, labeler and class.
        self._labels: Ints = np.zeros((5, 0), np.int64)

    def add(
        self, portion: Portion, judged: Judgments, item: Ints, disagreement: Ints | Floats
    ) -> None:
        """Take in a portion's labels. `item` numbers them in order within each document."""
        disputed = disagreement.nonzero()[0]
        self.total += len(disputed)
        if self._page.start == self._page.stop:
            return
        documents = np.zeros(len(disagreement), judged.document.dtype)
        documents[item] = judged.document
        order = np.lexsort((portion.documents[documents[disputed]], -disagreement[disputed]))
        at = np.isin(item, disputed[order[: self._page.stop]]).nonzero()[0]
        document, start = portion.in_run(judged.document[at], judged.start[at])
        _, end = portion.in_run(judged.document[at], judged.end[at])
        added = np.stack([document, start, end, judged.labeler[at], judged.classes[at]])
        self._keep_worst(
            np.hstack([self._labels, added]), np.append(self._disagreement, disagreement[item[at]])
        )

    def page(self) -> list[Dispute]:
        """List the items on the page."""
        is_shown = self._rank >= self._page.start
        items = np.split(self._labels[:, is_shown], run_starts(self._rank[is_shown]), axis=1)[1:]
        return [
            Dispute(document[0], start[0], end[0], labelers, classes)
            for document, start, end, labelers, classes in (one.tolist() for one in items)
        ]

    def _keep_worst(self, labels: Ints, disagreement: Floats) -> None:
        order = np.lexsort((*labels[::-1], -disagreement))
        is_new_item = np.diff(labels[:3, order], prepend=-1).any(axis=0)
        rank = is_new_item.cumsum() - 1
        kept = order[rank < self._page.stop]
        self._labels, self._disagreement = labels[:, kept], disagreement[kept]
        self._rank = rank[: len(kept)]
