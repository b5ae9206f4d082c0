"""Turning exceptions into responses: JSON for programs, and a page for people."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from labelscore.errors import InputError, OutageError, quote
from labelscore.models.contract import describe_problem
from tasks.store.errors import JobStateError, NoResultError, NotFoundError, TooLargeError
from worker.runtime.sentry import report_unexpected
from worker.web.pages.responses import error_page
from worker.web.runner import AbandonedError

_STATUSES = {NotFoundError: 404, NoResultError: 409, JobStateError: 409, TooLargeError: 413}
_RETRY_SECONDS = "5"
_NO_ROUTE = "There is no such route. /api/openapi.json lists them."
_OUT_OF_MEMORY = "The server ran out of memory. Narrow the filters, or give it more."
# These replace the framework's own words, by status.
_PLAIN_WORDS = {
    HTTPStatus.BAD_REQUEST: "The request's body could not be read.",
    HTTPStatus.NOT_FOUND: "There is no page at this address.",
    HTTPStatus.METHOD_NOT_ALLOWED: "This address does not take a {method} request.",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "The request's body is too large.",
}


class RefusalError(HTTPException):
    """An HTTP error whose message is shown as it is. The framework's own are reworded."""


def wants_json(request: Request) -> bool:
    """Tell whether the request is for a route that programs call."""
    path: str = request.scope["path"]
    return path.startswith(("/api/", "/webhooks/")) or path == "/metrics"


def error_response(
    request: Request,
    status: int,
    message: str,
    headers: Mapping[str, str] | None = None,
    **fields: object,
) -> Response:
    """Answer with an error, as JSON or as a page. `fields` are added to the JSON."""
    if wants_json(request):
        return JSONResponse({"detail": message, **fields}, status, headers)
    response = error_page(request, status, message)
    response.headers.update(headers or {})
    return response


def unavailable(request: Request, error: OutageError) -> Response:
    """Answer 503 with the outage's message, which names what is down."""
    return error_response(request, 503, str(error), {"Retry-After": _RETRY_SECONDS})


def handle_errors(app: FastAPI) -> None:
    """Register a handler for each kind of exception."""
    app.exception_handler(InputError)(_refused)
    app.exception_handler(OutageError)(unavailable)
    app.exception_handler(HTTPException)(_with_status)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(AbandonedError)(_abandoned)
    app.exception_handler(ClientDisconnect)(_abandoned)
    app.exception_handler(MemoryError)(_out_of_memory)
    app.exception_handler(Exception)(_unexpected)


def _refused(request: Request, error: InputError) -> Response:
    fields: dict[str, Any] = {"state": error.state} if isinstance(error, NoResultError) else {}
    if error.choices:
        fields["choices"] = [choice._asdict() for choice in error.choices]
    return error_response(request, _STATUSES.get(type(error), 422), str(error), None, **fields)


def _with_status(request: Request, error: HTTPException) -> Response:
    status = HTTPStatus(error.status_code)
    if isinstance(error, RefusalError):
        message = error.detail
    elif status == HTTPStatus.NOT_FOUND and wants_json(request):
        message = _NO_ROUTE
    else:
        message = _PLAIN_WORDS.get(status, "The request was refused.").format(method=request.method)
    return error_response(request, status, message, error.headers)


def _invalid(request: Request, error: RequestValidationError) -> Response:
    problem = error.errors()[0]
    where, *names = problem["loc"]
    if problem["type"] == "json_invalid" or not names:
        message = "The body must be a JSON object, sent as application/json."
    else:
        name = ".".join(name for name in names if isinstance(name, str))
        subject = f"The {'field' if where == 'body' else 'parameter'} {quote(name)}"
        message = f"{describe_problem(problem, subject)}."
    return error_response(request, 422, message)


def _abandoned(request: Request, _: Exception) -> Response:
    """The client has left, or the server is stopping. Only in the second case is this read."""
    return unavailable(request, OutageError("The server is stopping. Try again."))


def _out_of_memory(request: Request, _: MemoryError) -> Response:
    return error_response(request, 503, _OUT_OF_MEMORY)


def _unexpected(request: Request, error: Exception) -> Response:
    report_unexpected(error)
    return error_response(request, 500, "This is a fault in labelscore. Its log has more.")
