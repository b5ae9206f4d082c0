"""Handing over a result in the format asked for, and applying the gate."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from labelscore.errors import InputError, quote
from labelscore.models.results import Filters, Result
from worker.terminal.output import check_folder, printable, write_output
from worker.terminal.progress import busy
from worker.web.downloads import DownloadFormat, download

if TYPE_CHECKING:
    from labelscore.models.findings import Gate, Ranking
    from labelscore.scoring.scored_run import ScoredRun

Format = Literal["text", "markdown"] | DownloadFormat
_ENDINGS: dict[str, Format] = {
    ".json": "json",
    ".md": "markdown",
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".html": "html",
}


def format_for(path: Path | None) -> Format:
    return _ENDINGS.get(path.suffix.lower() if path else "", "text")


class Delivery:
    """Each format and analysis is imported only if it is asked for."""

    def __init__(
        self, format_: Format | None, path: Path | None, intervals: bool, fail_under: list[str]
    ) -> None:
        self._format = format_ or format_for(path)
        self._path = path
        self._intervals = intervals
        self._thresholds = None
        if fail_under:
            from labelscore.analysis.gate import parse_thresholds

            self._thresholds = parse_thresholds(fail_under)
        check_folder(path)
        if self._format == "xlsx" and not path and sys.stdout.isatty():
            raise InputError("A workbook cannot be shown in a terminal. Add --output scores.xlsx.")

    def deliver(self, scored_run: "ScoredRun", filters: Filters) -> bool:
        """Whether the gate passed. The result is delivered either way."""
        if self._format == "json" and not (self._intervals or self._thresholds or self._path):
            write_output(scored_run.result_json(filters) + b"\n")
            return True
        ranking = gate = None
        if self._intervals:
            from labelscore.analysis.intervals import with_intervals
            from labelscore.analysis.ranking import rank

            with busy("Resampling"):
                result = with_intervals(scored_run, filters)
                if self._format in ("text", "markdown"):
                    ranking = rank(scored_run, filters)
        else:
            result = scored_run.result(filters)
        if self._thresholds:
            from labelscore.analysis.gate import check_gate

            gate = check_gate(result, self._thresholds)
        self._write(result, ranking, gate)
        if self._path:
            print(f"Wrote {quote(str(self._path))}.", file=sys.stderr)
        if gate:
            print(f"Gate {'passed.' if gate.passed else 'failed:'}", file=sys.stderr)
            for shortfall in gate.shortfalls:
                print(f"  {printable(shortfall.message)}", file=sys.stderr)
        return gate is None or gate.passed

    def _write(self, result: Result, ranking: "Ranking | None", gate: "Gate | None") -> None:
        if self._format == "text":
            from worker.terminal.console import show
            from worker.terminal.report import report

            show(*report(result, ranking), path=self._path)
        elif self._format == "markdown":
            from worker.terminal.markdown import markdown

            write_output(markdown(result, ranking, gate).encode(), self._path)
        else:
            ending = b"\n" if self._format == "json" else b""
            write_output(download(self._format, result).content + ending, self._path)
