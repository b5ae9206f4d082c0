"""One stream of structured logs on standard error, for labelscore and its libraries alike."""

import logging
import re
import sys
from functools import partial

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from schemas.settings import Settings
from worker.runtime.redaction import Redactor

# At the level `info` these write a line for each task, request or start.
_TALKATIVE = ("alembic", "celery", "kombu")
# Below `warning` these write out addresses and headers, in forms that redaction does not know.
_INDISCREET = ("boto3", "botocore", "httpcore", "httpx", "s3transfer", "urllib3")
# These are all the control characters but tab and line feed.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def configure_logs(settings: Settings) -> None:
    """Send every logger's lines to standard error, in the chosen format and without secrets."""
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    context: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    structlog.configure(
        processors=[*context, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=context,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.format_exc_info,
                partial(_redact, Redactor.of(settings)),
                *_renderers(settings),
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=level, force=True)
    logging.captureWarnings(True)
    # A line that cannot be written, as on a full disk, is dropped without a traceback.
    logging.raiseExceptions = False
    quiet = max(level, logging.WARNING)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.INFO if level == logging.DEBUG else quiet)
    for name in _INDISCREET:
        logging.getLogger(name).setLevel(quiet)
    # Even its warnings name a receiver's host or address.
    logging.getLogger("apprise").propagate = False


def _renderers(settings: Settings) -> list[Processor]:
    terminal = sys.stderr.isatty()
    if settings.log_format == "json" or (settings.log_format == "auto" and not terminal):
        return [structlog.processors.JSONRenderer()]
    console = structlog.dev.ConsoleRenderer(
        colors=terminal, exception_formatter=structlog.dev.plain_traceback
    )
    return [_escape_controls, console]


def _redact(redact: Redactor, _logger: WrappedLogger, _level: str, line: EventDict) -> EventDict:
    def clean(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, dict):
            return {redact(str(key)): clean(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [clean(item) for item in value]
        return redact(str(value))

    return {key: clean(value) for key, value in line.items()}


def _escape_controls(_logger: WrappedLogger, _level: str, line: EventDict) -> EventDict:
    """An id or a message may hold a terminal's escape codes."""
    return {
        key: _CONTROL.sub(lambda found: repr(found[0])[1:-1], value)
        if isinstance(value, str)
        else value
        for key, value in line.items()
    }
