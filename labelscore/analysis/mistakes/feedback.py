"""One labeler's scores, usual confusions and examples, with nothing about anyone else."""

from dataclasses import replace

import numpy as np

from labelscore.analysis.classes import cells_of_labelers, per_class
from labelscore.analysis.covered import cover
from labelscore.analysis.describer import Describer
from labelscore.analysis.mistakes.items import list_cells
from labelscore.analysis.mistakes.span_errors import boundary_remark, break_down
from labelscore.analysis.review.unreviewed import leading_estimates
from labelscore.analysis.scopes import Scope, scopes_of
from labelscore.models.findings import (
    ClassFeedback,
    Feedback,
    ScoreSheet,
    SpanBreakdown,
    UsualConfusion,
)
from labelscore.models.results import AnyLabeler, Filters, RatingScores
from labelscore.report.wording import coefficient, counted
from labelscore.scoring.scored_run import ScoredRun

_CONFUSIONS = 10
_REVIEWED_ALONE = "What follows counts only the reviewed rows, which are not like the rest."


def feedback_for(
    scored_run: ScoredRun, filters: Filters, labeler: str, examples: int, offset: int, limit: int
) -> Feedback:
    """Gather a labeler's feedback, with `examples` of each usual confusion and a page of errors.

    The run's warnings stay out, since they name other labelers and give their figures.
    """
    selection = scored_run.selector.select(filters.model_copy(update={"labeler": [labeler]}))
    selection = replace(selection, matrices=selection.targets)
    result, describer = scored_run.result(selection.filters), Describer(scored_run)
    scored = [
        (scope, own)
        for scope in scopes_of(scored_run, selection)
        for own in scope.labelers_in(result)
        if own.scores.total
    ]
    sheets = [
        ScoreSheet(
            question=scope.question,
            coverage=own.coverage,
            scores=own.scores,
            main_metric=scope.deciding_metric([own.scores]),
        )
        for scope, own in scored
    ]
    code = scored_run.selector.labelers.require(labeler)
    by_matrix = {at: cells_of_labelers(scored_run, selection, at) for at in selection.targets}
    cells = {at: own[code] for at, own in by_matrix.items() if own}
    classes = [
        ClassFeedback(**fields, matrix=describer.matrices[matrix])
        for matrix, own in cells.items()
        for fields in per_class(scored_run, matrix, own)
    ]
    mistakes = sorted(
        (-int(own.number[at]), matrix, int(own.truth[at]), int(own.predicted[at]))
        for matrix, own in cells.items()
        for at in np.flatnonzero(own.truth != own.predicted)
    )

    def confusion(matrix: int, truth: int, predicted: int) -> UsualConfusion:
        own, only = cells[matrix], replace(selection, matrices=[matrix])
        page = list_cells(
            scored_run, only, lambda _, a, b: (a == truth) & (b == predicted), 0, examples
        )
        return UsualConfusion(
            matrix=describer.matrices[matrix],
            truth=describer.class_(matrix, truth),
            predicted=describer.class_(matrix, predicted),
            count=page.total,
            share=page.total / own.number[own.truth == truth].sum(),
            examples=page.items,
        )

    named = describer.labelers[code]
    summary = _summary(named.name, scored, break_down(scored_run, selection.filters))
    if estimates := leading_estimates(scored_run, selection.filters):
        summary = f"{estimates.verdict} {_REVIEWED_ALONE} {summary}"
    return Feedback(
        labeler=named,
        summary=summary,
        sheets=sheets,
        classes=sorted(classes, key=lambda one: (not one.support, one.f1)),
        confusions=[confusion(*mistake[1:]) for mistake in mistakes[:_CONFUSIONS]],
        errors=list_cells(scored_run, selection, lambda _, a, b: a != b, offset, limit),
        covered=cover(scored_run, selection),
    )


def _summary(name: str, scored: list[tuple[Scope, AnyLabeler]], spans: SpanBreakdown | None) -> str:
    """Give each scope its own sentence, so that every count matches the table below it."""
    sentences = []
    for scope, own in scored:
        scores = own.scores
        if isinstance(scores, RatingScores):
            figure = f"is {coefficient(scores.mae)} from the reviewer on average, over "
            figure += counted(scores.total, "rating")
        else:
            noun = "row" if scope.question else "label"
            figure = f"agrees with the reviewer on {scores.correct:,} of "
            figure += counted(scores.total, noun)
        on = f"On {scope.subject}, " if scope.subject else ""
        sentences.append(f"{on}{name} {figure}.")
        if not scope.question and (remark := boundary_remark(spans)):
            sentences.append(remark)
    nothing = f"Nothing was checked: {name} has no reviewed label in the selection."
    return " ".join(sentences) or nothing
