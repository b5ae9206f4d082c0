"""Reporting each dead job and each unexpected error to Sentry, once.

It gets ids, exception types and stack frames. It gets no message and no variable, since those
quote labels, documents and credentials. The ledger and the log have the messages.
"""

from collections.abc import Mapping
from importlib.metadata import version
from typing import TYPE_CHECKING

import sentry_sdk
import structlog
from sentry_sdk.integrations.atexit import AtexitIntegration
from sentry_sdk.integrations.dedupe import DedupeIntegration
from sentry_sdk.transport import Transport
from sentry_sdk.utils import BadDsn

from labelscore.errors import InputError
from schemas.events import FailureKind
from schemas.settings import Settings

if TYPE_CHECKING:
    from sentry_sdk.types import Event, Hint

_TAGS = ("job_id", "project_id")

log = structlog.get_logger()


def configure_sentry(settings: Settings, transport: Transport | None = None) -> None:
    """Start reporting, if SENTRY_DSN is set. Tests pass a `transport` of their own."""
    if settings.sentry_dsn is None:
        return
    try:
        sentry_sdk.init(
            settings.sentry_dsn.get_secret_value(),
            release=f"labelscore@{version('labelscore')}",
            # The others add task arguments, requests and the command line, and report twice.
            default_integrations=False,
            integrations=[AtexitIntegration(callback=lambda *_: None), DedupeIntegration()],
            data_collection={"stack_frame_variables": False},
            max_breadcrumbs=0,
            attach_stacktrace=False,
            auto_session_tracking=False,
            before_send=_without_messages,
            in_app_include=["labelscore", "schemas", "tasks", "worker"],
            transport=transport,
        )
    except (BadDsn, ValueError):
        raise InputError(
            "The setting SENTRY_DSN is wrong. It looks like https://KEY@HOST/PROJECT."
        ) from None


def report_dead_job(job_id: int, project_id: str | None, kind: FailureKind, error: str) -> None:
    """Log a dead job with its error, and tell Sentry of it without."""
    ids = {"job_id": job_id, "project_id": project_id}
    log.error("job dead", kind=kind, error=error, **ids)
    sentry_sdk.capture_message(
        f"Dead job: {kind}",
        "error",
        tags=_tags(ids) | {"kind": kind},
        fingerprint=["dead job", kind],
    )


def report_unexpected(error: BaseException) -> None:
    """Log a bug and send it to Sentry, tagged with the ids that the logs have bound."""
    log.error("unexpected error", exc_info=error)
    sentry_sdk.capture_exception(error, tags=_tags(structlog.contextvars.get_contextvars()))


def _tags(values: Mapping[str, object]) -> dict[str, str]:
    return {name: str(values[name]) for name in _TAGS if values.get(name) is not None}


def _without_messages(event: "Event", _hint: "Hint") -> "Event":
    for exception in event.get("exception", {}).get("values", []):
        exception["value"] = ""
    return event
