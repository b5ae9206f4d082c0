"""A result as a file to keep or send. docs/downloads.md describes each format."""

import re
import unicodedata
from typing import Literal, NamedTuple, assert_never

from labelscore.models.results import Result

DownloadFormat = Literal["json", "csv", "xlsx", "html"]

MEDIA_TYPES: dict[DownloadFormat, str] = {
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html; charset=utf-8",
}
_LONGEST_PROJECT_NAME = 60


class Download(NamedTuple):
    content: bytes
    media_type: str
    # ASCII letters, digits, dots, hyphens and underscores: safe in a header, a path or a shell.
    file_name: str


def download(format: DownloadFormat, result: Result) -> Download:
    return Download(_content(format, result), MEDIA_TYPES[format], f"{_stem(result)}.{format}")


def _content(format: DownloadFormat, result: Result) -> bytes:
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


def _stem(result: Result) -> str:
    project = unicodedata.normalize("NFKD", result.project.id).encode("ascii", "ignore").decode()
    words = ["labelscore", *re.findall(r"\w+", project[:_LONGEST_PROJECT_NAME])]
    if result.run.id is not None:
        words.append(f"run-{result.run.id}")
    if any(values for _, values in result.filters):
        words.append("filtered")
    return "-".join(words)
