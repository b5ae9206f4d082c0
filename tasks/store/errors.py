"""What the store refuses."""

from labelscore.errors import InputError
from schemas.jobs import ProjectState


class NotFoundError(InputError):
    """There is no such project, run or job."""


class NoResultError(InputError):
    """The project is known and has no result yet. The message says why."""

    def __init__(self, message: str, state: ProjectState) -> None:
        super().__init__(message)
        self.state = state


class JobStateError(InputError):
    """The job's state does not allow the action."""


class LeaseLostError(Exception):
    """The attempt no longer holds its job, so it must write nothing."""
