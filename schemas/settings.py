"""Settings, from `LABELSCORE_*` environment variables. docs/settings.md describes each."""

from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr

from labelscore.environment import PREFIX, Environment

__all__ = ["PREFIX", "Environment", "Settings"]


class Settings(Environment):
    home: Path = Field(default_factory=lambda: user_data_path("labelscore"))
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    source_root: Path = Field(default_factory=Path.cwd)
    lease_seconds: float = Field(default=30, gt=0)
    time_limit_seconds: float = Field(default=3600, gt=0)
    max_attempts: int = Field(default=8, ge=1)
    retry_delay_seconds: float = Field(default=5, gt=0)
    # A source larger than this is split into jobs of about this size.
    split_bytes: int = Field(default=16 * 1024 * 1024, gt=0)
    store_text: bool = True
    api_token: SecretStr | None = None
    log_format: Literal["auto", "json", "text"] = "auto"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    sentry_dsn: SecretStr | None = Field(default=None, validation_alias="SENTRY_DSN")
