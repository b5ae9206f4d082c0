"""Events: what producers send, and what labelscore announces. docs/events.md describes each."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from pydantic_core import from_json, to_json

from labelscore import limits
from labelscore.addresses import without_link_secrets
from labelscore.errors import InputError, quote, suggest
from labelscore.models.contract import Contract, explain, validated
from labelscore.models.fields import known_fields, plain_name
from labelscore.models.findings import Gate
from labelscore.models.header import as_text
from labelscore.models.metrics import METRICS
from labelscore.models.options import Options
from labelscore.models.results import Named, Scores
from labelscore.options import PREVIOUS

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


def _storable(options: Options) -> Options:
    """Refuse, while the sender can still be told, what could not describe a run."""
    for field, text in options.model_dump(include={"name", "version", "batch"}).items():
        if text is not None and len(_printable(text)) > limits.ID_LENGTH:
            raise ValueError(f"the {field} is longer than {limits.ID_LENGTH} characters")
    if options.version == PREVIOUS:
        raise ValueError(f"{quote(options.version)} stands for the version before; choose another")
    if options.fail_under or options.margin is not None or options.no_worse_than is not None:
        # This is imported here, so that an event with no gate does not pay for NumPy.
        from labelscore.analysis.verdicts.thresholds import parse_thresholds, require_baseline

        try:
            parse_thresholds(options.fail_under)
            require_baseline(options.no_worse_than, options.margin)
        except InputError as error:
            raise ValueError(str(error).rstrip(".")) from None
    return options


Id = Annotated[
    str,
    Field(max_length=limits.ID_LENGTH),
    AfterValidator(_printable),
    BeforeValidator(as_text, json_schema_input_type=str | int),
]
ProjectId = Annotated[Id, AfterValidator(_fits_a_url)]
Address = Annotated[str, Field(max_length=_ADDRESS_LENGTH), AfterValidator(_printable)]


class _Event(Contract):
    """The fields of every event."""

    id: Id | None = Field(default=None, description="An id seen before is the same job.")
    project_id: ProjectId
    occurred_at: Annotated[datetime, AfterValidator(_in_utc)] | None = Field(
        default=None, description="Orders events. Unset: its arrival. With no zone: UTC."
    )
    options: Annotated[Options, AfterValidator(_storable)] = Field(default_factory=Options)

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
        """The event as JSON, in the form that goes on the queue."""
        fields = self.model_dump(mode="json", exclude_none=True, exclude={"options"})
        options = self.given_options()
        return to_json(fields | {"options": options} if options else fields)

    def given_options(self) -> dict[str, Any]:
        """The options that this event sets, by name."""
        return self.options.model_dump(exclude_defaults=True)

    def with_options(self, options: Mapping[str, Any]) -> Self:
        """The same event, with these options in place of its own of the same names."""
        merged = validated(Options, {**self.given_options(), **options})
        return self.model_copy(update={"options": merged})

    def prediction_files(self) -> dict[str, str | None]:
        """Each labeler that the event speaks for, with the address of their file if it has one."""
        return {}

    def corrections_file(self) -> str | None:
        """The address of the corrections that the event brings, if it brings any."""
        return self.options.corrections

    @model_validator(mode="after")
    def _may_have_corrections(self) -> Self:
        if self.options.corrections and not isinstance(self, ProjectCompleted | RescoreRequested):
            raise ValueError('send corrections as the field "corrections" of a project.corrected')
        return self

    def addresses(self) -> list[str]:
        """Every file that the event names."""
        named = [getattr(self, "source", None), self.options.truth, self.corrections_file()]
        return [address for address in [*named, *self.prediction_files().values()] if address]


class ProjectCompleted(_Event):
    """The reviewer's labels are final."""

    type: Literal["project.completed"] = "project.completed"
    source: Address = Field(
        description="A path under the source root, an upload or a remote source."
    )
    predictions: dict[Id, Address] = Field(default={}, description="Pre-labeled data by labeler.")

    def prediction_files(self) -> dict[str, str | None]:
        return dict(self.predictions)


class ProjectReopened(_Event):
    """Work on the project goes on, so its scores are of an earlier completion until the next."""

    type: Literal["project.reopened"] = "project.reopened"


class AgentFinished(_Event):
    """A model has labelled the project."""

    type: Literal["agent.finished"] = "agent.finished"
    labeler: Id
    predictions: Address | None = Field(
        default=None, description="Unset: the agent wrote its labels into the project itself."
    )

    def prediction_files(self) -> dict[str, str | None]:
        return {self.labeler: self.predictions}


class RescoreRequested(_Event):
    """Score a completed project again, with these options in place of the ones that it has."""

    type: Literal["rescore.requested"] = "rescore.requested"
    reread: bool = Field(
        default=False, description="Read the source again, even if no option calls for that."
    )

    def given_options(self) -> dict[str, Any]:
        """A default value counts too, since that is how an option is switched off again."""
        return self.options.model_dump(exclude_unset=True)


