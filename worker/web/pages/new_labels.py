"""Bringing labels in from the page: uploaded files, and the demo."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from labelscore.errors import InputError
from schemas.api import Preview
from schemas.events import Id, ProjectCompleted, ProjectId, parse_event
from worker import samples
from worker.web import actions
from worker.web.dependencies import AppPreviewer, AppRunner, AppStore
from worker.web.pages.address import Address
from worker.web.pages.column_uses import COLUMN_OPTIONS, ColumnUses
from worker.web.pages.draft_fields import draft_fields
from worker.web.pages.drafts import Draft
from worker.web.pages.files import NO_REVIEWER, NOT_REVIEWED, ROLES, File, suggests_truth
from worker.web.pages.form_fields import form_fields
from worker.web.pages.posting import PostedForm, require_writing
from worker.web.pages.replacements import batch_to_offer, replacements
from worker.web.pages.responses import address_of, follow_job, respond
from worker.web.preview import Previewer
from worker.web.runner import PAGE_TIMEOUT_SECONDS, Runner, StillRunningError

router = APIRouter(dependencies=[Depends(require_writing)])

_SENDING_TIMEOUT_SECONDS = 60
_OPTIONS = TypeAdapter(dict[str, Any])


class _Names(BaseModel):
    """The form's fields that are not options, with the types that events give them."""

    name: ProjectId = Field("", title="Project name")
    labeler: Id = Field("", title="The model's name")


@dataclass
class _Checked:
    """The previews of a draft's files so far, and any problem with the form."""

    previews: dict[File, Preview] = field(default_factory=dict)
    # What is wrong with the form itself.
    problem: str | None = None
    is_reading: bool = False
    # The source cannot be scored, but it could be as labels that nobody has reviewed yet.
    may_be_unreviewed: bool = False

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
    checked = _check(draft, runner, previewer, PAGE_TIMEOUT_SECONDS)
    if corrected := _corrected(draft, checked):
        return RedirectResponse(str(corrected), 303)
    return respond(
        request,
        "new.html",
        draft=draft,
        checked=checked,
        labels=sum(read.labels or 0 for read in checked.previews.values()),
        uses={
            file: ColumnUses(file, read, draft.options_of(file)).menus()
            for file, read in checked.previews.items()
            if read.format in ("table", "") and read.columns and file.role != "truth"
        },
        column_options=COLUMN_OPTIONS,
        replaced=replacements(store, draft, checked.previews),
        offered_batch=batch_to_offer(store, draft, checked.previews),
        fields={
            file: draft_fields(draft, file, checked.previews.get(file))
            for file in draft.files
            if file.role != "truth"
        },
        name_problems=_name_problems(draft),
        roles=ROLES,
        no_reviewer={NOT_REVIEWED: "Not reviewed yet", **NO_REVIEWER},
    )


@router.post("/new")
def score_draft(
    request: Request, store: AppStore, runner: AppRunner, previewer: AppPreviewer, form: PostedForm
) -> Response:
    """Send the draft's events, unless the form has a problem or a replacement is unconfirmed."""
    draft = Draft.of(form.at("/new").but(replaces=None), store)
    checked = _check(draft, runner, previewer, _SENDING_TIMEOUT_SECONDS)
    is_settled = draft.files and not checked.is_reading and not any(form.all("use"))
    if not (is_settled and checked.can_be_scored):
        return RedirectResponse(str(draft.form), 303)
    replaced = replacements(store, draft, checked.previews)
    if any(str(one) not in form.all("replaces") for one in replaced):
        offered = batch_to_offer(store, draft, checked.previews)
        return respond(
            request, "replace.html", 409, draft=draft, replaced=replaced, offered_batch=offered
        )
    jobs = [actions.submit(request, body) for body in draft.events()]
    return follow_job(draft.project_id, jobs[-1].id, "review" if draft.awaits_review else None)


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


def _name_problems(draft: Draft) -> dict[File | None, str]:
    """Check the name of each model, by its file, and that of the project, which has no file."""

    def check(name: str, typed: str) -> str:
        [checked] = form_fields(_Names, [name], Address("", ((name, typed),)), {})
        return checked.problem

    problems: dict[File | None, str] = {None: check("name", draft.project_id)}
    for file in draft.having("predictions"):
        problems[file] = check("labeler", file.labeler)
    return problems


def _check(draft: Draft, runner: Runner, previewer: Previewer, timeout: float) -> _Checked:
    checked = _Checked()
    try:
        for file, asked in draft.requests().items():
            read = runner.result_soon(previewer.preview(asked), timeout)
            checked.previews |= _by_file(draft, file, read)
        for file, asked in draft.as_unreviewed().items():
            if checked.previews[file].problem:
                read = runner.result_soon(previewer.preview(asked), timeout)
                # If labels were compared, it has a reviewer, and the problem is another.
                checked.may_be_unreviewed = not (read.problem or read.labels)
        # A project's name can still be refused.
        for body in draft.events():
            parse_event(body)
    except StillRunningError:
        checked.is_reading = True
    except InputError as error:
        checked.problem = str(error)
    return checked


def _by_file(draft: Draft, file: File, read: Preview) -> dict[File, Preview]:
    """Split a source's preview into one for each file, so each problem is beside its file."""
    previews = {file: read}
    if read.truth:
        previews[draft.having("truth")[0]] = read.truth
    for model in draft.having("predictions"):
        if own := read.predictions.get(model.labeler):
            previews[model] = own
            if model.labeler == read.problem_of:
                problem = {"problem": read.problem, "choices": read.choices}
                previews[model] = own.model_copy(update=problem)
                previews[file] = read.model_copy(update={"problem": None, "choices": []})
    return previews


def _corrected(draft: Draft, checked: _Checked) -> Address | None:
    """Return the form with the changes that the previews call for, or None if there are none."""
    form = draft.form
    if checked.is_reading:
        return None
    if any(form.all("use")):
        return _with_uses(draft, checked.previews)
    if not form.all("role") and (sources := _sources_by_columns(draft, checked.previews)):
        files = form.all("file")
        return form.but(role=["source" if one in sources else "predictions" for one in files])
    return None


def _with_uses(draft: Draft, previews: dict[File, Preview]) -> Address:
    """Turn what was chosen in the columns' menus, each as FILE:USE:COLUMN, into options."""
    form = draft.form.but(use=None)
    for file, read in previews.items():
        for chosen in draft.form.all("use"):
            if chosen.startswith(f"{file.key}:"):
                use, _, column = chosen.removeprefix(f"{file.key}:").partition(":")
                options = replace(draft, form=form).options_of(file)
                changes = ColumnUses(file, read, options).changes(column, use)
                form = form.with_options(file.in_form(changes))
    return form


def _sources_by_columns(draft: Draft, previews: dict[File, Preview]) -> list[str]:
    """Give the addresses of the files that hold the project's labels, if their columns show it.

    Tables with the same columns are all the project's, as labelers' or batches' files are.
    Otherwise the project is the only table that has a column of ground truth.
    """
    if draft.adds_predictions or len(previews) < 2 or any(f.is_named_truth for f in draft.files):
        return []
    columns = {
        file.address: tuple(read.columns) if read.format == "table" else ()
        for file, read in previews.items()
    }
    if len(set(columns.values())) == 1 and all(columns.values()):
        return list(columns)
    with_truth = [address for address, names in columns.items() if any(map(suggests_truth, names))]
    # A tool's export has ground truth without having such a column.
    is_readable = not previews[draft.having("source")[0]].problem
    return with_truth if len(with_truth) == 1 and not is_readable else []
