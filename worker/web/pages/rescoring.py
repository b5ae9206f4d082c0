"""Scoring a stored project again: with a button's options, or with the form of its Options tab."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import Json

from labelscore.models.contract import validated
from labelscore.models.options import Options
from labelscore.scoring.scored_run import ScoredRun
from tasks.store.store import Store
from worker.web import actions
from worker.web.dependencies import AppStore
from worker.web.pages.address import Address, project_path
from worker.web.pages.earlier_options import project_options
from worker.web.pages.form_fields import FormField, form_fields, labeler_menus, values_for
from worker.web.pages.posting import PostedForm
from worker.web.pages.responses import follow_job

router = APIRouter()

_FOR_ANSWERS = ("blank", "missing", "clean_answers", "answer_pattern")
_FOR_SPANS = ("match", "trim", "positions")
_FOR_ALL = ("map", "ignore_class", "join", "min_confidence", "majority", "model", "person")
# The form has no control for these, even if they are set.
_NEVER_OFFERED = ("name", "version", "truth", "agreement")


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
    """Score a project again with the form's options, unless its newest run has them already."""
    run = store.runs.summary(project_id)
    offered = form.without(_NEVER_OFFERED)
    changes = _changes(Options(**project_options(store, project_id)), offered)
    if not changes and not _changes(run.options, offered):
        return RedirectResponse(project_path(project_id), 303)
    if changes.get("majority") is False:
        # The project may have no reviewer to go back to.
        changes["agreement"] = True
    return follow_job(project_id, actions.rescore(request, project_id, changes).id)


def option_fields(store: Store, scored_run: ScoredRun, asked: Address) -> list[FormField]:
    """The form's controls. They show the project's options, but for those that `asked` sets."""
    options = project_options(store, scored_run.project.id)
    has_spans = any(axis.kind == "label_set" for axis in scored_run.axes)
    # Any option that is set is there, so that whatever a button did can be taken back.
    offered = (*_FOR_ANSWERS, *(_FOR_SPANS if has_spans else ()), *_FOR_ALL, *options)
    names = [name for name in dict.fromkeys(offered) if name not in _NEVER_OFFERED]
    form = asked.with_options(options | values_for(Options, asked.only(names)))
    return form_fields(Options, names, form, labeler_menus(scored_run.counts.labelers))


def _changes(options: Options, form: Address) -> dict[str, Any]:
    """The options that the form changes. A control that was emptied unsets its option."""
    offered = form.only(Options.model_fields)
    wanted = validated(Options, values_for(Options, offered))
    return {
        name: getattr(wanted, name)
        for name, _ in offered.query
        if getattr(wanted, name) != getattr(options, name)
    }
