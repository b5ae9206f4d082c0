"""What changed from one run of a project to a later one."""

from collections.abc import Iterator
from itertools import compress
from math import isclose
from typing import Any

from labelscore.analysis.changed_items import (
    count_changed_labels,
    items_given,
    labelers_who_changed,
)
from labelscore.analysis.covered import cover
from labelscore.analysis.scopes import Scope, scopes_of
from labelscore.errors import InputError
from labelscore.models.findings import Changes, LabelerChange, OverallChange, QuestionChange
from labelscore.models.results import AnyLabeler, Filters, Result
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection


def changes_between(before: ScoredRun, after: ScoredRun, filters: Filters | None = None) -> Changes:
    """Compare two runs of a project, on every selected question and label set.

    The filters are the later run's, and what they name need not be in the earlier one. A labeler
    filter narrows the scores, but not the documents or the reviewer's labels.
    """
    selection = after.selector.select(filters or Filters())
    later = after.result(selection.filters)
    known = _select_known(before, selection.filters)
    earlier = _with_positive_of(after, before).result(known.filters) if known else None
    old_scopes = {(one.section, one.id): one for one in (scopes_of(before, known) if known else [])}

    overall, labelers, questions = [], [], []
    for scope in scopes_of(after, selection):
        old_scope = old_scopes.get((scope.section, scope.id))
        old_result = earlier if old_scope else None
        old, new = _labelers(scope, old_result), _labelers(scope, later)
        # The same share of the items, short of all, may still be other items.
        unchanged = _coverages(old).items() & _coverages(new).items()
        moved = {id_ for id_, coverage in unchanged if coverage != 1}
        if moved and old_scope:
            had, has = items_given(before, old_scope.selection), items_given(after, scope.selection)
            moved = {id_ for id_ in moved if had[id_] != has[id_]}
        scores = [scope.find_in(one).scores for one in (old_result, later) if one]
        overall.append(
            OverallChange(
                question=scope.question,
                main_metric=scope.deciding_metric(scores),
                before=scores[0] if old_result else None,
                after=scores[-1],
                comparable=_coverages(old) == _coverages(new) and not moved,
            )
        )
        for fields in _labeler_changes(scope, old, new, moved):
            if scope.name is None:
                labelers.append(LabelerChange(**fields))
            else:
                sides = ("before", "after")
                main = {side: getattr(fields[side], fields["metric"], None) for side in sides}
                questions.append(QuestionChange(**fields | main, question=scope.name))

    of_items = Filters(document=selection.filters.document, where=selection.filters.where)
    old_documents, new_documents = _reviewed(_select_known(before, of_items)), _reviewed(selection)
    shared = old_documents & new_documents
    labels_changed = count_changed_labels(before, after, selection, shared)
    old_fixes, new_fixes = (_corrections(run, selection) for run in (before, after))
    options = [
        name for name, value in after.run.options if value != getattr(before.run.options, name)
    ]
    every_change: list[LabelerChange | QuestionChange] = [*labelers, *questions]
    # Someone who gets a first score because their items were reviewed has not just come.
    came_or_went = {one.id for one in every_change} - (before.counts.active & after.counts.active)
    relabeled = {one.id for one in every_change} - came_or_went
    is_truth_changed = bool(labels_changed or old_fixes != new_fixes)
    # Where nothing else has changed, a score that has moved shows that its labels did.
    if relabeled and (is_truth_changed or options or old_documents != new_documents):
        relabeled = labelers_who_changed(before, after, selection, relabeled)
    # Nor has a document that a correction gave its first ground truth.
    in_both = set(before.counts.documents).intersection(after.counts.documents)
    corrected = in_both & {
        one.document for run in (before, after) for one in run.counts.reading.corrections
    }
    return Changes(
        since=before.run,
        before=earlier.scores if earlier else None,
        after=later.scores,
        overall=overall,
        labelers=labelers,
        questions=questions,
        documents_added=len(new_documents - old_documents - corrected),
        documents_removed=len(old_documents - new_documents - corrected),
        reviewer_labels_changed=labels_changed,
        corrections_added=len(new_fixes - old_fixes),
        corrections_removed=len({key for key, _ in old_fixes} - {key for key, _ in new_fixes}),
        truth_changed=is_truth_changed,
        labelers_changed=sorted(relabeled | came_or_went),
        options=options,
        covered=cover(after, selection, matrices=selection.targets),
    )


