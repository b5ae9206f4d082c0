"""Turning an event's bytes into one job, however often they arrive."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, Double, bindparam, exc, func, insert, select

from labelscore import limits
from labelscore.errors import InputError, quote
from schemas.events import Event, ProjectId, event_fields, parse_event
from schemas.jobs import Job, JobState
from tasks.store import transitions
from tasks.store.bulk import execute_for_each
from tasks.store.clock import NOW
from tasks.store.database import AnyRow, Database
from tasks.store.errors import NotFoundError
from tasks.store.jobs import JOB_COLUMNS, job_of
from tasks.store.projects import Projects
from tasks.store.retention import record_repeat, record_uses
from tasks.store.tables import jobs, receipts
from tasks.store.uploads import upload_keys

# Enough of an event is kept to show that it is past the limit.
_KEPT_BYTES = limits.EVENT_BYTES + 1
_NAME: TypeAdapter[str] = TypeAdapter(ProjectId)

# The key of a receipt for a Redis message begins with this.
MESSAGE_PREFIX = "delivery:"

# The first release left these out of a digest, as its defaults. Later digests have a mark.
_FIRST_DEFAULTS = {"trim": False, "join": "id", "blank": "empty", "clean_answers": False}
_MARK = "2:"

_RECEIPTS = (
    select(receipts, jobs.c.state)
    .outerjoin(jobs, jobs.c.id == receipts.c.job_id)
    .where(receipts.c.key.in_(bindparam("keys", expanding=True)))
)
_ADD_JOB = (
    insert(jobs)
    .values(part=0, state="queued", attempt=0, failures=0, created_at=NOW, due_at=NOW)
    .values(occurred_at=func.coalesce(bindparam("occurred", type_=Double), NOW))
    .returning(jobs.c.id, sort_by_parameter_order=True)
)
_ADD_RECEIPT = insert(receipts)
_NO_NAMES = dict.fromkeys(
    ["event_id", "type", "project_id", "labeler", "batch", "reread", "occurred"]
)


class Accepted(NamedTuple):
    """The job that an event became, now or when it first arrived."""

    job_id: int
    # `done` also stands for a job that was pruned.
    state: JobState
    new: bool
    project_id: str | None


class _Keys(NamedTuple):
    """The keys of the receipts that an arrival may have."""

    by_message: str | None
    # These two are None if the event has no id.
    by_id: str | None
    by_body: str | None


@dataclass(frozen=True)
class _Arrival:
    body: bytes
    message_id: str | None
    digest: str
    # The job's columns that the event fills.
    names: dict[str, Any]
    # It has either the event or the reason why the bytes are none.
    event: Event | None = None
    problem: str | None = None

    @cached_property
    def keys(self) -> _Keys:
        event_id = self.names["event_id"]
        return _Keys(
            self.message_id and MESSAGE_PREFIX + self.message_id,
            event_id and _id_key(event_id),
            event_id and _body_key(self.digest),
        )

    @property
    def upload_keys(self) -> set[str]:
        return upload_keys(self.event.addresses() if self.event else ())

    def has_digest(self, digest: str) -> bool:
        return digest == self.digest or bool(self.event and _is_digest_of(self.event, digest))


class Inbox:
    """Turns events into jobs, and remembers which job each one became."""

    def __init__(self, database: Database, projects: Projects) -> None:
        self._database = database
        self._projects = projects

    def accept(self, body: bytes, message_id: str | None = None) -> Accepted:
        """Commit a job for any bytes. A `message_id` that was seen before gives the same job."""
        return self.accept_all([(body, message_id)])[0]

    def accept_all(self, messages: Sequence[tuple[bytes, str | None]]) -> list[Accepted]:
        """Accept several bodies, each with its message's id, in order and in one commit."""
        arrivals = [_arrival(body, message_id) for body, message_id in messages]
        # Each clash is a peer's receipt for one of these, which the next round finds.
        for _ in arrivals:
            with suppress(exc.IntegrityError):
                return self._commit(arrivals)
        return self._commit(arrivals)

    def find(self, event_id: str, event: Event | None = None) -> Job | None:
        """Find the job of an event id. With `event`, only a job for that same content is found."""
        keys = [_id_key(event_id), *([_body_key(_digest(event))] if event else [])]
        query = select(receipts.c.digest, *JOB_COLUMNS).where(receipts.c.key.in_(keys))
        for row in self._database.rows(query.outerjoin(jobs, jobs.c.id == receipts.c.job_id)):
            if event is None or _is_digest_of(event, row.digest):
                if row.id is None:
                    raise NotFoundError(
                        f"The event {quote(event_id)} was handled before, and its job has been "
                        "deleted since. To score again, send an event with a new id."
                    )
                return job_of(row)
        return None

    def _commit(self, arrivals: list[_Arrival]) -> list[Accepted]:
        with self._database.transaction() as connection:
            return [job for some in _unrelated(arrivals) for job in self._accept(connection, some)]

    def _accept(self, connection: Connection, arrivals: Sequence[_Arrival]) -> list[Accepted]:
        """Accept arrivals that share no receipt, with one statement for each table."""
        keys = [key for arrival in arrivals for key in arrival.keys if key]
        seen = {receipt.key: receipt for receipt in connection.execute(_RECEIPTS, {"keys": keys})}
        earlier = [_earlier_receipt(arrival, seen) for arrival in arrivals]
        new = [one for one, receipt in zip(arrivals, earlier, strict=True) if receipt is None]
        job_ids = iter(self._add_jobs(connection, new))
        accepted, new_receipts = [], []
        for arrival, receipt in zip(arrivals, earlier, strict=True):
            if receipt:
                job = _repeat(connection, arrival, receipt)
            else:
                job = _admit(connection, arrival, next(job_ids), _problem(arrival, seen))
            accepted.append(job)
            new_receipts += [row for row in _receipts_for(arrival, job) if row["key"] not in seen]
        execute_for_each(connection, _ADD_RECEIPT, new_receipts)
        return accepted

    def _add_jobs(self, connection: Connection, arrivals: Sequence[_Arrival]) -> Sequence[int]:
        """Queue a job for each arrival, in order, and add any new project that they name."""
        if not arrivals:
            return []
        names: dict[str, str | None] = {}
        for arrival in arrivals:
            if project_id := arrival.names["project_id"]:
                names.setdefault(project_id, arrival.event.options.name if arrival.event else None)
        rows = [{"body": arrival.body, **arrival.names} for arrival in arrivals]
        job_ids = connection.scalars(_ADD_JOB, rows).all()
        self._projects.add_new(connection, names)
        return job_ids


