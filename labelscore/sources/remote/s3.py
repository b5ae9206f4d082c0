"""`s3://` sources, which must lie under a prefix that the operator lists.

boto3 finds the credentials, the region and the endpoint in its usual places.
"""

import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config

from labelscore import limits
from labelscore.addresses import quote_address
from labelscore.errors import InputError, OutageError, quote
from labelscore.sources.archive import too_many_files
from labelscore.sources.ranged import SMALL_REMOTE_BYTES, RangedFile, RemoteFiles, remote_or_saved
from labelscore.sources.remote.download import CLIMBS, SILENCE_SECONDS, file_name, too_slow
from labelscore.sources.remote.retries import AWS_BUSY_CODES
from labelscore.sources.remote.settings import RemoteSettings

_CHUNK_BYTES = 1 << 20
# A key that is a folder's, is hidden, or might lead out of the folder that it is saved in.
_HIDDEN = re.compile(r"(^|[/\\])([./\\]|$)|^\w:|\0")
_PASSING_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
# Each attempt loads the credentials and signs its request anew, so these pass too.
_EXPIRY_CODES = (
    "ExpiredToken",
    "ExpiredTokenException",
    "RequestExpired",
    "RequestTimeTooSkewed",
    "TokenRefreshRequired",
)
_RENEW = "Try again later. If it lasts, renew the AWS credentials and check this machine's clock."

# Below this level it logs the headers of requests, which hold a session's token.
logging.getLogger("botocore").setLevel(logging.WARNING)


def download(address: str, folder: Path, settings: RemoteSettings) -> Path | RemoteFiles:
    """Fetch an object, or those under a prefix that ends in a slash, within a download's limits.

    Small ones are saved in the folder. Large ones are read by ranges, unless they have to be saved.
    """
    name, _, key = address.partition("://")[2].partition("/")
    _require_allowed(address, f"s3://{name}/{key}", settings)
    bucket, is_folder = _Bucket(address, name, settings), not key or key.endswith("/")
    files = bucket.open_all(key) if is_folder else [bucket.open(key)]
    if sum(file.size for file in files) > settings.download_bytes:
        raise InputError(
            f"{quote_address(address)} is larger than the limit of "
            f"{settings.download_bytes:,} bytes. Raise LABELSCORE_DOWNLOAD_BYTES."
        )
    return remote_or_saved(folder, file_name(key.rstrip("/") or name), files, is_folder=is_folder)


class _Bucket:
    """Reads the objects that an address names. Its requests share the time for one download."""

    def __init__(self, address: str, name: str, settings: RemoteSettings) -> None:
        self._address, self._name, self._settings = address, name, settings
        self._seconds_left = settings.download_seconds
        # A forked process must not use its parent's connections.
        self._client = lru_cache(1)(lambda _process: _client(settings))

    def open(self, key: str) -> RangedFile:
        """Open an object. The request that finds its size also brings all of a small one."""
        with self._request() as (client, read):
            found = client.get_object(Bucket=self._name, Key=key)
            with closing(found["Body"]) as body:
                if (size := found.get("ContentLength", 0)) > SMALL_REMOTE_BYTES:
                    return self._ranged(file_name(key), key, size, found.get("ETag", ""))
                data = read(body, self._settings.download_bytes + 1)
        return RangedFile(file_name(key), len(data), lambda at, size: data[at : at + size], "")

    def open_all(self, prefix: str) -> list[RangedFile]:
        """Open the objects under a prefix, but for hidden ones."""
        files = []
        with self._request() as (client, _):
            listing = client.get_paginator("list_objects_v2")
            pages = listing.paginate(Bucket=self._name, Prefix=prefix)
            for one in (one for page in pages for one in page.get("Contents", ())):
                if not _HIDDEN.search(name := one["Key"].removeprefix(prefix)):
                    files.append(self._ranged(name, one["Key"], one["Size"], one.get("ETag", "")))
                if len(files) > limits.ARCHIVE_MEMBERS:
                    raise too_many_files().within(quote_address(self._address))
        if not files:
            raise InputError(f"{quote_address(self._address)} holds no files. Check the address.")
        return files

    def _ranged(self, name: str, key: str, size: int, tag: str) -> RangedFile:
        unchanged = {"IfMatch": tag} if tag else {}

        def read_range(start: int, length: int) -> bytes:
            wanted = f"bytes={start}-{start + length - 1}"
            with self._request() as (client, read):
                found = client.get_object(Bucket=self._name, Key=key, Range=wanted, **unchanged)
                with closing(found["Body"]) as body:
                    if start and "ContentRange" not in found:
                        raise InputError("its server does not give ranges of bytes, as S3 does.")
                    return read(body, length)

        return RangedFile(name, size, read_range, f"{key} {size} {tag}")

    @contextmanager
    def _request(self) -> Iterator[tuple[Any, Callable[[Any, int], bytes]]]:
        """Give the client, and a function that reads up to so many bytes of a body in time."""
        deadline = time.monotonic() + self._seconds_left

        def read(body: Any, most: int) -> bytes:
            data = bytearray()
            while len(data) <= most and (chunk := body.read(_CHUNK_BYTES)):
                if time.monotonic() > deadline:
                    raise too_slow(self._settings)
                data += chunk
            return bytes(data[:most])

        with _explaining(self._address):
            yield self._client(os.getpid()), read
        self._seconds_left = deadline - time.monotonic()


