"""The pages of people and models across projects."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from worker.web.dependencies import AppStore
from worker.web.pages.address import labeler_path
from worker.web.pages.paging import Page, PageNumber
from worker.web.pages.responses import address_of, respond

router = APIRouter(prefix="/labelers")


@router.get("")
def labelers(
    request: Request, store: AppStore, search: str = "", page: PageNumber = 1
) -> HTMLResponse:
    shown, search = Page(page), search.strip()
    return respond(
        request,
        "labelers.html",
        here=address_of(request, "/labelers"),
        page=shown,
        labelers=store.labelers.page(search, shown.size, shown.offset),
        total=store.labelers.count(search),
    )


@router.get("/{labeler_id:path}")
def labeler(
    request: Request, store: AppStore, labeler_id: str, page: PageNumber = 1
) -> HTMLResponse:
    return respond(
        request,
        "labeler.html",
        here=address_of(request, labeler_path(labeler_id)),
        page=Page(page),
        labeler=store.labelers.get(labeler_id),
    )
