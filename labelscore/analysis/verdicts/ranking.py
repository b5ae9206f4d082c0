"""The labelers in order, and who cannot be told from the leader or from the next."""

from collections.abc import Sequence

from labelscore.analysis.bootstrap.paired import Pairing
from labelscore.analysis.bootstrap.samples import Sampler
from labelscore.analysis.covered import cover, decisive_warnings
from labelscore.analysis.review.unreviewed import uneven_review
from labelscore.analysis.scopes import both_averages, one_scope
from labelscore.errors import quote, quote_some
from labelscore.models.findings import Outcome, RankedLabeler, Ranking
from labelscore.models.results import Filters
from labelscore.report.columns import metric_column
from labelscore.report.wording import FEWEST_RANKED, counted, distinct_names, in_sentence, ranked
from labelscore.scoring.scored_run import ScoredRun

# What it means for the leader when others have this outcome against them.
_RIVALS: dict[Outcome, str] = {
    "a_better": "Better than the leader on the items that they share",
    "not_distinguishable": "Cannot be told from the leader",
    "too_little_data": "Too little in common with the leader to compare",
}


def rank(scored_run: ScoredRun, filters: Filters, *, metric: str | None = None) -> Ranking:
    """Rank the labelers, and test each against the leader and the next, as `compare` would.

    Without `metric`, they are ranked by the main score.
    """
    scope = one_scope(scored_run, filters, metric)
    everyone = scope.labelers_in(scored_run.result(filters))
    metric = metric or scope.deciding_metric(labeler.scores for labeler in everyone)
    if review := uneven_review(scored_run, scope.selection):
        from labelscore.analysis.review.verdicts import estimated_ranking

        return estimated_ranking(review, scope, metric)
    order = ranked(everyone, metric)
    codes = [scored_run.selector.labelers.require(labeler.id) for _, labeler in order]
    pairing = Pairing(Sampler(scored_run, scope.selection), [metric]) if len(order) > 1 else None
    labelers = []
    for index, (place, labeler) in enumerate(order):
        p_value = against_next = against_leader = None
        if pairing and index + 1 < len(order):
            paired = pairing.pair(codes[index], codes[index + 1])
            p_value, against_next = paired.p_value(metric), paired.outcome(metric)
        if pairing and index:
            against_leader = pairing.pair(codes[index], codes[0]).outcome(metric)
        labelers.append(
            RankedLabeler(
                id=labeler.id,
                name=labeler.name,
                rank=place,
                score=getattr(labeler.scores, metric),
                labels=labeler.scores.total,
                against_next=against_next,
                p_value=p_value,
                against_leader=against_leader,
            )
        )
    with_rank = {labeler.id for labeler in labelers if labeler.rank}
    both = (both_averages(quote(one.name), one.scores, metric) for place, one in order if place)
    verdict = _verdict(labelers, metric, in_sentence(metric, [scope.main_metric]))
    return Ranking(
        metric=metric,
        main_metric=scope.main_metric,
        labelers=labelers,
        verdict=f"{verdict} {next(filter(None, both), '')}".rstrip(),
        warnings=decisive_warnings(scored_run),
        covered=cover(
            scored_run,
            scope.selection,
            labelers=with_rank,
            why_labelers=f"A labeler with under {FEWEST_RANKED} labels, where others have many "
            "more, has no rank.",
        ),
    )


def _verdict(labelers: Sequence[RankedLabeler], metric: str, metric_name: str) -> str:
    if not labelers or labelers[0].rank is None:
        return f"There is no ranking, since no selected labeler has any {metric_name}."
    names, (leader, *others) = distinct_names(labelers), [one for one in labelers if one.rank]
    name, score = quote(names[leader.id]), metric_column(metric).show(leader.score)
    figure = f"{metric_name} {score} on {counted(leader.labels, 'label')}"
    if not others:
        only = "only ranked" if len(labelers) > 1 else "only"
        return f"{name} is the {only} labeler, with {figure}."
    rivals = [
        f"{meaning}: {quote_some(alike)}."
        for outcome, meaning in _RIVALS.items()
        if (alike := [names[one.id] for one in others if one.against_leader == outcome])
    ]
    if not rivals:
        return f"{name} leads with {figure}, and is better than each of the others beyond chance."
    return " ".join([f"{name} comes first with {figure}.", *rivals])
