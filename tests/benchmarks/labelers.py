"""The Labelers pages and their API, as the store fills with old runs and with projects."""

import json
import os
import tempfile
from contextlib import ExitStack, closing, contextmanager
from statistics import median
from unittest.mock import patch

from sqlalchemy import text

from schemas.settings import Settings
from tasks.store.database import Database
from tasks.store.store import Store
from tests.benchmarks import inputs
from tests.benchmarks.measure import report, require_equal
from tests.support.jobs import drain
from tests.support.servers import PostgresServer
from tests.support.web import serving

_PATHS = ["/labelers", "/labelers/model-0", "/api/labelers", "/api/labelers/model-0"]
# Each stage completes these projects in the store that the stage before has left.
_STAGES = {
    "1 run of 10,000 documents": ["p0"],
    "10 runs of 10,000 documents": ["p0"] * 9,
    "10 projects of 10,000 documents": [f"p{number}" for number in range(1, 10)],
}


def labelers_page(folder):
    source = inputs.rows(folder, documents=10_000, rows=2, labelers=50, questions=2)
    for database in ("SQLite", "PostgreSQL"):
        with _empty_store(folder, database) as (settings, store), serving(settings) as client:
            # The server's first page compiles the templates.
            client.get("/labelers")
            for stage, projects in _STAGES.items():
                for project in projects:
                    event = {"type": "project.completed", "project_id": project}
                    store.inbox.accept(json.dumps(event | {"source": source.name}).encode())
                    drain(store, settings)
                if database == "PostgreSQL":
                    _analyze(settings)
                for path in _PATHS:
                    first, *later = (_milliseconds(client, path) for _ in range(6))
                    figures = f"{median(later):.0f} ms, and {first:.0f} ms at first"
                    report(f"`{path}`, {stage}, {database}", figures, "", "")
            listed = client.get("/api/labelers").json()["items"]
            require_equal(
                {one["id"]: one["accuracy"] for one in listed},
                {one.id: one.scores.accuracy for one in store.runs.load("p0").result().by_labeler},
            )


def _milliseconds(client, path):
    return 1000 * client.get(path).raise_for_status().elapsed.total_seconds()


def _analyze(settings):
    """Gather statistics as autovacuum soon would, since they change PostgreSQL's plans."""
    with closing(Database(settings)) as database:
        database.write(text("ANALYZE"))


@contextmanager
def _empty_store(folder, database):
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        variables = {"LABELSCORE_HOME": home, "LABELSCORE_SOURCE_ROOT": str(folder)}
        if database == "PostgreSQL":
            postgres = PostgresServer()
            postgres.start()
            stack.callback(postgres.remove)
            variables["LABELSCORE_DATABASE_URL"] = postgres.create_database()
        stack.enter_context(patch.dict(os.environ, variables))
        settings = Settings()
        yield settings, stack.enter_context(Store.open(settings))
