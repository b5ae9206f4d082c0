"""Every failure as one sentence: in JSON for programs, on a page for people."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from labelscore.errors import InputError, OutageError, quote
from tasks.store.errors import JobStateError, NoResultError, NotFoundError
from worker.runtime.sentry import report_unexpected
from worker.web.pages.responses import error_page

_STATUSES = {NotFoundError: 404, NoResultError: 409, JobStateError: 409}
_RETRY_SECONDS = "5"
_NO_ROUTE = "There is no such route. /api/openapi.json lists them."


def wants_json(request: Request) -> bool:
    path: str = request.scope["path"]
    return path.startswith(("/api/", "/webhooks/")) or path == "/metrics"


def error_response(
    request: Request,
    status: int,
    message: str,
    headers: Mapping[str, str] | None = None,
    **fields: str,
) -> Response:
    if wants_json(request):
        return JSONResponse({"detail": message, **fields}, status, headers)
    response = error_page(request, status, message)
    response.headers.update(headers or {})
    return response


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(InputError)
    def refused(request: Request, error: InputError) -> Response:
        fields = {"state": error.state} if isinstance(error, NoResultError) else {}
        return error_response(request, _STATUSES.get(type(error), 422), str(error), None, **fields)

    @app.exception_handler(OutageError)
    def unavailable(request: Request, error: OutageError) -> Response:
        return error_response(request, 503, str(error), {"Retry-After": _RETRY_SECONDS})

    @app.exception_handler(HTTPException)
    def as_given(request: Request, error: HTTPException) -> Response:
        is_unrouted = "route" not in request.scope and wants_json(request)
        message = _NO_ROUTE if is_unrouted else error.detail
        return error_response(request, error.status_code, message, error.headers)

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        found = "" if problem["type"] == "missing" else f", found {quote(problem['input'])}"
        name = quote(problem["loc"][:2][-1])
        return error_response(request, 422, f"The parameter {name}: {problem['msg']}{found}.")

    @app.exception_handler(Exception)
    def unexpected(request: Request, error: Exception) -> Response:
        report_unexpected(error)
        return error_response(request, 500, "This is a fault in labelscore. Its log has more.")
