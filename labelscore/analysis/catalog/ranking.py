"""Rank the labelers, and say who cannot be told from the leader."""

from pydantic import Field

from labelscore.analysis import examples
from labelscore.analysis.definition import Analysis, Parameters
from labelscore.analysis.verdicts.ranking import rank
from labelscore.models.findings import Outcome, Ranking
from labelscore.models.metrics import AnyMetric
from labelscore.models.results import Filters
from labelscore.report.columns import LABELER, LABELS, RANK, metric_column
from labelscore.report.parts import Column, Report, Table, Value
from labelscore.report.wording import distinct_names
from labelscore.scoring.scored_run import ScoredRun

_LABELERS_SHOWN = 30
_IN_WORDS: dict[Outcome | None, str] = {
    "a_better": "better",
    "b_better": "worse",
    "not_distinguishable": "too close to tell",
    "too_little_data": "too little in common",
}


class RankingParameters(Parameters):
    metric: AnyMetric | None = Field(
        None, description="The score to rank by. Unset: supported F1, or a rating's mean error."
    )


def _run(scored_run: ScoredRun, filters: Filters, asked: RankingParameters) -> Ranking:
    return rank(scored_run, filters, metric=asked.metric)


def _report(found: Ranking) -> Report:
    columns = [
        *(RANK, LABELER, metric_column(found.metric)),
        Column("against_leader", "Against the leader"),
        LABELS,
        Column("against_next", "Against the next"),
    ]
    names = distinct_names(found.labelers)
    rows: list[list[Value]] = [
        [
            *(one.rank, names[one.id], one.score),
            _IN_WORDS.get(one.against_leader),
            one.labels,
            _IN_WORDS.get(one.against_next),
        ]
        for one in found.labelers
    ]
    note = "Better or worse means beyond chance, on the items that both had."
    table = Table("ranking", "Labelers, best first", columns, rows, note, _LABELERS_SHOWN)
    return Report("Ranking", [*examples.conclusion(found.verdict, found.warnings), table])


ANALYSIS = Analysis("Ranking", RankingParameters, _run, _report)
