"""What makes an analysis: its parameters, its function and its report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import ConfigDict, Field, ValidationError

from labelscore.errors import InputError
from labelscore.models.contract import Contract, explain
from labelscore.models.results import Filters
from labelscore.report.parts import Report
from labelscore.scoring.scored_run import ScoredRun

Limit = Annotated[int, Field(ge=0, description="How many items to list.")]
Offset = Annotated[int, Field(ge=0, description="How many items to pass over.")]


class Parameters(Contract):
    """Each field becomes a flag, a keyword, a query parameter and a field of a form.

    A field is text, a number, a boolean, a `Literal` or a list of texts, and has a description.
    """

    model_config = ConfigDict(extra="forbid")


Asked = TypeVar("Asked", bound=Parameters)
Found = TypeVar("Found", bound=Contract)


@dataclass(frozen=True)
class Analysis(Generic[Asked, Found]):
    """One definition, from which the command, the route, the page and the downloads are made."""

    title: str
    parameters: type[Asked]
    run: Callable[[ScoredRun, Filters, Asked], Found]
    report: Callable[[Found], Report]
    # These parameters are the command's positional arguments.
    arguments: tuple[str, ...] = ()
    # These parameters name labelers, so a form offers them in a menu.
    labeler_parameters: tuple[str, ...] = ()
    needs_reviewer: bool = True
    # Whether the page offers it for a run. It must answer from the counts, without loading labels.
    applies: Callable[[ScoredRun], bool] = lambda _: True

    def parse(self, values: dict[str, Any]) -> Asked:
        """Check what was asked. Bad values raise an InputError that says what to change."""
        try:
            return self.parameters(**values)
        except ValidationError as error:
            raise InputError(f"{explain(error)}.") from None
