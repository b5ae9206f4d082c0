"""One labeler's scores, usual confusions and examples, with nothing about anyone else."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from labelscore.analysis.classes import cells_by_labeler, per_class
from labelscore.analysis.describer import Describer
from labelscore.analysis.mistakes.items import list_cells
from labelscore.analysis.mistakes.span_errors import boundary_remark, break_down
from labelscore.analysis.scopes import scopes_of
from labelscore.labels.arrays import sum_by_key
from labelscore.models.findings import (
    ClassFeedback,
    Feedback,
    ScoreSheet,
    SpanBreakdown,
    UsualConfusion,
)
from labelscore.models.results import Filters, Named
from labelscore.report.wording import counted
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.scores import Cells
from labelscore.scoring.selection import Selection

_CONFUSIONS = 10


def feedback_for(
    scored_run: ScoredRun, filters: Filters, labeler: str, examples: int = 3
) -> Feedback:
    """Gather a labeler's feedback, with this many examples of each usual confusion.

    The run's warnings stay out, since they name other labelers and give their figures.
    """
    selection = scored_run.selector.select(filters.model_copy(update={"labeler": [labeler]}))
    result, describer = scored_run.result(selection.filters), Describer(scored_run)
    sheets = [
        ScoreSheet(
            question=Named(id=scope.id, name=scope.name or scope.id) if scope.id else None,
            coverage=own.coverage,
            scores=own.scores,
        )
        for scope in scopes_of(scored_run, selection)
        for own in scope.labelers_in(result)
        if own.scores.total
    ]
    cells = {at: own for at in selection.axes for _, own in cells_by_labeler(selection, at)}
    classes = [
        ClassFeedback(**fields, matrix=describer.matrices[matrix])
        for matrix, own in cells.items()
        for fields in per_class(scored_run, matrix, own)
    ]
    mistakes = sorted(one for matrix, own in cells.items() for one in _mistakes(matrix, own))
    named = describer.labelers[scored_run.selector.labelers.require(labeler)]
    return Feedback(
        labeler=named,
        summary=_summary(named.name, sheets, break_down(scored_run, selection.filters)),
        sheets=sheets,
        classes=sorted(classes, key=lambda one: (not one.support, one.f1)),
        confusions=[
            _describe(scored_run, selection, describer, mistake, examples)
            for mistake in mistakes[:_CONFUSIONS]
        ],
    )


class _Mistake(NamedTuple):
    """A cell off the diagonal. In order, the commonest comes first."""

    negated_count: int
    matrix: int
    truth: int
    predicted: int
    share: float


def _mistakes(matrix: int, cells: Cells) -> Iterator[_Mistake]:
    size = int(max(cells.truth.max(), cells.predicted.max())) + 1
    keys, counts = sum_by_key(cells.truth * size + cells.predicted, size * size, cells.number)
    truth, predicted = np.divmod(keys, size)
    shares = counts / np.bincount(truth, counts)[truth]
    wrong = np.flatnonzero(truth != predicted)
    for at in wrong[(-counts[wrong]).argsort(kind="stable")[:_CONFUSIONS]].tolist():
        yield _Mistake(-int(counts[at]), matrix, int(truth[at]), int(predicted[at]), shares[at])


def _describe(
    scored_run: ScoredRun, selection: Selection, describer: Describer, mistake: _Mistake, limit: int
) -> UsualConfusion:
    page = list_cells(
        scored_run,
        replace(selection, matrices=[mistake.matrix]),
        lambda _, truth, predicted: (truth == mistake.truth) & (predicted == mistake.predicted),
        offset=0,
        limit=limit,
    )
    return UsualConfusion(
        matrix=describer.matrices[mistake.matrix],
        truth=describer.class_(mistake.matrix, mistake.truth),
        predicted=describer.class_(mistake.matrix, mistake.predicted),
        count=page.total,
        share=mistake.share,
        examples=page.items,
    )


def _summary(name: str, sheets: list[ScoreSheet], spans: SpanBreakdown | None) -> str:
    total = sum(sheet.scores.total for sheet in sheets)
    if not total:
        return f"Nothing was checked: {name} has no reviewed label in the selection."
    correct = sum(sheet.scores.correct for sheet in sheets)
    summary = f"{name} agrees with the reviewer on {correct:,} of {counted(total, 'label')}."
    return f"{summary} {boundary_remark(spans)}".rstrip()
