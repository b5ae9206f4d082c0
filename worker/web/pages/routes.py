"""The pages' routes."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from worker.web.dependencies import AppStore, ProjectEvaluation, QueryFilters
from worker.web.pages import queue
from worker.web.pages.address import project_path
from worker.web.pages.filter_menus import filter_menu, filter_menus
from worker.web.pages.paging import Page, PageNumber
from worker.web.pages.responses import address_of, respond
from worker.web.pages.tabs import Tabs
from worker.web.pages.view import View

router = APIRouter()
router.include_router(queue.router)

_JOBS_WHILE_WAITING = 5


@router.get("/")
def projects(
    request: Request, store: AppStore, search: str = "", page: PageNumber = 1
) -> HTMLResponse:
    shown, search = Page(page), search.strip()
    return respond(
        request,
        "projects.html",
        here=address_of(request, "/"),
        page=shown,
        projects=store.projects.page(search, shown.size, shown.offset),
        total=store.projects.count(search),
        dead=store.jobs.count("dead"),
    )


@router.get("/projects/{project_id:path}")
def project(
    request: Request,
    store: AppStore,
    project_id: str,
    filters: QueryFilters,
    view: Annotated[View, Query()],
) -> HTMLResponse:
    summary = store.projects.get(project_id)
    here = address_of(request, project_path(project_id))
    jobs = store.jobs.page(project_id=project_id, limit=_JOBS_WHILE_WAITING)
    if summary.run is None:
        workers = store.workers.live()
        return respond(
            request, "no_result.html", here=here, project=summary, jobs=jobs, workers=workers
        )

    scored_run = store.runs.load(project_id, summary.run.id if view.run is None else view.run)
    # People may type names into a URL; the page's links and forms carry ids.
    filters = scored_run.selector.select(filters).filters
    return respond(
        request,
        f"tabs/{view.tab}.html",
        here=here.but(**dict(filters)),
        view=view,
        project=summary,
        newest_job=jobs[0] if jobs else None,
        scored_run=scored_run,
        menus=filter_menus(scored_run, filters),
        **Tabs(store, scored_run, filters, view).contents(),
    )


@router.get("/filters/{project_id:path}")
def search_filter(
    request: Request,
    scored_run: ProjectEvaluation,
    filters: QueryFilters,
    kind: Literal["document", "labeler", "question", "label_set"],
    find: str = "",
) -> HTMLResponse:
    """One filter on a page of its own. With JavaScript, its choices are moved into the menu."""
    chosen = getattr(scored_run.selector.select(filters).filters, kind)
    here = address_of(request, project_path(scored_run.project.id))
    return respond(
        request,
        "filter.html",
        here=here.but(kind=None, find=None),
        project=scored_run.project,
        menu=filter_menu(scored_run, kind, chosen, find),
        find=find,
    )
