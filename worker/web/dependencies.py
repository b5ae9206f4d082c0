"""The dependencies that routes share, as annotations for their parameters."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Annotated, Any

from fastapi import Depends, Query, Request

from labelscore import limits
from labelscore.models.results import Filters
from labelscore.scoring.scored_run import ScoredRun
from tasks.store.errors import TooLargeError
from tasks.store.store import Store
from worker.monitoring.probes import Probes
from worker.web.computations import with_versions
from worker.web.preview import Previewer
from worker.web.runner import Runner
from worker.web.threads import loading_threads

_Values = Annotated[list[str] | None, Query(description="An id or a unique name. Repeatable.")]
_Conditions = Annotated[list[str] | None, Query(description="NAME=VALUE of metadata. Repeatable.")]
_Fields = Annotated[
    list[str] | None, Query(description="Add scores for each value of this field. Repeatable.")
]


def _from_app(name: str) -> Any:
    """Make a dependency that returns an attribute of the app's state."""

    async def get(request: Request) -> Any:
        return getattr(request.app.state, name)

    return Depends(get)


AppStore = Annotated[Store, _from_app("store")]
AppRunner = Annotated[Runner, _from_app("runner")]
AppPreviewer = Annotated[Previewer, _from_app("previewer")]
AppProbes = Annotated[Probes, _from_app("probes")]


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
    """Stream a request's body, and raise TooLargeError as soon as it is known to pass a limit."""
    message = f"The body is larger than the limit of {limit:,} bytes. {advice}".strip()
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLargeError(message)
    size = 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > limit:
            raise TooLargeError(message)
        yield chunk


def body_up_to(limit: int) -> Callable[[Request], Awaitable[bytes]]:
    """Make a dependency that returns the whole body, if it is within a limit."""

    async def read(request: Request) -> bytes:
        return b"".join([chunk async for chunk in chunks_up_to(request, limit)])

    return read


SliceFields = Annotated[list[str], Depends(_slice_fields)]
QueryFilters = Annotated[Filters, Depends(_filters)]
StoredRun = Annotated[ScoredRun, Depends(_scored_run)]
RawBody = Annotated[bytes, Depends(body_up_to(limits.EVENT_BYTES))]


def run_with_versions(*labeler_parameters: str) -> Callable[..., Awaitable[ScoredRun]]:
    """Make a dependency that loads a run with the model versions that these parameters name."""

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