class ProjectCorrected(_Event):
    """Save corrections of a completed project's ground truth, or withdraw some, in one new run."""

    type: Literal["project.corrected"] = "project.corrected"
    corrections: Address | None = Field(default=None, description="A table of corrections.")
    withdraw: list[int] | Literal["all"] = Field(
        default=[], description="The numbers of stored corrections. They are withdrawn first."
    )

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not (self.corrections or self.withdraw):
            raise ValueError('it has neither "corrections" nor anything to "withdraw"')
        for name in sorted(self.given_options().keys() - {"encoding", "id_column"}):
            raise ValueError(f"the option {quote(name)} is not for corrections; leave it out")
        return self

    def corrections_file(self) -> str | None:
        return self.corrections


Event = ProjectCompleted | ProjectReopened | ProjectCorrected | AgentFinished | RescoreRequested
_TYPES: dict[str, type[Event]] = {
    "project.completed": ProjectCompleted,
    "project.reopened": ProjectReopened,
    "project.corrected": ProjectCorrected,
    "agent.finished": AgentFinished,
    "rescore.requested": RescoreRequested,
}


def event_fields(body: bytes) -> dict[str, Any]:
    """An event's JSON object, with its fields not checked yet."""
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


FailureKind = Literal[
    "bad_event",
    "bad_input",
    "future_date",
    "outage",
    "crashed",
    "out_of_memory",
    "time_limit",
    "unexpected",
]


class JobChoice(Contract):
    """One answer to the question that a dead job asks."""

    label: str = Field(description="What is true if this is the answer.")
    options: dict[str, Any] = Field(description="They replace the event's options of these names.")


class _Announcement(Contract):
    """The fields of every announcement."""

    id: str = Field(description="The same each time that this announcement is delivered.")
    occurred_at: datetime
    event_id: str | None
    url: str | None = Field(default=None, description="Its page, if the server's address is set.")


class MainScore(Contract):
    """The one figure that stands for a run, whatever its kinds of label.

    It is the main score of the confusion matrices. A run that counted nothing in those gives
    instead that of its first question with several answers or ratings.
    """

    metric: str = Field(description="`f1`, `supported_f1`, `micro_f1`, `positive_f1` or `mae`.")
    value: float | None
    total: int = Field(description="How many labels it is over.")
    question: str | None = Field(default=None, description="Null for the confusion matrices.")
    interval: tuple[float, float] | None = Field(
        default=None,
        exclude_if=lambda value: value is None,
        description="Set where the reviewed rows are not like the rest. `value` is then the "
        "estimate for all the items, or null if the review gives only this 95% interval.",
    )

    @property
    def text(self) -> str:
        """The figure for people to read, such as "F1 81.2%" or "Mean error 0.52"."""
        from labelscore.report.wording import coefficient, metric_title, percent

        # The main score of a question with several answers is the micro F1.
        title = metric_title(self.metric, ["micro_f1"] if self.question else [])
        show = percent if METRICS[self.metric].unit == "percent" else coefficient
        if self.interval is None:
            return f"{title} {show(self.value)}"
        bounds = " to ".join(map(show, self.interval))
        figure = f"from {bounds}" if self.value is None else f"{show(self.value)} ({bounds})"
        return f"{title} {figure}, estimated"


class Placing(Named):
    """One labeler's place in a run's ranking."""

    rank: int = Field(description="Equal scores share a rank.")
    score: float | None = Field(description="The labeler's score in the metric `ranked_by`.")
    comparable: bool = Field(default=True, description="False if others had few of their items.")


class EvaluationCompleted(_Announcement):
    """A run was stored."""

    type: Literal["evaluation.completed"] = "evaluation.completed"
    project_id: str
    job_id: int | None = Field(description="Null when an operator removed predictions.")
    run_id: int
    scores: Scores
    main_score: MainScore | None = None
    project_name: str | None = None
    run_number: int | None = Field(default=None, description="From 1, within the project.")
    labelers: int = Field(default=0, description="How many labelers the run has.")
    ranking: list[Placing] = Field(default=[], description="The ten best labelers, best first.")
    ranked_by: str = Field(default="supported_f1", description="On a rating, it is `mae`.")
    gate: Gate | None = Field(default=None, description="The outcome of the gate in `options`.")
    batch: str | None = Field(default=None, description="The batch that its event was for.")
    note: str | None = Field(default=None, description="Set if it replaced all earlier items.")


class EvaluationFailed(_Announcement):
    """A job is dead."""

    type: Literal["evaluation.failed"] = "evaluation.failed"
    project_id: str | None
    job_id: int
    kind: FailureKind
    error: str
    choices: list[JobChoice] = Field(default=[], description="If `error` is a question.")


Announcement = EvaluationCompleted | EvaluationFailed