def add_follow_up(connection: Connection, event: Event) -> None:
    """Queue a job for an event that labelscore itself raises, in the caller's transaction."""
    arrival = _arrival(event.to_bytes(), message_id=None)
    connection.execute(_ADD_JOB, {"body": arrival.body, **arrival.names})


def _unrelated(arrivals: Sequence[_Arrival]) -> Iterator[list[_Arrival]]:
    """Cut the arrivals, in order, wherever one must find the receipt of another before it."""
    some: list[_Arrival] = []
    keys: set[str] = set()
    for arrival in arrivals:
        if not keys.isdisjoint(arrival.keys):
            yield some
            some, keys = [], set()
        some.append(arrival)
        keys.update(filter(None, arrival.keys))
    yield some


def _earlier_receipt(arrival: _Arrival, seen: Mapping[str | None, AnyRow]) -> AnyRow | None:
    """The receipt that shows the arrival to be a repeat: of its message, or else of its event."""
    if arrival.keys.by_message in seen:
        return seen[arrival.keys.by_message]
    own = (seen[key] for key in arrival.keys if key in seen)
    return next((receipt for receipt in own if arrival.has_digest(receipt.digest)), None)


def _problem(arrival: _Arrival, seen: Mapping[str | None, AnyRow]) -> str | None:
    """Why an arrival that is no repeat is refused, if it is."""
    if arrival.problem or arrival.keys.by_id not in seen:
        return arrival.problem
    return (
        f"The id {quote(arrival.names['event_id'])} was used before, by job "
        f"{seen[arrival.keys.by_id].job_id}, for an event with a different body. Give each event "
        "an id of its own."
    )


