"""A project's header: what it asks, apart from its documents."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from labelscore import limits
from labelscore.errors import quote
from labelscore.models.contract import Contract
from labelscore.models.fields import known_fields, plain_name
from labelscore.models.layout import TableLayout
from labelscore.models.metrics import Section

SCORED_TYPES = ("dropdown", "hierarchical_dropdown", "true_false", "single_choice")
_DEEPEST_OPTION = 100


def as_text(value: object) -> object:
    """Turn a number or boolean into text as JSON writes it, and leave anything else as it is."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(as_text, json_schema_input_type=str | float | bool)]


def _require_unique(kind: str, ids: list[str]) -> None:
    if len(set(ids)) < len(ids):
        [(repeated, times)] = Counter(ids).most_common(1)
        raise ValueError(f"{times} {kind} have the id {quote(repeated)}; give each its own")


class _Declared(Contract):
    """Takes its fields in any letter case, and ignores those that are the user's own."""

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, found: Any) -> Any:
        # This runs for every option, and `model_fields` is a slow way to the same dictionary.
        if isinstance(found, dict) and not found.keys() <= cls.__pydantic_fields__.keys():
            return known_fields(found, cls.model_fields)
        return found


class DeclaredClass(_Declared):
    """A class that a question or label set declares."""

    id: Text
    name: Text | None = None
    parent: Text | None = None


def _as_option(found: object) -> object:
    return {"id": found} if isinstance(found, str | int | float) else found


def _check_options(options: list[DeclaredClass]) -> list[DeclaredClass]:
    _require_unique("options", [option.id for option in options])
    parents = {option.id: option.parent for option in options}
    for option in options:
        ancestor = option.parent
        for _ in range(_DEEPEST_OPTION):
            if ancestor is None:
                break
            if ancestor not in parents:
                raise ValueError(f"the parent {quote(ancestor)} is not the id of an option")
            ancestor = parents[ancestor]
        else:
            raise ValueError(
                f"the parents of {quote(option.id)} form a loop, or go more than "
                f"{_DEEPEST_OPTION} deep"
            )
    return options


_Options = Annotated[
    list[
        Annotated[
            DeclaredClass, BeforeValidator(_as_option, json_schema_input_type=DeclaredClass | Text)
        ]
    ],
    Field(max_length=limits.CLASSES),
    AfterValidator(_check_options),
]


class Question(_Declared):
    """A question that is asked of each row. With no options, its classes are the answers found."""

    id: Text
    name: Text | None = None
    type: Annotated[str, AfterValidator(lambda name: plain_name(name).replace("/", "_"))]
    options: _Options = []
    multiple: bool = False
    required: bool = False
    # A checkbox that nobody touched looks unticked, so a blank is the answer false.
    blank_is_false: bool = False

    @property
    def section(self) -> Section | None:
        """The section of a result that scores it, or None if it is not scored at all."""
        if self.type in SCORED_TYPES:
            return "multi_answer" if self.multiple else "matrices"
        return "ratings" if self.type == "rating" and not self.multiple else None

    @property
    def why_skipped(self) -> str | None:
        """Why it is not scored, if that is so."""
        if self.section is None:
            return f"Questions of the type {quote(self.type)} are not scored."
        return None


class LabelSet(_Declared):
    """The classes that spans of text are given. If none is declared, they are the ones found."""

    id: Text
    name: Text | None = None
    classes: _Options = []


class Skipped(Contract):
    """A question or column that is not scored, and why."""

    id: str
    name: str | None = None
    reason: str
    # Set for a table's column. One that is evidently a model's fails a gate.
    column: Literal["model", "other"] | None = None


class Header(_Declared):
    """A project's name, questions and label sets."""

    id: Text | None = None
    name: Text | None = None
    questions: list[Question] = []
    label_sets: list[LabelSet] = []
    # What a reader met and could not score, such as a table's column of dates.
    skipped: list[Skipped] = []
    # The table reader sets it, since predictions may call their ids and texts as the table does.
    table_layout: SkipJsonSchema[TableLayout | None] = None
    # The names of its batches, in order, if it is made of any.
    batches: SkipJsonSchema[list[str]] = []

    @model_validator(mode="after")
    def _unique_ids(self) -> Self:
        _require_unique("questions", [question.id for question in self.questions])
        _require_unique("label sets", [label_set.id for label_set in self.label_sets])
        return self

    def all_skipped(self) -> list[Skipped]:
        """Everything that is not scored: questions first, then the rest."""
        questions = [
            Skipped(id=question.id, name=question.name or question.id, reason=reason)
            for question in self.questions
            if (reason := question.why_skipped)
        ]
        return questions + self.skipped
