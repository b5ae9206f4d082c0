"""The labelers in order, and which neighbours cannot be told apart."""

from itertools import zip_longest

from labelscore.analysis.paired import Paired
from labelscore.analysis.samples import samples_of
from labelscore.models.findings import RankedLabeler, Ranking
from labelscore.models.metrics import Metric
from labelscore.models.results import Filters
from labelscore.report.wording import ranked
from labelscore.scoring.scored_run import ScoredRun


def rank(scored_run: ScoredRun, filters: Filters, *, metric: Metric = "f1") -> Ranking:
    """Each outcome and p-value is the one that `compare` gives for the two."""
    order = ranked(scored_run.result(filters).by_labeler, metric)
    selection = scored_run.selector.select(filters)
    samples = samples_of(scored_run, selection) if len(order) > 1 else []
    codes = [scored_run.selector.labelers.require(labeler.id) for _, labeler in order]
    labelers = []
    for (place, labeler), code, following in zip_longest(order, codes, codes[1:]):
        paired = None if following is None else Paired(scored_run.counts, samples, code, following)
        labelers.append(
            RankedLabeler(
                id=labeler.id,
                name=labeler.name,
                rank=place,
                score=getattr(labeler.scores, metric),
                against_next=paired.outcome(metric) if paired else None,
                p_value=paired.p_values[metric] if paired and paired.is_enough else None,
            )
        )
    return Ranking(metric=metric, labelers=labelers)
