"""Settings, from `LABELSCORE_*` environment variables. docs/settings.md describes each."""

from base64 import b64decode
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationInfo, field_validator

from labelscore.environment import Environment
from labelscore.limits import MIB
from labelscore.sources.remote.settings import BaseUrl, Secret

# Standard Webhooks asks for a key of at least this size.
_SHORTEST_KEY_BYTES = 24


class Settings(Environment):
    """The service's settings. Those of remote sources are in `RemoteSettings`."""

    home: Path = Field(default_factory=lambda: user_data_path("labelscore"))
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    source_root: Path = Field(default_factory=Path.cwd)

    lease_seconds: float = Field(default=30, gt=0)
    time_limit_seconds: float = Field(default=3600, gt=0)
    max_attempts: int = Field(default=8, ge=1)
    retry_delay_seconds: float = Field(default=5, gt=0)
    # A source larger than this is split into jobs of about this size.
    split_bytes: int = Field(default=16 * MIB, gt=0)
    store_text: bool = True

    api_token: SecretStr | None = None
    # This token sees and downloads everything, and changes nothing.
    read_token: Secret = None
    # The largest file that may be uploaded.
    upload_bytes: int = Field(default=1024 * MIB, gt=0)
    # Where people open the page. Links in announcements begin with it.
    public_url: BaseUrl | None = None

    webhook_url: Secret = None
    webhook_secret: Secret = None
    # Apprise addresses, separated by commas or spaces.
    notify_urls: Secret = None

    log_format: Literal["auto", "json", "text"] = "auto"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    sentry_dsn: SecretStr | None = Field(default=None, validation_alias="SENTRY_DSN")

    @field_validator("read_token")
    @classmethod
    def _beside_api_token(cls, token: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        api_token = info.data.get("api_token")
        if token and not api_token:
            raise ValueError("set LABELSCORE_API_TOKEN too, or anyone could change everything")
        if token and api_token and token.get_secret_value() == api_token.get_secret_value().strip():
            raise ValueError("it must differ from LABELSCORE_API_TOKEN")
        return token

    @field_validator("webhook_url")
    @classmethod
    def _is_http(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not _is_http_address(url.get_secret_value()):
            raise ValueError("give an address such as https://host/path")
        return url

    @field_validator("webhook_secret")
    @classmethod
    def _can_sign(cls, secret: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if (secret or info.data.get("webhook_url")) and _key_bytes(secret) < _SHORTEST_KEY_BYTES:
            raise ValueError(
                f"a webhook needs a secret of at least {_SHORTEST_KEY_BYTES} bytes in base64, "
                "which may begin with whsec_. Make one with `openssl rand -base64 32`"
            )
        return secret


def _is_http_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        # Its message would quote a part of the address.
        return False


def _key_bytes(secret: SecretStr | None) -> int:
    """The size of the key that the libraries of Standard Webhooks decode from this secret."""
    encoded = secret.get_secret_value().removeprefix("whsec_") if secret else ""
    try:
        return len(b64decode(encoded + "=="))
    except ValueError:
        return 0
