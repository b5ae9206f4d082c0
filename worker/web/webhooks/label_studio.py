"""Label Studio's webhook. Nothing there announces a completed project, so it is worked out here.

Once a project is completed, every change has it read again. A delivery holds the project's token
and passwords: only the fields below are read from it.
"""

import hmac
from contextlib import suppress
from http import HTTPStatus
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Header
from msgspec import Struct

from labelscore import limits
from labelscore.errors import InputError, OutageError
from labelscore.models.options import Options
from labelscore.options import Match
from labelscore.sources.remote.label_studio import review_progress
from labelscore.sources.remote.settings import RemoteSettings
from schemas.events import Event, ProjectCompleted, RescoreRequested
from schemas.jobs import Job
from tasks.store.errors import NotFoundError
from tasks.store.store import Store
from worker.web.api.parameters import refuse_unknown
from worker.web.dependencies import AppStore, body_up_to
from worker.web.errors import RefusalError
from worker.web.threads import webhook_threads

# One delivery announces up to 5,000 imported tasks, with their data.
_BODY_BYTES = 64 * limits.MIB
# The actions that can change a score begin with one of these. No action tells of predictions.
_CHANGES = ("ANNOTATION", "REVIEW", "TASKS_", "PROJECT_UPDATED")

router = APIRouter()


class _Annotation(Struct):
    updated_by: int | None = None


class _Project(Struct):
    id: int
    task_number: int = 0
    finished_task_number: int = 0
    ground_truth_number: int = 0
    total_annotations_number: int = 0
    skipped_annotations_number: int = 0


class _Payload(Struct):
    action: str
    project: _Project | None = None
    annotation: _Annotation | list[_Annotation] = []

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
    store: AppStore,
    settings: Annotated[RemoteSettings, Depends(_authenticated)],
    body: Annotated[bytes, Depends(body_up_to(_BODY_BYTES))],
    reviewer: str | None = None,
    match: Match | None = None,
    trim: bool | None = None,
) -> Job | None:
    """Score a project that this completes, or that has changed since it was completed.

    The reply is the job once that is committed, or `null` if the delivery calls for none.
    Deliveries that come close together share one job.
    """
    payload = _decode(body)
    if not payload.action.startswith(_CHANGES):
        return None
    if (project := payload.project) is None:
        raise InputError('The delivery names no project. Turn on "Send payload" for the webhook.')
    name, source = f"label-studio-{project.id}", f"label-studio://{project.id}"
    given: dict[str, object] = {"reviewer": reviewer or None, "match": match, "trim": trim}
    # This is asked first, or a first run that ends between the two questions would meet neither.
    is_being_scored = _is_being_scored(store, name)
    event: Event
    if current := _options_if_scored(store, name, source):
        # Unlike another completion, this keeps the options that the project was given since.
        event = RescoreRequested(project_id=name, options=_new_options(given, current), reread=True)
    elif is_being_scored or _is_complete(payload, project, reviewer, settings):
        options = _new_options(given, Options())
        event = ProjectCompleted(project_id=name, source=source, options=options)
    else:
        return None
    # The sweeper wakes a worker when the job is due, so the reply never waits for Redis.
    return store.jobs.summary(store.coalescer.accept(event))


def _decode(body: bytes) -> _Payload:
    try:
        return msgspec.json.decode(body, type=_Payload)
    except (ValueError, RecursionError) as error:
        # msgspec names places and types, and never a value.
        problem = f": {error}" if isinstance(error, msgspec.DecodeError) else ""
        raise InputError(f"This is not a delivery of Label Studio's webhook{problem}.") from None


def _new_options(given: dict[str, object], current: Options) -> Options:
    """Return the options in the webhook's address that the project does not have yet."""
    return Options.model_validate(
        {key: value for key, value in given.items() if value not in (None, getattr(current, key))}
    )


def _options_if_scored(store: Store, project_id: str, source: str) -> Options | None:
    """Return the project's options, if it was completed from this source and is not reopened."""
    with suppress(NotFoundError):
        snapshot = store.snapshots.of(project_id)
        completion = snapshot.completion
        if completion and completion.source == source and not snapshot.is_reopened:
            return completion.options
    return None


def _is_being_scored(store: Store, project_id: str) -> bool:
    """Tell whether a run is under way, which may have read the project before this change."""
    with suppress(NotFoundError):
        return store.projects.get(project_id).state in ("queued", "running")
    return False


def _is_complete(
    payload: _Payload, project: _Project, reviewer: str | None, settings: RemoteSettings
) -> bool:
    """Tell whether every task has ground truth, or every task is finished and some have it."""
    if not (tasks := project.task_number):
        return False
    needed = 1 if project.finished_task_number >= tasks else tasks
    if not reviewer:
        return project.ground_truth_number >= needed
    if project.total_annotations_number + project.skipped_annotations_number < needed:
        return False
    try:
        # A delivery's counters do not tell how far one person is, so Label Studio is asked.
        progress = review_progress(str(project.id), reviewer, settings)
    except (InputError, OutageError):
        # No delivery is repeated. The job outlasts an outage, and reports any other fault.
        return True
    # A reviewer who corrects another's annotation in place is not counted among its annotators.
    corrected = any(one.updated_by == progress.user_number for one in payload.annotations)
    return max(progress.tasks, corrected) >= needed
