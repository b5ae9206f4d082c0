"""The part of the report on confidences that is about the positive one of two classes."""

from collections.abc import Iterator

from labelscore.errors import quote
from labelscore.models.confidence import Confidence, Goal, OperatingPoint, PositiveClass
from labelscore.report.parts import Paragraph, Part, Plot, Series, Table, TableColumn
from labelscore.report.wording import class_name, counted
from labelscore.sentences import Sentence

_QUESTIONS_SHOWN = 15
_TENTHS = 10
_QUESTION = TableColumn("question", "Question")
_PRECISION = TableColumn("precision", "Precision", "percent")
_RECALL = TableColumn("recall", "Recall", "percent")
_POINT = [
    TableColumn("threshold", "Threshold", "exact"),
    _PRECISION,
    _RECALL,
    TableColumn("f1", "F1", "percent"),
    TableColumn("positives", "Rows given it", "count"),
]
_OPTIMISTIC = "A threshold that is chosen on these rows does a little worse on new ones."


def positive_parts(found: Confidence) -> Iterator[Part]:
    """Give ROC AUC and average precision, and for one question what each threshold would give."""
    ranked = [one for one in found.positive_classes if one.roc_auc is not None]
    if not ranked:
        if len(found.by_class) == 2 and not (found.positive_classes or found.curve[0].recall):
            yield Paragraph(
                Sentence("For ROC AUC, name one of two classes with --positive."), "note"
            )
        return
    if len(ranked) == 1:
        yield from _of_one_question(found, ranked[0])
    else:
        yield from _of_several_questions(found, ranked)
    if unranked := sum(one.without_probability for one in ranked):
        left_out = counted(unranked, "row")
        yield Paragraph(f"With no probability, and so not in these two: {left_out}.", "warning")
    rows = [(one.matrix.name, *_cells(point)) for one in ranked for point in one.curve]
    yield Table("precision_recall", "Each threshold", [_QUESTION, *_POINT], rows, only_for="files")


def _of_one_question(found: Confidence, one: PositiveClass) -> Iterator[Part]:
    name, by_chance = quote(class_name(one)), one.support / (one.total + one.without_probability)
    assert one.roc_auc is not None
    sentence = (
        f"For the positive class {name}, ROC AUC is {one.roc_auc:.3f} and average precision "
        f"{one.average_precision:.3f}. Chance would give 0.5 and {by_chance:.3f}."
    )
    if one.roc_auc < 0.5:
        sentence += " Check that the numbers are not the other class's probabilities."
    yield Paragraph(sentence)
    best = one.thresholds["best_f1"]
    assert best is not None
    series = [
        Series("each threshold", [(point.recall, point.precision) for point in one.curve]),
        Series("chance", [(0, by_chance), (1, by_chance)], "dashed"),
        Series("best F1", [(best.recall, best.precision)], "dots"),
    ]
    yield Plot(f"Precision against recall of {name}", _RECALL, _PRECISION, series)
    precision, recall = (f"{100 * share:.10g}%" for share in (found.target, found.recall_target))
    goals: dict[Goal, str] = {
        "best_f1": "Best F1",
        "precision": f"Precision {precision}",
        "safe_precision": f"Precision {precision}, promised",
        "recall": f"Recall {recall}",
        "safe_recall": f"Recall {recall}, promised",
    }
    rows = [(title, *_cells(one.thresholds[goal])) for goal, title in goals.items()]
    note = (
        f"{_OPTIMISTIC} A promised one keeps its goal on new items like these, with 95% "
        "confidence. With n/a, no threshold does."
    )
    yield Table(
        "goals", f"Where to give {name}", [TableColumn("goal", "Goal"), *_POINT], rows, note
    )
    yield Paragraph(
        Sentence("To score at the best F1, use ", {"threshold": best.threshold}, "."), "note"
    )
    tenths = (
        next((point for point in one.curve if point.recall >= tenth / _TENTHS), one.curve[-1])
        for tenth in range(1, _TENTHS + 1)
    )
    steps = list(dict.fromkeys(map(_cells, tenths)))
    yield Table("recall_steps", "At each tenth of recall", _POINT, steps, only_for="people")


def _of_several_questions(found: Confidence, ranked: list[PositiveClass]) -> Iterator[Part]:
    yield Paragraph(
        f"Over {counted(len(ranked), 'question')} with two classes, the mean ROC AUC is "
        f"{found.roc_auc:.3f} and the mean average precision {found.average_precision:.3f}."
    )
    columns = [
        _QUESTION,
        TableColumn("roc_auc", "ROC AUC", "number"),
        TableColumn("average_precision", "Average precision", "number"),
        _POINT[0]._replace(title="Best F1 at"),
        *_POINT[1:],
    ]
    rows = [
        (one.matrix.name, one.roc_auc, one.average_precision, *_cells(one.thresholds["best_f1"]))
        for one in ranked
    ]
    yield Table("positive_classes", "By question", columns, rows, _OPTIMISTIC, _QUESTIONS_SHOWN)
    yield Paragraph(Sentence("For one question's curve and thresholds, use --question."), "note")


def _cells(point: OperatingPoint | None) -> tuple[float | None, ...]:
    if point is None:
        return (None,) * len(_POINT)
    return point.threshold, point.precision, point.recall, point.f1, point.positives
