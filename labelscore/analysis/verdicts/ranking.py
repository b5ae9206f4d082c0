"""The labelers in order, and who cannot be told from the leader or from the next."""

from collections.abc import Sequence

from labelscore.analysis.bootstrap.paired import Pairing
from labelscore.analysis.bootstrap.samples import Sampler
from labelscore.analysis.scopes import both_averages, one_scope
from labelscore.errors import quote, quote_some
from labelscore.models.findings import Outcome, RankedLabeler, Ranking
from labelscore.models.results import Filters
from labelscore.report.columns import metric_column
from labelscore.report.wording import counted, distinct_names, in_sentence, ranked
from labelscore.scoring.scored_run import ScoredRun

# What it means for the leader when others have this outcome against them.
_RIVALS: dict[Outcome, str] = {
    "a_better": "Better than the leader on the items that they share",
    "not_distinguishable": "Cannot be told from the leader",
    "too_little_data": "Too little in common with the leader to compare",
}


def rank(scored_run: ScoredRun, filters: Filters, *, metric: str | None = None) -> Ranking:
    """Rank the labelers, and test each against the leader and the next, as `compare` would.

    Without `metric`, they are ranked by supported F1, or on a rating by their mean error.
    """
    scope = one_scope(scored_run, filters, metric)
    result = scored_run.result(filters)
    everyone = scope.labelers_in(result)
    metric = metric or scope.deciding_metric(labeler.scores for labeler in everyone)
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
    both = (both_averages(quote(labeler.name), labeler.scores, metric) for _, labeler in order)
    return Ranking(
        metric=metric,
        labelers=labelers,
        verdict=f"{_verdict(labelers, metric)} {next(filter(None, both), '')}".rstrip(),
        warnings=[warning for warning in result.warnings if warning.changes_conclusion],
    )


def _verdict(labelers: Sequence[RankedLabeler], metric: str) -> str:
    if not labelers or labelers[0].rank is None:
        return f"There is no ranking, since no selected labeler has any {in_sentence(metric)}."
    names, (leader, *others) = distinct_names(labelers), labelers
    name, score = quote(names[leader.id]), metric_column(metric).show(leader.score)
    figure = f"{in_sentence(metric)} {score} on {counted(leader.labels, 'label')}"
    if not others:
        return f"{name} is the only labeler, with {figure}."
    rivals = [
        f"{meaning}: {quote_some(alike)}."
        for outcome, meaning in _RIVALS.items()
        if (alike := [names[one.id] for one in others if one.against_leader == outcome])
    ]
    if not rivals:
        return f"{name} leads with {figure}, and is better than each of the others beyond chance."
    return " ".join([f"{name} comes first with {figure}.", *rivals])
