"""What the labelers alone would make of each reviewed row, for ordering the suspects."""

from functools import cached_property

import numpy as np

from labelscore.analysis.consensus.dawid_skene import Posterior
from labelscore.analysis.consensus.project_labels import ProjectLabels, load_labels
from labelscore.analysis.consensus.weighing import weigh
from labelscore.labels.arrays import Floats, Ints
from labelscore.scoring.run_labels import BlockPairs
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection


class RowWeights:
    """Weighs all the selected labelers, models too. Nothing is loaded until it is needed."""

    def __init__(self, scored_run: ScoredRun, selection: Selection) -> None:
        self._run = scored_run
        self._selection = selection
        self._posteriors: dict[int, Posterior] = {}

    def probability(self, part: BlockPairs, rows: Ints, classes: Ints) -> Floats:
        """Find the probability of a class on each of these rows of a block.

        The reviewer's labels teach the labelers' confusion matrices, but never on the row itself.
        """
        if not len(rows) or np.count_nonzero(self._selection.labelers) < 2:
            return np.zeros(len(rows))
        if part.matrix not in self._posteriors:
            labels = self._labels.targets.pop(part.matrix)
            is_class = ~labels.target.unrecognized(labels.found)
            given = labels.labelers.take(is_class[labels.labelers.classes])
            self._posteriors[part.matrix] = weigh(given, labels.known_classes(), len(is_class))
        first_row = self._labels.first_rows[part.first_document]
        return self._posteriors[part.matrix].probability_of(first_row + rows, classes)

    @cached_property
    def _labels(self) -> ProjectLabels:
        targets = self._run.targets
        questions = [at for at in self._selection.matrices if targets[at].unit == "row"]
        return load_labels(self._run, self._selection, questions)
