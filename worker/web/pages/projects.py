"""The list of projects, and the frame around a project's tabs."""

from contextlib import suppress
from typing import Annotated

import fastapi
from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from labelscore.errors import InputError, OutageError
from schemas.jobs import Job, ProjectSummary
from tasks.store.errors import NotFoundError
from tasks.store.store import Store
from worker.web.dependencies import AppRunner, AppStore, QueryFilters, StoredRun
from worker.web.pages import tabs
from worker.web.pages.address import project_path
from worker.web.pages.filter_menus import (
    FilterKind,
    filter_menu,
    filter_menus,
    split_unknown,
    with_ids,
)
from worker.web.pages.paging import Page, PageNumber
from worker.web.pages.responses import address_of, respond
from worker.web.pages.view import Context, Query, View
from worker.web.runner import StillRunningError
from worker.web.threads import loading_threads

router = APIRouter()

_JOBS_WHILE_WAITING = 5


@router.get("/")
def projects(
    request: Request, store: AppStore, search: str = "", page: PageNumber = 1, deleted: bool = False
) -> HTMLResponse:
    shown, search = Page(page), search.strip()
    return respond(
        request,
        "projects.html",
        here=address_of(request, "/").but(deleted=None),
        deleted=deleted,
        page=shown,
        projects=store.projects.page(search, shown.size, shown.offset),
        total=store.projects.count(search),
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
) -> HTMLResponse:
    """One tab of a project, or why the project has no scores yet."""
    # The job is read first, so that the project is at least as new as what the job says.
    is_awaiting = query.job is not None and not _has_ended_well(store, query.job)
    try:
        summary = store.projects.get(project_id)
    except NotFoundError as error:
        # Its first event may still be in Redis, so the page goes on asking.
        return respond(request, "unknown_project.html", 404, name=project_id, problem=str(error))
    if summary.run is None or (is_awaiting and summary.status.pending):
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
        menus=[menu for menu in filter_menus(scored_run, filters) if menu.kind not in tab.fixes],
        unknown_filters=unknown,
        warnings=scored_run.counts.warnings.for_result(),
        **contents,
    )


@router.get("/notices")
def notices(request: Request) -> HTMLResponse:
    """What an open page asks for again and again, to learn what is down."""
    return respond(request, "base.html")


@router.get("/notices/{project_id:path}")
def project_notices(request: Request, store: AppStore, project_id: str, run: int) -> HTMLResponse:
    """The same for a project's tab, with what has happened since the run that it shows."""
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
    """One filter on a page of its own. With JavaScript, its choices are moved into the menu."""
    filters = with_ids(scored_run, filters)
    return respond(
        request,
        "filter.html",
        here=address_of(request, project_path(scored_run.project.id)).but(kind=None, find=None),
        project=scored_run.project,
        menu=filter_menu(scored_run, filters, kind, find),
        find=find,
    )


def _has_ended_well(store: Store, job_id: int) -> bool:
    try:
        return store.jobs.summary(job_id).state == "done"
    except NotFoundError:
        # It has been pruned, so it ended long ago.
        return True


def _without_scores(request: Request, store: Store, summary: ProjectSummary) -> HTMLResponse:
    jobs = store.jobs.page(project_id=summary.id, limit=_JOBS_WHILE_WAITING)
    asking = _asking_job(store, summary)
    return respond(request, "no_result.html", project=summary, asking=asking, jobs=jobs)


def _asking_job(store: Store, summary: ProjectSummary) -> Job | None:
    """The job whose question the project's status gives, if it gives one."""
    status = summary.status
    return store.jobs.summary(status.job_id) if status.choices and status.job_id else None


def _contents(tab: tabs.Tab, view: View) -> tuple[str, int, Context]:
    """The tab's template, status and context, or those of its progress or its refusal."""
    try:
        context = tab.contents(view)
    except StillRunningError as running:
        return "tabs/working.html", 202, {"running": running}
    except InputError as error:
        return "tabs/refused.html", 422, {"problem": str(error)}
    return f"tabs/{context.pop('template', tab.name)}.html", 200, context
