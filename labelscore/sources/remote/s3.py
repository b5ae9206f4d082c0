"""`s3://` sources, which must lie under a prefix that the operator lists.

boto3 finds the credentials, the region and the endpoint in its usual places.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config

from labelscore.addresses import quote_address
from labelscore.errors import InputError, OutageError, quote
from labelscore.sources.remote.download import CLIMBS, SILENCE_SECONDS, file_name, too_slow
from labelscore.sources.remote.retries import AWS_BUSY_CODES
from labelscore.sources.remote.settings import RemoteSettings

_CHUNK_BYTES = 1 << 20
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


def download(address: str, folder: Path, settings: RemoteSettings) -> Path:
    """Save the object in the folder, within the limits on a download's time and size."""
    bucket, _, key = address.partition("://")[2].partition("/")
    _require_allowed(address, f"s3://{bucket}/{key}", settings)
    if not key or key.endswith("/"):
        raise InputError(f"{quote_address(address)} is a folder. Give one file, such as a zip.")
    deadline = time.monotonic() + settings.download_seconds
    path = folder / file_name(key)
    with _explaining(address), closing(_client(settings)) as client, path.open("wb") as file:
        found = client.get_object(Bucket=bucket, Key=key)
        with closing(found["Body"]) as body:
            for chunk in body.iter_chunks(_CHUNK_BYTES):
                size = max(found.get("ContentLength", 0), file.tell() + len(chunk))
                if size > settings.download_bytes:
                    raise InputError(
                        f"{quote_address(address)} is larger than the limit of "
                        f"{settings.download_bytes:,} bytes. Raise LABELSCORE_DOWNLOAD_BYTES."
                    )
                if time.monotonic() > deadline:
                    raise too_slow(settings)
                file.write(chunk)
    return path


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
    if status == HTTPStatus.NOT_FOUND:
        return InputError(f"{answer} There is no such object. Check the address.")
    return InputError(f"{answer} Check that the AWS credentials may read it.")
