"""Each labeler's scores on all the items, from a review of some."""

from collections import defaultdict
from math import isnan

import numpy as np

from labelscore.analysis.covered import cover, decisive_warnings
from labelscore.analysis.review import wording
from labelscore.analysis.review.intervals import Intervals
from labelscore.analysis.review.large.review import review_of
from labelscore.analysis.review.review import Review, leading_questions
from labelscore.analysis.review.scores import OF_A_CLASS, Estimator
from labelscore.analysis.review.weights import Weighted
from labelscore.errors import InputError
from labelscore.labels.arrays import Mask
from labelscore.models.estimates import ClassEstimate, Estimate, Estimates, LabelerEstimate
from labelscore.models.metrics import METRICS
from labelscore.models.results import Filters, Named
from labelscore.report.wording import FEWEST_RANKED
from labelscore.scoring.block_counter import UNEVEN_REVIEW
from labelscore.scoring.scored_run import ScoredRun


def estimate_scores(scored_run: ScoredRun, filters: Filters) -> Estimates:
    """Estimate the selected labelers' accuracy, main score and scores by class.

    Raises:
        InputError: Only spans are selected, or no selected row is reviewed.
    """
    selection = leading_questions(scored_run, scored_run.selector.select(filters))
    return estimates_of(review_of(scored_run, selection))


def estimates_of(review: Review) -> Estimates:
    """Estimate the scores on the questions that a review's selection leads with."""
    scored_run, selection = review.scored_run, review.selection
    questions, basis = selection.matrices, review.basis()
    if not basis.spread.reviewed.any():
        raise InputError(
            "No row that a labeler answered is reviewed, so nothing can be estimated. Choose rows "
            "with `labelscore sample`, and give their review with --truth."
        )
    metric = scored_run.main_metric(selection)
    answers = review.weighted(questions)
    labelers = _labelers(review, review.estimator(questions, answers), metric)
    section = scored_run.targets[questions[0]].section
    followed = review.followed(questions)
    return Estimates(
        verdict=wording.verdict(labelers, metric, section),
        section=section,
        main_metric=metric,
        main=labelers[0].main if len(labelers) == 1 else _all_together(review, answers, metric),
        labelers=labelers,
        rows=int(basis.spread.rows.sum()),
        reviewed=int(basis.spread.reviewed.sum()),
        strata=basis.strata,
        followed=followed,
        notes=wording.grounds(labelers, basis, followed),
        warnings=[one for one in decisive_warnings(scored_run) if one.code != UNEVEN_REVIEW.code],
        covered=cover(
            scored_run,
            selection,
            why_matrices=wording.why_left_out(scored_run, selection),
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


def best_first(estimator: Estimator, metric: str) -> tuple[list[int], dict[int, int]]:
    """Order the codes of the labelers who have items, and give their ranks by code.

    One with a few reviewed items, where others have many more, could lead by luck and has no rank.
    """
    value, extent = estimator.estimate(metric).value, estimator.extent
    fewest = min(FEWEST_RANKED, extent.reviewed.max() / 2)
    is_ranked = estimator.is_mostly_known & ~np.isnan(value) & (extent.reviewed >= fewest)
    order = np.lexsort((-value if METRICS[metric].higher_is_better else value, ~is_ranked))
    places: dict[float, int] = {}
    ranked = enumerate(order[is_ranked[order]].tolist(), 1)
    ranks = {code: places.setdefault(value[code], place) for place, code in ranked}
    return order[extent.items[order] > 0].tolist(), ranks


def _all_together(review: Review, answers: Weighted, metric: str) -> Estimate:
    """The main score of all the labelers' answers, pooled as a report of scores pools them."""
    pooled = answers._replace(labeler=np.zeros_like(answers.labeler))
    estimator = review.estimator(review.selection.matrices, pooled)
    return as_estimates(estimator.estimate(metric), estimator.is_mostly_known)[0]


def _labelers(review: Review, estimator: Estimator, metric: str) -> list[LabelerEstimate]:
    items, reviewed, unknown = (column.tolist() for column in estimator.extent)
    is_shown = estimator.is_mostly_known
    accuracy = as_estimates(estimator.estimate("accuracy"), is_shown)
    main = as_estimates(estimator.estimate(metric), is_shown)
    order, ranks = best_first(estimator, metric)
    behind = as_estimates(estimator.difference(metric, order[0]), is_shown) if order else []
    classes, named = _classes(review, estimator), list(review.scored_run.counts.labelers.items())
    return [
        LabelerEstimate(
            id=named[code][0],
            name=named[code][1],
            rank=ranks.get(code),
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
