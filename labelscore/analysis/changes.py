"""What changed from one run to a later one."""

from math import isclose

from labelscore.analysis.reviewer_changes import count_changed_labels
from labelscore.models.findings import Changes, LabelerChange, QuestionChange
from labelscore.models.results import Filters, MultiAnswer, Ratings, Result, Scores
from labelscore.scoring.scored_run import ScoredRun


def changes_between(before: ScoredRun, after: ScoredRun, filters: Filters | None = None) -> Changes:
    """Compare two runs of a project.

    The filters are the later run's, and what they name need not be in the earlier one. A labeler
    filter narrows the scores, but not the documents or the reviewer's labels.
    """
    later = after.result(filters)
    earlier = _result_of_known(before, later.filters)
    old = {one.id: one for one in earlier.by_labeler} if earlier else {}
    new = {one.id: one for one in later.by_labeler}
    labelers = [
        LabelerChange(
            id=id_,
            name=labeler.name,
            before=old[id_].scores if id_ in old else None,
            after=new[id_].scores if id_ in new else None,
        )
        for id_, labeler in sorted((old | new).items())
    ]
    old_documents, new_documents = (_reviewed(run, later.filters) for run in (before, after))
    axes = (after.axes[index] for index in after.selector.select(later.filters).matrices)
    changed = count_changed_labels(before, after, old_documents & new_documents, list(axes))
    return Changes(
        since=before.run,
        before=earlier.scores if earlier else None,
        after=later.scores,
        labelers=[one for one in labelers if _rounded(one.before) != _rounded(one.after)],
        documents_added=len(new_documents - old_documents),
        documents_removed=len(old_documents - new_documents),
        reviewer_labels_changed=changed,
        options=[
            name for name, value in after.run.options if value != getattr(before.run.options, name)
        ],
        questions=_question_changes(earlier, later),
    )


def _question_changes(earlier: Result | None, later: Result) -> list[QuestionChange]:
    old, new = _question_scores(earlier) if earlier else {}, _question_scores(later)
    changes = []
    for key, either in sorted((old | new).items()):
        before, after = (run[key].after if key in run else None for run in (old, new))
        if before is None or after is None or not isclose(before, after):
            changes.append(either.model_copy(update={"before": before, "after": after}))
    return changes


def _question_scores(result: Result) -> dict[tuple[str, str], QuestionChange]:
    """Each score as a change from nothing, by the ids of its labeler and its question."""
    questions: list[tuple[MultiAnswer | Ratings, str]] = [
        *((question, "f1") for question in result.multi_answer),
        *((question, "mae") for question in result.ratings),
    ]
    return {
        (one.id, question.id): QuestionChange(
            id=one.id,
            name=one.name,
            question=question.name,
            metric=metric,
            before=None,
            after=score,
        )
        for question, metric in questions
        for one in question.by_labeler
        if (score := getattr(one.scores, metric)) is not None
    }


def _reviewed(scored_run: ScoredRun, filters: Filters) -> set[str]:
    """The ids of the selected documents that have ground truth."""
    counts = scored_run.counts
    ids = {counts.documents[index] for index in counts.items.nonzero()[0].tolist()}
    return ids.intersection(filters.document) if filters.document else ids


def _result_of_known(scored_run: ScoredRun, filters: Filters) -> Result | None:
    """The result under as much of the filters as the run knows, or None if that is nothing."""
    selector = scored_run.selector
    names = {
        "document": selector.documents,
        "labeler": selector.labelers,
        "question": selector.questions,
        "label_set": selector.label_sets,
    }
    known = {name: sorted(set(getattr(filters, name)) & set(names[name].ids)) for name in names}
    # A filter left with no value would select everything.
    for together in (["document"], ["labeler"], ["question", "label_set"]):
        if any(getattr(filters, name) for name in together) and not any(map(known.get, together)):
            return None
    return scored_run.result(filters.model_copy(update=known))


def _rounded(scores: Scores | None) -> list[float | None]:
    """The same counts in another order can give a mean that differs in its last bit."""
    return [value and round(value, 12) for _, value in scores or []]
