"""Health checks, which uptime monitors often ask with HEAD, and Prometheus metrics."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from worker.monitoring.probes import METRICS_TYPE, Probes
from worker.web.threads import health_threads

router = APIRouter(tags=["health"])


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
@health_threads
def health(request: Request) -> Response:
    """Answer 503 when an event cannot become a result."""
    found = _probes(request).health()
    return JSONResponse(found.body, found.status_code)


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz")
@health_threads
def readiness(request: Request) -> Response:
    """Answer 503 when this server cannot reach the database."""
    found = _probes(request).readiness()
    return JSONResponse(found.body, found.status_code)


@router.head("/livez", include_in_schema=False)
@router.get("/livez")
async def liveness() -> dict[str, str]:
    """Answer 200 for as long as the server runs, whatever else is down."""
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
@health_threads
def metrics(request: Request) -> Response:
    """Give the queue's metrics in the text format of Prometheus."""
    return Response(_probes(request).metrics(), media_type=METRICS_TYPE)


def _probes(request: Request) -> Probes:
    probes: Probes = request.app.state.probes
    return probes
