"""Simulated reviews of a project whose every row has ground truth."""

from copy import copy
from dataclasses import replace

import numpy as np

from labelscore.analysis.review.drawing import Frame
from labelscore.analysis.review.review import Review
from labelscore.models.results import Filters
from labelscore.scoring.classes import NO_CLASS


class SimulatedReviews:
    """Hides the ground truth of all but some rows, without reading the project again."""

    def __init__(self, scored_run):
        self.whole = Review(scored_run, scored_run.selector.select(Filters()))
        self.questions = self.whole.selection.matrices
        self.rows = np.arange(len(self.whole.project.selected))
        self._frame = Frame(self.whole.signals, self.rows, np.zeros(len(self.rows), np.bool_))

    def sample(self, size, seed):
        """The rows that `sample` draws."""
        return self._frame.draw(size, seed)

    def review_of(self, rows):
        """The project's review, had only these rows been reviewed."""
        is_seen, project = np.isin(self.rows, rows), self.whole.project
        questions = {
            index: replace(one, truth=np.where(is_seen, one.truth, NO_CLASS))
            for index, one in project.questions.items()
        }
        review = copy(self.whole)
        review.project, review._stratified = project._replace(questions=questions), {}
        return review

    def estimator(self, rows):
        return self.review_of(rows).estimator(self.questions)


def holds(intervals, truth):
    """Whether each interval holds its true value."""
    return (intervals.low - 1e-9 <= truth) & (truth <= intervals.high + 1e-9)
