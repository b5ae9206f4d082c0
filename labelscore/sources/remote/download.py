"""What downloads share, whichever protocol they use."""

import re

from labelscore.errors import OutageError
from labelscore.sources.remote.settings import RemoteSettings

# The time-out for a server that sends nothing.
SILENCE_SECONDS = 60
# A segment of a path that some server would take for the parent folder.
CLIMBS = re.compile(r"(?:^|[/\\])\.\.[\s.]*(?:$|[/\\;\0])")

_NAME_LENGTH = 50


def file_name(path: str) -> str:
    """Make a safe name for a remote file. It keeps the ending, which helps to tell the format."""
    name = re.sub(r"[^\w.-]", "_", path.rpartition("/")[2])
    return name[-_NAME_LENGTH:].lstrip(".") or "download"


def too_slow(settings: RemoteSettings) -> OutageError:
    """Make the error for a fetch that has used up its time."""
    return OutageError(
        f"Fetching took more than the limit of {settings.download_seconds:g} seconds. "
        "Try again, or raise LABELSCORE_DOWNLOAD_SECONDS."
    )
