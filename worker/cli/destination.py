"""Where a command's output goes, and in which format."""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from labelscore.errors import InputError, quote
from worker.cli.flags import ReportFormat
from worker.terminal.output import check_folder, write_output

if TYPE_CHECKING:
    from labelscore.report.parts import Report

_ENDINGS: dict[str, ReportFormat] = {
    ".json": "json",
    ".md": "markdown",
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".html": "html",
}


class Destination:
    """A file or standard output. It is checked on creation, before any long work."""

    def __init__(self, format_: ReportFormat | None, path: Path | None) -> None:
        self.format = format_ or _ENDINGS.get(path.suffix.lower() if path else "", "text")
        self._path = path
        check_folder(path)
        if self.format == "xlsx" and not path and sys.stdout.isatty():
            raise InputError("A workbook cannot be shown in a terminal. Add --output scores.xlsx.")

    def write(self, content: bytes) -> None:
        """Write content that is already in the format."""
        write_output(content, self._path)
        self._confirm()

    def write_report(self, report: "Report") -> None:
        """Write a report in any format but JSON. Only that format's libraries are imported."""
        if self.format == "text":
            from worker.terminal.console import show
            from worker.terminal.report import draw

            show(*draw(report), path=self._path)
            self._confirm()
            return
        writer = import_module(f"labelscore.report.{self.format}")
        content = writer.document(report) if self.format == "html" else writer.render(report)
        self.write(content if isinstance(content, bytes) else content.encode(errors="replace"))

    def _confirm(self) -> None:
        if self._path:
            print(f"Wrote {quote(str(self._path))}.", file=sys.stderr)
