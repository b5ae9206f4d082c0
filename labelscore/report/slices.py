"""A report's tables of the scores for each value of a metadata field."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import cast

from labelscore.models.metrics import RANKED_BY
from labelscore.models.results import MultiAnswer, MultiAnswerScores, Ratings, SliceScores
from labelscore.report.columns import metric_column
from labelscore.report.parts import Column, Table, Value
from labelscore.report.wording import shown_metrics

_SLICES_SHOWN = 50
# With more, a slice's row gives only all labelers together.
_LABELERS_BY_SLICE = 8
_NO_VALUE = "(no value)"


def slice_parts(slices: Sequence[SliceScores]) -> Iterator[Table]:
    """A table for each metadata field and each kind of label, with a row for each value."""
    for field, grouped in groupby(slices, lambda one: one.field):
        values = list(grouped)
        if any(one.scores.total for one in values):
            everyone = [labeler.scores for one in values for labeler in one.by_labeler]
            metric = shown_metrics(everyone)[0]
            yield _slices(f"by_{field}", field, "", [(one.value, one) for one in values], metric)
        for section in ("multi_answer", "ratings"):
            questions: dict[str, list[tuple[str | None, MultiAnswer | Ratings]]] = {}
            for one in values:
                for question in getattr(one, section):
                    questions.setdefault(question.id, []).append((one.value, question))
            for id_, scored in questions.items():
                about = f", on {scored[0][1].name}"
                metric = RANKED_BY[section]
                if section == "multi_answer":
                    own = [who.scores for _, one in scored for who in one.by_labeler]
                    metric = shown_metrics(cast(list[MultiAnswerScores], own))[0]
                yield _slices(f"by_{field}_{id_}", field, about, scored, metric)


def _slices(
    key: str,
    field: str,
    about: str,
    scored: Sequence[tuple[str | None, SliceScores | MultiAnswer | Ratings]],
    metric: str,
) -> Table:
    names = {labeler.id: labeler.name for _, one in scored for labeler in one.by_labeler}
    if not 1 < len(names) <= _LABELERS_BY_SLICE:
        names = {}
    column = metric_column(metric)
    columns = [Column("value", field), Column("total", "Labels", "count")]
    columns.append(column._replace(title="All") if names else column)
    columns += [Column(f"{metric}_{id_}", name, column.unit) for id_, name in names.items()]
    rows: list[list[Value]] = []
    for value, one in scored:
        own = {labeler.id: getattr(labeler.scores, metric) for labeler in one.by_labeler}
        whole = one.scores.total, getattr(one.scores, metric)
        rows.append([_NO_VALUE if value is None else value, *whole, *map(own.get, names)])
    return Table(key, f"{column.title} by {field}{about}", columns, rows, shown=_SLICES_SHOWN)
