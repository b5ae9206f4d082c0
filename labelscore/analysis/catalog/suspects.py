"""List items where the labelers doubt the reviewer, the likeliest errors first."""

from pydantic import Field

from labelscore.analysis import examples
from labelscore.analysis.definition import Analysis, Limit, Offset, Parameters
from labelscore.analysis.mistakes.suspects import list_suspects
from labelscore.errors import quote_some
from labelscore.models.findings import Suspect, SuspectKind, Suspects
from labelscore.models.results import Filters
from labelscore.report.parts import (
    Example,
    Examples,
    Paragraph,
    Part,
    Report,
    ShownLabel,
    Table,
    TableColumn,
    Value,
)
from labelscore.report.wording import class_name, percent
from labelscore.scoring.scored_run import ScoredRun

_MEANINGS: dict[SuspectKind, str] = {
    "other_class": "They chose another class than the reviewer.",
    "added": "They have a label where the reviewer has none.",
    "other_boundary": "They have the reviewer's class, with another start or end.",
    "left_out": "They have no label where the reviewer has one. Weak labelers miss the same ones.",
}
_COLUMNS = [
    *examples.PLACE_COLUMNS,
    TableColumn("truth", "Reviewer's label"),
    TableColumn("suggested", "Labelers' label"),
    TableColumn("agreeing", "Labelers who agree", "count"),
    TableColumn("labelers", "Labelers who had it", "count"),
    TableColumn("probability", "Probability of another label", "percent"),
    TableColumn("kind", "Kind"),
    TableColumn("truth_edges", "Reviewer's edges"),
    TableColumn("suggested_edges", "Labelers' edges"),
]


class SuspectsParameters(Parameters):
    kind: SuspectKind | None = Field(None, description="Only suspects of this kind.")
    limit: Limit = 20
    offset: Offset = 0


def _run(scored_run: ScoredRun, filters: Filters, asked: SuspectsParameters) -> Suspects:
    return list_suspects(scored_run, filters, **dict(asked))


def _report(found: Suspects) -> Report:
    parts: list[Part] = [Paragraph(found.summary, "verdict")]
    kinds: list[list[Value]] = [
        [kind.replace("_", " ").capitalize(), count, _MEANINGS[kind]]
        for kind, count in found.by_kind.items()
        if count
    ]
    if len(kinds) > 1 and not found.offset:
        columns = [TableColumn("kind", "Kind"), TableColumn("count", "Count", "count")]
        parts.append(
            Table("kinds", "By kind", [*columns, TableColumn("meaning", "Meaning")], kinds)
        )
    note = "Labelers often share their mistakes, so a suspect is a reason to look and no proof."
    title = examples.page_title(found, "suspect")
    correcting = examples.correction_columns(found.items)
    rows = [_row(suspect, correcting) for suspect in found.items]
    columns = [*_COLUMNS, *correcting, *examples.ID_COLUMNS]
    table = Table("suspects", title, columns, rows, note if kinds else "", total=found.total)
    table = examples.with_checksums(table)
    parts.append(Examples(table, list(map(_example, found.items)), examples.next_offset(found)))
    return Report("Suspects", parts)


def _row(suspect: Suspect, correcting: list[TableColumn]) -> list[Value]:
    spans = suspect.truth_span, suspect.suggested_span
    return examples.item_row(
        suspect,
        class_name(suspect.truth),
        class_name(suspect.suggested),
        len(suspect.agreeing),
        suspect.labelers,
        suspect.probability,
        suspect.kind,
        *examples.edges_in_words(*spans),
        *examples.correction_cells(correcting, *spans),
    )


def _example(suspect: Suspect) -> Example:
    who = f"{len(suspect.agreeing)} of {suspect.labelers} labelers"
    agreeing = quote_some(labeler.name for labeler in suspect.agreeing)
    truth, suggested = examples.edges_in_words(suspect.truth_span, suspect.suggested_span)
    detail = f"{suggested} ({agreeing})".lstrip()
    if suspect.labelers == 1:
        who = suspect.agreeing[0].name
        detail = f"{suggested} (confidence {percent(suspect.probability)})".lstrip()
    elif not suspect.position:
        detail = (
            f"({agreeing}; the consensus is {percent(suspect.probability)} against the reviewer)"
        )
    labels = [
        ShownLabel("reviewer", class_name(suspect.truth), "wrong", truth),
        ShownLabel(who, class_name(suspect.suggested), "right", detail),
    ]
    return examples.example(suspect, labels)


ANALYSIS = Analysis(
    "Suspects",
    SuspectsParameters,
    _run,
    _report,
    applies=lambda run: len(run.counts.labelers) > 1 or bool(run.counts.confident),
)
