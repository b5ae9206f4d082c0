"""What only the HTTP API answers with."""

from typing import Generic, TypeVar

from pydantic import Field

from labelscore.models.contract import Contract
from schemas.jobs import ProjectState

T = TypeVar("T")


class Listing(Contract, Generic[T]):
    """One page of a list."""

    total: int
    offset: int
    items: list[T]


class Problem(Contract):
    detail: str
    state: ProjectState | None = Field(default=None, description="Of a project with no result.")


class Deletion(Contract):
    """How many were deleted with a project."""

    runs: int
    jobs: int


class Removal(Contract):
    run_id: int | None = Field(description="The run without them. Null before completion.")
