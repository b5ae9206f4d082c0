"""Settings for the sources that are fetched over a network."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import NoDecode

from labelscore import limits
from labelscore.environment import Environment


def _base_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give an address such as https://host or https://host/folder")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("give the address with no user, password or query")
    return parts.geturl().rstrip("/")


def _https(url: str) -> str:
    if not url.startswith("https://") or "*" in url:
        raise ValueError("each prefix starts with https:// and has no wildcard")
    return url


def _s3(prefix: str) -> str:
    if not re.fullmatch(r"s3://[\w.-]+(/[^*]*)?", prefix):
        raise ValueError("each prefix is s3://BUCKET or s3://BUCKET/FOLDER, with no wildcard")
    return prefix.rstrip("/")


def _listed(found: object) -> object:
    return re.findall(r"[^,\s]+", found) if isinstance(found, str) else found


def _trimmed(found: object) -> object:
    # A secret that was read from a file tends to keep its line end.
    return found.strip() or None if isinstance(found, str) else found


BaseUrl = Annotated[str, AfterValidator(_base_url)]
Prefix = Annotated[BaseUrl, AfterValidator(_https)]
S3Prefix = Annotated[str, AfterValidator(_s3)]
Secret = Annotated[SecretStr | None, BeforeValidator(_trimmed)]


class RemoteSettings(Environment):
    """Which addresses may be fetched, within what limits, and with which credentials."""

    https_prefixes: Annotated[list[Prefix], NoDecode, BeforeValidator(_listed)] = []
    s3_prefixes: Annotated[list[S3Prefix], NoDecode, BeforeValidator(_listed)] = []
    # This limit is for one source, from its first request to its last byte.
    download_seconds: float = Field(default=900, gt=0)
    download_bytes: int = Field(default=limits.DOWNLOAD_BYTES, gt=0)

    datasaur_url: BaseUrl = "https://app.datasaur.ai"
    datasaur_client_id: Secret = None
    datasaur_client_secret: Secret = None
    datasaur_webhook_secret: Secret = None
    # If this is set, the workers poll this team for completed projects.
    datasaur_team_id: str | None = None
    datasaur_poll_seconds: float = Field(default=300, gt=0)
    # Polling passes over projects that were completed longer ago than this.
    datasaur_poll_days: float = Field(default=7, gt=0, le=36500)

    label_studio_url: BaseUrl | None = None
    label_studio_token: Secret = None
    label_studio_webhook_secret: Secret = None
