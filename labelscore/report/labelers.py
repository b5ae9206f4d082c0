"""A report's section on the labelers: who leads, and who stands out from a crowd."""

from collections.abc import Iterator
from dataclasses import replace

from labelscore.models.findings import Ranking
from labelscore.models.results import LabelerScores, Result
from labelscore.report import wording
from labelscore.report.columns import (
    ALL_LABELERS,
    LABELER,
    LABELS,
    RANK,
    interval_column,
    metric_column,
)
from labelscore.report.parts import Column, Paragraph, Part, Table, Value

# With more labelers than this, only those who stand out are listed unasked.
CROWD = 20

_AGAINST_LEADER = {
    "not_distinguishable": "~",
    "too_little_data": "?",
    "b_better": "<",
    "a_better": ">",
}
_LEGEND = {
    "~": "~ cannot be told from the leader.",
    "?": "? has too little in common with the leader to compare.",
    "<": "< is worse than the leader, beyond chance.",
    ">": "> is better than the leader on the items that both had.",
}
_POOL_NOTE = "Better or worse means that accuracy differs from all the others' beyond chance."


def labeler_parts(result: Result, ranking: Ranking | None, all_labelers: bool) -> Iterator[Part]:
    """The ranking, or in a crowd those who are clearly worse or better than the rest."""
    table = ranking_table(result, ranking)
    if all_labelers or len(result.by_labeler) <= CROWD:
        yield table
    else:
        yield from _standing_out(result)
        yield replace(table, only_for="files")


def ranking_table(result: Result, ranking: Ranking | None = None) -> Table:
    """Every labeler, best first. A column that would say nothing is left out."""
    order = wording.ranked(result.by_labeler)
    labelers = [labeler for _, labeler in order]
    leading = wording.shown_metrics(labeler.scores for labeler in labelers)
    if any(matrix.kind == "label_set" for matrix in result.matrices):
        leading.append("micro_f1")

    def scores(metric: str) -> list[Value]:
        return [getattr(labeler.scores, metric) for labeler in labelers]

    first = leading[0]
    columns: dict[Column, list[Value]] = {
        RANK: [rank or "" for rank, _ in order],
        LABELER: [labeler.name for labeler in labelers],
        metric_column(first): scores(first),
    }
    notes = [wording.BOTH_F1S] if first != "f1" else []
    if result.intervals:
        columns[interval_column(first)] = [(one.intervals or {}).get(first) for one in labelers]
    if ranking and len(labelers) > 1:
        marks = _marks(ranking)
        columns[Column("against_leader", "Leader")] = [marks.get(one.id) for one in labelers]
        notes += [meaning for mark, meaning in _LEGEND.items() if mark in marks.values()]
    columns |= {metric_column(metric): scores(metric) for metric in leading[1:]}
    columns[LABELS] = [labeler.scores.total for labeler in labelers]
    if any(labeler.coverage != 1 for labeler in labelers):
        columns[metric_column("coverage")] = [labeler.coverage for labeler in labelers]
    columns[metric_column("accuracy")] = scores("accuracy")
    if any(labeler.unrecognized for labeler in labelers):
        columns[Column("unrecognized", "No class", "count")] = [
            one.unrecognized for one in labelers
        ]
    if len(labelers) > 2 and any(labeler.versus_pool != "unclear" for labeler in labelers):
        columns[Column("versus_pool", "Against the rest")] = [one.versus_pool for one in labelers]
    columns |= {metric_column(metric): scores(metric) for metric in ("precision", "recall")}
    rows = list(zip(*columns.values(), strict=True))
    return Table("labelers", "Labelers, best first", list(columns), rows, " ".join(notes))


def _marks(ranking: Ranking) -> dict[str, str]:
    return {one.id: _AGAINST_LEADER.get(one.against_leader or "", "") for one in ranking.labelers}


def _standing_out(result: Result) -> Iterator[Part]:
    by_accuracy = sorted(result.by_labeler, key=lambda labeler: labeler.scores.accuracy or 0)
    worse = [labeler for labeler in by_accuracy if labeler.versus_pool == "worse"]
    better = [labeler for labeler in reversed(by_accuracy) if labeler.versus_pool == "better"]
    if worse:
        yield _pool_table("worse", "Labelers who are clearly worse than the rest", worse)
    if better:
        yield _pool_table("better", "Labelers who are clearly better than the rest", better)
    unclear = len(by_accuracy) - len(worse) - len(better)
    yield Paragraph(
        f"{unclear:,} of the {len(by_accuracy):,} labelers cannot be told from the rest: they are "
        f"close to it, or have too few labels. {_POOL_NOTE}",
        "note",
        ALL_LABELERS,
    )


def _pool_table(key: str, title: str, labelers: list[LabelerScores]) -> Table:
    columns = [LABELER, metric_column("accuracy"), LABELS, metric_column("supported_f1")]
    rows = [
        (one.name, one.scores.accuracy, one.scores.total, one.scores.supported_f1)
        for one in labelers
    ]
    return Table(key, title, columns, rows, shown=CROWD, only_for="people")
