"""A project's stored corrections as a report, for the command and for downloads."""

from collections.abc import Sequence

from labelscore.report.parts import Report, Table, TableColumn, Value
from labelscore.report.wording import EMPTY_CLASS, counted
from schemas.corrections import StoredCorrection


def corrections_report(project_id: str, corrections: Sequence[StoredCorrection]) -> Report:
    """List corrections, each with its item, its old and new label, and its time."""
    edges = ("start", "end") if any(one.start is not None for one in corrections) else ()
    keys = ["number", "id", "document", "question", *edges]
    keys += ["old", "new", "outcome", "state", "time"]
    columns = [
        TableColumn(key, key.capitalize(), "count" if key in ("number", *edges) else "text")
        for key in keys
    ]
    rows: list[list[Value]] = []
    for one in corrections:
        shown = {"new": one.new or EMPTY_CLASS, "time": one.created_at.isoformat("T", "seconds")}
        rows.append([(dict(one) | shown)[key] for key in keys])
    table = Table("corrections", counted(len(rows), "correction"), columns, rows)
    return Report(f"Corrections of {project_id}", [table], main="corrections")
