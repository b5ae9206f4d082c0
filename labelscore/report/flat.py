"""A result in the flat forms that other tools take: tidy tables, and one dictionary."""

import re
from collections.abc import Iterator

from labelscore.models.contract import Contract
from labelscore.models.metrics import metrics_in
from labelscore.models.results import Result, Scores
from labelscore.report.columns import (
    LABELER,
    LABELS,
    RANK,
    interval_column,
    metric_column,
    values_of,
)
from labelscore.report.other_kinds import other_parts
from labelscore.report.parts import Column, Report, Table, Value
from labelscore.report.wording import ranked

_METRICS = metrics_in("matrices")
_SCORES = [*map(metric_column, _METRICS), Column("correct", "Correct", "count"), LABELS]
_ID = Column("id", "Id")
_MATRIX = Column("matrix", "Question or label set")
# MLflow takes letters, digits, spaces and a few marks. A slash parts our keys, and a dot can
# make a key that MLflow refuses as a path.
_REFUSED_IN_KEYS = re.compile(r"[^\w\- ]")


def score_tables(result: Result) -> dict[str, Table]:
    """Tables whose columns do not depend on the data, then those of the other kinds of label."""
    documents = [[one.name, *_values(one.scores), one.id] for one in result.by_document]
    matrices = [[one.name, *_values(one.scores), one.id] for one in result.matrices]
    tables = [
        _labelers(result),
        Table("matrices", "Questions and label sets", [_MATRIX, *_SCORES, _ID], matrices),
        _classes(result),
        _cells(result),
        Table("documents", "Documents", [Column("document", "Document"), *_SCORES, _ID], documents),
    ]
    return Report("", [*tables, *other_parts(result)]).tables


def flat_scores(result: Result) -> dict[str, float]:
    """Every score that is not None, under a key such as `labeler/NAME/f1`."""
    flat: dict[str, float] = {}
    for path, scores in _scored(result):
        steps = [_REFUSED_IN_KEYS.sub("_", step) for step in path]
        for name, value in scores:
            key = "/".join([*steps, name])
            # Names that differ only in refused characters must not overwrite each other.
            while key in flat:
                key += "_"
            if isinstance(value, int | float):
                flat[key] = value
    return flat


def _scored(result: Result) -> Iterator[tuple[list[str], Contract]]:
    yield [], result.scores
    for labeler in result.by_labeler:
        yield ["labeler", labeler.id], labeler.scores
        yield ["labeler", labeler.id], labeler
    for matrix in result.matrices:
        yield [matrix.kind, matrix.id], matrix.scores
        for class_ in matrix.per_class:
            yield ["class", matrix.id, class_.id or "empty"], class_
    for section in ("multi_answer", "ratings"):
        for question in getattr(result, section):
            yield [section, question.id], question.scores
            for one in question.by_labeler:
                yield [section, question.id, "labeler", one.id], one.scores
    for slice_ in result.by_slice or []:
        yield ["slice", slice_.field, slice_.value or "none"], slice_.scores


def _values(scores: Scores) -> list[Value]:
    return [*values_of(scores, _METRICS), scores.correct, scores.total]


def _labelers(result: Result) -> Table:
    with_interval = list(result.intervals or ())
    columns = [RANK, LABELER, *_SCORES, metric_column("coverage")]
    columns += [
        Column("versus_pool", "Against the rest"),
        *map(interval_column, with_interval),
        _ID,
    ]
    rows = [
        [
            *(rank, one.name, *_values(one.scores), one.coverage, one.versus_pool),
            *map((one.intervals or {}).get, with_interval),
            one.id,
        ]
        for rank, one in ranked(result.by_labeler)
    ]
    return Table("labelers", "Labelers", columns, rows)


def _classes(result: Result) -> Table:
    metrics = ("precision", "recall", "f1")
    counts = [Column("support", "Support", "count"), Column("predicted", "Predicted", "count")]
    columns = [_MATRIX, Column("class", "Class"), *map(metric_column, metrics), *counts, _ID]
    rows = [
        [matrix.name, one.name, *values_of(one, metrics), one.support, one.predicted, one.id]
        for matrix in result.matrices
        for one in matrix.per_class
    ]
    return Table("classes", "Classes", columns, rows)


def _cells(result: Result) -> Table:
    sides = [Column("truth", "Reviewer"), Column("predicted", "Labeler")]
    rows = [
        (matrix.name, cell.truth, cell.predicted, cell.count)
        for matrix in result.matrices
        for cell in matrix.cells
    ]
    return Table("cells", "Cells", [_MATRIX, *sides, Column("count", "Count", "count")], rows)
