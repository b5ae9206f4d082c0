"""Corrections as the service keeps and lists them. docs/review.md describes them."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field

from labelscore import limits
from labelscore.models.contract import Contract
from labelscore.models.corrections import Correction, Outcome

# `replaced` is by a later correction, and `overruled` by a later completion. One whose item has
# gone is applied again if the item comes back.
CorrectionState = Literal["applied", "item_gone", "replaced", "overruled", "withdrawn"]


class StoredCorrection(Contract):
    """One decision about one label. A span that got other edges is two: removed, and added."""

    number: int = Field(description="From 1, within the project. It is withdrawn by this.")
    id: str
    document: str
    question: str = Field(description="The id of the question or label set.")
    start: int | None = Field(description="Null unless it is about a span.")
    end: int | None
    old: str | None = Field(description="The label that it replaced. Null is none.")
    new: str | None = Field(description="Null is the empty answer, or no span.")
    outcome: Outcome
    state: CorrectionState
    created_at: datetime
    job_id: int

    @property
    def stands(self) -> bool:
        """Whether it is applied, or may be again. Only those can be withdrawn."""
        is_in_reserve = self.state == "replaced" and self.outcome == "added"
        return is_in_reserve or self.state in ("applied", "item_gone")


class Decisions(Contract):
    """Corrections to save, given either one by one or as a file."""

    model_config = ConfigDict(extra="forbid", defer_build=False)

    corrections: list[Correction] = Field(default=[], max_length=limits.CORRECTIONS)
    source: str | None = Field(default=None, description="A file's address, such as an upload's.")


class Withdrawal(Contract):
    """Corrections to withdraw."""

    model_config = ConfigDict(extra="forbid", defer_build=False)

    numbers: list[int] | Literal["all"]
