"""Datasaur's webhook. PROJECT_COMPLETED only says that one labeler finished, so it is ignored."""

import hmac
from datetime import datetime
from http import HTTPStatus
from typing import Annotated, TypeVar

from fastapi import APIRouter, Header, Request
from pydantic import AwareDatetime, ConfigDict, Field, ValidationError

from labelscore.errors import InputError
from labelscore.models.contract import Contract, explain
from labelscore.sources.remote.datasaur_api import COMPLETE, connect
from labelscore.sources.remote.settings import RemoteSettings
from schemas.jobs import Job
from worker.queue.datasaur_polling import completion
from worker.web.actions import submit
from worker.web.dependencies import RawBody
from worker.web.errors import RefusalError
from worker.web.threads import webhook_threads

T = TypeVar("T", bound=Contract)

router = APIRouter()

# Datasaur is waiting for the reply meanwhile.
_LOOK_UP_SECONDS = 10


class _Identified(Contract):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")


class _Review(Contract):
    timestamp: AwareDatetime
    project: _Identified
    team: _Identified | None = None


class _Notification(Contract):
    event_type: str = Field(alias="eventType")


class _Reviewed(Contract):
    data: _Review


@router.post("/webhooks/datasaur", tags=["webhooks"])
@webhook_threads
def receive_from_datasaur(
    request: Request,
    body: RawBody,
    x_datasaur_signature: Annotated[str, Header()] = "",
) -> Job | None:
    """Score a project on `PROJECT_REVIEWED`. The reply is its job, or `null` for other events."""
    remote = RemoteSettings()
    _require_signature(body, x_datasaur_signature, remote)
    if _parse(_Notification, body).event_type == "PROJECT_REVIEWED":
        review = _parse(_Reviewed, body).data
        if completed_at := _completed_at(review, remote):
            return submit(request, completion(review.project.id, completed_at).to_bytes())
    return None


def _require_signature(body: bytes, signature: str, remote: RemoteSettings) -> None:
    if remote.datasaur_webhook_secret is None:
        raise RefusalError(
            HTTPStatus.NOT_FOUND, "This webhook is off. Set LABELSCORE_DATASAUR_WEBHOOK_SECRET."
        )
    expected = hmac.digest(
        remote.datasaur_webhook_secret.get_secret_value().encode(), body, "sha256"
    )
    if not hmac.compare_digest(expected.hex().encode(), signature.lower().encode()):
        raise RefusalError(
            HTTPStatus.UNAUTHORIZED, "X-Datasaur-Signature is missing, or does not fit the body."
        )


def _parse(kind: type[T], body: bytes) -> T:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        raise InputError(f"This is not a Datasaur notification: {explain(error)}.") from None


def _completed_at(review: _Review, remote: RemoteSettings) -> datetime | None:
    """Return when the project was completed, or None if Datasaur does not yet say that it is.

    Where polling sees the project too, this is the time that polling sees, so that both make one
    job. If that time cannot be had now, polling finds the completion later.
    """
    polled = remote.datasaur_team_id
    if not polled or (review.team and review.team.id != polled):
        return review.timestamp
    with connect(remote.model_copy(update={"download_seconds": _LOOK_UP_SECONDS})) as api:
        project = api.project(review.project.id)
    return project.completed_at if project.status == COMPLETE else None
