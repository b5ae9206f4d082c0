"""A server's jobs as the client sees them, and the errors of those that end without scores."""

from typing import Annotated

from pydantic import ConfigDict, Field, PlainSerializer

from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.models.contract import Contract
from labelscore.sentences import Sentence, in_python


class Job(Contract):
    """What became of an event. `GET /api/jobs/{id}` describes its further fields."""

    model_config = ConfigDict(extra="allow")

    id: int
    project_id: str
    # It is one of waiting, queued, running, done, dead and discarded.
    state: str
    labeler: str | None = None
    run_id: int | None = None
    progress: float | None = None
    error: str | None = None
    note: str | None = None
    stalled: bool = False
    superseded: bool = False
    attempts: int = 0
    # If `error` is a question, these are its answers.
    choices: list[Annotated[Choice, PlainSerializer(Choice._asdict)]] = Field(default_factory=list)

    @property
    def failure(self) -> str:
        """The job's state and its error, without any choices."""
        return f"Job {self.id} is {self.state}. {self.error or ''}".strip()

    @property
    def why_unscored(self) -> str | None:
        """Why no run holds this job's labels, or None if one does."""
        if self.state == "waiting" and self.note:
            return f"Job {self.id} is not scored yet. {self.note}"
        if self.state == "waiting":
            return (
                f"Job {self.id} is waiting: project {quote(self.project_id)} is not completed yet. "
                f"{quote(self.labeler)} will be scored when it is."
            )
        if self.state != "done":
            return str(InputError(self.failure, self.choices))
        if self.superseded or self.run_id is None:
            return f"The labels of job {self.id} were not scored. {self.note or ''}".strip()
        return None


class JobError(Exception):
    """A job ended without scores for its labels. `job` is that job."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return in_python(Sentence(self.job.why_unscored or ""))


class JobQuestionError(JobError, InputError):
    """A job died with a question about its input. `Client.answer` takes one of `choices`.

    It is also the `InputError` that `labelscore.score` raises for the same input.
    """

    names_keywords = True

    def __init__(self, job: Job) -> None:
        InputError.__init__(self, job.failure, job.choices)
        # Pickle makes the error again from these.
        self.args = (job,)
        self.job = job

    __str__ = InputError.__str__
