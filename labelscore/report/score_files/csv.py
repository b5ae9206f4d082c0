"""A result as one table. The `scope` column says what each row is about."""

import csv
import io
from collections.abc import Iterator

from labelscore.models.results import Intervals, Matrix, Result, Scores
from labelscore.report.csv import inert
from labelscore.report.score_files.wording import class_names, interval_ends

Row = dict[str, object]

COLUMNS = (
    *("project", "run", "scope", "question", "label_set", "id", "name"),
    *("predicted_id", "predicted_name", "count"),
    *Scores.model_fields,
    *("support", "predicted", "coverage", "kappa", "mcc", "weighted_f1", "note"),
)


def render(result: Result) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, [*COLUMNS, *_interval_fields(result.intervals)])
    writer.writeheader()
    origin = {"project": result.project.id, "run": result.run.id}
    for row in _rows(result):
        writer.writerow({column: inert(value) for column, value in (origin | row).items()})
    # Without the byte order mark, Excel does not read UTF-8.
    return text.getvalue().encode("utf-8-sig")


def _rows(result: Result) -> Iterator[Row]:
    overall = {"scope": "overall", **dict(result.project), **dict(result.scores)}
    yield overall | _interval_fields(result.intervals)
    for kind, values in result.filters:
        yield from ({"scope": "filter", "id": value, "note": kind} for value in values)
    for labeler in result.by_labeler:
        named = {"scope": "labeler", "id": labeler.id, "name": labeler.name}
        scores = {"coverage": labeler.coverage, **dict(labeler.scores)}
        yield named | scores | _interval_fields(labeler.intervals)
    for matrix in result.matrices:
        yield from ({matrix.kind: matrix.name, **row} for row in _matrix_rows(matrix))
    for document in result.by_document:
        yield {"scope": "document", "id": document.id, "name": document.name} | dict(
            document.scores
        )
    for skipped in result.skipped:
        yield {"scope": "skipped", "id": skipped.id, "name": skipped.name, "note": skipped.reason}
    for warning in result.warnings:
        yield {
            "scope": "warning",
            "id": warning.code,
            "count": warning.count,
            "note": warning.message,
        }


def _matrix_rows(matrix: Matrix) -> Iterator[Row]:
    names = class_names(matrix)
    scores = dict(matrix.scores) | dict(matrix.agreement or {})
    yield {"scope": matrix.kind, "id": matrix.id, "name": matrix.name, **scores}
    for scored in matrix.per_class:
        yield {"scope": "class", **dict(scored), "name": names[scored.id]}
    for cell in matrix.cells:
        yield {
            "scope": "cell",
            "id": cell.truth,
            "name": names[cell.truth],
            "predicted_id": cell.predicted,
            "predicted_name": names[cell.predicted],
            "count": cell.count,
        }


def _interval_fields(intervals: Intervals | None) -> Row:
    return {f"{metric}_{end}": value for metric, end, value in interval_ends(intervals)}
