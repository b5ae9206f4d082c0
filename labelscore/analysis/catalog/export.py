"""Give the final labels: one for each item and question."""

import json
from itertools import compress
from typing import TYPE_CHECKING, Any, get_args

from pydantic import Field

from labelscore.analysis import examples
from labelscore.analysis.covered import cover, reading_warnings, selection_warnings
from labelscore.analysis.definition import Analysis, Limit, Offset, Parameters
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.final_labels import Export, FinalLabel, FinalSpan, NoLabel, Origin
from labelscore.models.results import Filters
from labelscore.report.data import DataFile, DataTable
from labelscore.report.parts import Paragraph, Report, Table, TableColumn, Value
from labelscore.report.wording import EMPTY_CLASS, counted
from labelscore.scoring.scored_run import ScoredRun

if TYPE_CHECKING:
    from labelscore.analysis.consensus.final_labels import FinalLabels

UNCALIBRATED = WarningKind(
    "uncalibrated_consensus",
    "Labels whose confidence is probably too high: {count}. It assumes that labelers never share "
    "a mistake, and no review has checked that. On one public crowd it averaged 99% where 84% "
    "were right. Use it only to order the labels, or review 100 random rows to calibrate it.",
)

_FROM: dict[Origin, str] = {
    "correction": "corrections",
    "reviewer": "the reviewer",
    "consensus": "the labelers' consensus",
}
_BECAUSE: dict[NoLabel, str] = {
    "tie": "with a tied vote",
    "no_class": "with only answers that are no class",
    "unanswered": "that nobody answered",
}
_COLUMNS = [
    TableColumn("id", "Id"),
    TableColumn("answer", "Answer"),
    TableColumn("origin", "Origin"),
    TableColumn("confidence", "Confidence", "percent"),
    TableColumn("question", "Question"),
    TableColumn("document", "Document"),
    TableColumn("text", "Text"),
]
_OFTEN_ALIKE = ("question", "document")
_LONGEST_SHOWN = 120
_HINT = "`--output labels.csv` writes them all. So do .xlsx, .parquet, .jsonl and .conll."


class ExportParameters(Parameters):
    flatten: bool = Field(
        False, description="In CoNLL, keep only the longest of spans that nest or overlap."
    )
    limit: Limit = 10
    offset: Offset = 0


def _final_labels(scored_run: ScoredRun, filters: Filters) -> "FinalLabels":
    # The server loads every analysis as it starts, and this one brings Arrow and SciPy along.
    from labelscore.analysis.consensus.final_labels import FinalLabels

    return FinalLabels.of(scored_run, scored_run.selector.select(filters))


def _run(scored_run: ScoredRun, filters: Filters, asked: ExportParameters) -> Export:
    final = _final_labels(scored_run, filters)
    return _result(scored_run, filters, final, asked.offset, final.page(asked.offset, asked.limit))


def _result(
    scored_run: ScoredRun, filters: Filters, final: "FinalLabels", offset: int, page: list[Any]
) -> Export:
    counts = {outcome.name.lower(): count for outcome, count in final.counts.items()}
    by_origin = {origin: counts.get(origin, 0) for origin in get_args(Origin)}
    without_label = {reason: counts.get(reason, 0) for reason in get_args(NoLabel)}
    selection = scored_run.selector.select(filters)
    own = Warnings()
    own.add(UNCALIBRATED, final.uncalibrated)
    return Export(
        total=final.counts.total(),
        offset=offset,
        items=page,
        by_origin=by_origin,
        without_label=without_label,
        summary=_summary(by_origin, without_label),
        warnings=[*selection_warnings(own), *reading_warnings(scored_run)],
        covered=cover(
            scored_run,
            selection,
            matrices=selection.targets,
            labelers=set(compress(scored_run.counts.labelers, final.selection.labelers)),
            why_labelers="A labeler who gave no label at all has no vote.",
            reviewed_items=False,
        ),
    )


def _summary(by_origin: dict[Origin, int], without_label: dict[NoLabel, int]) -> str:
    origins = [f"{count:,} from {_FROM[key]}" for key, count in by_origin.items() if count]
    reasons = [f"{count:,} {_BECAUSE[key]}" for key, count in without_label.items() if count]
    said = "There are no final labels."
    if origins:
        said = f"{counted(sum(by_origin.values()), 'final label')}: {', '.join(origins)}."
    if reasons:
        said += f" Left blank, with no origin: {', '.join(reasons)}."
    return said


def _notes(scored_run: ScoredRun, filters: Filters, final: "FinalLabels") -> list[str]:
    """List what the command says beside a file."""
    found = _result(scored_run, filters, final, 0, [])
    left_out = found.covered.left_out if found.covered else []
    warnings = [one.message for one in found.warnings]
    return [found.summary, *(one.message for one in left_out), *warnings]


def _table(scored_run: ScoredRun, filters: Filters, _: ExportParameters) -> DataTable:
    final = _final_labels(scored_run, filters)
    return DataTable(final.table, _notes(scored_run, filters, final))


def _conll(scored_run: ScoredRun, filters: Filters, asked: ExportParameters) -> DataFile:
    from labelscore.analysis.consensus.conll import write_conll

    final = _final_labels(scored_run, filters)
    file = write_conll(final, flatten=asked.flatten)
    return file._replace(notes=[*_notes(scored_run, filters, final), *file.notes])


def _report(found: Export) -> Report:
    rows = list(map(_row, found.items))
    # A question or a document that is the same on every row needs no column, nor does a blank one.
    kept = [
        at
        for at, cells in enumerate(zip(*rows, strict=True))
        if len({*cells}) > 1 or (cells[0] is not None and _COLUMNS[at].key not in _OFTEN_ALIKE)
    ]
    table = Table(
        "labels",
        examples.page_title(found, "item"),
        [_COLUMNS[at] for at in kept],
        [[row[at] for at in kept] for row in rows],
        hint=_HINT,
        total=found.total,
    )
    return Report("Final labels", [Paragraph(found.summary, "verdict"), *([table] if rows else [])])


def _row(label: FinalLabel) -> list[Value]:
    answer = label.answer
    if isinstance(answer, list):
        answer = _cut(", ".join(map(_in_words, answer))) or "(none)"
    elif isinstance(answer, float):
        answer = f"{answer:.10g}"
    elif answer is None and label.origin:
        answer = EMPTY_CLASS
    document, text = label.document if label.document != label.id else None, _cut(label.text)
    return [label.id, answer, label.origin, label.confidence, label.question, document, text]


def _cut(text: str | None) -> str | None:
    return f"{text[:_LONGEST_SHOWN]}…" if text and len(text) > _LONGEST_SHOWN else text


def _in_words(member: str | FinalSpan) -> str:
    if isinstance(member, str):
        return member
    where = json.dumps(member.text, ensure_ascii=False) if member.text else None
    return f"{member.label} {where or f'at {member.start}-{member.end}'}"


ANALYSIS = Analysis(
    "Final labels",
    ExportParameters,
    _run,
    _report,
    needs_reviewer=False,
    seeks_reviewer=True,
    table=_table,
    is_lazy=True,
    conll=_conll,
)
