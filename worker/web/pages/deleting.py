"""Deleting a project, and removing a model's predictions or a batch. All ask for confirmation."""

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from tasks.jobs import removal
from worker.queue.deletion import delete_project
from worker.web.dependencies import AppStore
from worker.web.pages.address import project_path
from worker.web.pages.posting import PostedForm, require_writing
from worker.web.pages.responses import respond

router = APIRouter(dependencies=[Depends(require_writing)])


@router.get("/delete/{project_id:path}")
def confirm_deletion(request: Request, store: AppStore, project_id: str) -> HTMLResponse:
    """Ask before deleting a project, and say what would be lost."""
    project, runs = store.projects.get(project_id), store.runs.count(project_id)
    outliving = store.uploads.count_outliving(project_id)
    return respond(request, "delete.html", project=project, runs=runs, outliving=outliving)


@router.post("/delete/{project_id:path}")
def delete(request: Request, store: AppStore, project_id: str, form: PostedForm) -> Response:
    """Delete a project, if the form confirms it."""
    if not form.get("confirmed"):
        return RedirectResponse(project_path(project_id, "/delete"), 303)
    delete_project(request.app.state.settings, store, project_id)
    return RedirectResponse("/?deleted=true", 303)


@router.get("/remove-predictions/{project_id:path}")
def choose_predictions(request: Request, store: AppStore, project_id: str) -> HTMLResponse:
    """List the labelers whose predictions can be removed."""
    project = store.projects.get(project_id)
    labelers = removal.removable_predictions(store, project_id)
    return respond(request, "remove_predictions.html", project=project, labelers=labelers)


@router.post("/remove-predictions/{project_id:path}")
def remove_predictions(store: AppStore, project_id: str, form: PostedForm) -> Response:
    """Remove the predictions of the labeler that the form names, and show the new scores."""
    if not (labeler := form.get("labeler")):
        return RedirectResponse(project_path(project_id, "/remove-predictions"), 303)
    removal.remove_predictions(store, project_id, labeler)
    return RedirectResponse(project_path(project_id), 303)


@router.get("/batches/{project_id:path}")
def show_batches(request: Request, store: AppStore, project_id: str) -> HTMLResponse:
    """List a project's batches, and offer to add or remove one."""
    project, batches = store.projects.get(project_id), store.snapshots.batches(project_id)
    return respond(request, "batches.html", project=project, batches=batches)


@router.post("/batches/{project_id:path}")
def remove_batch(store: AppStore, project_id: str, form: PostedForm) -> Response:
    """Remove the batch that the form names, and show those that are left."""
    if batch := form.get("batch"):
        removal.remove_batch(store, project_id, batch)
    return RedirectResponse(project_path(project_id, "/batches"), 303)
