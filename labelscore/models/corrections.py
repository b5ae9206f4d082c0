"""Corrections: a person's decisions about the ground truth. docs/review.md describes them."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from labelscore.models.contract import Contract
from labelscore.models.header import as_text

# What a correction does to the ground truth that an item would have without it.
Outcome = Literal["changed", "added", "removed", "confirmed"]
# Stands for the empty answer, or for no span, in a table. A blank there is no decision.
EMPTY_ANSWER = "(empty)"


def _as_answer(value: Any) -> Any:
    if isinstance(value, list | tuple | set | frozenset):
        return [_as_answer(one) for one in value]
    return as_text(value)


_Id = Annotated[str, BeforeValidator(as_text, json_schema_input_type=str | int)]
_Answer = Annotated[
    str | list[str] | None,
    BeforeValidator(_as_answer, json_schema_input_type=str | float | bool | list[str] | None),
]
_Position = Annotated[int, Field(ge=0, lt=2**31)]


class Correction(Contract):
    """The right label of one item. Giving the label that it has already confirms that."""

    model_config = ConfigDict(extra="forbid")

    id: _Id = Field(description="The item's `id`. That of a span is its document's.")
    document: _Id | None = Field(default=None, description="Needed where ids recur.")
    question: _Id | None = Field(
        default=None, description="The question or label set. Needed where there are several."
    )
    answer: _Answer = Field(
        description="A class, a list of classes or a rating. Null is the empty answer, or no span."
    )
    start: _Position | None = Field(default=None, description="Where the span starts.")
    end: _Position | None = Field(default=None, description="Where it ends, which is excluded.")
    truth_start: _Position | None = Field(
        default=None, description="The start of the reviewer's span that it replaces, if other."
    )
    truth_end: _Position | None = Field(default=None, description="The end of that span.")

    @model_validator(mode="after")
    def _has_whole_spans(self) -> Self:
        for start, end in ((self.start, self.end), (self.truth_start, self.truth_end)):
            if (start is None) != (end is None):
                raise ValueError("a span needs both its start and its end")
            if start is not None and end is not None and end <= start:
                raise ValueError(f"a span must end after it starts, and this one is {start}-{end}")
        return self


def as_records(corrections: Iterable[Correction]) -> list[dict[str, Any]]:
    """Write corrections as the rows of a table that gives them back when it is read."""

    def cell(answer: str | list[str] | None) -> str:
        # No class has this separator in its name.
        return ("\x1f".join(answer) if isinstance(answer, list) else answer) or EMPTY_ANSWER

    return [one.model_dump() | {"answer": cell(one.answer)} for one in corrections]


class Line(NamedTuple):
    """A correction as it was given."""

    # Says where, such as "line 7".
    where: str
    correction: Correction
    # The reviewer's label that a file of errors or suspects showed, if it still stands there.
    shown: str | None = None
    # Whether the answer overwrote that label, so that it is not known which one the line showed.
    overwrites: bool = False
    # Whether the answer may be only a copy of the reviewer's label, and so counts if it differs.
    is_copy: bool = False


class Lines(NamedTuple):
    """The corrections of one file, or of data in memory."""

    # What messages call them.
    name: str
    lines: list[Line]
    # Whether they come from a list of the reviewer's labels, so that the source has a reviewer.
    shows_truth: bool = False
    # Whether they fill a sample's column `reviewer`, and so were given without seeing any label.
    is_review: bool = False


def numbered(corrections: Iterable[Correction]) -> list[Line]:
    """Name each correction of a list by its place in it."""
    return [Line(f"correction {number}", one) for number, one in enumerate(corrections, 1)]
