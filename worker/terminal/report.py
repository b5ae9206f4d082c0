"""A result for people to read in a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from labelscore.models.findings import Ranking
from labelscore.models.results import Matrix, Result
from labelscore.report import wording
from labelscore.report.wording import counted, percent
from worker.terminal import summary
from worker.terminal.console import styled
from worker.terminal.heat_map import HeatMap
from worker.terminal.layout import Fitted, bullets, heading, note, warnings_of
from worker.terminal.summary import Grid

_CLASSES_SHOWN = 25
_DOCUMENTS_SHOWN = 5


def report(
    result: Result, ranking: Ranking | None = None, *, detailed: bool = True
) -> list[RenderableType]:
    """The parts to give to `console.show`. Not detailed: no matrices or documents."""
    parts: list[RenderableType] = [
        styled(summary.title(result.project), "bold"),
        note(" ".join([summary.extent(result), *summary.conditions(result.run, result.filters)])),
        "",
        Fitted(summary.headline(result)),
    ]
    if result.by_labeler:
        parts += [heading("Labelers, best first"), Fitted(summary.labelers(result, ranking))]
        parts += map(note, summary.ranking_key(ranking))
    if detailed:
        for matrix in result.matrices:
            parts += _matrix(matrix)
        parts += _worst_documents(result)
    if result.skipped:
        lines = (f"{skipped.name or skipped.id}: {skipped.reason}" for skipped in result.skipped)
        parts += [heading("Not scored"), bullets(lines)]
    return parts + warnings_of(result.warnings)


def _matrix(matrix: Matrix) -> Iterator[RenderableType]:
    yield heading(f"{wording.MATRIX_KINDS[matrix.kind]}: {summary.title(matrix)}")
    scores, agreement = matrix.scores, matrix.agreement
    if not scores.total:
        yield note("Nothing was counted.")
        return
    figures = [f"F1 {percent(scores.f1)}", f"accuracy {percent(scores.accuracy)}"]
    if agreement:
        figures += [
            f"weighted F1 {percent(agreement.weighted_f1)}",
            f"kappa {wording.coefficient(agreement.kappa)}",
            f"MCC {wording.coefficient(agreement.mcc)}",
        ]
    else:
        figures.append(f"micro F1 {percent(scores.micro_f1)}")
    yield from (", ".join(figures), "", HeatMap(matrix), "")

    classes = matrix.per_class
    if len(classes) > _CLASSES_SHOWN:
        # This is the class's false positives and false negatives together.
        classes = sorted(classes, key=lambda one: (one.f1 - 1) * (one.support + one.predicted))
        yield note(
            f"The {_CLASSES_SHOWN} of {len(classes):,} classes with the most errors. "
            "--format csv has them all."
        )
    rows = [
        [
            wording.class_name(one),
            *map(percent, (one.f1, one.precision, one.recall)),
            f"{one.support:,}",
        ]
        for one in classes[:_CLASSES_SHOWN]
    ]
    yield Fitted(Grid(["Class", "F1", "Precision", "Recall", "Support"], rows))


def _worst_documents(result: Result) -> Iterator[RenderableType]:
    flawed = [one for one in result.by_document if one.scores.correct < one.scores.total]
    if len(result.by_document) < 2 or not flawed:
        return
    flawed.sort(key=lambda one: one.scores.correct - one.scores.total)
    rows = [
        [
            one.name,
            f"{one.scores.total - one.scores.correct:,}",
            percent(one.scores.f1),
            percent(one.scores.accuracy),
        ]
        for one in flawed[:_DOCUMENTS_SHOWN]
    ]
    yield heading("Documents with the most errors")
    yield Fitted(Grid(["Document", "Errors", "F1", "Accuracy"], rows))
    errors = counted(result.scores.total - result.scores.correct, "error")
    yield note(f"{errors} in all. `labelscore errors` lists them.")
