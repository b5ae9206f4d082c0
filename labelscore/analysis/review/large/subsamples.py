"""The first pass: random subsamples of all the rows, of the reviewed ones and of the others.

Whether the review followed a signal shows as well between random samples of both kinds as between
all the rows. That is a case-control study, and the tests need no weights for it.
"""

from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.basis import Spread
from labelscore.analysis.review.large.pieces import (
    Documents,
    HeldRows,
    join_held,
    read_rows,
    with_ids,
)
from labelscore.analysis.review.lottery import keys_of
from labelscore.analysis.review.rows import ProjectRows
from labelscore.labels.arrays import Floats, Mask
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection


class Subsamples(NamedTuple):
    """The rows that were held, and for each kind of row the luck below which all of them were."""

    held: HeldRows
    # Of all the table's rows, selected or not.
    overall_limit: float
    # By question, of its selected rows.
    reviewed_limits: dict[int, float]
    unreviewed_limits: dict[int, float]
    documents: Documents
    # Of all the selected rows, held or not.
    spread: Spread

    def whole_table(self) -> ProjectRows | None:
        """The rows as `load_rows` gives them, if the table has so few that all were held."""
        if self.overall_limit < 1:
            return None
        project = self.held.project
        project = project.take(project.document.argsort(kind="stable"))
        return project._replace(key=keys_of(project.key >> 32))


def draw_subsamples(scored_run: ScoredRun, selection: Selection, size: int) -> Subsamples:
    """Hold up to `size` rows of each kind, for each of the selection's `matrices`."""
    questions, spread = selection.matrices, Spread(len(selection.documents))
    limits, sizes = np.ones(1 + 2 * len(questions)), np.zeros_like(spread.rows)
    parts: list[HeldRows] = []
    for piece, rows in read_rows(scored_run, selection):
        spread.add(rows.project, questions)
        sizes += np.bincount(rows.project.document, minlength=len(sizes))
        parts.append(with_ids(piece, rows, _is_within(rows, questions, limits).nonzero()[0]))
        if sum(len(part.luck) for part in parts[1:]) > size // 2:
            parts = [_trimmed(parts, questions, limits, size)]
    held = _trimmed(parts, questions, limits, size)
    if limits[0] < 1:
        # Unlike the order in which the rows came, this one does not depend on the pieces.
        held = held.take(held.luck.argsort())
    documents = Documents(scored_run.counts.documents, sizes)
    held = held._replace(project=held.project._replace(key=documents.final_keys(held.project)))
    overall, *others = limits.tolist()
    reviewed, unreviewed = (dict(zip(questions, others[at::2], strict=True)) for at in (0, 1))
    return Subsamples(held, overall, reviewed, unreviewed, documents, spread)


def _kinds(project: ProjectRows, questions: list[int]) -> list[Mask]:
    """Mark all the rows, and then each question's reviewed rows and its others."""
    kinds = [np.ones_like(project.selected)]
    for question in questions:
        is_asked, is_reviewed = project.asked(question), project.questions[question].is_reviewed
        kinds += [is_asked & is_reviewed, is_asked & ~is_reviewed]
    return kinds


def _is_within(rows: HeldRows, questions: list[int], limits: Floats) -> Mask:
    kinds = zip(_kinds(rows.project, questions), limits, strict=True)
    is_within: Mask = np.logical_or.reduce([kind & (rows.luck < limit) for kind, limit in kinds])
    return is_within


def _trimmed(parts: list[HeldRows], questions: list[int], limits: Floats, size: int) -> HeldRows:
    """Lower the limits in place until each admits `size` rows at most, and keep only those."""
    rows = join_held(parts)
    for at, kind in enumerate(_kinds(rows.project, questions)):
        luck = rows.luck[kind & (rows.luck < limits[at])]
        if len(luck) > size:
            limits[at] = np.partition(luck, size)[size]
    return rows.take(_is_within(rows, questions, limits).nonzero()[0])
