"""`https://` sources, which must lie under a prefix that the operator lists."""

from functools import partial
from pathlib import Path
from urllib.parse import unquote

import httpx

from labelscore.addresses import quote_address
from labelscore.errors import InputError
from labelscore.sources.remote.download import CLIMBS, file_name
from labelscore.sources.remote.http import RefusedError, Session
from labelscore.sources.remote.settings import RemoteSettings


def download(address: str, folder: Path, settings: RemoteSettings) -> Path:
    """Save the linked file in the folder. Each redirect must be allowed too."""
    try:
        url = httpx.URL(address)
        prefixes = [httpx.URL(prefix) for prefix in settings.https_prefixes]
    except (httpx.InvalidURL, UnicodeError):
        raise InputError(f"{quote_address(address)} is not a valid link. Check it.") from None
    require_allowed = partial(_require_allowed, prefixes)
    require_allowed(url)
    path = folder / file_name(url.path)
    with Session(settings) as session:
        try:
            session.download(str(url), path, require_allowed)
        except RefusedError as error:
            raise InputError(f"{error} Check the link; a presigned one may have expired.") from None
    return path


def _require_allowed(prefixes: list[httpx.URL], url: httpx.URL) -> None:
    if url.userinfo:
        raise InputError(
            f"{quote_address(url)} has a user or password in it. Use a presigned link."
        )
    if CLIMBS.search(unquote(url.path)) or not any(_is_under(url, one) for one in prefixes):
        raise InputError(
            f"{quote_address(url)} is not under a prefix in LABELSCORE_HTTPS_PREFIXES. "
            "Add its prefix to that setting."
        )


def _is_under(url: httpx.URL, prefix: httpx.URL) -> bool:
    folders = _segments(prefix)
    return _origin(url) == _origin(prefix) and _segments(url)[: len(folders)] == folders


def _origin(url: httpx.URL) -> tuple[str, bytes, int]:
    return url.scheme, url.raw_host, 443 if url.port is None else url.port


def _segments(url: httpx.URL) -> list[str]:
    """Split before decoding, since an escaped slash does not end a segment."""
    path = url.raw_path.partition(b"?")[0].rstrip(b"/")
    return [unquote(segment) for segment in path.split(b"/")]
