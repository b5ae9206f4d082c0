"""Events: what producers send, and what labelscore announces. docs/events.md describes each."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from pydantic_core import from_json

from labelscore import limits
from labelscore.addresses import without_link_secrets
from labelscore.errors import InputError, quote, suggest
from labelscore.models.contract import Contract, explain
from labelscore.models.fields import known_fields, plain_name
from labelscore.models.header import as_text
from labelscore.models.options import Options
from labelscore.models.results import Scores

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_ADDRESS_LENGTH = 16384
# Newer options are not listed, since producers may use their names for fields of their own.
_REFUSED_OUTSIDE_OPTIONS = {
    *("source_format", "reviewer", "match", "trim", "encoding", "sheet", "id_column"),
    *("document_column", "text_column", "labeler_column", "answer_column", "question_column"),
}


def _printable(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank")
    if found := _UNPRINTABLE.search(text):
        raise ValueError(f"it holds the character {quote(found[0])}; remove that")
    return text


def _fits_a_url(project_id: str) -> str:
    if project_id in (".", ".."):
        raise ValueError(f"{quote(project_id)} cannot be part of a URL; choose another id")
    return project_id


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("it is out of range") from None


Id = Annotated[
    str,
    Field(max_length=limits.ID_LENGTH),
    AfterValidator(_printable),
    BeforeValidator(as_text, json_schema_input_type=str | int),
]
ProjectId = Annotated[Id, AfterValidator(_fits_a_url)]
Address = Annotated[str, Field(max_length=_ADDRESS_LENGTH), AfterValidator(_printable)]


class _Event(Contract):
    id: Id | None = Field(default=None, description="An id seen before is the same job.")
    project_id: ProjectId
    occurred_at: Annotated[datetime, AfterValidator(_in_utc)] | None = Field(
        default=None, description="Orders events. Unset: its arrival. With no zone: UTC."
    )
    options: Options = Field(default_factory=Options.model_construct)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, found: Any) -> Any:
        if not isinstance(found, dict):
            return found
        for name in found:
            if plain_name(name) in _REFUSED_OUTSIDE_OPTIONS:
                raise ValueError(f'{quote(name)} is an option; move it into "options"')
        fields = known_fields(found, cls.model_fields)
        return {name: value for name, value in fields.items() if value is not None}

    def to_bytes(self) -> bytes:
        """As it goes on the queue."""
        unset = {"options"} if self.options == Options.model_construct() else set()
        return self.model_dump_json(exclude_none=True, exclude=unset).encode()


class ProjectCompleted(_Event):
    """The reviewer's labels are final."""

    type: Literal["project.completed"] = "project.completed"
    source: Address = Field(description="A path under the source root, or a remote source.")
    predictions: dict[Id, Address] = Field(default={}, description="Pre-labeled data by labeler.")


class AgentFinished(_Event):
    """A model has labelled the project."""

    type: Literal["agent.finished"] = "agent.finished"
    labeler: Id
    predictions: Address | None = Field(
        default=None, description="Unset: the agent wrote its labels into the project itself."
    )


Event = ProjectCompleted | AgentFinished
_TYPES: dict[str, type[Event]] = {
    "project.completed": ProjectCompleted,
    "agent.finished": AgentFinished,
}


def event_fields(body: bytes) -> dict[str, Any]:
    """An event's JSON object, its fields unchecked."""
    if len(body) > limits.EVENT_BYTES:
        raise InputError(
            f"The event is larger than the limit of {limits.EVENT_BYTES:,} bytes. "
            "Send the address of the labels, not the labels."
        )
    try:
        found = from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        raise InputError(f"The event is not JSON in UTF-8: {error}.") from None
    if not isinstance(found, dict):
        raise InputError("The event is JSON, but not an object. Send one object for each event.")
    return found


def parse_event(body: bytes) -> Event:
    """The event in these bytes, or an InputError that says what to change."""
    fields = event_fields(body)
    try:
        return _event_of(fields)
    except InputError:
        # A message may quote just the end of a link, which could not be recognised afterwards.
        _event_of(_without_secrets(fields))
        raise


def _without_secrets(found: Any) -> Any:
    if isinstance(found, dict):
        return {without_link_secrets(key): _without_secrets(value) for key, value in found.items()}
    if isinstance(found, list):
        return list(map(_without_secrets, found))
    return without_link_secrets(found) if isinstance(found, str) else found


def _event_of(fields: dict[str, Any]) -> Event:
    type_ = next((value for name, value in fields.items() if plain_name(name) == "type"), None)
    if type_ is None:
        raise InputError(f'The event has no "type". Give {" or ".join(map(quote, _TYPES))}.')
    if not isinstance(type_, str) or type_ not in _TYPES:
        raise InputError(f"Unknown event type {quote(type_)}. {suggest(str(type_), _TYPES)}")
    try:
        return _TYPES[type_].model_validate(fields)
    except ValidationError as error:
        raise InputError(f"The event is not valid: {explain(error)}.") from None


FailureKind = Literal["bad_event", "bad_input", "outage", "crashed", "time_limit", "unexpected"]


class _Announcement(Contract):
    id: str = Field(description="The same each time that this announcement is delivered.")
    occurred_at: datetime
    event_id: str | None


class EvaluationCompleted(_Announcement):
    """A run was stored."""

    type: Literal["evaluation.completed"] = "evaluation.completed"
    project_id: str
    job_id: int | None = Field(description="Null when an operator removed predictions.")
    run_id: int
    scores: Scores


class EvaluationFailed(_Announcement):
    """A job is dead."""

    type: Literal["evaluation.failed"] = "evaluation.failed"
    project_id: str | None
    job_id: int
    kind: FailureKind
    error: str


Announcement = EvaluationCompleted | EvaluationFailed
