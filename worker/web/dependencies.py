"""What routes ask for, as annotations."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Query, Request

from labelscore import limits
from labelscore.models.results import Filters
from labelscore.scoring.scored_run import ScoredRun
from tasks.store.store import Store
from worker.web.errors import RefusalError
from worker.web.runner import Runner
from worker.web.threads import loading_threads

_Values = Annotated[list[str] | None, Query(description="An id or a unique name. Repeatable.")]


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


async def _runner(request: Request) -> Runner:
    runner: Runner = request.app.state.runner
    return runner


AppStore = Annotated[Store, Depends(_store)]
AppRunner = Annotated[Runner, Depends(_runner)]


async def _filters(
    document: _Values = None,
    labeler: _Values = None,
    question: _Values = None,
    label_set: _Values = None,
) -> Filters:
    given = {"document": document, "labeler": labeler, "question": question, "label_set": label_set}
    # `?labeler=` is how a form or a URL template says "all".
    return Filters(**{kind: [*filter(None, values or ())] for kind, values in given.items()})


@loading_threads
def _scored_run(store: AppStore, project_id: str, run: int | None = None) -> ScoredRun:
    return store.runs.load(project_id, run)


def body_up_to(limit: int) -> Callable[[Request], Awaitable[bytes]]:
    async def read(request: Request) -> bytes:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise RefusalError(413, f"The body is larger than the limit of {limit:,} bytes.")
        return bytes(body)

    return read


QueryFilters = Annotated[Filters, Depends(_filters)]
StoredRun = Annotated[ScoredRun, Depends(_scored_run)]
ProjectEvaluation = StoredRun
RawBody = Annotated[bytes, Depends(body_up_to(limits.EVENT_BYTES))]