def _require_allowed(address: str, location: str, settings: RemoteSettings) -> None:
    """Refuse an address under no listed prefix. `s3://labels` does not allow `labels-old`."""
    is_under = any(f"{location}/".startswith(f"{prefix}/") for prefix in settings.s3_prefixes)
    if not is_under or CLIMBS.search(location):
        raise InputError(
            f"{quote_address(address)} is not under a prefix in LABELSCORE_S3_PREFIXES. "
            "Add its prefix to that setting."
        )


def _client(settings: RemoteSettings) -> Any:
    silence = min(SILENCE_SECONDS, settings.download_seconds)
    config = Config(connect_timeout=silence, read_timeout=silence)
    # The default session is shared, and is not safe in threads.
    return boto3.Session().client("s3", config=config)


@contextmanager
def _explaining(address: str) -> Iterator[None]:
    """Replace boto3's errors with our own, since a server may repeat the credentials."""
    shown = quote_address(address)
    try:
        yield
    except exceptions.ClientError as error:
        raise _refusal(shown, error.response) from None
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        raise InputError(
            f"{shown} cannot be fetched without AWS credentials. Set AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or give this machine a role."
        ) from None
    except (
        exceptions.NoRegionError,
        exceptions.ParamValidationError,
        exceptions.ProfileNotFound,
        ValueError,
    ):
        raise InputError(
            f"No request can be made for {shown}. Check the bucket's name, AWS_ENDPOINT_URL, "
            "AWS_DEFAULT_REGION and AWS_PROFILE."
        ) from None
    except exceptions.BotoCoreError as error:
        raise OutageError(f"{shown} cannot be reached ({type(error).__name__}).") from None
    except RuntimeError as error:
        # botocore has no class of its own for credentials that are stale even after a refresh.
        if "still expired" not in str(error):
            raise
        raise OutageError(f"{shown} cannot be fetched with expired credentials. {_RENEW}") from None
    except OSError as error:
        raise OutageError(f"{shown} cannot be saved: {error.strerror}.") from None


def _refusal(shown: str, response: Any) -> Exception:
    """Make the error for a refusal by S3, or by STS while a role is assumed."""
    status = response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    code = response.get("Error", {}).get("Code", "")
    answer = f"{shown} answered {status} {quote(code)}."
    if code in _EXPIRY_CODES:
        return OutageError(f"{answer} {_RENEW}")
    is_down = status >= HTTPStatus.INTERNAL_SERVER_ERROR
    if is_down or status in _PASSING_STATUSES or code in AWS_BUSY_CODES:
        return OutageError(f"{answer} Try again later.")
    if status == HTTPStatus.PRECONDITION_FAILED:
        return OutageError(f"{shown} changed while it was being read. Try again.")
    if status == HTTPStatus.NOT_FOUND:
        return InputError(f"{answer} There is no such object. Check the address.")
    return InputError(f"{answer} Check that the AWS credentials may read it.")
