"""Requests within limits of time and size. No message shows a credential or a query."""

import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx
import msgspec

from labelscore import limits
from labelscore.addresses import quote_address
from labelscore.errors import InputError, OutageError, quote
from labelscore.sources.remote.download import SILENCE_SECONDS, too_slow
from labelscore.sources.remote.retries import (
    AWS_BUSY_CODES,
    Backoff,
    RetryLaterError,
    retry,
    retry_after,
)
from labelscore.sources.remote.settings import RemoteSettings
from labelscore.sources.unpacking import unpacked_limit

T = TypeVar("T")

_REDIRECTS = 5
_AWS_CODE = re.compile(rb"<Error>\s*<Code>(\w+)</Code>")

# Below this level they log whole links and the headers of replies.
for _library in ("httpx", "httpcore"):
    logging.getLogger(_library).setLevel(logging.WARNING)


class RefusedError(InputError):
    """The server said no. A caller that knows why tells the user what to change."""

    def __init__(self, message: str, status: int = 0, body: bytes = b"") -> None:
        super().__init__(message)
        self.status = status
        # This is never shown: a server may repeat the credential that it was sent.
        self.body = body


class Session:
    """The requests of one fetch, which share its time limit."""

    def __init__(self, settings: RemoteSettings) -> None:
        self._settings = settings
        self._deadline = time.monotonic() + settings.download_seconds
        self._backoff = Backoff(self._deadline)
        self._client = new_client(headers={"Accept-Encoding": "gzip", "User-Agent": "labelscore"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def json(self, method: str, url: str, kind: type[T], **request: Any) -> T:
        """Send a request and decode its reply as `kind`. `request` holds httpx's own arguments."""
        with self._open(method, url, None, **request) as response:
            body = b"".join(self._chunks(response, limits.DOCUMENT_BYTES))
        try:
            return msgspec.json.decode(body, type=kind, strict=False)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{quote_address(url)} did not answer as expected ({error}). "
                "Check the server's address."
            ) from None

    def download(
        self,
        url: str,
        path: Path,
        may_follow: Callable[[httpx.URL], None] | None = None,
        **request: Any,
    ) -> None:
        """Save a reply. Redirects are followed only with `may_follow`, which raises to refuse."""
        with self._open("GET", url, may_follow, **request) as response, path.open("wb") as file:
            file.writelines(self._chunks(response, self._settings.download_bytes))

    def retry(
        self, call: Callable[[], T], attempts: int, on: type[OutageError] = RetryLaterError
    ) -> T:
        """Repeat a call within the time limit: after a rate limit, or else after each `on`."""
        try:
            return retry(call, self._deadline, on=on, attempts=attempts)
        except RetryLaterError as error:
            # Where the time limit is what ended the attempts, the message names it.
            self._seconds_left(after=error.seconds)
            raise

    def pause(self) -> None:
        """Wait before polling again, a little longer each time."""
        if not self._backoff.wait():
            raise too_slow(self._settings)

    def _seconds_left(self, after: float = 0) -> float:
        if (left := self._deadline - time.monotonic() - after) <= 0:
            raise too_slow(self._settings)
        return left

    @contextmanager
    def _open(
        self, method: str, url: str, may_follow: Callable[[httpx.URL], None] | None, **request: Any
    ) -> Iterator[httpx.Response]:
        with _explaining(url):
            timeout = min(SILENCE_SECONDS, self._seconds_left())
            sent = self._client.build_request(method, url, timeout=timeout, **request)
            for _ in range(1 + _REDIRECTS):
                with closing(self._client.send(sent, stream=True)) as response:
                    if not (may_follow and response.next_request):
                        self._require_success(response)
                        yield response
                        return
                self._seconds_left()
                sent = response.next_request
                may_follow(sent.url)
        raise InputError(
            f"{quote_address(url)} redirects more than {_REDIRECTS} times. Check the link."
        )

    def _require_success(self, response: httpx.Response) -> None:
        status = response.status_code
        if response.is_success:
            return
        reason = httpx.codes.get_reason_phrase(status)
        message = f"{quote_address(response.url)} answered {status} {reason}".strip()
        if status == httpx.codes.TOO_MANY_REQUESTS:
            seconds = retry_after(response.headers.get("Retry-After"))
            raise RetryLaterError(f"{message}. Try again later.", seconds)
        if response.is_server_error or status == httpx.codes.REQUEST_TIMEOUT:
            raise OutageError(f"{message}. Try again later.")
        if response.next_request:
            message += f", pointing to {quote_address(response.next_request.url)}"
        body = next(self._chunks(response, limits.DOCUMENT_BYTES), b"")
        # A presigned link is answered by S3 itself.
        if (found := _AWS_CODE.search(body)) and found[1].decode() in AWS_BUSY_CODES:
            raise OutageError(f"{message} ({found[1].decode()}). Try again later.")
        raise RefusedError(f"{message}.", status, body)

    def _chunks(self, response: httpx.Response, most: int) -> Iterator[bytes]:
        # One read of gzip unpacks to some 64 MiB at most. Other codings have no such bound.
        coding = response.headers.get("Content-Encoding", "").lower()
        if "," in coding or coding in ("br", "zstd"):
            raise InputError(f"{quote_address(response.url)} is sent as {quote(coding)}. Use gzip.")
        declared = response.headers.get("Content-Length", "")
        _check_size(response, int(declared) if declared.isdecimal() else 0, most)
        size = 0
        for chunk in response.iter_bytes():
            size += len(chunk)
            _check_size(response, size, most)
            _check_unpacked(response, size)
            self._seconds_left()
            yield chunk


def new_client(**options: Any) -> httpx.Client:
    """Make an httpx client. An error names the proxy or certificate setting that is wrong.

    httpx's own messages are not passed on, since they would show a proxy's password.
    """
    try:
        return httpx.Client(**options)
    except OSError as error:
        variable = "SSL_CERT_FILE" if os.environ.get("SSL_CERT_FILE") else "SSL_CERT_DIR"
        problem = "it is missing" if isinstance(error, FileNotFoundError) else "it cannot be read"
        raise InputError(
            f"{variable} names {quote(os.environ.get(variable))}, and {problem}. Point it to "
            "certificates in PEM format, or unset it."
        ) from None
    except ImportError:
        raise InputError(
            "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY names a SOCKS proxy. Install the package "
            "socksio, or give an http:// proxy."
        ) from None
    except (httpx.InvalidURL, ValueError):
        raise InputError(
            "The proxy settings cannot be read. Give ALL_PROXY, HTTPS_PROXY and HTTP_PROXY as "
            "http://host:port, and in NO_PROXY write an IPv6 address without brackets, as ::1."
        ) from None


def _check_size(response: httpx.Response, size: int, most: int) -> None:
    if size > most:
        raise InputError(
            f"{quote_address(response.url)} is larger than the limit of {most:,} bytes. "
            "Put the file under the source root instead."
        )


def _check_unpacked(response: httpx.Response, size: int) -> None:
    received = response.num_bytes_downloaded
    if size > received and size > (limit := unpacked_limit(received)):
        raise InputError(
            f"{quote_address(response.url)} unpacks to more than the limit of "
            f"{limit // limits.MIB:,} MiB for a download of its size. Serve it uncompressed."
        )


@contextmanager
def _explaining(url: str) -> Iterator[None]:
    """Replace httpx's errors with our own, since its messages can hold a link or a header."""
    try:
        yield
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError):
        raise InputError(
            f"No request can be made to {quote_address(url)}. Check the address, and the "
            "credentials in the settings, for stray characters."
        ) from None
    except httpx.DecodingError:
        raise InputError(
            f"{quote_address(url)} is not compressed the way its server says."
        ) from None
    except (httpx.NetworkError, httpx.TimeoutException) as error:
        raise OutageError(f"{quote_address(url)} cannot be reached: {error}.") from None
    except httpx.HTTPError as error:
        raise OutageError(f"{quote_address(url)} broke off ({type(error).__name__}).") from None
    except OSError as error:
        raise OutageError(f"{quote_address(url)} cannot be saved: {error.strerror}.") from None
