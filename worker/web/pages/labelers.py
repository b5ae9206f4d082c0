"""The pages of people and models across projects."""

from statistics import fmean

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from schemas.jobs import LabelerInProject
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
    history = store.labelers.get(labeler_id)
    return respond(
        request,
        "labeler.html",
        here=address_of(request, labeler_path(labeler_id)),
        page=Page(page),
        labeler=history,
        gap=_mean_gap(history.trend),
    )


def _mean_gap(trend: list[LabelerInProject]) -> float | None:
    """A labeler's accuracy less the others', within each project, weighted by their labels.

    Pooled accuracies would favour whoever did most of their work in the easy projects.
    """
    gaps, weights = [], []
    for point in trend:
        if point.scores.accuracy is not None and point.others_accuracy is not None:
            gaps.append(point.scores.accuracy - point.others_accuracy)
            weights.append(point.scores.total)
    return fmean(gaps, weights) if sum(weights) else None
