"""Scores or an analysis as a file to download, with its name and media type."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple
from urllib.parse import quote

from labelscore.analysis import catalog
from labelscore.analysis.definition import Parameters
from labelscore.analysis.overview import overview
from labelscore.models.findings import Gate
from labelscore.models.results import Filters
from labelscore.report import formats
from labelscore.report.data import DataFormat
from labelscore.report.headline import Layout
from labelscore.report.parts import Examples, Report, Table
from labelscore.report.warnings import is_filtered
from labelscore.scoring.scored_run import ScoredRun

DownloadFormat = Literal["json", "csv", "xlsx", "html", "svg"]

MEDIA_TYPES: dict[DownloadFormat | DataFormat, str] = {
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html; charset=utf-8",
    "svg": "image/svg+xml",
    "parquet": "application/vnd.apache.parquet",
    "jsonl": "application/jsonl",
    "conll": "text/plain; charset=utf-8",
}
# File systems allow a name 255 bytes, and a character takes up to four.
_LONGEST_NAME_BYTES = 120
_LONGEST_NAME = 60


class Download(NamedTuple):
    """A file, as a route answers with it."""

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


def download_scores(
    scored_run: ScoredRun,
    filters: Filters,
    format: DownloadFormat,
    *,
    by: Sequence[str] = (),
    intervals: bool = False,
    stored_gate: Gate | None = None,
) -> Download:
    """Write a run's scores as a file."""
    found = overview(scored_run, filters, by=by, intervals=intervals)
    content = formats.render_scores(replace(found, stored_gate=stored_gate), format, Layout())
    return Download(content, MEDIA_TYPES[format], f"{file_stem(scored_run, filters)}.{format}")


def download_analysis(
    scored_run: ScoredRun, filters: Filters, name: str, asked: Parameters, format: DownloadFormat
) -> Download:
    """Run an analysis of the catalog. The file's name says so if it holds only part of a list."""
    analysis = catalog.load(name)
    found = analysis.run(scored_run, filters, asked)
    report = analysis.describe(found, scored_run, filters)
    words = [file_stem(scored_run, filters), name]
    # Files about different labelers must not be mistaken for each other.
    words += _words(" ".join(analysis.labelers_named(asked)))
    offset, limit = getattr(asked, "offset", 0), getattr(asked, "limit", 0)
    has_more = any(part.next_offset for part in report.parts if isinstance(part, Examples))
    if offset or has_more or any(part.is_cut for part in report.parts if isinstance(part, Table)):
        words.append(f"from-{offset + 1}" if offset else f"first-{limit}")
    return report_file(format, "-".join(words), report, found)


def download_data(
    scored_run: ScoredRun, filters: Filters, name: str, asked: Parameters, format: DataFormat
) -> Download:
    """Write all the rows of an analysis whose product is data."""
    content = catalog.load(name).data_file(scored_run, filters, asked, format).content
    file_name = f"{file_stem(scored_run, filters)}-{name}.{format}"
    return Download(content, MEDIA_TYPES[format], file_name)


def report_file(format: DownloadFormat, stem: str, report: Report, found: object) -> Download:
    """Write a report as a file. A JSON file holds instead what was `found`."""
    return Download(formats.render(report, format, found), MEDIA_TYPES[format], f"{stem}.{format}")


def file_stem(scored_run: ScoredRun, filters: Filters) -> str:
    """Begin the name of a file about a run, with the number that the page shows for the run."""
    words = [project_stem(scored_run.project.id)]
    if scored_run.run.number is not None:
        words.append(f"run-{scored_run.run.number}")
    if is_filtered(filters):
        words.append("filtered")
    return "-".join(words)


def project_stem(project_id: str) -> str:
    """Begin the name of a file about a project."""
    return "-".join(["labelscore", *_words(project_id)])


def _words(name: str) -> list[str]:
    """The first words of a name. Marks are kept, since many scripts write vowels with them."""
    start = name[:_LONGEST_NAME].encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    kept = (one if one == "_" or unicodedata.category(one)[0] in "LMN" else " " for one in start)
    return "".join(kept).split()
