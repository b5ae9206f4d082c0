"""What an analysis covered, and what it left out.

An analysis says which of the selected questions and labelers it used. Whatever else the filters
select is listed as left out, so nothing can be dropped unmentioned.
"""

from collections.abc import Container, Iterator, Sequence
from itertools import compress

import numpy as np

from labelscore.analysis.describer import Describer
from labelscore.errors import quote, quote_some
from labelscore.labels.arrays import Floats, sum_by_slot
from labelscore.labels.warnings import Warnings
from labelscore.models.findings import Covered, LeftOut
from labelscore.models.header import Skipped
from labelscore.models.results import Named, ResultWarning
from labelscore.report.wording import distinct_names, percent
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

_SCORED_APART = (
    "Ratings and questions with several answers are scored apart. Select one to analyse it."
)
_COVERAGES_NAMED = 3
# These warnings are about the ground truth, or give figures that were scored against it.
_ABOUT_SCORES = {
    "blank_cells", "consensus_truth", "fixed_in_review", "majority_truth", "missing_predictions",
    "no_ground_truth", "no_labelers", "no_reviewer", "nothing_compared", "other_classes",
    "rare_class_weight", "replaced_reviewer", "several_ground_truths", "undeclared_class",
    "uneven_review", "unresolved_conflict", "unreviewed_document", "unreviewed_rows",
}  # fmt: skip


def cover(
    scored_run: ScoredRun,
    selection: Selection,
    *,
    matrices: Sequence[int] | None = None,
    why_matrices: str = _SCORED_APART,
    labelers: Container[str] | None = None,
    why_labelers: str = "",
    reviewed_items: bool = True,
) -> Covered:
    """Describe what an analysis used of a selection, and what it did not.

    Args:
        scored_run: The run that was analysed.
        selection: What the user's filters select.
        matrices: The indexes of the questions and label sets used. Default: `selection.matrices`.
        why_matrices: A sentence that says why the other selected ones were not used.
        labelers: The ids of the labelers used. Default: all that are selected.
        why_labelers: A sentence that says why the other selected ones were not used.
        reviewed_items: Whether to name the labelers who lack some of the reviewed items.
    """
    describer = Describer(scored_run)
    matrices = selection.matrices if matrices is None else matrices
    is_used = selection.labelers
    if labelers is not None:
        is_used = np.array([id_ in labelers for id_ in scored_run.counts.labelers], np.bool_)
    questions = [describer.matrices[at] for at in matrices]
    used = list(compress(describer.labelers, is_used))

    left_out = []
    if unused := [describer.matrices[at] for at in selection.targets if at not in matrices]:
        left_out.append(_left_out("questions", unused, why_matrices))
    if unscored := _unscored_questions(scored_run, selection):
        why = " ".join(dict.fromkeys(one.reason for one in unscored))
        named = [Named(id=one.id, name=one.name or one.id) for one in unscored]
        left_out.append(_left_out("questions", named, why))
    if others := list(compress(describer.labelers, selection.labelers & ~is_used)):
        left_out.append(_left_out("labelers", others, why_labelers))
    if reviewed_items:
        left_out += _missed_items(used, coverage_of(selection, matrices)[is_used])
    summary = f"This covers the labels of {_names(used)} on {_names(questions)}."
    return Covered(
        summary=summary if used and questions else "This covers no labels.",
        filters=selection.filters,
        matrices=questions,
        labelers=used,
        left_out=left_out,
    )


def decisive_warnings(scored_run: ScoredRun) -> list[ResultWarning]:
    """List the run's warnings that change the conclusion of an analysis."""
    return [one for one in scored_run.counts.warnings.for_result() if one.changes_conclusion]


def reading_warnings(scored_run: ScoredRun) -> list[ResultWarning]:
    """List the run's warnings, less those about the ground truth, which agreement does not use."""
    return [one for one in scored_run.counts.warnings.for_result() if one.code not in _ABOUT_SCORES]


def selection_warnings(warnings: Warnings) -> list[ResultWarning]:
    """List warnings that an analysis counted under its filters, and mark them as such."""
    return [one.model_copy(update={"about_selection": True}) for one in warnings.for_result()]


def _names(things: Sequence[Named]) -> str:
    return quote_some(distinct_names(things).values())


def _left_out(what: str, things: Sequence[Named], why: str) -> LeftOut:
    message = f"It leaves out {_names(things)}. {why}"
    return LeftOut(what=what, ids=[one.id for one in things], message=message)


def _unscored_questions(scored_run: ScoredRun, selection: Selection) -> list[Skipped]:
    """List the project's questions that have no scores at all, such as free text."""
    return [] if selection.names_targets else [one for one in scored_run.skipped if not one.column]


def coverage_of(selection: Selection, matrices: Sequence[int]) -> Floats:
    """Compute each labeler's share of the reviewed items of these matrices."""
    counts, versions = selection.counts, selection.versions
    reviewed, given = 0, np.zeros(len(counts.labelers))
    for matrix in (counts.matrices[at] for at in matrices):
        # A run of the first store format has these counts only for the whole project.
        by_document = counts.items if matrix.reviewed is None else matrix.reviewed
        by_version = counts.version_items if matrix.given is None else matrix.given
        reviewed += int(by_document[selection.documents].sum())
        given += sum_by_slot(counts.version_labeler[versions], by_version[versions], len(given))
    return given / reviewed if reviewed else np.ones_like(given)


def _missed_items(labelers: list[Named], coverage: Floats) -> Iterator[LeftOut]:
    names = distinct_names(labelers)
    short = sorted(pair for pair in zip(coverage.tolist(), names, strict=True) if pair[0] < 1)
    shares = [f"{quote(names[id_])} had {percent(share)}" for share, id_ in short]
    if more := len(shares[_COVERAGES_NAMED:]):
        shares[_COVERAGES_NAMED:] = [f"and {more:,} more had only a part"]
    if short:
        message = f"It leaves out reviewed items that a labeler did not have: {', '.join(shares)}."
        yield LeftOut(what="items", ids=[id_ for _, id_ in short], message=message)
