"""A report's weak slices, and its tables of the scores for each value of a metadata field."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from labelscore.errors import quote
from labelscore.models.findings import WeakSlice
from labelscore.models.metrics import Section
from labelscore.models.results import MultiAnswer, Named, Ratings, SliceScores
from labelscore.report.columns import LABELS, metric_column
from labelscore.report.parts import Bullets, Cell, Line, Link, Table, TableColumn, Value
from labelscore.report.wording import on_pooled, shown_metric

_SLICES_SHOWN = 50
# With more, a slice's row gives only all labelers together.
_LABELERS_BY_SLICE = 8
_NO_VALUE = "(no value)"
_OTHER_SECTIONS: tuple[Section, ...] = ("multi_answer", "ratings")


def slice_parts(
    slices: Sequence[SliceScores], main: str, selected: Sequence[Named]
) -> Iterator[Table]:
    """Make a table for each metadata field and kind of label, with a row for each value.

    `main` is the main score of the confusion matrices, which are among the `selected` questions.
    """
    apart = (question for one in slices for question in (*one.multi_answer, *one.ratings))
    on = on_pooled(selected, apart)
    for field, grouped in groupby(slices, lambda one: one.field):
        values = list(grouped)
        if any(one.scores.total for one in values):
            everyone = [labeler.scores for one in values for labeler in one.by_labeler]
            metric = shown_metric(main, everyone)
            yield _slices(f"by_{field}", field, on, [(one.value, one) for one in values], metric)
        for section in _OTHER_SECTIONS:
            questions: dict[str, list[tuple[str | None, MultiAnswer | Ratings]]] = {}
            for one in values:
                for question in getattr(one, section):
                    questions.setdefault(question.id, []).append((one.value, question))
            for id_, scored in questions.items():
                about = f", on {quote(scored[0][1].name)}"
                yield _slices(f"by_{field}_{id_}", field, about, scored, scored[0][1].main_metric)


def weak_slices_part(weak: list[WeakSlice], title: str = "Weak slices", most: int = 5) -> Bullets:
    """List the clearest of the weak slices for a report."""
    lines: list[str | Line] = [Line(one.message, _link(one)) for one in weak[:most]]
    if hidden := len(weak) - len(lines):
        lines.append(f"And {hidden:,} more, which a download of the slices analysis holds.")
    return Bullets(title, lines)


def _link(weak: WeakSlice) -> Link:
    """Link to the labeler's scores on the slice."""
    question = {"question": weak.question.id, "label_set": None} if weak.question else {}
    return Link("overview", {"labeler": weak.labeler.id, "where": weak.id, **question})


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
    columns = [TableColumn("value", field), LABELS]
    columns.append(column._replace(title="All") if names else column)
    columns += [TableColumn(f"{metric}_{id_}", name, column.unit) for id_, name in names.items()]
    rows: list[list[Value | Cell]] = []
    for value, one in scored:
        own = {labeler.id: getattr(labeler.scores, metric) for labeler in one.by_labeler}
        whole = one.scores.total, getattr(one.scores, metric)
        link = Link("overview", {"where": f"{field}={value or ''}"})
        rows.append(
            [Cell(_NO_VALUE if value is None else value, link), *whole, *map(own.get, names)]
        )
    return Table(key, f"{column.title} by {field}{about}", columns, rows, shown=_SLICES_SHOWN)
