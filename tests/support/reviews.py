"""Simulated reviews of a project whose every row has ground truth."""

from copy import copy
from dataclasses import replace

import numpy as np

import labelscore
from labelscore.analysis.review.drawing import Frame
from labelscore.analysis.review.review import Review
from labelscore.models.results import Filters
from labelscore.scoring.classes import NO_CLASS
from tests.support.tables import as_csv


class GeneratedModel:
    """A model that is about 91% right, and wrong mostly where its confidence is low."""

    def __init__(self, rows, *, is_shuffled=False):
        generator, classes = np.random.default_rng(0), np.array(list("abcd"))
        self.confidence, codes = generator.random(rows), generator.integers(0, 4, rows)
        self.is_right = generator.random(rows) > 0.005 + 0.8 * (1 - self.confidence) ** 9
        self.truth = classes[codes]
        self.predicted = classes[(codes + ~self.is_right * generator.integers(1, 4, rows)) % 4]
        self.accuracy = self.is_right.mean()
        if is_shuffled:
            generator.shuffle(self.confidence)
        self.least_confident = self.confidence.argsort()

    def doubtful_and_random(self, doubtful, others):
        """The least confident rows, and some of the rest at random."""
        rest = np.random.default_rng(1).permutation(self.least_confident[doubtful:])
        return [*self.least_confident[:doubtful], *rest[:others]]

    def seen(self, rows):
        """The ground truth of these rows, and None for the others."""
        return np.where(np.isin(np.arange(len(self.truth)), list(rows)), self.truth, None).tolist()

    def reviewed(self, rows, **keywords):
        """The evaluation in which only these rows have ground truth."""
        truth, predictions = self.seen(rows) if len(rows) else None, {"model": self.predicted}
        confidence = {"model": self.confidence}
        return labelscore.score_answers(truth, predictions, confidence=confidence, **keywords)

    def as_csv(self, rows):
        """The same as a table."""
        lines = zip(self.seen(rows), self.predicted, self.confidence, strict=True)
        header = ["id", "reviewer", "model", "model_confidence"]
        return as_csv([header, *([id_, *line] for id_, line in enumerate(lines))])


class SimulatedReviews:
    """Hides the ground truth of all but some rows, without reading the project again."""

    def __init__(self, scored_run, filters=None):
        self.whole = Review(scored_run, scored_run.selector.select(filters or Filters()))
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


def drawn(evaluation, *size, **asked):
    """The places of the rows that `sample` draws from a table with no ids."""
    ids = evaluation.sample(*size, **asked).to_arrow()["id"].to_pylist()
    return np.array([int(id_.removeprefix("row ")) - 1 for id_ in ids], int)


def holds(intervals, truth):
    """Whether each interval holds its true value."""
    return (intervals.low - 1e-9 <= truth) & (truth <= intervals.high + 1e-9)
