"""A result as one table. The `scope` column says what each row is about."""

import csv
import io
from collections.abc import Iterator
from itertools import chain

from labelscore.models.contract import Contract
from labelscore.models.results import (
    Intervals,
    LabelerScores,
    Matrix,
    MultiAnswerLabeler,
    Named,
    RatingLabeler,
    Result,
    SliceScores,
)
from labelscore.report.context import filter_names
from labelscore.report.csv import inert
from labelscore.report.score_files.wording import class_names, interval_ends

Row = dict[str, object]

# Programs may read columns by their place, so new ones go after these.
_RELEASED_COLUMNS = (
    *("project", "run", "scope", "question", "label_set", "id", "name"),
    *("predicted_id", "predicted_name", "count", "total", "correct"),
    *("accuracy", "precision", "recall", "f1", "micro_precision", "micro_recall", "micro_f1"),
    *("support", "predicted", "coverage", "kappa", "mcc", "weighted_f1", "note"),
)


def render(result: Result) -> bytes:
    """Write the result, with further columns only where some row has a value for them."""
    origin = {"project": result.project.id, "run": result.run.id}
    rows = [origin | row for row in _rows(result)]
    columns = [*_RELEASED_COLUMNS, *_interval_fields(result.intervals), *chain.from_iterable(rows)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(columns)))
    writer.writeheader()
    writer.writerows({column: inert(value) for column, value in row.items()} for row in rows)
    # Without the byte order mark, Excel does not read UTF-8.
    return text.getvalue().encode("utf-8-sig")


def _rows(result: Result) -> Iterator[Row]:
    yield _scored("overall", result.project, result.scores) | _interval_fields(result.intervals)
    names = filter_names(result)
    for kind, ids in result.filters:
        for id_ in ids:
            yield {"scope": "filter", "id": id_, "name": names.get(kind, {}).get(id_), "note": kind}
    for labeler in result.by_labeler:
        yield _labeler_row("labeler", labeler) | {"versus_pool": labeler.versus_pool}
    for matrix in result.matrices:
        yield from ({matrix.kind: matrix.name, **row} for row in _matrix_rows(matrix))
    yield from _other_kinds(result)
    for one in result.by_slice or []:
        whole = _scored("slice", Named(id=one.id, name=one.value or ""), one.scores)
        labelers = (_labeler_row("slice_labeler", labeler) for labeler in one.by_labeler)
        others = (row | {"scope": f"slice_{row['scope']}"} for row in _other_kinds(one))
        yield from (row | {"slice": one.id} for row in (whole, *labelers, *others))
    for document in result.by_document:
        yield _scored("document", document, document.scores)
    for skipped in result.skipped:
        yield {"scope": "skipped", "id": skipped.id, "name": skipped.name, "note": skipped.reason}
    for warning in result.warnings:
        yield {
            "scope": "warning",
            "id": warning.code,
            "count": warning.count,
            "note": warning.message,
        }
    for note in result.notes:
        yield {"scope": "note", "note": note}


def _scored(scope: str, named: Named, scores: Contract) -> Row:
    return {"scope": scope, "id": named.id, "name": named.name, **dict(scores)}


def _labeler_row(scope: str, labeler: LabelerScores | MultiAnswerLabeler | RatingLabeler) -> Row:
    row = _scored(scope, labeler, labeler.scores) | {"coverage": labeler.coverage}
    return row | _interval_fields(labeler.intervals)


def _other_kinds(scored: Result | SliceScores) -> Iterator[Row]:
    """The rows of the questions that take several answers or a rating."""
    for section in ("multi_answer", "ratings"):
        for question in getattr(scored, section):
            rows = [
                _scored(section, question, question.scores) | _interval_fields(question.intervals)
            ]
            rows += [_labeler_row(f"{section}_labeler", one) for one in question.by_labeler]
            classes = getattr(question, "per_class", [])
            rows += [{"scope": f"{section}_class", **dict(one)} for one in classes]
            yield from ({"question": question.name, **row} for row in rows)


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
