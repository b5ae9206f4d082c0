"""Rankings and comparisons on a review that is not like the rest, which go by the estimates."""

from math import erfc, isnan, sqrt

import numpy as np

from labelscore.analysis.covered import cover, decisive_warnings
from labelscore.analysis.review import wording
from labelscore.analysis.review.estimating import as_estimates, best_first
from labelscore.analysis.review.intervals import Z_95
from labelscore.analysis.review.review import NOT_FOR_SPANS, Review
from labelscore.analysis.review.scores import NOT_ESTIMATED, Estimator
from labelscore.analysis.review.weights import Weighted
from labelscore.analysis.scopes import Scope
from labelscore.analysis.verdicts.compare_wording import verdict
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.arrays import Mask
from labelscore.models.findings import Difference, Outcome, PairedComparison, RankedLabeler, Ranking
from labelscore.models.metrics import METRICS
from labelscore.report.columns import metric_column
from labelscore.report.estimates import in_words
from labelscore.report.wording import FEWEST_RANKED, counted, in_sentence

_UNKNOWN = Difference(difference=None, interval=None, p_value=None)
# No test of this product reports less.
_LEAST_P_VALUE = 0.001


def estimated_ranking(review: Review, scope: Scope, metric: str) -> Ranking:
    """Rank the labelers by their estimates, and hold each against the leader and the next."""
    _require_estimate(metric)
    scored_run, estimator = review.scored_run, review.estimator(review.selection.matrices)
    scores = as_estimates(estimator.estimate(metric), estimator.is_mostly_known)
    order, ranks = best_first(estimator, metric)
    named, labelers = list(scored_run.counts.labelers.items()), list[RankedLabeler]()
    for place, code in enumerate(order):
        to_next = (
            _difference(estimator, metric, code, order[place + 1]) if order[place + 1 :] else None
        )
        to_leader = _difference(estimator, metric, code, order[0]) if place else None
        labelers.append(
            RankedLabeler(
                id=named[code][0],
                name=named[code][1],
                rank=ranks.get(code),
                score=scores[code].value,
                labels=int(estimator.extent.reviewed[code]),
                against_next=to_next and _outcome(to_next, metric),
                p_value=to_next and to_next.p_value,
                against_leader=to_leader and _outcome(to_leader, metric),
            )
        )
    said = (
        f"There is no ranking, since too many items lie in strata with no review. {wording.TOP_UP}"
    )
    if labelers and labelers[0].rank:
        leader, name = quote(labelers[0].name), in_sentence(metric, [scope.main_metric])
        figure = in_words(scores[order[0]], metric_column(metric))
        items = counted(int(estimator.extent.items[order[0]]), "item")
        said = f"{leader} comes first, with an estimated {name} {figure} on all {items}."
        if alike := [
            one.name for one in labelers[1:] if one.rank and one.against_leader != "b_better"
        ]:
            said += f" Cannot be told from the leader: {quote_some(alike)}."
    return Ranking(
        metric=metric,
        main_metric=scope.main_metric,
        labelers=labelers,
        verdict=said,
        warnings=decisive_warnings(scored_run),
        covered=cover(
            scored_run,
            scope.selection,
            matrices=review.selection.matrices,
            why_matrices=wording.why_left_out(scored_run, review.selection),
            labelers={one.id for one in labelers if one.rank},
            why_labelers="Too little of their work is reviewed for a rank.",
        ),
    )


def estimated_comparison(review: Review, scope: Scope, found: PairedComparison) -> PairedComparison:
    """Put the estimates on all the rows that two labelers had in place of the reviewed scores."""
    _require_estimate(found.metric)
    review = review.in_full()
    run, questions = review.scored_run, review.selection.matrices
    a, b = (run.selector.labelers.require(side.id) for side in (found.a, found.b))
    review.keep_shared_rows([a, b])
    answers = review.weighted(questions)
    estimator = review.estimator(questions, answers)
    metrics = [one for one in found.differences if one not in NOT_ESTIMATED]
    differences = dict.fromkeys(found.differences, _UNKNOWN)
    differences |= {one: _difference(estimator, one, a, b) for one in metrics}
    metric, by_row = found.metric, scope.metrics[0]
    if differences[metric].difference is None and (is_alike := _unknown_and_alike(answers)).any():
        # Whatever the truth is on rows where the two agree, neither gains on the other there.
        rest = review.estimator(questions, answers.take(~is_alike))
        differences[by_row] = _difference(rest, by_row, a, b, scale=1 - float(is_alike.mean()))
        metric = metric if differences[by_row].difference is None else by_row
    scores = {
        one: as_estimates(estimator.estimate(one), estimator.is_mostly_known) for one in metrics
    }
    sides = {}
    for key, code, side in (("a", a, found.a), ("b", b, found.b)):
        own = dict.fromkeys(differences) | {one: scores[one][code].value for one in metrics}
        sides[key] = side.model_copy(update={"scores": side.scores.model_copy(update=own)})
    outcome = _outcome(differences[metric], metric)
    changes = {"metric": metric, "outcome": outcome, "differences": differences, "classes": []}
    found = found.model_copy(
        update=sides | changes | {"more_to_review": None, "is_estimated": True}
    )
    if differences[metric].difference is None:
        said = (
            f"They cannot be compared, since too few of their items are reviewed. {wording.TOP_UP}"
        )
    else:
        said = f"Estimated on all the rows that both had, {verdict(found)}"
    if len(questions) < len(scope.selection.matrices):
        said += f" That leaves out the label sets. {NOT_FOR_SPANS}"
    return found.model_copy(update={"verdict": said})


def _require_estimate(metric: str) -> None:
    if metric in NOT_ESTIMATED:
        raise InputError(wording.not_estimated(metric))


def _difference(estimator: Estimator, metric: str, a: int, b: int, scale: float = 1) -> Difference:
    """A's score less B's. Its p-value is that of a normal test with the same interval."""
    value, low, high = (scale * float(one[a]) for one in estimator.difference(metric, b))
    is_enough = estimator.is_mostly_known & (estimator.extent.reviewed >= FEWEST_RANKED)
    if isnan(value) or not is_enough[[a, b]].all():
        return _UNKNOWN
    margin = value - low if value > 0 else high - value
    p_value = erfc(abs(value) * Z_95 / (margin * sqrt(2))) if margin else float(not value)
    return Difference(difference=value, interval=(low, high), p_value=max(p_value, _LEAST_P_VALUE))


def _outcome(found: Difference, metric: str) -> Outcome:
    if found.interval is None:
        return "too_little_data"
    low, high = found.interval
    if low <= 0 <= high:
        return "not_distinguishable"
    return "a_better" if (low > 0) == METRICS[metric].higher_is_better else "b_better"


def _unknown_and_alike(answers: Weighted) -> Mask:
    """Mark the answers in strata with no review that both of two labelers gave."""
    item = answers.row * (int(answers.question.max(initial=0)) + 1) + answers.question
    keys = item * (int(answers.predicted.max(initial=0)) + 1) + answers.predicted
    _, places, times = np.unique(keys, return_inverse=True, return_counts=True)
    is_alike: Mask = (times[places] > 1) & (answers.weight == 0)
    return is_alike
