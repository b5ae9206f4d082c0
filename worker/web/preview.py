"""How an upload would be read, so that a person can correct the options before it is scored.

The server reads no upload itself. `preview_reader.py` does, in a sandbox.
"""

from functools import partial

import structlog

from labelscore import limits
from schemas.api import Preview, PreviewRequest
from schemas.jobs import Upload
from schemas.settings import Settings
from tasks.store.errors import NotFoundError
from tasks.store.store import Store
from worker.web import preview_reader
from worker.web.runner import Checkpoint, Computation
from worker.web.sandbox import Sandbox, StoppedError

log = structlog.get_logger()

MEMORY_BYTES = 1024 * limits.MIB
SECONDS = 20
_LARGEST_BYTES = 64 * limits.MIB
# A file that was too slow on a busy machine gets another chance after this.
_CACHE_SECONDS = 300


class Previewer:
    """Makes previews, one at a time and within bounds on memory and time."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._sandbox = Sandbox(preview_reader.MODULES, MEMORY_BYTES, SECONDS)

    def preview(self, asked: PreviewRequest) -> Computation[Preview]:
        """Prepare a preview. A fault in the file or the options is its `problem`, not an error."""
        # This raises if the upload has been deleted, so no preview that is kept outlives it.
        upload = self._store.uploads.get(asked.source)
        revision = self._revision(asked.project_id)
        if revision is None:
            asked = asked.model_copy(update={"project_id": None})

        def compute(checkpoint: Checkpoint) -> Preview:
            if upload.size > _LARGEST_BYTES:
                return _unchecked(upload, f"It is larger than {_LARGEST_BYTES // limits.MIB} MiB.")
            read = partial(preview_reader.read, self._settings, asked)
            try:
                return self._sandbox.call(read, lambda: checkpoint(None))
            except StoppedError as error:
                log.warning("preview stopped", reason=str(error))
                return _unchecked(upload, str(error))

        return Computation((Previewer, repr(asked), revision), compute, "preview", _CACHE_SECONDS)

    def warm_up(self) -> None:
        """Get ready for a preview that is likely to follow."""
        self._sandbox.warm_up()

    def close(self) -> None:
        self._sandbox.close()

    def _revision(self, project_id: str | None) -> tuple[int, float] | None:
        """Return a key that changes whenever the project does, or None for a new project."""
        try:
            project = self._store.snapshots.of(project_id) if project_id else None
        except NotFoundError:
            return None
        return (project.revision, project.read_at) if project else None


def _unchecked(upload: Upload, reason: str) -> Preview:
    """The preview of a file that was not read. That says nothing against the file."""
    why = f"It has no preview, and is checked only when it is scored. {reason}"
    return Preview(name=upload.name, format="", unchecked=why)
