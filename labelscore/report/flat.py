"""A result in the flat forms that other tools take: tidy tables, and one dictionary."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from labelscore.models.estimates import Estimates
from labelscore.models.metrics import metrics_in
from labelscore.models.results import Result, Scores
from labelscore.report.columns import (
    CLASS,
    DOCUMENT,
    LABELER,
    LABELS,
    MATRIX,
    RANK,
    SUPPORT,
    interval_column,
    metric_column,
    values_of,
)
from labelscore.report.estimates import flat_estimates
from labelscore.report.parts import Table, TableColumn, Value
from labelscore.report.wording import ranked

ClassFields = Mapping[str, Any]
# The steps of a key, and the named values that go under it.
_Scored = tuple[list[str], Iterable[tuple[str, Any]]]

_METRICS = metrics_in("matrices")
_SCORES = [*map(metric_column, _METRICS), TableColumn("correct", "Correct", "count"), LABELS]
_ID = TableColumn("id", "Id")
_CLASS_SCORES = [
    *map(metric_column, ("precision", "recall", "f1")),
    *(SUPPORT, TableColumn("predicted", "Predicted", "count")),
]
# MLflow takes letters, digits, spaces and a few marks. A slash parts our keys, and a dot can
# make a key that MLflow refuses as a path.
_REFUSED_IN_KEYS = re.compile(r"[^\w\- ]")


def score_tables(result: Result, class_scores: Iterable[ClassFields]) -> list[Table]:
    """Make the tidy tables, whose columns do not depend on the data.

    `class_scores` are those of `ScoredRun.class_scores`, under the result's filters.
    """
    documents = [[one.name, *_values(one.scores), one.id] for one in result.by_document]
    matrices = [[one.name, *_values(one.scores), one.id] for one in result.matrices]
    tables = [
        _labelers(result),
        Table("matrices", "Questions and label sets", [MATRIX, *_SCORES, _ID], matrices),
        _classes(result),
        _labeler_classes(result, class_scores),
        _cells(result),
        Table("documents", "Documents", [DOCUMENT, *_SCORES, _ID], documents),
    ]
    return [replace(table, only_for="files") for table in tables]


def flat_scores(
    result: Result, class_scores: Iterable[ClassFields], estimates: Estimates | None = None
) -> dict[str, float]:
    """Put every score that is not None under a key, such as `labeler/NAME/f1`."""
    flat: dict[str, float] = {}
    labelers = flat_estimates(estimates) if estimates else ()
    estimated = ((["estimate", one.id], fields.items()) for one, fields in labelers)
    for path, scores in chain(estimated, _scored(result), _scored_classes(class_scores)):
        steps = [_REFUSED_IN_KEYS.sub("_", step) for step in path]
        for name, value in scores:
            key = "/".join([*steps, name])
            # Names that differ only in refused characters must not overwrite each other.
            while key in flat:
                key += "_"
            if isinstance(value, int | float):
                flat[key] = value
    return flat


def _scored(result: Result) -> Iterator[_Scored]:
    yield [], result.scores
    for labeler in result.by_labeler:
        yield ["labeler", labeler.id], labeler.scores
        yield ["labeler", labeler.id], labeler
    for matrix in result.matrices:
        yield [matrix.kind, matrix.id], matrix.scores
    for section in ("multi_answer", "ratings"):
        for question in getattr(result, section):
            yield [section, question.id], question.scores
            for one in question.by_labeler:
                yield [section, question.id, "labeler", one.id], one.scores
    for slice_ in result.by_slice or []:
        yield ["slice", slice_.field, slice_.value or "none"], slice_.scores


def _scored_classes(class_scores: Iterable[ClassFields]) -> Iterator[_Scored]:
    for one in class_scores:
        whose = [] if one["labeler"] is None else ["labeler", one["labeler"]]
        path = [*whose, "class", one["matrix"], one["id"] or "empty"]
        yield path, [(column.key, one[column.key]) for column in _CLASS_SCORES]


def _values(scores: Scores) -> list[Value]:
    return [*values_of(scores, _METRICS), scores.correct, scores.total]


def _labelers(result: Result) -> Table:
    # With no matrix, the main score is a question's, and these scores are all null.
    main = result.main_metric if result.matrices else "f1"
    with_interval = list(result.intervals or ())
    columns = [RANK, LABELER, *_SCORES, metric_column("coverage")]
    columns += [
        TableColumn("versus_pool", "Against the rest"),
        *map(interval_column, with_interval),
        _ID,
    ]
    rows = [
        [
            *(rank, one.name, *_values(one.scores), one.coverage, one.versus_pool),
            *map((one.intervals or {}).get, with_interval),
            one.id,
        ]
        for rank, one in ranked(result.by_labeler, main)
    ]
    return Table("labelers", "Labelers", columns, rows)


def _classes(result: Result) -> Table:
    rows = [
        [matrix.name, one.name, *(getattr(one, score.key) for score in _CLASS_SCORES), one.id]
        for matrix in result.matrices
        for one in matrix.per_class
    ]
    return Table("classes", "Classes", [MATRIX, CLASS, *_CLASS_SCORES, _ID], rows)


def _labeler_classes(result: Result, class_scores: Iterable[ClassFields]) -> Table:
    labelers = {one.id: one.name for one in result.by_labeler}
    matrices = {one.id: one.name for one in (*result.matrices, *result.multi_answer)}
    rows = [
        [
            *(labelers[one["labeler"]], matrices[one["matrix"]], one["name"]),
            *(one[score.key] for score in _CLASS_SCORES),
            *(one["id"], one["labeler"]),
        ]
        for one in class_scores
        if one["labeler"] is not None
    ]
    columns = [
        LABELER,
        MATRIX,
        CLASS,
        *_CLASS_SCORES,
        _ID,
        TableColumn("labeler_id", "Labeler id"),
    ]
    return Table("labeler_classes", "Classes of each labeler", columns, rows)


def _cells(result: Result) -> Table:
    sides = [TableColumn("truth", "Reviewer"), TableColumn("predicted", "Labeler")]
    rows = [
        (matrix.name, cell.truth, cell.predicted, cell.count)
        for matrix in result.matrices
        for cell in matrix.cells
    ]
    return Table("cells", "Cells", [MATRIX, *sides, TableColumn("count", "Count", "count")], rows)
