"""People and models across projects."""

from fastapi import APIRouter

from schemas.api import Listing
from schemas.jobs import LabelerHistory, LabelerSummary
from worker.web.api.parameters import DEFAULT_LIMIT, Limit, Offset
from worker.web.dependencies import AppStore

router = APIRouter(prefix="/labelers", tags=["labelers"])


@router.get("")
def list_labelers(
    store: AppStore, search: str = "", limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Listing[LabelerSummary]:
    """List everyone who is in a project's current run."""
    labelers = store.labelers.page(search, limit, offset)
    return Listing(total=store.labelers.count(search), offset=offset, items=labelers)


@router.get("/{labeler_id:path}")
def get_labeler(store: AppStore, labeler_id: str) -> LabelerHistory:
    """Give a labeler's trend against the others on the same projects, and recurring confusions."""
    return store.labelers.get(labeler_id)
