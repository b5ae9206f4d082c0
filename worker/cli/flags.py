"""Flags that several commands share. A command takes a whole group as one parameter."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from labelscore.models.results import Filters
    from labelscore.scoring.scored_run import ScoredRun


def flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass parameter as a flag, and gather them again."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(command)
    def gather(**values: Any) -> None:
        gathered = {
            name: group(**{field.name: values.pop(field.name) for field in fields(group)})
            for name, group in groups.items()
        }
        command(**values, **gathered)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    gather.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
    return gather


def _filter(what: str) -> Any:
    return typer.Option(metavar="NAME", help=f"Only this {what}, by id or name. Repeatable.")


@dataclass
class FilterFlags:
    """Which part of a project is scored."""

    document: Annotated[list[str] | None, _filter("document")] = None
    labeler: Annotated[list[str] | None, _filter("labeler")] = None
    question: Annotated[list[str] | None, _filter("question")] = None
    label_set: Annotated[list[str] | None, _filter("label set")] = None
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Only items with this metadata. Repeatable."),
    ] = None

    def parse(self) -> "Filters":
        """The filters that were typed."""
        from labelscore.models.results import Filters

        return Filters(**{name: values or [] for name, values in asdict(self).items()})


PredictionsFlag = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=PATH", help="A model's predictions, scored as NAME. Repeatable."),
]
RunFlag = Annotated[
    int | None, typer.Option(metavar="ID", help="A stored run. Default: the current one.")
]
OutputFlag = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here, not to the screen."),
]
TextOrJsonFlag = Annotated[
    Literal["text", "json"], typer.Option("--format", case_sensitive=False, help="How to print it.")
]


def parse_predictions(pairs: list[str] | None) -> dict[str, str]:
    """Each labeler's name and address, from `NAME=PATH`."""
    from labelscore.errors import InputError, quote

    predictions: dict[str, str] = {}
    for pair in pairs or []:
        name, _, address = (part.strip() for part in pair.partition("="))
        if not name or not address or "://" in name or not name.isprintable():
            # Not quoted: a link may hold a credential.
            raise InputError("--predictions takes NAME=PATH, such as my-model=predictions.json.")
        if name in predictions:
            raise InputError(f"--predictions names {quote(name)} twice. Give each its own name.")
        predictions[name] = address
    return predictions


ReportFormat = Literal["text", "json", "markdown", "csv", "xlsx", "html"]


@dataclass
class OutputFlags:
    """Where a command writes, and in which format."""

    format: Annotated[
        ReportFormat | None,
        typer.Option(case_sensitive=False, help="Default: by the ending of --output, else text."),
    ] = None
    output: OutputFlag = None


@dataclass
class ReportFlags(OutputFlags):
    """What a report of scores holds. A mistake in these is told before any long work."""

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
            help='Exit 1 if this labeler, or the "previous" version, is clearly better.',
        ),
    ] = None

    def __post_init__(self) -> None:
        from worker.cli.delivery import Delivery

        self.delivery = Delivery(self)

    def deliver(
        self, scored_run: "ScoredRun", filters: "Filters", baseline: "ScoredRun | None" = None
    ) -> None:
        """Print or write the result, and then exit 1 if the gate failed."""
        if not self.delivery.deliver(scored_run, filters, baseline):
            raise typer.Exit(1)
