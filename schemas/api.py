"""What only the HTTP API takes and answers with."""

from typing import Generic, TypeVar

from pydantic import ConfigDict, Field

from labelscore.models.contract import Contract
from labelscore.models.header import Skipped
from labelscore.models.options import Options
from labelscore.models.results import Named, ResultWarning
from schemas.jobs import ProjectState

T = TypeVar("T")


class Listing(Contract, Generic[T]):
    """One page of a list."""

    total: int
    offset: int
    items: list[T]


class Problem(Contract):
    """Why a request was refused."""

    detail: str
    state: ProjectState | None = Field(default=None, description="Why a project has no result.")


class Deletion(Contract):
    """How many runs and jobs were deleted with a project."""

    runs: int
    jobs: int


class Removal(Contract):
    """What followed from removing a labeler's predictions."""

    run_id: int | None = Field(description="The run without them. Null before completion.")


class _Body(Contract):
    """A request's body. FastAPI needs its model built at once."""

    model_config = ConfigDict(extra="forbid", defer_build=False)


class ChangedOptions(Options, _Body):
    """The options to change. `false` or `[]` switches one off."""


class PreviewRequest(_Body):
    """An upload, and how to read it."""

    source: str = Field(description="The upload's address.")
    options: Options = Field(default_factory=Options.model_construct)
    as_predictions: bool = Field(default=False, description="It holds one labeler's predictions.")


class Preview(Contract):
    """How an upload is read. With a `problem`, the other fields show what could be found out."""

    name: str
    format: str = Field(description="A `source_format`, or `outputs` for a model's plain list.")
    problem: str | None = Field(default=None, description="Why it cannot be scored as it is.")
    reviewer: str | None = Field(default=None, description="Null where the format itself says.")
    reviewer_candidates: list[str] = Field(default=[], description="What `reviewer` could name.")
    labelers: list[Named] = []
    sheets: list[str] = []
    columns: list[str] = []
    rows: list[list[str]] = Field(default=[], description="The first rows, under `columns`.")
    notes: list[str] = []
    warnings: list[ResultWarning] = []
    skipped: list[Skipped] = []
