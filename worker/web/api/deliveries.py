"""Announcements that a receiver has not accepted."""

from fastapi import APIRouter

from schemas.api import Listing
from schemas.jobs import FailedDelivery
from worker.web.dependencies import AppStore
from worker.web.paging import ApiPage

router = APIRouter(prefix="/failed-deliveries", tags=["deliveries"])


@router.get("")
def list_failed_deliveries(store: AppStore, page: ApiPage) -> Listing[FailedDelivery]:
    """List the deliveries whose last attempt failed, or whose receiver is paused or gone."""
    failed = store.deliveries.failed(page.size, page.offset)
    return Listing(total=store.deliveries.count_failed(), offset=page.offset, items=failed)


@router.post("/{delivery_id}/retry", status_code=204)
def retry_delivery(store: AppStore, delivery_id: int) -> None:
    """Try a delivery again now. If its receiver was paused or gone, it gets the others too."""
    store.deliveries.retry(delivery_id)


@router.post("/{delivery_id}/discard", status_code=204)
def discard_delivery(store: AppStore, delivery_id: int) -> None:
    """Give a delivery up."""
    store.deliveries.discard(delivery_id)
