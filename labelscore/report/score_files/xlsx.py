"""A result as a workbook: a summary, a sheet for each table, then one for each matrix."""

from collections.abc import Iterator
from datetime import UTC
from typing import get_args

from labelscore.models.metrics import Metric
from labelscore.models.results import Intervals, Matrix, Named, Result, Scores
from labelscore.report.context import filter_names, title
from labelscore.report.orders import worst_documents
from labelscore.report.other_kinds import other_parts
from labelscore.report.parts import Report
from labelscore.report.score_files.matrix_sheet import write_matrix
from labelscore.report.score_files.wording import class_names, interval_ends
from labelscore.report.wording import BOTH_F1S, EXPLANATIONS, SCORE_NAMES, ranked, shown_metrics
from labelscore.report.workbook import (
    COEFFICIENT,
    COUNT,
    NOTE,
    PERCENT,
    PROSE,
    TEXT,
    TITLE,
    Column,
    Sheet,
    Value,
    Workbook,
)
from labelscore.report.xlsx import add_table

# Each sheet holds a file open until the workbook is closed, and nobody leafs through more.
MOST_MATRIX_SHEETS = 100

_METRICS: dict[Metric, str] = {metric: SCORE_NAMES[metric] for metric in get_args(Metric)}
_SCORES = [
    *(Column(name, PERCENT) for name in _METRICS.values()),
    Column("Correct", COUNT),
    Column("Total", COUNT),
]
_MATRIX = Column("Question or label set", TEXT, 28)
_ID = Column("Id", TEXT, 28)


def render(result: Result) -> bytes:
    """Write the whole result."""
    book = Workbook()
    _write_summary(book.add_sheet("Summary"), result)
    _add_labelers(book, result)
    _add_documents(book, result)
    _add_classes(book, result.matrices)
    _add_confusions(book, result.matrices)
    _add_warnings(book, result)
    for table in Report("", list(other_parts(result))).tables.values():
        add_table(book, table)
    for matrix in result.matrices[:MOST_MATRIX_SHEETS]:
        write_matrix(book.add_sheet(matrix.name), matrix)
    return book.close()


def _scores(scores: Scores) -> list[Value]:
    return [*(getattr(scores, metric) for metric in _METRICS), scores.correct, scores.total]


def _write_summary(sheet: Sheet, result: Result) -> None:
    sheet.layout.hide_gridlines(2)
    sheet.layout.set_column(0, 0, 36)
    sheet.layout.set_column(1, len(_SCORES) + 3, 12)
    sheet.line((result.project.name, TITLE))
    for fact in _facts(result):
        sheet.line((fact, NOTE))
    sheet.row += 1
    sheet.table([Column("Overall", TEXT), *_SCORES], _overall(result))
    sheet.row += 1
    agreement = [Column("Kappa", COEFFICIENT), Column("MCC", COEFFICIENT)]
    sheet.table(
        [_MATRIX, *_SCORES, *agreement, Column("Weighted F1", PERCENT)],
        ([matrix.name, *_scores(matrix.scores), *_agreement(matrix)] for matrix in result.matrices),
    )
    sheet.row += 1
    for metric, name in _METRICS.items():
        sheet.line((f"{name}: {EXPLANATIONS[metric]}", NOTE))


def _facts(result: Result) -> Iterator[str]:
    run = result.run
    number = "" if run.id is None else f", run {run.id}"
    time = f"{run.created_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    yield f"Project {result.project.id}{number}, scored {time}"
    if options := run.options.model_dump(exclude_defaults=True):
        yield "Options: " + ", ".join(f"{name} = {value}" for name, value in options.items())
    names = filter_names(result)
    for kind, ids in result.filters:
        if titles := [title(Named(id=id_, name=names.get(kind, {}).get(id_, id_))) for id_ in ids]:
            yield f"Filtered by {kind.replace('_', ' ')}: {', '.join(titles)}"
    yield from result.notes
    yield from (warning.message for warning in result.warnings if warning.changes_conclusion)
    if "supported_f1" in shown_metrics(labeler.scores for labeler in result.by_labeler):
        yield BOTH_F1S
    if result.warnings or result.skipped:
        counts = f"Warnings: {len(result.warnings)}. Not scored: {len(result.skipped)}."
        yield f"{counts} See the Warnings sheet."
    if len(result.matrices) > MOST_MATRIX_SHEETS:
        yield f"The first {MOST_MATRIX_SHEETS} matrices have sheets. Filter to get the others."


