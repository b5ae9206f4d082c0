"""Health checks, which uptime monitors often ask with HEAD, and Prometheus metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from worker.monitoring.probes import METRICS_TYPE
from worker.web.dependencies import AppProbes
from worker.web.threads import health_threads

router = APIRouter(tags=["health"])


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
@health_threads
def health(probes: AppProbes) -> Response:
    """Answer 503 when an event cannot become a result."""
    found = probes.health()
    return JSONResponse(found.body, found.status_code)


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz")
@health_threads
def readiness(probes: AppProbes) -> Response:
    """Answer 503 when this server cannot reach the database."""
    found = probes.readiness()
    return JSONResponse(found.body, found.status_code)


@router.head("/livez", include_in_schema=False)
@router.get("/livez")
async def liveness() -> dict[str, str]:
    """Answer 200 for as long as the server runs, whatever else is down."""
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
@health_threads
def metrics(probes: AppProbes) -> Response:
    """Give the queue's metrics in the text format of Prometheus."""
    return Response(probes.metrics(), media_type=METRICS_TYPE)
