"""Each labeler's scores on all the items, from a review of some."""

from collections import defaultdict
from math import isnan

import numpy as np

from labelscore.analysis.covered import cover, decisive_warnings
from labelscore.analysis.review import wording
from labelscore.analysis.review.intervals import Intervals
from labelscore.analysis.review.review import NOT_FOR_SPANS, Review, leading_questions
from labelscore.analysis.review.scores import OF_A_CLASS, Estimator
from labelscore.errors import InputError
from labelscore.labels.arrays import Mask
from labelscore.models.estimates import ClassEstimate, Estimate, Estimates, LabelerEstimate
from labelscore.models.metrics import METRICS
from labelscore.models.results import Filters, Named
from labelscore.scoring.scored_run import ScoredRun

_ESTIMATED_APART = (
    "Ratings and questions with several answers are estimated apart. Select one to estimate it."
)


def estimate_scores(scored_run: ScoredRun, filters: Filters) -> Estimates:
    """Estimate the selected labelers' accuracy, main score and scores by class.

    Raises:
        InputError: Only spans are selected, or no selected row is reviewed.
    """
    selection = leading_questions(scored_run, scored_run.selector.select(filters))
    return estimates_of(Review(scored_run, selection))


def estimates_of(review: Review) -> Estimates:
    """Estimate the scores on the questions that a review's selection leads with."""
    scored_run, selection = review.scored_run, review.selection
    questions = selection.matrices
    is_answered, is_reviewed = np.zeros((2, len(review.project.selected)), np.bool_)
    for question in questions:
        rows, _ = review.stratified(question)
        is_answered[rows] = True
        is_reviewed[rows] |= review.project.questions[question].is_reviewed[rows]
    if not is_reviewed.any():
        raise InputError(
            "No row that a labeler answered is reviewed, so nothing can be estimated. Choose rows "
            "with `labelscore sample`, and give their review with --truth."
        )
    metric = scored_run.main_metric(selection)
    labelers = _labelers(review, review.estimator(questions), metric)
    section = scored_run.targets[questions[0]].section
    strata = max(len(review.stratified(question)[1].rows) for question in questions)
    followed = review.followed(questions)
    documents = review.project.document
    left_out = {scored_run.targets[at].unit for at in selection.targets if at not in questions}
    reasons = {"document": NOT_FOR_SPANS, "row": _ESTIMATED_APART}
    return Estimates(
        verdict=wording.verdict(labelers, metric, section),
        section=section,
        main_metric=metric,
        labelers=labelers,
        rows=int(is_answered.sum()),
        reviewed=int(is_reviewed.sum()),
        strata=strata,
        followed=followed,
        notes=wording.grounds(
            labelers, documents[is_answered], is_reviewed[is_answered], strata, followed
        ),
        warnings=decisive_warnings(scored_run),
        covered=cover(
            scored_run,
            selection,
            why_matrices=" ".join(reasons[unit] for unit in sorted(left_out)),
            labelers={one.id for one in labelers},
            why_labelers="They had none of the selected rows.",
            reviewed_items=False,
        ),
    )


def as_estimates(intervals: Intervals, is_shown: Mask) -> list[Estimate]:
    """Make a record of each score. Those that are not to be shown keep only their bounds."""
    value, low, high = (column.tolist() for column in intervals)
    return [
        Estimate(value=one if shown and not isnan(one) else None, low=least, high=most)
        for one, least, most, shown in zip(value, low, high, is_shown.tolist(), strict=True)
    ]


def _labelers(review: Review, estimator: Estimator, metric: str) -> list[LabelerEstimate]:
    items, reviewed, unknown = (column.tolist() for column in estimator.extent)
    is_shown = estimator.is_mostly_known
    accuracy = as_estimates(estimator.estimate("accuracy"), is_shown)
    main = as_estimates(estimator.estimate(metric), is_shown)
    sign = -1 if METRICS[metric].higher_is_better else 1
    order = sorted(
        (code for code, count in enumerate(items) if count),
        key=lambda code: (main[code].value is None, sign * (main[code].value or 0), code),
    )
    behind = as_estimates(estimator.difference(metric, order[0]), is_shown) if order else []
    classes, named = _classes(review, estimator), list(review.scored_run.counts.labelers.items())
    return [
        LabelerEstimate(
            id=named[code][0],
            name=named[code][1],
            items=items[code],
            reviewed=reviewed[code],
            unknown=unknown[code],
            accuracy=accuracy[code].value,
            low=accuracy[code].low,
            high=accuracy[code].high,
            main=main[code],
            against_leader=behind[code] if place and behind[code].value is not None else None,
            classes=classes[code],
        )
        for place, code in enumerate(order)
    ]


def _classes(review: Review, estimator: Estimator) -> dict[int, list[ClassEstimate]]:
    """Each labeler's scores by class, by the labeler's code."""
    targets = [review.scored_run.targets[at] for at in review.selection.matrices]
    found: dict[int, list[ClassEstimate]] = defaultdict(list)
    if targets[0].section == "ratings":
        return found
    questions = [Named(id=target.id, name=target.name) for target in targets]
    listed = estimator.is_listed
    labelers, places, codes = (column[listed] for column in estimator.classes)
    scores = [
        as_estimates(
            Intervals._make(column[listed] for column in estimator.by_class(metric)),
            estimator.is_mostly_known[labelers],
        )
        for metric in OF_A_CLASS
    ]
    columns = (labelers, places, codes, estimator.reviewed_by_class()[0][listed])
    rows = zip(*(column.tolist() for column in columns), *scores, strict=True)
    for labeler, place, code, reviewed, precision, recall, f1 in rows:
        members = estimator.members[place]
        found[labeler].append(
            ClassEstimate(
                id=members.ids[code] or None,
                name=members.names[code] or None,
                question=questions[place],
                reviewed=int(reviewed),
                precision=precision,
                recall=recall,
                f1=f1,
            )
        )
    return found
