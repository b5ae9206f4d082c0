"""Files that arrive over HTTP, and previews of how they would be read."""

from functools import partial
from tempfile import TemporaryFile
from typing import IO, Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from labelscore import limits
from labelscore.errors import InputError, OutageError, quote
from schemas.api import Preview, PreviewRequest
from schemas.jobs import Upload
from tasks.store.store import Store
from worker.web.api.responder import Respond
from worker.web.dependencies import AppPreviewer, AppStore, chunks_up_to
from worker.web.threads import upload_threads

router = APIRouter(prefix="/uploads", tags=["uploads"])

# The body is streamed, so OpenAPI must be told of it.
_FILE = {"required": True, "content": {"application/octet-stream": {}}}


@router.post("", status_code=201, openapi_extra={"requestBody": _FILE})
async def post_upload(
    request: Request,
    store: AppStore,
    name: Annotated[str, Query(description="The file's name, whose ending may tell its format.")],
) -> Upload:
    """Keep the body as a file. An event can name its `source` as a source or as predictions."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InputError("Send the file itself as the body, not a form: curl --data-binary @FILE.")
    limit = request.app.state.settings.upload_bytes
    try:
        # It waits on this disk until it is whole, so a slow sender holds no thread.
        with TemporaryFile() as file:
            async for chunk in chunks_up_to(request, limit, "Raise LABELSCORE_UPLOAD_BYTES."):
                file.write(chunk)
            if not file.tell():
                raise InputError(f"{quote(name)} is empty. Send the file as the request's body.")
            return await _store_file(store, name, file)
    except OSError as error:
        raise OutageError(f"The server's disk cannot take the file: {error.strerror}.") from None


@router.post("/preview", response_model=Preview, max_body_size=limits.EVENT_BYTES)
async def post_preview(
    respond: Respond, previewer: AppPreviewer, asked: PreviewRequest
) -> Response:
    """Say how an upload would be read under these options, or what it asks. It stores nothing."""
    return await respond.json(await run_in_threadpool(previewer.preview, asked))


@upload_threads
def _store_file(store: Store, name: str, file: IO[bytes]) -> Upload:
    file.seek(0)
    return store.uploads.add(name, iter(partial(file.read, limits.MIB), b""))
