"""All the pages' routes."""

from fastapi import APIRouter, Response

from labelscore.report.html import STYLE
from worker.web.pages import deleting, labelers, new_labels, projects, queue, rescoring, reviewing

router = APIRouter()
for pages in (projects, new_labels, rescoring, reviewing, deleting, labelers, queue):
    router.include_router(pages.router)


@router.get("/report.css")
async def report_style() -> Response:
    """Serve the style sheet of the reports that the library draws."""
    return Response(STYLE, media_type="text/css", headers={"Cache-Control": "max-age=300"})
