"""How an uploaded file would be read."""

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from labelscore import limits
from schemas.api import Preview, PreviewRequest
from worker.web.api.answers import Answer
from worker.web.dependencies import AppPreviewer

router = APIRouter(prefix="/uploads", tags=["uploads"])


@router.post("/preview", response_model=Preview, max_body_size=limits.EVENT_BYTES)
async def post_preview(answer: Answer, previewer: AppPreviewer, asked: PreviewRequest) -> Response:
    """Say how an upload would be read under these options, or what it asks. It stores nothing."""
    return await answer.json(await run_in_threadpool(previewer.preview, asked))
