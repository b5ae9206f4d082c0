"""People and models across projects."""

from fastapi import APIRouter

from schemas.api import Listing
from schemas.jobs import LabelerHistory, LabelerSummary
from worker.web.dependencies import AppStore
from worker.web.paging import ApiPage

router = APIRouter(prefix="/labelers", tags=["labelers"])


@router.get("")
def list_labelers(store: AppStore, page: ApiPage, search: str = "") -> Listing[LabelerSummary]:
    """List everyone who is in a project's current run."""
    return page.load(store.labelers, search)


@router.get("/{labeler_id:path}")
def get_labeler(store: AppStore, labeler_id: str) -> LabelerHistory:
    """Give a labeler's trend against the others on the same items, and recurring confusions."""
    return store.labelers.get(labeler_id)
