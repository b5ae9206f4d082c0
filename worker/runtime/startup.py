"""What every long-running process does first."""

import sys
import threading

from schemas.settings import Settings
from worker.runtime.logs import configure_logs
from worker.runtime.sentry import configure_sentry, report_unexpected


def start_monitoring(settings: Settings) -> None:
    """Set up the logs and Sentry, and send uncaught exceptions to both."""
    configure_logs(settings)
    configure_sentry(settings)
    # Python's own hooks would print a traceback past the redaction, and not as JSON.
    sys.excepthook = lambda _type, error, _traceback: _report_uncaught(error)
    threading.excepthook = lambda uncaught: _report_uncaught(uncaught.exc_value)


def _report_uncaught(error: BaseException | None) -> None:
    if isinstance(error, Exception):
        report_unexpected(error)
