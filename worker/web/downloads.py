"""Scores or an analysis as a file to keep or send. docs/commands.md describes each format."""

import re
import unicodedata
from typing import TYPE_CHECKING, Literal, NamedTuple, assert_never
from urllib.parse import quote

from pydantic_core import to_json

from labelscore.models.results import Filters, Result

if TYPE_CHECKING:
    from labelscore.analysis.definition import Parameters
    from labelscore.report.parts import Report
    from labelscore.scoring.scored_run import ScoredRun

DownloadFormat = Literal["json", "csv", "xlsx", "html"]

MEDIA_TYPES: dict[DownloadFormat, str] = {
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html; charset=utf-8",
}
# File systems allow a name 255 bytes, and a character takes up to four.
_LONGEST_NAME_BYTES = 120
_LONGEST_NAME = 60


class Download(NamedTuple):
    content: bytes
    media_type: str
    # It holds only letters and digits of any script, dots, hyphens and underscores.
    file_name: str

    @property
    def content_disposition(self) -> str:
        """The header of RFC 6266. Clients that do not know `filename*` get the name in ASCII."""
        plain = unicodedata.normalize("NFKD", self.file_name).encode("ascii", "ignore").decode()
        header = f'attachment; filename="{"-".join(re.findall(r"[A-Za-z0-9_.]+", plain))}"'
        if self.file_name.isascii():
            return header
        return f"{header}; filename*=UTF-8''{quote(self.file_name)}"


def download(format: DownloadFormat, result: Result) -> Download:
    """The scores as a file."""
    stem = file_stem(result.project.id, result.run.id, result.filters)
    return Download(_scores_as(format, result), MEDIA_TYPES[format], f"{stem}.{format}")


def download_analysis(
    scored_run: "ScoredRun",
    filters: Filters,
    name: str,
    asked: "Parameters",
    format: DownloadFormat,
) -> Download:
    """Run an analysis of the catalog. The file's name says so if it holds only part of a list."""
    from labelscore.analysis import catalog
    from labelscore.report.parts import Examples

    analysis = catalog.load(name)
    found = analysis.run(scored_run, filters, asked)
    report = analysis.describe(found, scored_run, filters)
    words = [file_stem(scored_run.project.id, scored_run.run.id, filters), name]
    # Files about different labelers must not be mistaken for each other.
    words += _words(" ".join(analysis.labelers_named(asked)))
    offset, limit = getattr(asked, "offset", 0), getattr(asked, "limit", 0)
    if offset or any(part.next_offset for part in report.parts if isinstance(part, Examples)):
        words.append(f"from-{offset + 1}" if offset else f"first-{limit}")
    return report_file(format, "-".join(words), report, found)


def report_file(format: DownloadFormat, stem: str, report: "Report", found: object) -> Download:
    """A report as a file. A JSON file holds instead what was `found`, which the report is about."""
    return Download(_report_as(format, report, found), MEDIA_TYPES[format], f"{stem}.{format}")


def _scores_as(format: DownloadFormat, result: Result) -> bytes:
    # A command pays only for the format that it writes.
    match format:
        case "json":
            return result.model_dump_json().encode()
        case "csv":
            from labelscore.report.score_files import csv

            return csv.render(result)
        case "xlsx":
            from labelscore.report.score_files import xlsx

            return xlsx.render(result)
        case "html":
            from worker.web.pages import html_report

            return html_report.render(result).encode()
        case _:
            assert_never(format)


def _report_as(format: DownloadFormat, report: "Report", found: object) -> bytes:
    from labelscore.report import csv, html, xlsx

    match format:
        case "json":
            return to_json(found)
        case "csv":
            return csv.render(report)
        case "xlsx":
            return xlsx.render(report)
        case "html":
            return html.document(report).encode()
        case _:
            assert_never(format)


def file_stem(project_id: str, run_id: int | None, filters: Filters) -> str:
    """How the name of every file about a run begins."""
    words = ["labelscore", *_words(project_id)]
    if run_id is not None:
        words.append(f"run-{run_id}")
    if any(values for _, values in filters):
        words.append("filtered")
    return "-".join(words)


def _words(name: str) -> list[str]:
    """The first words of a name. Marks are kept, since many scripts write vowels with them."""
    start = name[:_LONGEST_NAME].encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    kept = (one if one == "_" or unicodedata.category(one)[0] in "LMN" else " " for one in start)
    return "".join(kept).split()
