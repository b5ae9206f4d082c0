"""A route and a download for each analysis in the library's catalog, made from its definition."""

from typing import Annotated, Any, Literal, get_args, get_type_hints

from fastapi import APIRouter, Depends, Query, Response

from labelscore.analysis import catalog
from labelscore.analysis.definition import ITEMS_IN_A_FILE
from labelscore.scoring.scored_run import ScoredRun
from worker.web.api.parameters import query_of
from worker.web.api.responder import FILE_RESPONSES, Respond
from worker.web.computations import from_labels
from worker.web.dependencies import QueryFilters, run_with_versions
from worker.web.downloads import DownloadFormat, download_analysis, download_data
from worker.web.paging import PAGE_SIZE, Limit, Offset

_DownloadLimit = Annotated[
    int, Query(ge=0, le=ITEMS_IN_A_FILE, description="How many items to list.")
]
_IN_PAGES = {"limit": (Limit, PAGE_SIZE), "offset": (Offset, 0)}
_WHOLE = {"limit": (_DownloadLimit, ITEMS_IN_A_FILE), "offset": (Offset, 0)}


def catalog_router() -> APIRouter:
    router = APIRouter(prefix="/projects/{project_id:path}", tags=["analyses"])
    for name in catalog.names():
        _add_route(router, name)
        _add_download(router, name)
    return router


def _add_route(router: APIRouter, name: str) -> None:
    analysis = catalog.load(name)

    @router.get(
        f"/{name}",
        name=f"get_{name.replace('-', '_')}",
        description=catalog.summary(name),
        response_model=get_type_hints(analysis.run)["return"],
    )
    async def get_analysis(
        respond: Respond,
        scored_run: Annotated[ScoredRun, Depends(run_with_versions(*analysis.labeler_parameters))],
        filters: QueryFilters,
        values: Annotated[dict[str, Any], Depends(query_of(analysis.parameters, _IN_PAGES))],
    ) -> Response:
        asked = analysis.parse(values)
        return await respond.json(from_labels(analysis.run, scored_run, filters, asked))


def _add_download(router: APIRouter, name: str) -> None:
    analysis = catalog.load(name)
    offered: Any = Literal[
        tuple(dict.fromkeys([*get_args(DownloadFormat), *analysis.data_formats]))
    ]

    @router.get(
        f"/{name}.{{format}}",
        name=f"download_{name.replace('-', '_')}",
        description=f"{catalog.summary(name)} As a file, with its lists whole.",
        response_class=Response,
        responses=FILE_RESPONSES,
    )
    async def get_file(
        respond: Respond,
        scored_run: Annotated[ScoredRun, Depends(run_with_versions(*analysis.labeler_parameters))],
        filters: QueryFilters,
        format: offered,
        values: Annotated[dict[str, Any], Depends(query_of(analysis.parameters, _WHOLE))],
    ) -> Response:
        asked = analysis.parse(values)
        download = download_data if format in analysis.data_formats else download_analysis
        return await respond.file(from_labels(download, scored_run, filters, name, asked, format))
