"""Scoring a stored project again: with a button's options, or with the form of its Options tab."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import Json

from labelscore.models.contract import validated
from labelscore.models.options import Options
from worker.web import actions
from worker.web.dependencies import AppStore
from worker.web.pages.address import Address, project_path
from worker.web.pages.controls import UPLOAD_ONLY
from worker.web.pages.earlier_options import project_options
from worker.web.pages.form_fields import form_fields, labeler_menus, place_problem, values_for
from worker.web.pages.posting import PostedForm
from worker.web.pages.responses import follow_job
from worker.web.pages.view import Context, View

router = APIRouter()

_FOR_ANSWERS = ("blank", "missing", "clean_answers", "answer_pattern", "threshold")
_FOR_SPANS = ("match", "trim", "positions")
_FOR_ALL = (
    *("positive", "map", "ignore_class", "join", "min_confidence", "majority"),
    *("model", "person"),
)


@router.post("/rescore/{project_id:path}")
def rescore(
    request: Request, project_id: str, options: Annotated[Json[dict[str, Any]], Form()]
) -> Response:
    """Score a project again with the options that undo a decision, or that a warning suggests."""
    return follow_job(project_id, actions.rescore(request, project_id, options).id)


@router.post("/options/{project_id:path}")
def change_options(
    request: Request, store: AppStore, project_id: str, form: PostedForm
) -> Response:
    """Score a project again with the form's options, or show the form again with its errors."""
    run = store.runs.summary(project_id)
    offered = form.without(UPLOAD_ONLY).only(Options.model_fields)
    if any(field.problem for field in form_fields(Options, dict(offered.query), offered, {})):
        return RedirectResponse(str(offered.at(project_path(project_id)).but(tab="options")), 303)
    changes = _changes(Options(**project_options(store, project_id)), offered)
    if not changes and not _changes(run.options, offered):
        return RedirectResponse(project_path(project_id), 303)
    if changes.get("majority") is False:
        # The project may have no reviewer to go back to.
        changes["agreement"] = True
    return follow_job(project_id, actions.rescore(request, project_id, changes).id)


def options_tab(view: View) -> Context:
    """Show the project's options, overlaid with those in the address or of a job that failed."""
    options = project_options(view.store, view.scored_run.project.id)
    job = view.store.jobs.get(view.query.failed) if view.query.failed else None
    if job and isinstance(job.event, dict):
        options |= job.event.get("options", {})
    typed = {name: view.here.all(name) for name in Options.model_fields if view.here.all(name)}
    has_spans = any(target.kind == "label_set" for target in view.scored_run.targets)
    # Any option that is set is there, so that whatever a button did can be taken back.
    offered = [*_FOR_ANSWERS, *(_FOR_SPANS if has_spans else ()), *_FOR_ALL, *options, *typed]
    names = [
        name
        for name in dict.fromkeys(offered + view.here.all("offer"))
        if name in Options.model_fields and name not in UPLOAD_ONLY
    ]
    form = view.here.with_options(options | typed)
    fields = form_fields(Options, names, form, labeler_menus(view.scored_run.counts.labelers))
    return place_problem(fields, job.error) if job and job.error else {"fields": fields}


def _changes(options: Options, form: Address) -> dict[str, Any]:
    """Return the options that the form changes. A control that was emptied unsets its option."""
    wanted = validated(Options, values_for(Options, form))
    return {
        name: getattr(wanted, name)
        for name, _ in form.query
        if getattr(wanted, name) != getattr(options, name)
    }
