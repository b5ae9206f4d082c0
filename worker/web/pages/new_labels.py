"""Bringing labels in from the page: uploaded files, the demo, and scoring again."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import Json

from labelscore.errors import InputError
from labelscore.models.options import Options
from schemas.api import Preview
from schemas.events import ProjectCompleted, parse_event
from tasks.store.errors import NotFoundError
from tasks.store.store import Store
from worker import samples
from worker.web import actions
from worker.web.access import may_write
from worker.web.dependencies import AppRunner, AppStore
from worker.web.errors import RefusalError
from worker.web.pages.address import Address, project_path
from worker.web.pages.drafts import NO_REVIEWER, ROLES, Draft
from worker.web.pages.form_fields import Choices, FormField, form_fields, values_for
from worker.web.pages.rescoring import changed_options
from worker.web.pages.responses import address_of, respond
from worker.web.preview import preview
from worker.web.runner import Runner, StillRunningError

router = APIRouter()

_COLUMNS = ("id_column", "text_column", "document_column", "labeler_column", "answer_column")
_COLUMN_OPTIONS = (*_COLUMNS, "question_column", "score_column", "ignore_column")
# The options that the form offers for a project's file, by its format.
_SOURCE_OPTIONS: dict[str | None, tuple[str, ...]] = {
    "table": (*_COLUMN_OPTIONS, "multi_answer", "ratings", "encoding"),
    "conll": ("tag_column", "predicted_column", "encoding"),
    "datasaur": ("unresolved",),
}
_COUNTING_OPTIONS = ("blank", "missing", "join", "clean_answers", "map", "ignore_class")
_SPAN_OPTIONS = ("match", "trim")
_PREDICTIONS_OPTIONS = ("version", "join", "clean_answers", "map", "encoding")
_ASKED_APART = ("name", "truth", "reviewer")


async def _posted_form(request: Request) -> Address:
    form = await request.form(max_files=0)
    return Address("/new", tuple((name, str(value)) for name, value in form.multi_items()))


@router.get("/new")
def show_draft(request: Request, store: AppStore, runner: AppRunner) -> HTMLResponse:
    """The upload form, with how each file would be read."""
    if not may_write(request):
        raise RefusalError(403, "This token can only read, so it cannot add labels.")
    draft = Draft.of(address_of(request, "/new"))
    previews: dict[str, Preview] = {}
    problem, is_reading = None, False
    try:
        for file in draft.files:
            if read := _preview(store, runner, draft, file.address, file.role):
                previews[file.address] = read
        if draft.files:
            _as_bodies(draft.events())
    except StillRunningError:
        is_reading = True
    except InputError as error:
        problem = str(error)
    leading = next((previews.get(file.address) for file in draft.having("source")), None)
    return respond(
        request,
        "new.html",
        draft=draft,
        roles=ROLES,
        no_reviewer=NO_REVIEWER,
        project=store.projects.get(draft.project_id) if draft.project_id else None,
        previews=previews,
        problem=problem,
        is_reading=is_reading,
        fields=_option_fields(draft, leading or next(iter(previews.values()), None)),
        is_name_taken=not draft.project_id and _exists(store, draft.name),
        upload_bytes=request.app.state.settings.upload_bytes,
    )


@router.post("/new")
def score_draft(
    request: Request, store: AppStore, form: Annotated[Address, Depends(_posted_form)]
) -> Response:
    """Send the draft's events, or go back to the form, which says what stands in the way."""
    draft = Draft.of(form)
    try:
        bodies = _as_bodies(draft.events())
    except InputError:
        bodies = []
    # A project is replaced only by someone who has been told so.
    is_unwarned = not draft.project_id and form.get("replaces") != draft.name
    if not bodies or (is_unwarned and _exists(store, draft.name)):
        return RedirectResponse(str(form), 303)
    jobs = [actions.submit(request, body) for body in bodies]
    return _follow(draft.project_id or draft.name, jobs[-1].id)


@router.post("/rescore/{project_id:path}")
def rescore(
    request: Request, project_id: str, options: Annotated[Json[dict[str, Any]], Form()]
) -> Response:
    """Score a project again with the options that a warning suggests."""
    return _follow(project_id, actions.rescore(request, project_id, options).id)


@router.post("/options/{project_id:path}")
def change_options(
    request: Request,
    store: AppStore,
    project_id: str,
    form: Annotated[Address, Depends(_posted_form)],
) -> Response:
    """Score a project again with what was changed on its Options tab, if anything was."""
    run = store.runs.summary(project_id, store.projects.current_run(project_id))
    if changes := changed_options(run.options, form):
        return _follow(project_id, actions.rescore(request, project_id, changes).id)
    return RedirectResponse(project_path(project_id), 303)


@router.post("/demo")
def score_demo(request: Request, store: AppStore) -> Response:
    """Upload the demo's files and send its events, as a user would."""
    uploaded = {
        name: store.uploads.add(name, [data]).source for name, data in samples.files().items()
    }
    for event in samples.EVENTS:
        field = "source" if isinstance(event, ProjectCompleted) else "predictions"
        # Without its id, the event is a new one even if the demo was tried and deleted before.
        changes = {"id": None, field: uploaded[getattr(event, field)]}
        actions.submit(request, event.model_copy(update=changes).to_bytes())
    return RedirectResponse("/", 303)


def _preview(store: Store, runner: Runner, draft: Draft, address: str, role: str) -> Preview | None:
    """A file of ground truth is read along with the project's file, so it has no preview."""
    if role == "truth":
        return None
    options = draft.options()
    return runner.result_soon(preview(store, address, options, as_predictions=role != "source"))


def _option_fields(draft: Draft, read: Preview | None) -> list[FormField]:
    """The options that bear on the files. One that is set stays, so that it can be corrected."""
    names: list[str] = []
    menus: dict[str, Choices] = {}
    if read:
        if draft.project_id:
            names += [*_PREDICTIONS_OPTIONS, *(_COLUMNS if read.format == "table" else ())]
        else:
            names += ["source_format", *_SOURCE_OPTIONS.get(read.format, ()), *_COUNTING_OPTIONS]
            if read.format != "table":
                names += _SPAN_OPTIONS
        if len(read.sheets) > 1:
            names.append("sheet")
        columns = {column: column for column in read.columns if column}
        menus = dict.fromkeys(_COLUMN_OPTIONS, columns)
        menus["sheet"] = {sheet: sheet for sheet in read.sheets}
    names += [name for name in values_for(Options, draft.form) if name not in _ASKED_APART]
    return form_fields(Options, dict.fromkeys(names), draft.form, menus)


def _as_bodies(events: Iterable[dict[str, Any]]) -> list[bytes]:
    """The events as they are sent. All are checked before the first one is."""
    return [parse_event(json.dumps(event).encode()).to_bytes() for event in events]


def _exists(store: Store, project_id: str) -> bool:
    with suppress(NotFoundError):
        return bool(project_id and store.projects.get(project_id))
    return False


def _follow(project_id: str, job_id: int) -> Response:
    return RedirectResponse(str(Address(project_path(project_id)).but(job=job_id)), 303)
