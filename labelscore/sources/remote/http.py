"""Requests within limits of time and size. No message shows a credential or a query."""

import logging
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
from labelscore.sources.remote.settings import RemoteSettings

T = TypeVar("T")

_SILENCE_SECONDS = 60
_REDIRECTS = 5
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 5
_PASSING_STATUSES = (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS)

# Below this level they log whole links and the headers of replies.
for _library in ("httpx", "httpcore"):
    logging.getLogger(_library).setLevel(logging.WARNING)


class RefusedError(InputError):
    """The server said no. A caller that knows why tells the user what to change."""

    def __init__(self, message: str, status: int = 0, body: bytes = b"") -> None:
        super().__init__(message)
        self.status = status
        # Not for showing: a server may repeat the credential that it was sent.
        self.body = body


class Session:
    """The requests of one fetch, which share its time limit."""

    def __init__(self, settings: RemoteSettings) -> None:
        self._settings = settings
        self._deadline = time.monotonic() + settings.download_seconds
        self._pause = _FIRST_PAUSE_SECONDS
        self._client = httpx.Client(headers={"Accept-Encoding": "gzip", "User-Agent": "labelscore"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def json(self, method: str, url: str, kind: type[T], **request: Any) -> T:
        """An API's reply as `kind`. `request` is httpx's `headers`, `params`, `json` or `data`."""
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
        """Redirects are followed only with `may_follow`, which raises to refuse one."""
        with self._open("GET", url, may_follow, **request) as response, path.open("wb") as file:
            file.writelines(self._chunks(response, self._settings.download_bytes))

    def pause(self) -> None:
        """Wait before asking again, a little longer each time."""
        time.sleep(min(self._pause, self._seconds_left()))
        self._pause = min(self._pause * 1.5, _LONGEST_PAUSE_SECONDS)

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise OutageError(
                f"Fetching took more than the limit of {self._settings.download_seconds:g} "
                "seconds. Try again, or raise LABELSCORE_DOWNLOAD_SECONDS."
            )
        return left

    @contextmanager
    def _open(
        self, method: str, url: str, may_follow: Callable[[httpx.URL], None] | None, **request: Any
    ) -> Iterator[httpx.Response]:
        with _explaining(url):
            timeout = min(_SILENCE_SECONDS, self._seconds_left())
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
        if response.is_server_error or status in _PASSING_STATUSES:
            raise OutageError(f"{message}. Try again later.")
        if response.next_request:
            message += f", pointing to {quote_address(response.next_request.url)}"
        body = next(self._chunks(response, limits.DOCUMENT_BYTES), b"")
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
            self._seconds_left()
            yield chunk


def _check_size(response: httpx.Response, size: int, most: int) -> None:
    if size > most:
        raise InputError(
            f"{quote_address(response.url)} is larger than the limit of {most:,} bytes. "
            "Put the file under the source root instead."
        )


@contextmanager
def _explaining(url: str) -> Iterator[None]:
    """httpx's own messages can hold a link or a header, so few of them are passed on."""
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
