"""The list of projects, and the frame around a project's tabs."""

from contextlib import suppress
from typing import Annotated

import fastapi
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from labelscore.errors import InputError, OutageError
from labelscore.report.warnings import is_filtered
from schemas.jobs import Job, ProjectSummary
from tasks.store.errors import NotFoundError
from tasks.store.store import Store
from worker.web.dependencies import AppRunner, AppStore, QueryFilters, StoredRun
from worker.web.pages import tabs
from worker.web.pages.address import Address, project_path
from worker.web.pages.filter_menus import (
    FilterKind,
    filter_menu,
    filter_menus,
    split_unknown,
    with_ids,
)
from worker.web.pages.responses import address_of, respond
from worker.web.pages.view import Context, Query, View
from worker.web.paging import NumberedPage
from worker.web.runner import StillRunningError
from worker.web.threads import loading_threads

router = APIRouter()

_JOBS_WHILE_WAITING = 5


@router.get("/")
def projects(
    request: Request, store: AppStore, page: NumberedPage, search: str = "", deleted: bool = False
) -> HTMLResponse:
    """List the projects. `deleted` confirms that one has just been deleted."""
    return respond(
        request,
        "projects.html",
        here=address_of(request, "/").but(deleted=None),
        deleted=deleted,
        page=page,
        projects=page.load(store.projects, search),
        dead=store.jobs.count("dead"),
    )


@router.get("/projects/{project_id:path}")
def project(
    request: Request,
    store: AppStore,
    runner: AppRunner,
    project_id: str,
    filters: QueryFilters,
    query: Annotated[Query, fastapi.Query()],
) -> Response:
    """Show one tab of a project, or why the project has no scores yet."""
    # The job is read first, so that the project is at least as new as what the job says.
    job = _unfinished_job(store, query.job)
    if job and job.state == "dead" and (asked_on := _form_of(job, query.tab)):
        form = Address(project_path(project_id)).but(tab=asked_on, failed=job.id)
        return RedirectResponse(str(form), 303)
    try:
        summary = store.projects.get(project_id)
    except NotFoundError as error:
        # Its first event may still be in Redis, so the page goes on asking.
        return respond(request, "unknown_project.html", 404, name=project_id, problem=str(error))
    if summary.run is None or (job and summary.status.pending):
        return _without_scores(request, store, summary)

    run = summary.run if query.run is None else store.runs.summary(project_id, query.run)
    scored_run = loading_threads.run(store.runs.load, project_id, run.id)
    unknown: list[str] = []
    if query.run is not None:
        # A link from one run to another carries filters on what the other may lack.
        filters, unknown = split_unknown(scored_run, filters)
    # People may type names into a URL. The page's links carry ids, and name the run that it shows.
    filters = with_ids(scored_run, filters)
    here = address_of(request, project_path(project_id)).but(job=None, run=run.id, **dict(filters))
    view = View(store, runner, scored_run, filters, query, here)
    tab = tabs.find(view)
    template, status, contents = _contents(tab, view)
    return respond(
        request,
        template,
        status,
        here=here,
        query=query,
        project=summary,
        asking=_asking_job(store, summary),
        run=run,
        scored_run=scored_run,
        tab=tab,
        tab_groups=tabs.grouped(view, tab),
        menus=filter_menus(scored_run, filters, tab.hidden_filters),
        is_filtered=is_filtered(filters),
        unknown_filters=unknown,
        warnings=scored_run.counts.warnings.for_result(),
        **contents,
    )


@router.get("/notices")
def notices(request: Request) -> HTMLResponse:
    """Render the banners that name outages. Every open page polls this."""
    return respond(request, "base.html")


@router.get("/notices/{project_id:path}")
def project_notices(request: Request, store: AppStore, project_id: str, run: int) -> HTMLResponse:
    """Render the banners of a project's tab: outages, and any change since the run on screen."""
    summary, asking, is_deleted = None, None, False
    if request.app.state.probes.status().ledger is not None:
        with suppress(OutageError):
            try:
                summary = store.projects.get(project_id)
                asking = _asking_job(store, summary)
            except NotFoundError:
                is_deleted = True
    here = address_of(request, project_path(project_id))
    return respond(
        request,
        "notices.html",
        here=here,
        project=summary,
        asking=asking,
        run_id=run,
        is_deleted=is_deleted,
    )


@router.get("/filters/{project_id:path}")
def search_filter(
    request: Request, scored_run: StoredRun, filters: QueryFilters, kind: FilterKind, find: str = ""
) -> HTMLResponse:
    """Search one filter's choices. With JavaScript, they are moved from this page to the menu."""
    filters = with_ids(scored_run, filters)
    return respond(
        request,
        "filter.html",
        here=address_of(request, project_path(scored_run.project.id)).but(kind=None, find=None),
        project=scored_run.project,
        menu=filter_menu(scored_run, filters, kind, find),
        find=find,
    )


def _unfinished_job(store: Store, job_id: int | None) -> Job | None:
    """Return the job that a page waits for, unless it is done. One that was pruned is done."""
    with suppress(NotFoundError):
        if job_id is not None and (job := store.jobs.summary(job_id)).state != "done":
            return job
    return None


def _form_of(job: Job, awaiting_tab: str | None) -> str | None:
    """Name the tab whose form made a job, which is where its failure is shown."""
    if job.type == "project.corrected":
        return "upload" if awaiting_tab in (None, "estimate") else awaiting_tab
    return "options" if job.type == "rescore.requested" else None


def _without_scores(request: Request, store: Store, summary: ProjectSummary) -> HTMLResponse:
    jobs = store.jobs.page(project_id=summary.id, limit=_JOBS_WHILE_WAITING)
    asking = _asking_job(store, summary)
    return respond(request, "no_result.html", project=summary, asking=asking, jobs=jobs)


def _asking_job(store: Store, summary: ProjectSummary) -> Job | None:
    """Return the job that waits for an answer to its question, if the project has one."""
    status = summary.status
    return store.jobs.summary(status.job_id) if status.choices and status.job_id else None


def _contents(tab: tabs.Tab, view: View) -> tuple[str, int, Context]:
    """Return the template, status and context of a tab, or of its progress or its error."""
    try:
        context = tab.contents(view)
    except StillRunningError as running:
        return "tabs/working.html", 202, {"running": running}
    except InputError as error:
        return "tabs/refused.html", 422, {"problem": str(error)}
    return f"tabs/{context.pop('template', tab.name)}.html", 200, context