def _admit(connection: Connection, arrival: _Arrival, job_id: int, problem: str | None) -> Accepted:
    """Link a new job to its uploads, and make it dead if its event is refused."""
    if event := arrival.event:
        record_uses(connection, event.project_id, job_id, arrival.upload_keys)
    if problem:
        transitions.mark_dead(connection, job_id, "bad_event", problem)
    return Accepted(job_id, "dead" if problem else "queued", True, arrival.names["project_id"])


def _repeat(connection: Connection, arrival: _Arrival, receipt: AnyRow) -> Accepted:
    record_repeat(connection, arrival.upload_keys)
    return Accepted(receipt.job_id, receipt.state or "done", False, arrival.names["project_id"])


def _receipts_for(arrival: _Arrival, job: Accepted) -> Iterator[dict[str, Any]]:
    """The rows that remember the job. One that names a project is freed by its deletion."""
    receipt = {"digest": arrival.digest, "job_id": job.job_id}
    # A refused event does not use up its id, so that it can be corrected and sent again.
    key = arrival.keys.by_body if job.state == "dead" else arrival.keys.by_id
    if key and job.new:
        # An undated event counts as of its arrival, so after a deletion it is a new one.
        # A dated one, which polling finds again and again, must not bring its project back.
        freed_by = job.project_id if arrival.names["occurred"] is None else None
        yield receipt | {"key": key, "project_id": freed_by}
    if arrival.keys.by_message:
        # Redis delivers a message until it is acknowledged, and its project may be deleted
        # before that. So even an event with an id needs a receipt that no deletion frees.
        yield receipt | {"key": arrival.keys.by_message, "project_id": None}


def _id_key(event_id: str) -> str:
    return f"event:{event_id}"


def _body_key(digest: str) -> str:
    return f"refused:{digest}"


def _digest(event: Event) -> str:
    """A digest that is the same whatever the order of fields, and whatever a release adds."""
    return _MARK + _hashed(event.type, event.model_dump(mode="json", exclude_defaults=True))


def _is_digest_of(event: Event, digest: str) -> bool:
    """Whether this release, or the first, made the digest of this event."""
    if digest.startswith(_MARK):
        return digest == _digest(event)
    fields = event.model_dump(mode="json", exclude_defaults=True)
    given = fields.pop("options", {}).items()
    options = {name: value for name, value in given if (name, value) not in _FIRST_DEFAULTS.items()}
    return digest == _hashed(event.type, fields | {"options": options} if options else fields)


def _hashed(type_: str, fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps([type_, fields], sort_keys=True).encode()).hexdigest()


def _arrival(body: bytes, message_id: str | None) -> _Arrival:
    try:
        event = parse_event(body)
    except InputError as error:
        digest = hashlib.sha256(body).hexdigest()
        return _Arrival(
            body[:_KEPT_BYTES], message_id, digest, _legible_names(body), None, str(error)
        )
    names = {
        "event_id": event.id,
        "type": event.type,
        "project_id": event.project_id,
        "labeler": getattr(event, "labeler", None),
        "batch": event.options.batch,
        "reread": getattr(event, "reread", None),
        "occurred": event.occurred_at and event.occurred_at.timestamp(),
    }
    return _Arrival(body, message_id, _digest(event), names, event)


def _legible_names(body: bytes) -> dict[str, Any]:
    """Read what ids an invalid event still has, so that its sender can find its job."""
    names = dict(_NO_NAMES)
    with suppress(InputError):
        fields = event_fields(body)
        for column, field in (("event_id", "id"), ("type", "type"), ("project_id", "project_id")):
            with suppress(ValidationError):
                names[column] = _NAME.validate_python(fields.get(field))
    return names
