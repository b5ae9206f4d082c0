"""A report's sections on the confusion matrices, with their classes and most confused pairs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from labelscore.errors import quote, quote_some
from labelscore.models.results import Class, ClassScores, Matrix
from labelscore.report import wording
from labelscore.report.columns import CLASS, MATRIX, SUPPORT, metric_column
from labelscore.report.headline import more
from labelscore.report.heat_map import Confusion, most_confused
from labelscore.report.parts import (
    Cell,
    ConfusionMatrix,
    Link,
    Paragraph,
    Part,
    Section,
    Table,
    TableColumn,
    Value,
)
from labelscore.report.wording import class_name, counted

# A matrix with more classes than this leads with its most confused pairs and weakest classes.
_READABLE_CLASSES = 15
_LISTED = 15
_CONFUSIONS_NAMED = 3
_KINDS = {"question": "Question", "label_set": "Label set"}
_NO_SPAN = Class(id=None, name=None)


def matrix_sections(matrices: Sequence[Matrix], drawn: int | None) -> Iterator[Section]:
    """Give a section to each of the first `drawn` matrices, and a table's row to each other."""
    names = wording.distinct_names(matrices)
    matrices = [one.model_copy(update={"name": names[one.id]}) for one in matrices]
    first = matrices[:drawn]
    for number, matrix in enumerate(first, 1):
        key = "matrices" if number == 1 else f"matrix-{number}"
        yield matrix_section(key, matrix, is_alone=len(matrices) == 1)
    if rest := matrices[len(first) :]:
        title = counted(len(rest), "more matrix", "more matrices") if first else "Matrices"
        yield Section("more-matrices", title, [_summary(rest)])


def worst_classes(classes: Iterable[ClassScores]) -> list[ClassScores]:
    """Sort by lowest F1, then by support. Classes that the reviewer never chose come last."""
    return sorted(classes, key=lambda one: (not one.support, one.f1, -one.support))


def digest(
    matrix: Matrix, pairs: Sequence[Confusion], classes: Sequence[ClassScores]
) -> list[Part]:
    """Show a part of a large matrix: these pairs, these classes, and the cells among them."""
    columns = [
        TableColumn("truth", "Reviewer chose"),
        TableColumn("predicted", "Labeler chose"),
        TableColumn("count", "Times", "count"),
        TableColumn("share", "Of the class", "percent"),
    ]
    rows = [
        (
            class_name(one.truth),
            class_name(one.predicted),
            Cell(one.number, cell_link(matrix, one.truth, one.predicted)),
            one.share,
        )
        for one in pairs
    ]
    note = "" if rows else "No class is taken for another."
    focus = [side for one in pairs for side in (one.truth, one.predicted)]
    return [
        Table("pairs", "Most confused pairs", columns, rows, note, only_for="people"),
        replace(_classes(matrix, classes), title="Weakest classes"),
        ConfusionMatrix(matrix, [*focus, *classes]),
    ]


def cell_link(matrix: Matrix, truth: Class, predicted: Class) -> Link:
    """Link to the items of one cell. An empty text names the empty class."""
    cell = {"truth": truth.id or "", "predicted": predicted.id or ""}
    return Link("items", {"matrix": f"{matrix.kind}:{matrix.id}", **cell})


def matrix_section(
    key: str, matrix: Matrix, details: Sequence[Part] = (), *, is_alone: bool = False
) -> Section:
    """Show a matrix with its scores. Any `details` take the place of its cells and classes."""
    title = f"{_KINDS[matrix.kind]}: {matrix.name}"
    if not matrix.scores.total:
        return Section(key, title, [Paragraph("Nothing was counted.", "note")])
    classes, main = matrix.per_class, _main_metric(matrix)
    about = f"{counted(len(classes), 'class', 'classes')}, {counted(matrix.scores.total, 'label')}"
    # The scores of the only matrix are those of the headline.
    scores = ({} if is_alone else dict(matrix.scores)) | dict(matrix.agreement or {})
    if not is_alone:
        about += f", {wording.in_sentence(main)} {wording.percent(scores[main])}"
        if matrix.positive:
            about += f". The positive class is {quote(matrix.positive.name)}"
    parts: list[Part] = [Paragraph(f"{about}.")]
    links = {}
    if details:
        parts += details
    elif len(classes) > _READABLE_CLASSES:
        parts += digest(matrix, most_confused(matrix)[:_LISTED], worst_classes(classes)[:_LISTED])
        links["Search all classes and pairs"] = _matrix_link(matrix)
    else:
        parts += [ConfusionMatrix(matrix), _classes(matrix, classes)]
    parts += [Paragraph(note, "note") for note in _notes(matrix)]
    parts += more(scores, [] if is_alone else [main])
    return Section(key, title, parts, links)


def _main_metric(matrix: Matrix) -> str:
    return wording.shown_metric(matrix.main_metric, [matrix.scores])


def _matrix_link(matrix: Matrix) -> Link:
    return Link("matrix", {"matrix": f"{matrix.kind}:{matrix.id}"})


def _notes(matrix: Matrix) -> Iterator[str]:
    if matrix.kind == "label_set":
        yield (
            "The column (empty) holds the spans that a labeler missed, and the row (empty) those "
            "that only a labeler marked."
        )
    if (other := matrix.unrecognized) and other.count:
        yield (
            f"The column {other.id} holds {counted(other.count, 'answer')} of no class. The "
            f"commonest in the whole run: {quote_some(other.examples)}."
        )
    if unused := [class_name(one) for one in matrix.per_class if not one.support]:
        yield (
            f"Only labelers chose {quote_some(unused)}. A class that the reviewer never chose "
            "scores 0%, which lowers the plain precision, recall and F1."
        )


def _classes(matrix: Matrix, classes: Sequence[ClassScores]) -> Table:
    columns = [CLASS, metric_column("f1")._replace(is_plotted=True)]
    columns += [metric_column("precision"), metric_column("recall"), SUPPORT]
    rows: list[list[Value | Cell]] = [
        [class_name(one), one.f1, one.precision, one.recall, one.support] for one in classes
    ]
    if matrix.kind == "label_set":
        columns += [TableColumn(key, key.title(), "count") for key in ("missed", "spurious")]
        counts = {(cell.truth, cell.predicted): cell.count for cell in matrix.cells}
        for row, one in zip(rows, classes, strict=True):
            for truth, predicted in ((one, _NO_SPAN), (_NO_SPAN, one)):
                count = counts.get((truth.id, predicted.id), 0)
                row.append(Cell(count, cell_link(matrix, truth, predicted) if count else None))
    return Table("classes", "", columns, rows, only_for="people")


def _summary(matrices: Sequence[Matrix]) -> Table:
    columns = [
        MATRIX,
        TableColumn("score", "Main score", "percent", is_plotted=True),
        metric_column("accuracy"),
        TableColumn("confused", "Most confused"),
    ]
    rows = [
        (
            Cell(matrix.name, _matrix_link(matrix)),
            getattr(matrix.scores, _main_metric(matrix)),
            matrix.scores.accuracy,
            "; ".join(
                f"{class_name(one.truth)} as {class_name(one.predicted)} ({one.number:,})"
                for one in most_confused(matrix)[:_CONFUSIONS_NAMED]
            ),
        )
        for matrix in matrices
    ]
    return Table("matrices", "", columns, rows, only_for="people")
