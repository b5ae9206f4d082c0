"""What the store refuses."""

from labelscore.errors import InputError, OutageError
from schemas.jobs import ProjectState, ProjectStatus


class NotFoundError(InputError):
    """There is no such project, run or job."""


class NoResultError(InputError):
    """The project is known and has no result yet. The message says why."""

    def __init__(self, message: str, state: ProjectState, status: ProjectStatus) -> None:
        super().__init__(message)
        self.state = state
        self.status = status


class JobStateError(InputError):
    """The job's state does not allow the action."""


class TooLargeError(InputError):
    """An upload is past the size limit."""


class FutureDateError(InputError):
    """An event is outranked by one whose date is in the future, and so probably mistyped."""


class LabelsGoneError(OutageError):
    """Stored labels were deleted between being chosen and being loaded."""


class LeaseLostError(Exception):
    """The attempt no longer holds its job, so it must write nothing."""