def _overall(result: Result) -> Iterator[list[Value]]:
    yield ["Score", *_scores(result.scores)]
    if result.intervals:
        ends = {(metric, end): value for metric, end, value in interval_ends(result.intervals)}
        for end in ("low", "high"):
            values = [ends.get((metric, end)) for metric in _METRICS]
            yield [f"95% interval, {end}", *values, None, None]


def _agreement(matrix: Matrix) -> list[Value]:
    found = matrix.agreement
    return [found.kappa, found.mcc, found.weighted_f1] if found else [None, None, None]


def _add_labelers(book: Workbook, result: Result) -> None:
    ends = [(metric, end) for metric, end, _ in interval_ends(result.intervals)]

    def intervals(found: Intervals | None) -> list[Value]:
        values = {(metric, end): value for metric, end, value in interval_ends(found)}
        return [values.get(key) for key in ends]

    columns = [Column("Labeler", TEXT, 32), *_SCORES, Column("Coverage", PERCENT)]
    columns += [Column(f"{_METRICS[metric]}, {end}", PERCENT, 14) for metric, end in ends]
    rows = (
        [
            *(one.name, *_scores(one.scores), one.coverage, *intervals(one.intervals)),
            *(one.id, one.versus_pool),
        ]
        for _, one in ranked(result.by_labeler)
    )
    book.add_table("Labelers", [*columns, _ID, Column("Against the rest", TEXT)], rows)


def _add_documents(book: Workbook, result: Result) -> None:
    uncounted = [one for one in result.by_document if not one.scores.total]
    worst_first = worst_documents(result.by_document) + uncounted
    rows = ([one.name, *_scores(one.scores), one.id] for one in worst_first)
    book.add_table("Documents", [Column("Document", TEXT, 32), *_SCORES, _ID], rows)


def _add_classes(book: Workbook, matrices: list[Matrix]) -> None:
    def rows() -> Iterator[list[Value]]:
        for matrix in matrices:
            names = class_names(matrix)
            for one in matrix.per_class:
                scores = [one.precision, one.recall, one.f1, one.support, one.predicted]
                yield [matrix.name, names[one.id], *scores, one.id]

    scores = [Column(name, PERCENT) for name in ("Precision", "Recall", "F1")]
    counts = [Column("Chosen by the reviewer", COUNT, 16), Column("Chosen by labelers", COUNT, 16)]
    book.add_table("Classes", [_MATRIX, Column("Class", TEXT, 32), *scores, *counts, _ID], rows())


def _add_confusions(book: Workbook, matrices: list[Matrix]) -> None:
    confusions: list[tuple[str, str, str, int]] = []
    for matrix in matrices:
        names = class_names(matrix)
        confusions += (
            (matrix.name, names[cell.truth], names[cell.predicted], cell.count)
            for cell in matrix.cells
            if cell.truth != cell.predicted
        )
    confusions.sort(key=lambda confusion: -confusion[-1])
    sides = [Column("The reviewer chose", TEXT, 32), Column("The labeler chose", TEXT, 32)]
    book.add_table("Confusions", [_MATRIX, *sides, Column("Count", COUNT)], confusions)


def _add_warnings(book: Workbook, result: Result) -> None:
    rows: list[list[Value]] = [
        ["Warning", one.code, one.message, one.count] for one in result.warnings
    ]
    rows += [["Not scored", one.name or one.id, one.reason, None] for one in result.skipped]
    columns = [Column("Kind", TEXT), Column("About", TEXT, 28), Column("Message", PROSE, 90)]
    book.add_table("Warnings", [*columns, Column("Count", COUNT)], rows)
