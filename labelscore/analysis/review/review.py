"""A selection's review: its strata, and the estimator of its scores."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from labelscore.analysis.review.basis import Basis, Spread
from labelscore.analysis.review.rows import ProjectRows, load_rows
from labelscore.analysis.review.scores import Estimator
from labelscore.analysis.review.signals import Signals, find_signals
from labelscore.analysis.review.strata import Strata, stratify
from labelscore.analysis.review.weights import Weighted, together, weigh
from labelscore.errors import InputError
from labelscore.labels.arrays import Ints
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

NOT_FOR_SPANS = "Samples and estimates are of rows' answers, and do not apply to spans."


class Review:
    """Loads a project's rows once, and stratifies each question when it is asked for."""

    def __init__(self, scored_run: ScoredRun, selection: Selection) -> None:
        self.scored_run, self.selection = scored_run, selection
        self._stratified: dict[int, tuple[Ints, Strata]] = {}

    @cached_property
    def project(self) -> ProjectRows:
        """Every row of the project."""
        return load_rows(self.scored_run, self.selection)

    def in_full(self) -> "Review":
        """The same review, with estimates that come from `project`. This one is that already."""
        return self

    @cached_property
    def signals(self) -> Signals:
        """What is known of every row without the review."""
        return find_signals(self.project)

    def stratified(self, question: int) -> tuple[Ints, Strata]:
        """The selected rows on which any labeler answered a question, and their strata."""
        if question not in self._stratified:
            self._stratified[question] = self._stratify(question)
        return self._stratified[question]

    def followed(self, questions: Sequence[int]) -> list[str]:
        """Name the signals that the review of these questions clearly followed."""
        names = (name for one in questions for name in self.stratified(one)[1].followed)
        return list(dict.fromkeys(names))

    def basis(self) -> Basis:
        """Count what the estimates of the selection's `matrices` rest on."""
        project, questions = self.project, self.selection.matrices
        is_surplus = np.zeros_like(project.selected)
        for rows, strata in map(self.stratified, questions):
            is_surplus[rows] |= strata.is_surplus
        spread = Spread(len(self.selection.documents))
        spread.add(project, questions)
        most = max(len(self.stratified(question)[1].rows) for question in questions)
        return Basis(spread, most, int(is_surplus.sum()))

    def is_partial(self) -> bool:
        """Whether the selection's `matrices` have both reviewed rows and others."""
        strata = [self.stratified(question)[1] for question in self.selection.matrices]
        reviewed = sum(one.reviewed.sum() for one in strata)
        return bool(0 < reviewed < sum(one.rows.sum() for one in strata))

    def weighted(self, questions: Sequence[int]) -> Weighted:
        """The selected labelers' answers to these questions, with their weights."""
        labelers, own = self.selection.labelers, self.project.questions
        return together([weigh(own[one], labelers, *self.stratified(one)) for one in questions])

    def keep_shared_rows(self, labelers: Sequence[int]) -> None:
        """Narrow the selected rows to those that each of these labelers had."""
        selected, codes = self.project.selected, np.arange(len(self.selection.labelers))
        questions = [self.project.questions[at] for at in self.selection.matrices]
        for labeler in labelers:
            answered = [question.answered_rows(codes == labeler) for question in questions]
            selected = selected & np.any(answered, axis=0)
        if not np.array_equal(selected, self.project.selected):
            self.project, self._stratified = self.project._replace(selected=selected), {}

    def estimator(self, questions: Sequence[int], answers: Weighted | None = None) -> Estimator:
        """Make the estimator of the pooled scores on these questions, which are of one kind."""
        run = self.scored_run
        described = [(run.targets[one], run.counts.matrices[one].found) for one in questions]
        return Estimator(answers or self.weighted(questions), described, len(run.counts.labelers))

    def _stratify(self, question: int) -> tuple[Ints, Strata]:
        questions = self.project.questions
        rows = self.project.asked(question).nonzero()[0]
        is_reviewed = questions[question].is_reviewed[rows]
        # Mostly the same rows are reviewed for every question.
        for other, (others, strata) in self._stratified.items():
            is_same = np.array_equal(rows, others)
            if is_same and np.array_equal(is_reviewed, questions[other].is_reviewed[rows]):
                return others, strata
        return rows, stratify(self.signals, rows, is_reviewed)


def selected_questions(scored_run: ScoredRun, selection: Selection) -> list[int]:
    """List the selected targets that are questions. If there is none, raise an InputError."""
    targets = scored_run.targets
    if questions := [at for at in selection.targets if targets[at].unit == "row"]:
        return questions
    if selection.targets:
        raise InputError(
            f"{NOT_FOR_SPANS} Review whole documents that are chosen at random, and score those "
            "with intervals."
        )
    raise InputError("The project has no question that can be scored.")


def leading_questions(scored_run: ScoredRun, selection: Selection) -> Selection:
    """Narrow a selection to the questions whose scores are pooled, or else to the first one."""
    questions = selected_questions(scored_run, selection)
    pooled = [at for at in questions if scored_run.targets[at].in_headline]
    return replace(selection, matrices=pooled or questions[:1])
