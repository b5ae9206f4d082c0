"""Rank the labelers, and say who cannot be told from the leader."""

from pydantic import Field

from labelscore.analysis.definition import Analysis, Parameters
from labelscore.analysis.verdicts.ranking import rank
from labelscore.models.findings import Ranking
from labelscore.models.metrics import AnyMetric
from labelscore.models.results import Filters
from labelscore.report.columns import LABELER, LABELS, RANK, metric_column
from labelscore.report.labelers import BEST_FIRST, BY_SCORE, OUTCOMES, OUTCOMES_NOTE
from labelscore.report.parts import Paragraph, Report, Table, TableColumn, Value
from labelscore.report.wording import distinct_names
from labelscore.scoring.scored_run import ScoredRun

_LABELERS_SHOWN = 30


class RankingParameters(Parameters):
    metric: AnyMetric | None = Field(
        None, description="The score to rank by. By default, the main score."
    )


def _run(scored_run: ScoredRun, filters: Filters, asked: RankingParameters) -> Ranking:
    return rank(scored_run, filters, metric=asked.metric)


def _report(found: Ranking) -> Report:
    columns = [
        *(RANK, LABELER, metric_column(found.metric, [found.main_metric])),
        TableColumn("against_leader", "Against the leader"),
        LABELS,
        TableColumn("against_next", "Against the next"),
    ]
    names = distinct_names(found.labelers)
    rows: list[list[Value]] = [
        [
            *(one.rank, names[one.id], one.score),
            OUTCOMES.get(one.against_leader),
            one.labels,
            OUTCOMES.get(one.against_next),
        ]
        for one in found.labelers
    ]
    is_verdict = all(one.against_next != "too_little_data" for one in found.labelers if one.rank)
    title = BEST_FIRST if is_verdict else BY_SCORE
    table = Table("ranking", title, columns, rows, OUTCOMES_NOTE, _LABELERS_SHOWN)
    return Report("Ranking", [Paragraph(found.verdict, "verdict"), table])


ANALYSIS = Analysis("Ranking", RankingParameters, _run, _report)
