"""Flags that several commands share. A command takes a whole group as one parameter."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from labelscore.models.options import Options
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


def _column(holds: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"The table's column of {holds}.")


@dataclass
class FilterFlags:
    document: Annotated[list[str] | None, _filter("document")] = None
    labeler: Annotated[list[str] | None, _filter("labeler")] = None
    question: Annotated[list[str] | None, _filter("question")] = None
    label_set: Annotated[list[str] | None, _filter("label set")] = None

    def parse(self) -> "Filters":
        from labelscore.models.results import Filters

        return Filters(**{name: values or [] for name, values in asdict(self).items()})


@dataclass
class OptionFlags:
    source_format: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="native, datasaur, label-studio, table or conll. Default: recognised.",
        ),
    ] = None
    reviewer: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column or person that is ground truth.")
    ] = None
    match: Annotated[
        Literal["exact", "overlap"] | None,
        typer.Option(case_sensitive=False, help="When two spans meet. Default: exact."),
    ] = None
    trim: Annotated[
        bool, typer.Option("--trim", help="Drop white space at a span's edges before matching.")
    ] = False
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of a table or CoNLL file, such as cp1252.")
    ] = None
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="Of a workbook.")] = None
    id_column: Annotated[str | None, _column("row ids")] = None
    document_column: Annotated[str | None, _column("documents")] = None
    text_column: Annotated[str | None, _column("text")] = None
    labeler_column: Annotated[str | None, _column("labelers")] = None
    answer_column: Annotated[str | None, _column("answers")] = None
    question_column: Annotated[str | None, _column("questions")] = None

    def given(self) -> dict[str, Any]:
        """The flags that were typed, by their names in `Options`."""
        return {
            # Bytes that are not UTF-8 arrive as lone surrogates, which JSON cannot hold.
            name: value.encode(errors="replace").decode() if isinstance(value, str) else value
            for name, value in asdict(self).items()
            if value not in (None, False)
        }

    def parse(self) -> "Options":
        from pydantic import ValidationError

        from labelscore.errors import InputError
        from labelscore.models.contract import explain
        from labelscore.models.options import Options

        try:
            return Options(**self.given())
        except ValidationError as error:
            raise InputError(f"{explain(error)}.") from None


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
class ReportFlags:
    """Checked on creation, so that a mistake in them is told before any long work."""

    format: Annotated[
        ReportFormat | None,
        typer.Option(case_sensitive=False, help="Default: by the ending of --output, else text."),
    ] = None
    output: OutputFlag = None
    intervals: Annotated[bool, typer.Option("--intervals", help="Add 95% bootstrap intervals.")] = (
        False
    )
    fail_under: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC=VALUE",
            help="Exit 1 if any selected labeler scores less, such as f1=0.85. Repeatable.",
        ),
    ] = None

    def __post_init__(self) -> None:
        from worker.cli.delivery import Delivery

        self._delivery = Delivery(self.format, self.output, self.intervals, self.fail_under or [])

    def deliver(self, scored_run: "ScoredRun", filters: "Filters") -> None:
        """Print or write the result, and then exit 1 if the gate failed."""
        if not self._delivery.deliver(scored_run, filters):
            raise typer.Exit(1)
