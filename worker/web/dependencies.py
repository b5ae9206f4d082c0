"""The dependencies that routes share, as annotations for their parameters."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Query, Request

from labelscore import limits
from labelscore.models.results import Filters
from labelscore.scoring.scored_run import ScoredRun
from tasks.store.errors import TooLargeError
from tasks.store.store import Store
from worker.web.computations import with_versions
from worker.web.preview import Previewer
from worker.web.runner import Runner
from worker.web.threads import loading_threads

_Values = Annotated[list[str] | None, Query(description="An id or a unique name. Repeatable.")]
_Conditions = Annotated[list[str] | None, Query(description="NAME=VALUE of metadata. Repeatable.")]
_Fields = Annotated[
    list[str] | None, Query(description="Add scores for each value of this field. Repeatable.")
]


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


async def _runner(request: Request) -> Runner:
    runner: Runner = request.app.state.runner
    return runner


async def _previewer(request: Request) -> Previewer:
    previewer: Previewer = request.app.state.previewer
    return previewer


AppStore = Annotated[Store, Depends(_store)]
AppRunner = Annotated[Runner, Depends(_runner)]
AppPreviewer = Annotated[Previewer, Depends(_previewer)]


async def _filters(
    document: _Values = None,
    labeler: _Values = None,
    question: _Values = None,
    label_set: _Values = None,
    where: _Conditions = None,
) -> Filters:
    given = {
        "document": document,
        "labeler": labeler,
        "question": question,
        "label_set": label_set,
        "where": where,
    }
    # `?labeler=` is how a form or a URL template says "all".
    return Filters(**{kind: [*filter(None, values or ())] for kind, values in given.items()})


async def _slice_fields(by: _Fields = None) -> list[str]:
    return [*filter(None, by or ())]


@loading_threads
def _scored_run(store: AppStore, project_id: str, run: int | None = None) -> ScoredRun:
    return store.runs.load(project_id, run)


async def chunks_up_to(request: Request, limit: int, advice: str = "") -> AsyncIterator[bytes]:
    """A request's body as it arrives. One that declares too great a length is not read at all."""
    message = f"The body is larger than the limit of {limit:,} bytes. {advice}".strip()
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLargeError(message)
    size = 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > limit:
            raise TooLargeError(message)
        yield chunk


def body_up_to(limit: int) -> Callable[[Request], Awaitable[bytes]]:
    """A dependency that gives the whole body."""

    async def read(request: Request) -> bytes:
        return b"".join([chunk async for chunk in chunks_up_to(request, limit)])

    return read


SliceFields = Annotated[list[str], Depends(_slice_fields)]
QueryFilters = Annotated[Filters, Depends(_filters)]
StoredRun = Annotated[ScoredRun, Depends(_scored_run)]
RawBody = Annotated[bytes, Depends(body_up_to(limits.EVENT_BYTES))]


def run_with_versions(*labeler_parameters: str) -> Callable[..., Awaitable[ScoredRun]]:
    """A dependency like `StoredRun`, with the versions named by these parameters or `labeler`."""

    async def load(
        request: Request, store: AppStore, runner: AppRunner, scored_run: StoredRun
    ) -> ScoredRun:
        query = request.query_params
        names = [name for key in ("labeler", *labeler_parameters) for name in query.getlist(key)]
        if computation := with_versions(store, scored_run, names):
            return await runner.result(computation, request.is_disconnected)
        return scored_run

    return load


RunWithVersions = Annotated[ScoredRun, Depends(run_with_versions())]
