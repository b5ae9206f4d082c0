"""The formats that a report can be written in, and the choice among them.

Each format's module is imported only when it is asked for, since some load large libraries.
"""

from collections.abc import Collection
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal, TypeGuard, get_args

from labelscore.errors import InputError, quote
from labelscore.report.data import DataFormat

if TYPE_CHECKING:
    from labelscore.models.findings import Gate
    from labelscore.models.remarks import Findings
    from labelscore.report.headline import Layout
    from labelscore.report.parts import Report
    from labelscore.report.scores import Overview

Format = Literal["text", "json", "markdown", "csv", "xlsx", "html", "svg", "png"]
AnyFormat = Literal[Format, DataFormat]

# A file in one of these formats holds tables, so it lists far more items than people would read.
OF_TABLES = ("csv", "xlsx")

_ENDINGS: dict[str, AnyFormat] = {
    ".txt": "text",
    ".json": "json",
    ".md": "markdown",
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".html": "html",
    ".svg": "svg",
    ".png": "png",
    ".parquet": "parquet",
    ".jsonl": "jsonl",
    ".conll": "conll",
}


class UnknownEndingError(InputError):
    """A file's name does not say which format to write."""


def choose_format(
    ending: str, named: AnyFormat | None = None, data_formats: Collection[str] = ()
) -> AnyFormat:
    """Return the format that is named, or else the one of the file's ending, or else text.

    `data_formats` are those that can be written besides the formats of a report.

    Raises:
        InputError: The ending is unknown, or the format needs a library that is not installed.
    """
    ending = ending.lower()
    known = {key: one for key, one in _ENDINGS.items() if one in (*get_args(Format), *data_formats)}
    if not named and ending and ending not in known:
        raise UnknownEndingError(
            f"Cannot tell a format from the ending {quote(ending)}. End the file's name in one of "
            f"{', '.join(known)}."
        )
    chosen = named or known.get(ending, "text")
    if chosen == "png":
        require_matplotlib()
    return chosen


def is_data(format_: str, data_formats: Collection[DataFormat]) -> TypeGuard[DataFormat]:
    """Whether an analysis with these `data_formats` writes a data file in this format."""
    return format_ in data_formats


def require_matplotlib() -> None:
    """Raise an InputError that says what to install, unless Matplotlib is there."""
    if find_spec("matplotlib") is None:
        raise InputError(
            "PNG files and figures need Matplotlib. Run `pip install matplotlib`, or install "
            "labelscore with its extra [pictures]. An SVG file needs nothing more."
        )


def render(report: "Report", format_: AnyFormat, found: object = None) -> bytes:
    """Write a report in a format. JSON holds instead the fields that were `found`."""
    if format_ == "json":
        from pydantic_core import to_json

        return to_json(found)
    content: str | bytes = import_module(f"labelscore.report.{format_}").render(report)
    return content if isinstance(content, bytes) else content.encode(errors="replace")


def report_for(overview: "Overview", format_: AnyFormat, layout: "Layout") -> "Report":
    """Build the report of the scores, with as much detail as suits a format."""
    from labelscore.report.flat import score_tables
    from labelscore.report.scores import score_report

    if format_ == "markdown":
        # A pull request's comment has room for only a line about each matrix.
        layout = layout._replace(matrices_drawn=0)
    if format_ == "html":
        # The file is sent to people who cannot ask for the rest of a crowd.
        layout = layout._replace(all_labelers=True)
    report = score_report(overview, layout)
    if format_ != "xlsx":
        return report
    tables = score_tables(overview.result, overview.class_scores())
    if estimates := overview.findings.estimates:
        from labelscore.report.estimates import tidy_tables

        tables = [*tidy_tables(estimates), *tables]
    return replace(report, parts=[*tables, *report.parts])


def render_scores(overview: "Overview", format_: AnyFormat, layout: "Layout") -> bytes:
    """Write a run's scores in a format."""
    if format_ == "json":
        result = overview.result.model_dump_json().encode()
        return scores_json(result, overview.findings, overview.gate, overview.stored_gate)
    if format_ == "csv":
        from labelscore.report import scores_csv

        return scores_csv.render(overview)
    return render(report_for(overview, format_, layout), format_)


def scores_json(
    result: bytes, findings: "Findings", gate: "Gate | None", stored_gate: "Gate | None"
) -> bytes:
    """Add the findings and gates to a result's JSON, which can be too large to parse again."""
    findings = findings.model_copy(update={"gate": gate, "stored_gate": stored_gate})
    fields = findings.model_dump_json().encode()[1:-1]
    return result[:-1] + b"," + fields + b"}" if fields else result
