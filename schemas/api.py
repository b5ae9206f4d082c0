"""What only the HTTP API takes and answers with."""

from typing import Generic, Literal, TypeVar

from pydantic import ConfigDict, Field

from labelscore.models.contract import Contract, validated
from labelscore.models.header import Skipped
from labelscore.models.layout import TableLayout
from labelscore.models.options import Options
from labelscore.models.results import Named, ReadingPoint, ResultWarning
from schemas.events import AgentFinished, Id, JobChoice, ProjectCompleted, ProjectId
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
    """What followed from removing a labeler's predictions, or a batch."""

    run_id: int | None = Field(description="The run without them. Null before completion.")


class _Body(Contract):
    """A request's body. FastAPI needs its model built at once."""

    model_config = ConfigDict(extra="forbid", defer_build=False)


class ChangedOptions(Options, _Body):
    """The options to change. `false` or `[]` switches one off."""


class UploadedPredictions(_Body):
    """One labeler's predictions, which come with a source."""

    source: str = Field(description="The upload's address.")
    options: Options | None = Field(
        default=None, description="Set if they are to be sent in an event of their own, with these."
    )


class PreviewRequest(_Body):
    """An upload, and how to read it."""

    source: str = Field(description="The upload's address.")
    options: Options = Field(default_factory=Options.model_construct)
    as_predictions: bool = Field(default=False, description="It holds one labeler's predictions.")
    labeler: Id = Field(default="model", description="Whose predictions it holds.")
    predictions: dict[Id, UploadedPredictions] = Field(default={}, description="By labeler.")
    project_id: ProjectId | None = Field(
        default=None,
        description="The project that it is for. Predictions are read against its labels, and a "
        "source with its predictions.",
    )

    def events(self, project_id: str) -> list[ProjectCompleted | AgentFinished]:
        """The events that this is a preview of, in the order in which they are to be sent."""

        def agent(labeler: str, address: str, options: Options) -> AgentFinished:
            fields = {"labeler": labeler, "predictions": address, "options": options}
            return validated(AgentFinished, fields | {"project_id": project_id})

        if self.as_predictions:
            return [agent(self.labeler, self.source, self.options)]
        # A completion's options are the project's, so a model that has its own is sent apart.
        given = self.predictions.items()
        completion = {
            "project_id": project_id,
            "source": self.source,
            "predictions": {labeler: one.source for labeler, one in given if one.options is None},
            "options": self.options,
        }
        batch = self.options.model_dump(include={"batch"}, exclude_none=True)
        apart = (
            agent(labeler, one.source, one.options.model_copy(update=batch))
            for labeler, one in given
            if one.options
        )
        return [validated(ProjectCompleted, completion), *apart]


class Joined(Contract):
    """How many of a project's items a file of predictions or of ground truth was joined to."""

    items: int
    of: int
    only_reviewed: bool = Field(description="Both leave out the items that have no ground truth.")
    unit: Literal["row", "document"]


class Preview(Contract):
    """How an upload is read. With a `problem`, the other fields show what could be found out."""

    name: str
    format: str = Field(
        description="A `source_format`, `outputs` for a model's plain list, `openai-batch`, "
        "`versions` for a file for each labeler that is no table, or empty if unknown."
    )
    unchecked: str | None = Field(
        default=None, description="Why it was not read. It may be sound, and can still be scored."
    )
    problem: str | None = Field(default=None, description="Why it cannot be scored as it is.")
    problem_of: str | None = Field(
        default=None, description="The labeler whose predictions have it, if it is not the source."
    )
    choices: list[JobChoice] = Field(default=[], description="If the problem is a question.")
    reviewer: str | None = Field(default=None, description="Null where the format itself says.")
    reviewer_candidates: list[str] = Field(default=[], description="What `reviewer` could name.")
    labelers: list[Named] = []
    replaced: list[str] = Field(
        default=[], description="The source's labelers whose labels `predictions` would replace."
    )
    labels: int | None = Field(default=None, description="How many labels would be scored.")
    joined: Joined | None = Field(
        default=None, description="Of predictions or ground truth, if they have a project to join."
    )
    layout: TableLayout | None = Field(default=None, description="What a table's columns are for.")
    sheets: list[str] = []
    columns: list[str] = []
    rows: list[list[str]] = Field(default=[], description="The first rows, under `columns`.")
    reading: list[ReadingPoint] = []
    warnings: list[ResultWarning] = []
    skipped: list[Skipped] = []
    predictions: dict[str, "Preview"] = Field(
        default={}, description="The files that come with a source, whose `problem` covers them."
    )
    truth: "Preview | None" = Field(default=None, description="The file of `options.truth`.")
