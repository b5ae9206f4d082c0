"""Requests to a labelscore server, repeated while it is unavailable."""

import time
from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

import httpx

from labelscore.addresses import quote_address
from labelscore.errors import InputError, OutageError, naming_keywords
from labelscore.sources.remote.http import new_client
from labelscore.sources.remote.retries import RetryLaterError, retry, retry_after

# An analysis of a large run may keep the server silent for minutes.
_TIMEOUT = httpx.Timeout(600, connect=10)
_TEMPORARY_STATUSES = (
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
)


class Connection:
    """The connection to one server. It repeats requests, so each must be safe to repeat."""

    def __init__(self, url: str, token: str | None, retry_seconds: float) -> None:
        self._server = quote_address(url)
        self._retry_seconds = retry_seconds
        self._http = new_client(
            base_url=_api_url(url), headers=_authorization(token), timeout=_TIMEOUT
        )

    @naming_keywords()
    def json(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        body: Path | Mapping[str, Any] | None = None,
        retry_until: float = 0,
    ) -> Any:
        """Request a route under /api, and return its JSON. `retry_until` is a monotonic time."""
        deadline = max(retry_until, time.monotonic() + self._retry_seconds)
        response = self._checked(retry(partial(self._send, method, path, query, body), deadline))
        try:
            return response.json()
        except ValueError:
            raise InputError(f"{self._server} is not a labelscore server.") from None

    @naming_keywords()
    def file(self, path: str, query: Mapping[str, Any]) -> bytes:
        """Request a file under /api, and return its content."""
        deadline = time.monotonic() + self._retry_seconds
        response = self._checked(retry(partial(self._send, "GET", path, query, None), deadline))
        if "Content-Disposition" not in response.headers:
            raise InputError(f"{self._server} is not a labelscore server.")
        return response.content

    def close(self) -> None:
        self._http.close()

    def _send(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None,
        body: Path | Mapping[str, Any] | None,
    ) -> httpx.Response:
        try:
            if isinstance(body, Path):
                with body.open("rb") as file:
                    response = self._http.request(method, path, params=query, content=file)
            else:
                response = self._http.request(method, path, params=query, json=body)
        except httpx.RequestError as error:
            reason = str(error).rstrip(".") or "it timed out"
            problem = f"The server {self._server} cannot be reached: {reason}."
            raise RetryLaterError(problem) from None
        if response.status_code in _TEMPORARY_STATUSES:
            raise RetryLaterError(
                f"The server {self._server} is unavailable. {_reason(response)}",
                retry_after(response.headers.get("Retry-After")),
            )
        return response

    def _checked(self, response: httpx.Response) -> httpx.Response:
        if response.is_server_error:
            raise OutageError(f"The server {self._server} failed. {_reason(response)}")
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            raise InputError(
                f"The server {self._server} needs its token. Set LABELSCORE_API_TOKEN to it."
            )
        if response.has_redirect_location:
            location = quote_address(response.headers["location"])
            raise InputError(f"{self._server} redirects to {location}. Check the address.")
        if not response.is_success:
            raise InputError(_reason(response))
        return response


def _api_url(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url.strip().rstrip("/").removesuffix("/api") + "/api/")
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.query:
        raise InputError(
            f"{quote_address(url)} is not a server's address, such as http://127.0.0.1:8000."
        )
    return parsed


def _authorization(token: str | None) -> dict[bytes, bytes]:
    # A token that is read from a file often ends in a newline.
    token = (token or "").strip()
    if not token.isprintable():
        raise InputError("The token holds a character that cannot be sent, such as a line break.")
    return {b"Authorization": f"Bearer {token}".encode()} if token else {}


def _reason(response: httpx.Response) -> str:
    """The server's own sentence, or the status if something else answered, such as a proxy."""
    try:
        return str(response.json()["detail"])
    except (ValueError, LookupError, TypeError):
        return f"The answer was {response.status_code} {response.reason_phrase}."
