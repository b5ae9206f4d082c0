"""Estimated scores as parts of a report: in full, or as the section that leads the scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from labelscore.models.estimates import Estimate, Estimates, LabelerEstimate
from labelscore.models.metrics import METRICS
from labelscore.models.metrics import Section as Kind
from labelscore.report.columns import CLASS, LABELER, metric_column
from labelscore.report.parts import (
    Bullets,
    Headline,
    Line,
    Link,
    Paragraph,
    Part,
    Section,
    Table,
    TableColumn,
    Value,
)
from labelscore.report.wording import class_name, distinct_names
from labelscore.sentences import Sentence

_LABELERS_SHOWN, _CLASSES_SHOWN = 20, 30
_REVIEWED = TableColumn("reviewed", "Reviewed", "count")


def accuracy_column(section: Kind) -> TableColumn:
    """The column of the share of answers that equal the reviewer's, under its name in this kind."""
    title = METRICS["accuracy" if section == "matrices" else "exact_match"].title
    return TableColumn("accuracy", title, "percent")


def accuracy_of(labeler: LabelerEstimate) -> Estimate:
    """A labeler's accuracy, in the form that their other scores have."""
    return Estimate(value=labeler.accuracy, low=labeler.low, high=labeler.high)


def shown_metric(metric: str, labelers: Sequence[LabelerEstimate]) -> str:
    """Name the main score as reports do: the supported F1 is just F1 where the two are equal."""
    classes = (one for labeler in labelers for one in labeler.classes)
    differs = any(not one.reviewed and one.precision.value is not None for one in classes)
    return metric if differs else metric.removeprefix("supported_")


def in_words(estimate: Estimate, column: TableColumn) -> str:
    """Write `92.9% (91.2% to 94.3%)`, or as much of that as the estimate has."""
    if estimate.low == estimate.high:
        return column.show(estimate.low)
    bounds = column.show((estimate.low, estimate.high))
    return (
        f"from {bounds}" if estimate.value is None else f"{column.show(estimate.value)} ({bounds})"
    )


def estimate_parts(found: Estimates) -> list[Part]:
    """The whole report: the verdict and its grounds, the labelers, and their classes."""
    notes = Bullets("", list(map(Sentence, found.notes)), "note")
    return [Paragraph(found.verdict, "verdict"), notes, _labelers(found), *_classes(found)]


def leading_section(found: Estimates) -> Section:
    """What a report of scores opens with, where the reviewed rows are not like the rest."""
    parts: list[Part] = [Paragraph(found.verdict, "verdict")]
    if len(found.labelers) > 1:
        parts.append(replace(_labelers(found), only_for="people"))
    elif found.main.value is not None:
        parts.append(_headline(found))
    *notes, last = map(Sentence, found.notes)
    hinted = Line(last, hint="`labelscore estimate` gives each class.")
    parts.append(Bullets("", [*notes, hinted], "note"))
    return Section("estimates", "Estimated on all the items", parts, {"By class": Link("estimate")})


def tidy_tables(found: Estimates) -> list[Table]:
    """The estimates by labeler and by class, for a workbook or DataFrames of the scores."""
    tables = [replace(_labelers(found), title="Estimates")]
    tables += [
        replace(one, key="class_estimates", title="Estimates by class") for one in _classes(found)
    ]
    return [replace(table, only_for="files") for table in tables]


def flat_estimates(found: Estimates) -> Iterator[tuple[LabelerEstimate, dict[str, float | None]]]:
    """Each labeler's estimates and bounds, under the names that a result gives those scores."""
    for labeler in found.labelers:
        fields: dict[str, float | None] = {}
        for metric, one in _leading_scores(found, labeler, found.main_metric).items():
            fields |= {metric: one.value, f"{metric}_low": one.low, f"{metric}_high": one.high}
        yield labeler, fields


def _leading_scores(found: Estimates, labeler: LabelerEstimate, main: str) -> dict[str, Estimate]:
    """A labeler's accuracy, unless they rate, and their main score under this name."""
    if found.section == "ratings":
        return {main: labeler.main}
    accuracy = "accuracy" if found.section == "matrices" else "exact_match"
    return {accuracy: accuracy_of(labeler), main: labeler.main}


def _headline(found: Estimates) -> Headline:
    [labeler] = found.labelers
    main = shown_metric(found.main_metric, found.labelers)
    scores = _leading_scores(found, labeler, main)
    return Headline(
        {metric: one.value for metric, one in scores.items()},
        main,
        {metric: (one.low, one.high) for metric, one in scores.items()},
    )


def _with_interval(column: TableColumn, *, is_plotted: bool = False) -> list[TableColumn]:
    interval = column._replace(title="95% interval", is_interval=True, is_plotted=is_plotted)
    return [column, interval]


def _cells(estimate: Estimate | None) -> list[Value]:
    return [estimate.value, (estimate.low, estimate.high)] if estimate else [None, None]


def _labelers(found: Estimates) -> Table:
    metric = shown_metric(found.main_metric, found.labelers)
    main, names = metric_column(metric, [metric]), distinct_names(found.labelers)
    columns = [
        LABELER,
        *_with_interval(main, is_plotted=True),
        *_with_interval(accuracy_column(found.section)),
        _REVIEWED,
        TableColumn("items", "Items", "count"),
    ]
    is_compared = any(one.against_leader for one in found.labelers)
    if is_compared:
        unit = "points" if main.unit == "percent" else main.unit
        columns += _with_interval(TableColumn("against_leader", "Against the leader", unit))
    rows = [
        [
            names[one.id],
            *_cells(one.main),
            *_cells(accuracy_of(one)),
            one.reviewed,
            one.items,
            *(_cells(one.against_leader) if is_compared else ()),
        ]
        for one in found.labelers
    ]
    return Table("estimates", "", columns, rows, shown=_LABELERS_SHOWN)


def _classes(found: Estimates) -> Sequence[Table]:
    names = distinct_names(found.labelers)
    listed = [(names[one.id], class_) for one in found.labelers for class_ in one.classes]
    if not listed:
        return []
    metrics = ("f1", "precision", "recall")
    columns = [LABELER, TableColumn("question", "Question"), CLASS]
    columns += [one for metric in metrics for one in _with_interval(metric_column(metric))]
    rows = [
        [
            name,
            one.question.name,
            class_name(one),
            *(cell for metric in metrics for cell in _cells(getattr(one, metric))),
            one.reviewed,
        ]
        for name, one in listed
    ]
    # A labeler or a question that is the same on every row needs no column.
    kept = [at for at in range(len(columns) + 1) if at > 1 or len({row[at] for row in rows}) > 1]
    columns = [[*columns, _REVIEWED][at] for at in kept]
    rows = [[row[at] for at in kept] for row in rows]
    return [Table("classes", "By class", columns, rows, shown=_CLASSES_SHOWN)]