def _with_positive_of(after: ScoredRun, before: ScoredRun) -> ScoredRun:
    """See the earlier run with the later one's positive class, if it has that class."""
    try:
        return before.with_positive(after.run.options.positive)
    except InputError:
        return before


def _corrections(scored_run: ScoredRun, selection: Selection) -> set[tuple[object, object]]:
    """Collect the place and the label of a run's corrections in the selected documents."""
    if not (corrections := scored_run.counts.reading.corrections):
        return set()
    left_out = set(compress(selection.counts.documents, ~selection.documents))
    kept = (one for one in corrections if one.document not in left_out)
    # Confirming a first review is a correction too, though the label stays.
    return {(one.key, (one.value, one.is_first_review)) for one in kept}


def _select_known(scored_run: ScoredRun, filters: Filters) -> Selection | None:
    """Apply as much of the filters as the run knows. Return None if that selects nothing."""
    selector = scored_run.selector
    names = {
        "document": selector.documents,
        "labeler": selector.labelers,
        "question": selector.questions,
        "label_set": selector.label_sets,
    }
    known = {name: sorted(set(getattr(filters, name)) & set(names[name].ids)) for name in names}
    known["where"] = [one for one in filters.where if _has_slice(scored_run, one)]
    # A filter left with no value would select everything.
    for together in (["document"], ["labeler"], ["question", "label_set"]):
        if any(getattr(filters, name) for name in together) and not any(map(known.get, together)):
            return None
    fields = [{one.partition("=")[0] for one in where} for where in (filters.where, known["where"])]
    return selector.select(Filters(**known)) if fields[0] == fields[1] else None


def _has_slice(scored_run: ScoredRun, condition: str) -> bool:
    try:
        scored_run.selector.select(Filters(where=[condition]))
    except InputError:
        return False
    return True


def _reviewed(selection: Selection | None) -> set[str]:
    """Collect the ids of the selected documents that have ground truth."""
    if selection is None:
        return set()
    counts = selection.counts
    return {counts.documents[at] for at in (selection.documents & (counts.items > 0)).nonzero()[0]}


def _labelers(scope: Scope, result: Result | None) -> dict[str, AnyLabeler]:
    return {one.id: one for one in scope.labelers_in(result)} if result else {}


def _coverages(labelers: dict[str, AnyLabeler]) -> dict[str, float]:
    return {id_: one.coverage for id_, one in labelers.items() if one.coverage}


def _labeler_changes(
    scope: Scope, old: dict[str, AnyLabeler], new: dict[str, AnyLabeler], moved: set[str]
) -> Iterator[dict[str, Any]]:
    """Yield the fields of `LabelerChange` for each labeler who was added, removed or changed.

    Those that `moved` have as many items as they had, but other ones.
    """
    for id_, labeler in sorted((old | new).items()):
        before, after = old.get(id_), new.get(id_)
        metric = scope.deciding_metric(one.scores for one in (before, after) if one)
        if before and after and id_ not in moved and _is_unchanged(before, after, metric):
            continue
        yield {
            "id": id_,
            "name": labeler.name,
            "metric": metric,
            "before": before and before.scores,
            "after": after and after.scores,
            "coverage_before": before and before.coverage,
            "coverage_after": after and after.coverage,
            "other_items": id_ in moved,
        }


def _is_unchanged(before: AnyLabeler, after: AnyLabeler, metric: str) -> bool:
    old, new = (getattr(one.scores, metric) for one in (before, after))
    # The same counts in another order can give a mean that differs in its last bit.
    is_equal = old == new or (None not in (old, new) and isclose(old, new))
    return is_equal and before.coverage == after.coverage
