"""`compare`, `errors` and `suspects`: what lies behind the scores."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from worker.cli.evaluations import from_either
from worker.cli.flags import (
    FilterFlags,
    OptionFlags,
    OutputFlag,
    PredictionsFlag,
    RunFlag,
    flag_groups,
)

if TYPE_CHECKING:
    from labelscore.models.contract import Contract
    from labelscore.scoring.scored_run import ScoredRun

commands = typer.Typer()

Found = TypeVar("Found", bound="Contract")
Limit = Annotated[int, typer.Option(min=0, metavar="N", help="How many items to list.")]
Offset = Annotated[int, typer.Option(min=0, metavar="N", help="How many to pass over.")]


@dataclass
class Target:
    project: Annotated[str, typer.Argument(help="A stored project's id, or a source.")]
    run: RunFlag = None
    predictions: PredictionsFlag = None

    @contextmanager
    def open(self, options: OptionFlags, output: Path | None) -> Iterator["ScoredRun"]:
        from worker.terminal.progress import busy

        with (
            from_either(self.project, self.run, self.predictions, options, output) as scored_run,
            busy("Reading the labels"),
        ):
            yield scored_run


@dataclass
class ListingFlags:
    format: Annotated[
        Literal["text", "json"] | None,
        typer.Option(case_sensitive=False, help="Default: by the ending of --output, else text."),
    ] = None
    output: OutputFlag = None

    def __post_init__(self) -> None:
        from worker.cli.delivery import format_for
        from worker.terminal.output import check_folder

        check_folder(self.output)
        if (implied := self.format or format_for(self.output)) not in ("text", "json"):
            raise typer.BadParameter(
                f"this command writes text or json, not {implied}.", param_hint="--output"
            )
        self._is_json = implied == "json"

    def write(self, found: Found, as_text: Callable[[Found], Iterable[Any]]) -> None:
        from worker.terminal.console import show
        from worker.terminal.output import write_output

        if self._is_json:
            write_output(f"{found.model_dump_json()}\n".encode(), self.output)
        else:
            show(*as_text(found), path=self.output)


@commands.command()
@flag_groups
def compare(
    target: Target,
    a: Annotated[str, typer.Argument(help="A labeler.")],
    b: Annotated[str, typer.Argument(help="Another labeler.")],
    metric: Annotated[
        Literal[
            "accuracy", "precision", "recall", "f1", "micro_precision", "micro_recall", "micro_f1"
        ],
        typer.Option(
            "--metric",
            case_sensitive=False,
            metavar="METRIC",
            help="The score that the verdict is about, such as accuracy or micro_f1.",
        ),
    ] = "f1",
    limit: Limit = 3,
    offset: Offset = 0,
    *,
    filters: FilterFlags,
    listing: ListingFlags,
    options: OptionFlags,
) -> None:
    """Say whether labeler A is really better than labeler B."""
    from labelscore.analysis.compare import compare
    from worker.terminal import findings

    if filters.labeler:
        raise typer.BadParameter("A and B are the labelers.", param_hint="--labeler")
    with target.open(options, listing.output) as scored_run:
        found = compare(
            scored_run, filters.parse(), a, b, metric=metric, offset=offset, limit=limit
        )
    listing.write(found, findings.comparison)


@commands.command()
@flag_groups
def errors(
    target: Target,
    truth: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help='The reviewer\'s class. "" is the empty one.'),
    ] = None,
    predicted: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help="The labeler's class. With --truth: that cell."),
    ] = None,
    kind: Annotated[
        Literal["wrong_class", "wrong_boundary", "both", "missed", "spurious"] | None,
        typer.Option(case_sensitive=False, help="Only span errors of this kind."),
    ] = None,
    limit: Limit = 20,
    offset: Offset = 0,
    *,
    filters: FilterFlags,
    listing: ListingFlags,
    options: OptionFlags,
) -> None:
    """List the errors, or the items behind one cell."""
    from labelscore.analysis.items import list_items
    from labelscore.analysis.span_errors import break_down
    from labelscore.models.findings import Errors
    from worker.terminal import findings

    with target.open(options, listing.output) as scored_run:
        chosen = filters.parse()
        items = list_items(
            scored_run,
            chosen,
            truth=truth,
            predicted=predicted,
            kind=kind,
            offset=offset,
            limit=limit,
        )
        everything = (truth, predicted, kind) == (None, None, None)
        breakdown = break_down(scored_run, chosen) if everything else None
    listing.write(Errors(**dict(items), span_breakdown=breakdown), findings.errors)


@commands.command()
@flag_groups
def suspects(
    target: Target,
    limit: Limit = 20,
    offset: Offset = 0,
    *,
    filters: FilterFlags,
    listing: ListingFlags,
    options: OptionFlags,
) -> None:
    """List items where most labelers agree against the reviewer."""
    from labelscore.analysis.suspects import list_suspects
    from worker.terminal import findings

    with target.open(options, listing.output) as scored_run:
        found = list_suspects(scored_run, filters.parse(), offset=offset, limit=limit)
    listing.write(found, findings.suspects)
