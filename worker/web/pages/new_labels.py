"""Bringing labels in from the page: uploaded files, and the demo."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import TypeAdapter, ValidationError

from labelscore.errors import InputError
from schemas.api import Preview
from schemas.events import ProjectCompleted
from worker import samples
from worker.web import actions
from worker.web.dependencies import AppPreviewer, AppRunner, AppStore
from worker.web.pages.draft_fields import draft_fields
from worker.web.pages.drafts import Draft
from worker.web.pages.files import NO_REVIEWER, ROLES, File
from worker.web.pages.posting import PostedForm, require_writing
from worker.web.pages.replacements import replacements
from worker.web.pages.responses import address_of, follow_job, respond
from worker.web.preview import Previewer
from worker.web.runner import PATIENCE_SECONDS, Runner, StillRunningError

router = APIRouter(dependencies=[Depends(require_writing)])

_PATIENCE_WHEN_SENDING_SECONDS = 60
_OPTIONS = TypeAdapter(dict[str, Any])


@dataclass
class _Checked:
    """What is known of a draft's files so far."""

    previews: dict[File, Preview] = field(default_factory=dict)
    # What is wrong with the form itself.
    problem: str | None = None
    is_reading: bool = False

    @property
    def can_be_scored(self) -> bool:
        """Whether nothing that is known stands in the way."""
        return not self.problem and not any(read.problem for read in self.previews.values())


@router.get("/new")
def show_draft(
    request: Request,
    store: AppStore,
    runner: AppRunner,
    previewer: AppPreviewer,
    choose: str = "",
) -> Response:
    """The upload form, with how each file would be read. A button can `choose` some options."""
    form = address_of(request, "/new").but(replaces=None, choose=None)
    # A button's options, which are JSON, become fields of the form.
    with suppress(ValidationError):
        return RedirectResponse(str(form.with_options(_OPTIONS.validate_json(choose))), 303)
    previewer.warm_up()
    draft = Draft.of(form, store)
    checked = _check(draft, runner, previewer, PATIENCE_SECONDS)
    return respond(
        request,
        "new.html",
        draft=draft,
        checked=checked,
        labels=_labels_to_score(draft, checked),
        replaced=replacements(store, draft, checked.previews),
        fields={
            file: draft_fields(draft, file, checked.previews.get(file))
            for file in draft.files
            if file.role != "truth"
        },
        roles=ROLES,
        no_reviewer=NO_REVIEWER,
        upload_bytes=request.app.state.settings.upload_bytes,
    )


@router.post("/new")
def score_draft(
    request: Request, store: AppStore, runner: AppRunner, previewer: AppPreviewer, form: PostedForm
) -> Response:
    """Send the draft's events, unless the form has a problem or a replacement is unconfirmed."""
    draft = Draft.of(form.at("/new").but(replaces=None), store)
    checked = _check(draft, runner, previewer, _PATIENCE_WHEN_SENDING_SECONDS)
    if not draft.files or checked.is_reading or not checked.can_be_scored:
        return RedirectResponse(str(draft.form), 303)
    replaced = replacements(store, draft, checked.previews)
    if any(str(one) not in form.all("replaces") for one in replaced):
        return respond(request, "replace.html", 409, draft=draft, replaced=replaced)
    jobs = [actions.submit(request, body) for body in draft.events()]
    return follow_job(draft.project_id, jobs[-1].id)


@router.post("/demo")
def score_demo(request: Request, store: AppStore) -> Response:
    """Upload the demo's files and send its events, as a user would."""
    uploaded = {
        name: store.uploads.add(name, [data]).source for name, data in samples.files().items()
    }
    for event in samples.EVENTS:
        named = "source" if isinstance(event, ProjectCompleted) else "predictions"
        # Without its id, the event is a new one even if the demo was tried and deleted before.
        changes = {"id": None, named: uploaded[getattr(event, named)]}
        actions.submit(request, event.model_copy(update=changes).to_bytes())
    return RedirectResponse("/", 303)


def _check(draft: Draft, runner: Runner, previewer: Previewer, patience: float) -> _Checked:
    """A file of ground truth is read along with the project's file, so it has no preview."""
    checked = _Checked()
    try:
        for file in (*draft.having("source"), *draft.having("predictions")):
            computation = previewer.preview(draft.preview_request(file))
            checked.previews[file] = runner.result_soon(computation, patience)
        if draft.files:
            draft.events()
    except StillRunningError:
        checked.is_reading = True
    except InputError as error:
        checked.problem = str(error)
    if sources := draft.having("source"):
        checked.previews = _by_own_file(checked.previews, sources[0])
    return checked


def _by_own_file(previews: dict[File, Preview], source: File) -> dict[File, Preview]:
    """The previews, with each problem beside the file that has it.

    Predictions that come with a source are judged with it. Alone, they only show their rows.
    """
    if (joint := previews.get(source)) is None:
        return previews
    problem = {"problem": joint.problem, "choices": joint.choices}
    no_problem: dict[str, Any] = {"problem": None, "choices": []}
    shown = dict(previews)
    for file, alone in previews.items():
        if file.role != "predictions":
            continue
        if file.labeler == joint.problem_of:
            shown[file] = alone.model_copy(update=problem)
            shown[source] = joint.model_copy(update=no_problem)
        elif joint.problem or joint.labels is not None:
            shown[file] = alone.model_copy(update=no_problem | {"reading": [], "warnings": []})
    return shown


def _labels_to_score(draft: Draft, checked: _Checked) -> int | None:
    """How many labels the draft would have scored, if all of them were counted."""
    files = draft.files if draft.adds_predictions else draft.having("source")
    counts = [read.labels if (read := checked.previews.get(file)) else None for file in files]
    return None if None in counts else sum(filter(None, counts))
