"""Flags that several commands share."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import typer

from labelscore.errors import InputError, quote

if TYPE_CHECKING:
    from labelscore.models.results import Filters


def _filter(what: str) -> Any:
    return typer.Option(metavar="NAME", help=f"Only this {what}, by id or name. Repeatable.")


@dataclass
class FilterFlags:
    """Which part of a project is scored."""

    heading: ClassVar[str] = "Filters"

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
TextOrJsonFlag = Annotated[
    Literal["text", "json"], typer.Option("--format", case_sensitive=False, help="How to print it.")
]


def parse_predictions(pairs: list[str] | None) -> dict[str, str]:
    """Each labeler's name and address, from `NAME=PATH`."""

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
