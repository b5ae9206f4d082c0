"""The pages of people and models across projects."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from worker.web.dependencies import AppStore
from worker.web.pages.address import labeler_path
from worker.web.pages.responses import address_of, respond
from worker.web.paging import NumberedPage

router = APIRouter(prefix="/labelers")


@router.get("")
def labelers(
    request: Request, store: AppStore, page: NumberedPage, search: str = ""
) -> HTMLResponse:
    """List the labelers of all projects."""
    found, here = page.load(store.labelers, search), address_of(request, "/labelers")
    return respond(
        request, "labelers.html", here=here, page=page, labelers=found.items, total=found.total
    )


@router.get("/{labeler_id:path}")
def labeler(request: Request, store: AppStore, page: NumberedPage, labeler_id: str) -> HTMLResponse:
    history = store.labelers.get(labeler_id)
    return respond(
        request,
        "labeler.html",
        here=address_of(request, labeler_path(labeler_id)),
        page=page,
        labeler=history,
    )
