"""A result as one table. The `scope` column says what each row is about."""

from collections.abc import Iterator
from itertools import chain

from labelscore.models.contract import Contract
from labelscore.models.results import AnyLabeler, Intervals, Matrix, Named, Result, SliceScores
from labelscore.report.context import filter_names
from labelscore.report.csv import write_rows
from labelscore.report.estimates import flat_estimates
from labelscore.report.parts import Report
from labelscore.report.scores import Overview, gate_sections
from labelscore.report.warnings import WHOLE_RUN, is_filtered, reading
from labelscore.report.wording import class_name

Row = dict[str, object]

# Programs may read columns by their place, so new ones go after these.
_RELEASED_COLUMNS = (
    *("project", "run", "scope", "question", "label_set", "id", "name"),
    *("predicted_id", "predicted_name", "count", "total", "correct"),
    *("accuracy", "precision", "recall", "f1", "micro_precision", "micro_recall", "micro_f1"),
    *("support", "predicted", "coverage", "kappa", "mcc", "weighted_f1", "note"),
)


def render(overview: Overview) -> bytes:
    """Write the result, with further columns only where some row has a value for them."""
    result = overview.result
    origin = {"project": result.project.id, "run": result.run.id}
    own = chain(_estimates(overview), _rows(result), _caveats(result), _conclusions(overview))
    rows = [origin | row for row in own]
    columns = [*_RELEASED_COLUMNS, *_interval_fields(result.intervals), *chain.from_iterable(rows)]
    header = list(dict.fromkeys(columns))
    return write_rows([header, *(map(row.get, header) for row in rows)])


def _estimates(overview: Overview) -> Iterator[Row]:
    if found := overview.findings.estimates:
        for one, fields in flat_estimates(found):
            yield {
                "scope": "estimate",
                "id": one.id,
                "name": one.name,
                "total": one.items,
                **fields,
            }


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


def _caveats(result: Result) -> Iterator[Row]:
    """Give a row to whatever was left out, to each warning, and to each point of the reading."""
    for absent in result.absent_labelers:
        yield {"scope": "absent_labeler", "id": absent.id, "name": absent.name}
    for skipped in result.skipped:
        yield {"scope": "skipped", "id": skipped.id, "name": skipped.name, "note": skipped.reason}
    extent = WHOLE_RUN if is_filtered(result.filters) else None
    for warning in result.warnings:
        yield {
            "scope": "warning",
            "id": warning.code,
            "name": None if warning.about_selection else extent,
            "count": warning.count,
            "note": warning.message,
        }
    for line in reading(result.reading, result.filters).texts:
        yield {"scope": "note", "name": extent, "note": line}


def _conclusions(overview: Overview) -> Iterator[Row]:
    """Give a row to the main score's name, and to each sentence of a gate or a finding."""
    yield {"scope": "main_metric", "id": overview.result.main_metric}
    gates = list(gate_sections(overview.gate, overview.stored_gate))
    for scope, parts in (("gate", gates), ("finding", overview.remarks)):
        for line in Report("", parts).sentences:
            yield {"scope": scope, "note": line}


def _scored(scope: str, named: Named, scores: Contract) -> Row:
    return {"scope": scope, "id": named.id, "name": named.name, **dict(scores)}


def _labeler_row(scope: str, labeler: AnyLabeler) -> Row:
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
    names = {known.id: class_name(known) for known in matrix.classes}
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
    return {
        f"{metric}_{end}": value
        for metric, interval in (intervals or {}).items()
        for end, value in zip(("low", "high"), interval or (None, None), strict=True)
    }
