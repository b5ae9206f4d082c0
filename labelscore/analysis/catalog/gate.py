"""Test whether every selected labeler is good enough."""

from pydantic import Field

from labelscore.analysis.covered import decisive_warnings
from labelscore.analysis.definition import Analysis, Parameters
from labelscore.analysis.verdicts.gate import apply_gate
from labelscore.analysis.verdicts.thresholds import parse_thresholds
from labelscore.errors import InputError
from labelscore.models.findings import Gate
from labelscore.models.results import Filters
from labelscore.options import OPTIONS
from labelscore.report.columns import LABELER
from labelscore.report.parts import Report, Table, TableColumn, Value
from labelscore.report.scores import gate_parts
from labelscore.scoring.scored_run import ScoredRun

_COLUMNS = [
    LABELER,
    TableColumn("metric", "Score"),
    TableColumn("passed", "Passed"),
    TableColumn("found", "Found", "number"),
    TableColumn("required", "Required", "number"),
    TableColumn("message", "In words"),
]


class GateParameters(Parameters):
    fail_under: list[str] = Field(
        [], description="A threshold, such as f1=0.85 or recall:spam=0.9."
    )
    no_worse_than: str | None = Field(
        None,
        description='Fail whoever is worse than this labeler, or than their "previous" version.',
    )
    margin: float | None = Field(
        None, ge=0, allow_inf_nan=False, description=OPTIONS["margin"].help
    )


def _run(scored_run: ScoredRun, filters: Filters, asked: GateParameters) -> Gate:
    terms = asked if asked.fail_under or asked.no_worse_than is not None else scored_run.run.options
    if not (terms.fail_under or terms.no_worse_than is not None):
        raise InputError(
            "There is nothing to test. Give a threshold such as f1=0.85 (fail_under), or a "
            "labeler to be no worse than (no_worse_than)."
        )
    gate = apply_gate(
        scored_run,
        filters,
        parse_thresholds(terms.fail_under),
        no_worse_than=terms.no_worse_than,
        margin=terms.margin if asked.margin is None else asked.margin,
    )
    return gate.model_copy(update={"warnings": decisive_warnings(scored_run) or None})


def _report(found: Gate) -> Report:
    rows: list[list[Value]] = [
        [
            check.labeler.name if check.labeler else None,
            *(check.metric, check.passed, check.found, check.required, check.message),
        ]
        for check in found.checks
    ]
    table = Table("checks", "Checks", _COLUMNS, rows, only_for="files")
    return Report("Gate", [*gate_parts(found), table])


ANALYSIS = Analysis(
    "Gate",
    GateParameters,
    _run,
    _report,
    failed=lambda gate: not gate.passed,
)
