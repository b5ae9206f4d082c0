"""What accepting labels unseen would lose of each class.

Where one class is rare, a model that never gives it is right nearly always. So a promise about all
the labels says nothing about that class, and it is checked apart.
"""

from collections.abc import Mapping

import numpy as np

from labelscore.analysis.describer import Describer
from labelscore.labels.arrays import Ints
from labelscore.models.confidence import Loss

# Among many classes, one or two lost labels show little.
_FEWEST_LOST = 3


class Losses:
    """Sets wrong labels against the reviewer's `support`, which is by matrix and class code."""

    def __init__(
        self, describer: Describer, support: Mapping[int, Ints], positives: Mapping[int, int]
    ) -> None:
        self._describer, self._support, self._positives = describer, support, positives

    def of(self, matrices: Ints, truth: Ints) -> list[Loss]:
        """List what these wrong labels lose of the positive class, and any class mostly lost."""
        losses = []
        for matrix, support in self._support.items():
            lost = np.bincount(truth[matrices == matrix], minlength=len(support))
            fewest = _FEWEST_LOST if np.count_nonzero(support) > 2 else 1
            is_listed = (2 * lost > support) & (lost >= fewest)
            if (positive := self._positives.get(matrix, len(support))) < len(support):
                is_listed[positive] = support[positive] > 0
            losses += [
                Loss(
                    **dict(self._describer.class_(matrix, code)),
                    matrix=self._describer.matrices[matrix],
                    lost=lost[code],
                    support=support[code],
                )
                for code in is_listed.nonzero()[0].tolist()
            ]
        return sorted(losses, key=lambda one: (-one.lost / one.support, -one.lost))


def are_bearable(losses: list[Loss]) -> bool:
    """Whether no class is mostly lost."""
    return all(2 * one.lost <= one.support for one in losses)
