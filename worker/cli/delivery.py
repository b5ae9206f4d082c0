"""Handing over a result in the format asked for, and applying the gate."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING

from labelscore.errors import printable
from worker.cli.destination import Destination
from worker.terminal.progress import busy

if TYPE_CHECKING:
    from labelscore.models.findings import Gate, Ranking
    from labelscore.models.results import Filters, Result
    from labelscore.report.scores import Overview
    from labelscore.scoring.scored_run import ScoredRun
    from worker.cli.flags import ReportFlags


class Delivery:
    """Each format and analysis is imported only if it is asked for."""

    def __init__(self, flags: "ReportFlags") -> None:
        self._flags = flags
        self._destination = Destination(flags.format, flags.output)
        self.intervals = flags.intervals
        self.fail_under = list(flags.fail_under or [])
        if self.fail_under:
            from labelscore.analysis.verdicts.thresholds import parse_thresholds

            parse_thresholds(self.fail_under)

    def deliver(
        self, scored_run: "ScoredRun", filters: "Filters", baseline: "ScoredRun | None" = None
    ) -> bool:
        """Write the result, and say whether the gate passed.

        `baseline` is the run with the earlier versions that `--no-worse-than` names.
        """
        by, format_ = self._flags.by or [], self._destination.format
        gate = self._gate(scored_run, filters, baseline)
        if format_ == "json" and not self.intervals:
            self._destination.write(scored_run.result_json(filters, by=by) + b"\n")
            return _tell(gate)

        from labelscore.analysis.overview import overview, scored_result

        with busy("Scoring"):
            if format_ in ("text", "markdown"):
                found = overview(
                    scored_run,
                    filters,
                    by=by,
                    intervals=self.intervals,
                    all_labelers=self._flags.all_labelers,
                )
            else:
                result = scored_result(scored_run, filters, by=by, intervals=self.intervals)
                return self.write(result, None, gate)
        self._write_report(replace(found, gate=gate))
        return _tell(gate)

    def write(self, result: "Result", ranking: "Ranking | None", gate: "Gate | None") -> bool:
        """Write a result that is already worked out, and say whether the gate passed."""
        format_ = self._destination.format
        if format_ == "text" or format_ == "markdown":
            from labelscore.report.scores import Overview

            self._write_report(Overview(result, ranking, gate))
        else:
            from worker.web.downloads import download

            ending = b"\n" if format_ == "json" else b""
            self._destination.write(download(format_, result).content + ending)
        return _tell(gate)

    def _gate(
        self, scored_run: "ScoredRun", filters: "Filters", baseline: "ScoredRun | None"
    ) -> "Gate | None":
        if not (self.fail_under or self._flags.no_worse_than):
            return None
        from labelscore.analysis.verdicts.gate import apply_gate
        from labelscore.analysis.verdicts.thresholds import parse_thresholds

        return apply_gate(
            scored_run,
            filters,
            parse_thresholds(self.fail_under),
            no_worse_than=self._flags.no_worse_than,
            baseline=baseline,
        )

    def _write_report(self, found: "Overview") -> None:
        from labelscore.report.scores import score_report, short_report

        everyone = self._flags.all_labelers
        if self._destination.format == "markdown":
            report = short_report(found, all_labelers=everyone)
        else:
            # In a terminal the gate's outcome comes last, on standard error.
            report = score_report(replace(found, gate=None), all_labelers=everyone)
        self._destination.write_report(report)


def _tell(gate: "Gate | None") -> bool:
    """Print the gate's outcome on standard error, and say whether it passed."""
    if gate is None:
        return True
    print(printable(gate.summary), file=sys.stderr)
    for line in (*(shortfall.message for shortfall in gate.shortfalls), *gate.notes):
        print(f"  {printable(line)}", file=sys.stderr)
    return gate.passed
