"""List items where most labelers agree against the reviewer."""

from labelscore.analysis import examples
from labelscore.analysis.definition import Analysis, Limit, Offset, Parameters
from labelscore.analysis.suspects import list_suspects
from labelscore.errors import quote_some
from labelscore.models.findings import Suspect, Suspects
from labelscore.models.results import Filters
from labelscore.report.parts import Column, Example, Examples, Report, ShownLabel, Table
from labelscore.report.wording import class_name
from labelscore.scoring.scored_run import ScoredRun

_COLUMNS = [
    *examples.PLACE_COLUMNS,
    Column("truth", "Reviewer's label"),
    Column("suggested", "Labelers' label"),
    Column("agreeing", "Labelers who agree", "count"),
    Column("labelers", "Labelers who had it", "count"),
]


class SuspectsParameters(Parameters):
    limit: Limit = 20
    offset: Offset = 0


def _run(scored_run: ScoredRun, filters: Filters, asked: SuspectsParameters) -> Suspects:
    return list_suspects(scored_run, filters, offset=asked.offset, limit=asked.limit)


def _report(found: Suspects) -> Report:
    rows = [
        [
            *examples.place_values(one),
            *map(class_name, (one.truth, one.suggested)),
            len(one.agreeing),
            one.labelers,
        ]
        for one in found.items
    ]
    note = "Items where most labelers, and at least two, agree against the reviewer."
    table = Table("suspects", examples.page_title(found, "suspect"), _COLUMNS, rows, note)
    listed = Examples(table, list(map(_example, found.items)), examples.next_offset(found))
    return Report("Suspects", [listed])


def _example(suspect: Suspect) -> Example:
    who = f"{len(suspect.agreeing)} of {suspect.labelers} labelers"
    agreeing = quote_some(labeler.name for labeler in suspect.agreeing)
    labels = [
        ShownLabel("reviewer", class_name(suspect.truth), "wrong"),
        ShownLabel(who, class_name(suspect.suggested), "right", f"({agreeing})"),
    ]
    return examples.example(suspect, labels)


ANALYSIS = Analysis("Suspects", SuspectsParameters, _run, _report)
