"""A command for each analysis in the catalog, made from its definition."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelscore.analysis import catalog
from labelscore.choices import flag_name
from labelscore.errors import InputError, printable
from labelscore.report.formats import OF_TABLES, AnyFormat, is_data
from worker.cli.evaluations import from_source, from_store, is_source, with_any_reviewer
from worker.cli.flag_groups import GroupedCommand, flag, flag_groups
from worker.cli.flags import FilterFlags, PredictionsFlag, RunFlag
from worker.cli.option_flags import SOURCE_OPTIONS, option_flags
from worker.cli.report_flags import OutputFlags, output_flags

if TYPE_CHECKING:
    from labelscore.analysis.definition import Analysis
    from labelscore.report.parts import Report


@dataclass
class Subject:
    """What an analysis is about."""

    names: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="A file, several files, a folder, an address, or a stored project's id.",
        ),
    ]
    run: RunFlag = None
    predictions: PredictionsFlag = None


def commands(invoked: str) -> typer.Typer:
    """Make the analyses' commands. Only the invoked one is loaded, so that help is quick."""
    group = typer.Typer()
    for name in catalog.names():
        if name == invoked:
            command = _command(catalog.load(name))
            group.command(name, cls=GroupedCommand, help=catalog.summary(name))(command)
        else:
            summary = catalog.summary(name) if invoked.startswith("-") else None
            group.command(name, help=summary)(lambda: None)
    return group


def _command(analysis: "Analysis[Any, Any]") -> Callable[..., None]:
    def command(
        subject: Subject, typed: Any, filters: FilterFlags, output: OutputFlags, options: Any
    ) -> None:
        _run(analysis, subject, typed, filters, output, options)

    # These groups of flags depend on the analysis.
    is_taken = "truth" in analysis.parameters.model_fields
    command.__annotations__ |= {
        "typed": Annotated[dict, tuple(_parameter_flags(analysis))],
        "output": output_flags(analysis.data_formats),
        "options": Annotated[dict, option_flags(SOURCE_OPTIONS, truth_is_taken=is_taken)],
    }
    return flag_groups(command)


def _parameter_flags(analysis: "Analysis[Any, Any]") -> Iterator[Parameter]:
    """A flag or an argument for each of an analysis's parameters."""
    for name, field in analysis.parameters.model_fields.items():
        help_ = field.description or ""
        if field.default and not field.is_required():
            help_ += f" Default: {field.default}."
        if name in analysis.arguments:
            info = typer.Argument(metavar=name.upper(), help=help_)
        else:
            info = typer.Option(flag_name(name), case_sensitive=False, help=help_)
        # Every command has `--model` already.
        if name != "model":
            yield flag(name, field.annotation, info, is_required=field.is_required())


def _run(
    analysis: "Analysis[Any, Any]",
    subject: Subject,
    typed: dict[str, Any],
    filter_flags: FilterFlags,
    output: OutputFlags,
    options: dict[str, Any],
) -> None:
    from worker.terminal.progress import busy

    format_ = output.chosen_format
    typed = _with_limit(analysis, typed, format_)
    if "model" in options and "model" in analysis.parameters.model_fields:
        typed["model"] = options["model"]
    reads_source = is_source(subject.names, subject.run)
    if reads_source and "truth" not in options and _names_a_file(typed.get("truth")):
        options["truth"] = typed.pop("truth")
    asked, filters = analysis.parse(typed), filter_flags.parse()
    if reads_source:
        options.setdefault("agreement", not analysis.needs_reviewer)
        opening = with_any_reviewer if analysis.seeks_reviewer else from_source
        evaluation = opening(subject.names, subject.predictions, options, output.output)
    else:
        if subject.predictions:
            options["predictions"] = subject.predictions
        labelers = [*filters.labeler, *analysis.labelers_named(asked)]
        evaluation = from_store(subject.names[0], subject.run, options, labelers)
    if is_data(format_, analysis.data_formats):
        with evaluation as scored_run, busy("Reading the labels"):
            file = analysis.data_file(scored_run, filters, asked, format_)
        output.write(file.content)
        for sentence in file.notes:
            typer.echo(printable(sentence), err=True)
        return
    with evaluation as scored_run, busy("Reading the labels"):
        found = analysis.run(scored_run, filters, asked)
    if output.chosen_format == "json":
        output.write(found.model_dump_json().encode())
    else:
        report = analysis.describe(found, scored_run, filters)
        output.write_report(report)
        for sentence in _beside_the_file(report, output.chosen_format):
            typer.echo(printable(sentence), err=True)
    if analysis.failed(found):
        raise typer.Exit(1)


def _with_limit(
    analysis: "Analysis[Any, Any]", typed: dict[str, Any], format_: AnyFormat
) -> dict[str, Any]:
    """Add the `limit` that suits the format, unless one was typed."""
    from labelscore.analysis.definition import ITEMS_IN_A_FILE, NO_LIMIT

    if format_ in analysis.data_formats and typed.keys() & {"limit", "offset"}:
        raise InputError("A data file holds all its rows. Leave out --limit and --offset.")
    if "limit" not in analysis.parameters.model_fields:
        return typed
    if analysis.table and format_ == "json":
        return {"limit": NO_LIMIT} | typed
    return {"limit": ITEMS_IN_A_FILE} | typed if format_ in OF_TABLES else typed


def _beside_the_file(report: "Report", format_: AnyFormat) -> list[str]:
    """List what standard error says: the sentences that CSV has no place for, and what is cut."""
    from labelscore.report.parts import cut_notes

    if format_ not in OF_TABLES:
        return []
    is_csv = format_ == "csv"
    cuts = cut_notes(report.main_tables if is_csv else report.tables.values())
    said = report.sentences if is_csv else []
    return [*said, *(f"{cut} --limit and --offset choose the items." for cut in cuts)]


def _names_a_file(truth: str | None) -> bool:
    """Whether `--truth` was given a file, as in other commands, though here it names a class."""
    return bool(truth and Path(truth).suffix and os.access(truth, os.R_OK))
