"""Label Studio's webhook. Nothing there announces a completed project, so it is worked out here.

A delivery holds the project's token and passwords: only the fields below are read from it.
"""

import hashlib
import hmac
from http import HTTPStatus
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Header, Request
from msgspec import Struct

from labelscore import limits
from labelscore.errors import InputError, OutageError
from labelscore.models.options import Match, Options
from labelscore.sources.remote.label_studio import review_progress
from labelscore.sources.remote.settings import RemoteSettings
from schemas.events import ProjectCompleted
from schemas.jobs import Job
from worker.web.actions import submit
from worker.web.api.parameters import refuse_unknown
from worker.web.dependencies import body_up_to
from worker.web.errors import RefusalError
from worker.web.threads import webhook_threads

# One delivery announces up to 5,000 imported tasks, with their data.
_BODY_BYTES = 64 * limits.MIB
_ANNOTATED = ("ANNOTATION_CREATED", "ANNOTATIONS_CREATED", "ANNOTATION_UPDATED")
# Tasks can be imported with their ground truth, and the last one without any can be deleted.
_TASKS_CHANGED = ("TASKS_CREATED", "TASKS_DELETED")

router = APIRouter()


class _Annotation(Struct):
    ground_truth: bool | None = None
    was_cancelled: bool | None = None
    completed_by: int | None = None


class _Task(Struct):
    # How many people are meant to annotate it.
    overlap: int = 1
    total_annotations: int = 0


class _Project(Struct):
    id: int
    task_number: int = 0
    finished_task_number: int = 0
    ground_truth_number: int = 0
    total_annotations_number: int = 0
    skipped_annotations_number: int = 0


class _Delivery(Struct):
    action: str
    project: _Project | None = None
    annotation: _Annotation | list[_Annotation] = []
    task: _Task | list[_Task] = []

    @property
    def annotations(self) -> list[_Annotation]:
        return self.annotation if isinstance(self.annotation, list) else [self.annotation]


async def _authenticated(x_labelscore_secret: Annotated[str, Header()] = "") -> RemoteSettings:
    settings = RemoteSettings()
    if (secret := settings.label_studio_webhook_secret) is None:
        raise RefusalError(
            HTTPStatus.NOT_FOUND, "This webhook is off. Set LABELSCORE_LABEL_STUDIO_WEBHOOK_SECRET."
        )
    # Headers are decoded as Latin-1, so this gives back the bytes that were sent.
    sent = x_labelscore_secret.encode("latin-1")
    if not hmac.compare_digest(sent, secret.get_secret_value().encode()):
        raise RefusalError(
            HTTPStatus.UNAUTHORIZED, "Send the shared secret in the header X-Labelscore-Secret."
        )
    return settings


@router.post(
    "/webhooks/label-studio",
    tags=["webhooks"],
    dependencies=[Depends(_authenticated), Depends(refuse_unknown)],
)
@webhook_threads
def receive_from_label_studio(
    request: Request,
    settings: Annotated[RemoteSettings, Depends(_authenticated)],
    body: Annotated[bytes, Depends(body_up_to(_BODY_BYTES))],
    reviewer: str | None = None,
    match: Match = "exact",
    trim: bool = False,
) -> Job | None:
    """Score a project whose ground truth this completes or changes.

    The reply is the job once that is committed, or `null` if the delivery calls for none.
    """
    delivery = _decode(body)
    if delivery.action not in _ANNOTATED + _TASKS_CHANGED:
        return None
    if (project := delivery.project) is None:
        raise InputError('The delivery names no project. Turn on "Send payload" for the webhook.')
    if reviewer:
        cause = _finished_review(delivery, project, reviewer, body, settings)
    else:
        cause = body if _completes_ground_truth(delivery, project) else None
    if cause is None:
        return None
    options = Options(reviewer=reviewer or None, match=match, trim=trim)
    return submit(request, _event(project, options, cause).to_bytes())


def _decode(body: bytes) -> _Delivery:
    try:
        return msgspec.json.decode(body, type=_Delivery)
    except (ValueError, RecursionError) as error:
        # msgspec names places and types, and never a value.
        problem = f": {error}" if isinstance(error, msgspec.DecodeError) else ""
        raise InputError(f"This is not a delivery of Label Studio's webhook{problem}.") from None


def _event(project: _Project, options: Options, cause: bytes) -> ProjectCompleted:
    """Deliveries have no id. The same cause makes the same event, and so one job."""
    name = f"label-studio-{project.id}"
    digest = hashlib.sha256(options.model_dump_json().encode() + cause).hexdigest()
    return ProjectCompleted(
        id=f"{name}-{digest[:16]}",
        project_id=name,
        source=f"label-studio://{project.id}",
        options=options,
    )


def _completes_ground_truth(delivery: _Delivery, project: _Project) -> bool:
    if not 0 < project.task_number <= project.ground_truth_number:
        return False
    return (
        delivery.action in _TASKS_CHANGED
        or any(annotation.ground_truth for annotation in delivery.annotations)
        or _is_last_expected(delivery, project)
    )


def _is_last_expected(delivery: _Delivery, project: _Project) -> bool:
    """Where the ground truth was there first, it is the last labeler who completes the project."""
    return (
        delivery.action == "ANNOTATION_CREATED"
        and project.finished_task_number == project.task_number
        and isinstance(task := delivery.task, _Task)
        and task.total_annotations == task.overlap
        and not any(annotation.was_cancelled for annotation in delivery.annotations)
    )


def _finished_review(
    delivery: _Delivery, project: _Project, reviewer: str, body: bytes, settings: RemoteSettings
) -> bytes | None:
    """What identifies the finished review, or None if the delivery calls for no run.

    A delivery's counters do not tell how far one person is, so Label Studio is asked.
    """
    annotations = project.total_annotations_number + project.skipped_annotations_number
    if not 0 < project.task_number <= annotations:
        return None
    try:
        progress = review_progress(str(project.id), reviewer, settings)
    except OutageError:
        # No delivery is repeated, so a run too many is better than none.
        return body
    except InputError as error:
        # The job meets the same fault, and reports it once for all deliveries.
        return str(error).encode()
    by_reviewer = any(one.completed_by == progress.user_number for one in delivery.annotations)
    matters = (
        by_reviewer or delivery.action in _TASKS_CHANGED or _is_last_expected(delivery, project)
    )
    if progress.tasks < project.task_number or not matters:
        return None
    # By now it may be later work that completed the project, whose delivery finds the same.
    return repr(progress).encode()
