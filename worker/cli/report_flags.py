"""The flags that say where a command writes, in which format, and what its report holds.

A mistake in them is raised when they are gathered, before any long work. Each format and analysis
is imported only if it is asked for.
"""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, get_args

import typer

from labelscore.errors import InputError, printable, quote
from labelscore.options import GATE_OPTIONS, OPTIONS
from labelscore.report import formats
from labelscore.report.data import DataFormat
from labelscore.report.formats import Format
from worker.terminal.output import check_folder, write_output

if TYPE_CHECKING:
    from labelscore.models.findings import Gate
    from labelscore.models.results import Filters
    from labelscore.report.parts import Report
    from labelscore.report.scores import Overview
    from labelscore.scoring.scored_run import ScoredRun

_FORMAT = typer.Option(case_sensitive=False, help="Default: by the ending of --output, else text.")


@dataclass
class OutputFlags:
    """Where a command writes, and in which format."""

    heading: ClassVar[str] = "Output"
    data_formats: ClassVar[tuple[DataFormat, ...]] = ()

    format: Annotated[Format | None, _FORMAT] = None
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write here, not to the screen."),
    ] = None

    def __post_init__(self) -> None:
        try:
            ending = self.output.suffix if self.output else ""
            self.chosen_format = formats.choose_format(ending, self.format, self.data_formats)
        except formats.UnknownEndingError as error:
            raise InputError(f"{error} Or name the format with --format.") from None
        check_folder(self.output)
        is_binary = self.chosen_format in ("xlsx", "png", "parquet")
        if is_binary and not self.output and sys.stdout.isatty():
            raise InputError(
                f"A terminal cannot show this format. Add --output FILE.{self.chosen_format}."
            )

    def write_report(self, report: "Report") -> None:
        """Write a report in any format but JSON."""
        if self.chosen_format == "text" and not self.output:
            from labelscore.report.text import draw
            from worker.terminal.console import show

            show(*draw(report))
        else:
            self.write(formats.render(report, self.chosen_format))

    def write(self, content: bytes) -> None:
        """Write content that is already in the format."""
        write_output(content + b"\n" if self.chosen_format == "json" else content, self.output)
        if self.output:
            print(f"Wrote {quote(str(self.output))}.", file=sys.stderr)


def output_flags(offered: tuple[DataFormat, ...]) -> type[OutputFlags]:
    """Make the output flags of a command that also writes data files in these formats."""
    choices: Any = Literal[tuple(dict.fromkeys([*get_args(Format), *offered]))]

    @dataclass
    class DataFlags(OutputFlags):
        data_formats = offered
        format: Annotated[choices | None, _FORMAT] = None

    return DataFlags


@dataclass
class ReportFlags(OutputFlags):
    """What a report of scores holds, and the gate that the scores must pass."""

    by: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also score each value of this metadata. Repeatable."),
    ] = None
    intervals: Annotated[bool, typer.Option("--intervals", help="Add 95% bootstrap intervals.")] = (
        False
    )
    all_labelers: Annotated[
        bool, typer.Option("--all-labelers", help="List every labeler, also in a large crowd.")
    ] = False
    fail_under: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC[:CLASS]=VALUE",
            help="Exit 1 if any selected labeler scores less, such as f1=0.85. Repeatable.",
        ),
    ] = None
    no_worse_than: Annotated[
        str | None,
        typer.Option(
            metavar="LABELER",
            help='Exit 1 if worse than this labeler, MODEL@VERSION, or the "previous" version.',
        ),
    ] = None
    margin: Annotated[float | None, typer.Option(metavar="VALUE", help=OPTIONS["margin"].help)] = (
        None
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gate_options:
            from labelscore.analysis.verdicts.thresholds import parse_thresholds, require_baseline
            from labelscore.models.contract import validated
            from labelscore.models.options import Options

            parse_thresholds(self.fail_under or [])
            require_baseline(self.no_worse_than, self.margin)
            validated(Options, self.gate_options)

    @property
    def gate_options(self) -> dict[str, Any]:
        """The flags of the gate that were given, as options. There are none without a gate."""
        given = {name: getattr(self, name) for name in GATE_OPTIONS}
        return {name: value for name, value in given.items() if value not in (None, [])}

    def write_run(
        self, scored_run: "ScoredRun", filters: "Filters", stored_gate: "Gate | None" = None
    ) -> None:
        """Write a run's scores, and then exit 1 if the gate that these flags ask for failed."""
        by, gate = self.by or [], self._gate(scored_run, filters)
        # A gate that is asked for takes the place of the stored one.
        stored_gate = None if gate else stored_gate
        if self.chosen_format == "json":
            self.write(self._json(scored_run, filters, gate, stored_gate))
            _finish(gate)
            return

        from labelscore.analysis.overview import overview
        from worker.terminal.progress import busy

        with busy("Scoring"):
            found = overview(
                scored_run, filters, by=by, intervals=self.intervals, all_labelers=self.all_labelers
            )
        self.write_overview(replace(found, gate=gate, stored_gate=stored_gate))

    def write_overview(self, overview: "Overview") -> None:
        """Write scores that are already worked out, and then exit 1 if their gate failed."""
        from labelscore.report.headline import Layout

        layout = Layout(self.all_labelers)
        if self.chosen_format == "text":
            self.write_report(formats.report_for(overview, "text", layout))
        else:
            self.write(formats.render_scores(overview, self.chosen_format, layout))
        _finish(overview.gate)

    def _json(
        self,
        scored_run: "ScoredRun",
        filters: "Filters",
        gate: "Gate | None",
        stored_gate: "Gate | None",
    ) -> bytes:
        by = self.by or []
        if self.intervals:
            from labelscore.analysis.bootstrap.intervals import with_intervals
            from worker.terminal.progress import busy

            with busy("Scoring"):
                result = with_intervals(scored_run, filters, by).model_dump_json().encode()
        else:
            # This makes no object for each document and cell, so it is much faster.
            result = scored_run.result_json(filters, by=by)
        if not (gate or stored_gate or _may_have_remarks(scored_run)):
            return result
        from labelscore.analysis.remarks import LocalRun, find_remarks

        findings = find_remarks(LocalRun(scored_run, filters)).findings
        return formats.scores_json(result, findings, gate, stored_gate)

    def _gate(self, scored_run: "ScoredRun", filters: "Filters") -> "Gate | None":
        if not self.gate_options:
            return None
        from labelscore.analysis.verdicts.gate import gate_of_options
        from labelscore.models.options import Options

        return gate_of_options(scored_run, filters, Options(**self.gate_options))


def _may_have_remarks(scored_run: "ScoredRun") -> bool:
    """Rule out plain runs before importing the remarks, which adds a tenth to the start-up."""
    from labelscore.analysis.review.unreviewed import is_uneven

    if is_uneven(scored_run):
        return True
    people = len(scored_run.counts.labelers) - len(scored_run.models)
    has_people_and_models = people > 1 and scored_run.models
    return bool(scored_run.metadata_fields or has_people_and_models or not scored_run.has_reviewer)


def _finish(gate: "Gate | None") -> None:
    """Print the gate's outcome on standard error, where a log shows it, and exit 1 if it failed."""
    if gate is None:
        return
    print(printable(gate.summary), file=sys.stderr)
    for line in gate.reasons:
        print(f"  {printable(line)}", file=sys.stderr)
    if not gate.passed:
        raise typer.Exit(1)
