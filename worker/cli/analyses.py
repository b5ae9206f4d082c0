"""A command for each analysis in the catalog, made from its definition."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, make_dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from labelscore.analysis import catalog
from worker.cli.evaluations import from_either, is_source
from worker.cli.flags import FilterFlags, OutputFlags, PredictionsFlag, RunFlag, flag_groups
from worker.cli.option_flags import OptionFlags, OptionFlagsBesideTruth

if TYPE_CHECKING:
    from labelscore.analysis.definition import Analysis


@dataclass
class Target:
    """What an analysis is about."""

    project: Annotated[str, typer.Argument(help="A stored project's id, or a source.")]
    run: RunFlag = None
    predictions: PredictionsFlag = None


def commands(invoked: str) -> typer.Typer:
    """The analyses' commands. Only the invoked one is loaded, since the help needs only names."""
    group = typer.Typer()
    for name in catalog.names():
        if name == invoked:
            group.command(name, help=catalog.summary(name))(_command(catalog.load(name)))
        else:
            summary = catalog.summary(name) if invoked.startswith("-") else None
            group.command(name, help=summary)(lambda: None)
    return group


def _command(analysis: "Analysis[Any, Any]") -> Callable[..., None]:
    def command(
        target: Target, asked: Any, filters: FilterFlags, output: OutputFlags, options: OptionFlags
    ) -> None:
        typed = {name: value for name, value in asdict(asked).items() if value is not None}
        _run(analysis, target, typed, filters, output, options)

    # These two groups of flags depend on the analysis.
    command.__annotations__["asked"] = _parameter_flags(analysis)
    if "truth" in analysis.parameters.model_fields:
        command.__annotations__["options"] = OptionFlagsBesideTruth
    return flag_groups(command)


def _parameter_flags(analysis: "Analysis[Any, Any]") -> type:
    """A group of flags with one for each parameter. One that is not typed is None."""
    fields: list[tuple[Any, ...]] = []
    for name, field in analysis.parameters.model_fields.items():
        # Every command has this flag already.
        if name == "model":
            continue
        kind: Any = field.annotation
        help_ = field.description or ""
        if name in analysis.arguments:
            fields.append((name, Annotated[kind, typer.Argument(help=help_)]))
            continue
        if field.default and not field.is_required():
            help_ += f" Default: {field.default}."
        flag = typer.Option(f"--{name.replace('_', '-')}", case_sensitive=False, help=help_)
        if field.is_required():
            fields.append((name, Annotated[kind, flag]))
        else:
            fields.append((name, Annotated[kind | None, flag], None))
    return make_dataclass("ParameterFlags", fields, kw_only=True)


def _run(
    analysis: "Analysis[Any, Any]",
    target: Target,
    typed: dict[str, Any],
    filter_flags: FilterFlags,
    output: OutputFlags,
    options: OptionFlags,
) -> None:
    from labelscore.analysis.definition import ITEMS_IN_A_FILE
    from worker.cli.destination import Destination
    from worker.terminal.progress import busy

    destination = Destination(output.format, output.output)
    if destination.format in ("csv", "xlsx") and "limit" in analysis.parameters.model_fields:
        typed.setdefault("limit", ITEMS_IN_A_FILE)
    if options.model and "model" in analysis.parameters.model_fields:
        typed["model"] = options.model
    if is_source(target.project, target.run):
        options = replace(options, agreement=options.agreement or not analysis.needs_reviewer)
        if not options.truth_file and _names_a_file(typed.get("truth")):
            options = replace(options, truth_file=typed.pop("truth"))
    asked, filters = analysis.parse(typed), filter_flags.parse()
    labelers = [*filters.labeler, *analysis.labelers_named(asked)]
    with (
        from_either(
            target.project, target.run, target.predictions, options, output.output, labelers
        ) as scored_run,
        busy("Reading the labels"),
    ):
        found = analysis.run(scored_run, filters, asked)
    if destination.format == "json":
        destination.write(f"{found.model_dump_json()}\n".encode())
    else:
        destination.write_report(analysis.describe(found, scored_run, filters))
    if analysis.failed(found):
        raise typer.Exit(1)


def _names_a_file(truth: str | None) -> bool:
    """`--truth` is a class in some commands, but people also type it as in all the others."""
    return bool(truth and Path(truth).suffix and os.access(truth, os.R_OK))
