"""The web app: the API, the page, the webhooks and the health checks."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from schemas.api import Problem
from schemas.settings import Settings
from tasks.store.store import Store
from worker.monitoring.probes import Probes
from worker.web import health, sign_in
from worker.web.api import analyses, corrections, deliveries, jobs, labelers, projects, uploads
from worker.web.api.catalog import catalog_router
from worker.web.api.parameters import refuse_unknown
from worker.web.errors import handle_errors
from worker.web.pages import routes as pages
from worker.web.pages.templating import STATIC
from worker.web.preview import Previewer
from worker.web.runner import Runner
from worker.web.security import Security
from worker.web.tokens import Tokens
from worker.web.webhooks import datasaur, label_studio

# A connection that hangs would otherwise hold its request's thread for ever.
_DATABASE_ANSWER_SECONDS = 120


def create_app(settings: Settings) -> FastAPI:
    """Make the app. It opens the store now, and closes it when it stops."""
    # A migration may take longer than any answer should.
    Store.open(settings).close()
    store = Store.open(settings, migrate=False, answer_seconds=_DATABASE_ANSWER_SECONDS)
    tokens = Tokens(settings, store.sessions)
    runner, previewer = Runner(), Previewer(settings, store)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with store, closing(previewer), closing(runner):
            yield

    app = FastAPI(
        title="labelscore",
        version=version("labelscore"),
        openapi_url="/api/openapi.json",
        # Both viewers load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.settings, app.state.store, app.state.tokens = settings, store, tokens
    app.state.probes, app.state.runner = Probes(settings), runner
    app.state.previewer = previewer
    app.add_middleware(Security, tokens=tokens)
    handle_errors(app)

    api = APIRouter(
        prefix="/api", dependencies=[Depends(refuse_unknown)], responses={"4XX": {"model": Problem}}
    )
    for module in (jobs, deliveries, uploads, labelers, projects, corrections, analyses):
        api.include_router(module.router)
    api.include_router(catalog_router())
    for router in (api, health.router, sign_in.router, datasaur.router, label_studio.router):
        app.include_router(router)
    app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app
