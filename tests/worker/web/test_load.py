"""A real server under analyses that hang. `make bench ARGS=abandoned_analyses` gives figures."""

import socket
import threading
from contextlib import ExitStack

import pytest

from schemas.events import ProjectCompleted
from schemas.settings import Settings
from tasks.store.labels import Labels
from tasks.store.store import Store
from tests.benchmarks import inputs
from tests.benchmarks.load import heavy_paths
from tests.support.jobs import drain
from tests.support.waiting import wait_until
from tests.support.web import serving
from worker.web.runner import THREADS, Runner

EVENT = {"type": "agent.finished", "project_id": "other", "labeler": "model"}


@pytest.fixture
def client(tmp_path):
    source = inputs.rows(tmp_path, documents=5, rows=10)
    settings = Settings(source_root=tmp_path)
    with Store.open(settings) as store:
        store.inbox.accept(ProjectCompleted(project_id="p", source=source.name).to_bytes())
        drain(store, settings)
    with serving(settings) as client:
        yield client


class Analyses:
    """Counts the requests that wait for an analysis, and holds each analysis at its labels."""

    def __init__(self, monkeypatch):
        self.waiting = 0
        self.reads = []
        self.gate = threading.Event()
        result, block = Runner.result, Labels.block

        async def counted(*arguments):
            self.waiting += 1
            try:
                return await result(*arguments)
            finally:
                self.waiting -= 1

        def held(*arguments):
            self.reads.append(arguments)
            self.gate.wait()
            return block(*arguments)

        monkeypatch.setattr(Runner, "result", counted)
        monkeypatch.setattr(Labels, "block", held)


def test_health_and_events_are_answered_while_analyses_hang_and_abandoned_ones_never_start(
    client, monkeypatch, request
):
    analyses = Analyses(monkeypatch)
    request.addfinalizer(analyses.gate.set)
    *paths, last = [path for path in heavy_paths() if path.startswith("suspects")]
    address = client.base_url.host, client.base_url.port
    running = THREADS["light"]

    with ExitStack() as clients:
        for path in paths:
            asking = clients.enter_context(socket.create_connection(address))
            asking.sendall(
                f"GET /api/projects/p/{path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
            )
        wait_until(lambda: analyses.waiting == len(paths) and len(analyses.reads) >= running)

        assert client.get("/readyz").is_success
        assert client.post("/api/events", json=EVENT).is_success
        # There is no Redis.
        assert client.get("/healthz").status_code == 503
        assert len(analyses.reads) == running

    wait_until(lambda: analyses.waiting == 0, what="the server to see that its clients have left")
    analyses.gate.set()

    # Analyses start in order, so each abandoned one has had its turn before this one.
    assert client.get(f"/api/projects/p/{last}").is_success
    assert running < len(analyses.reads) < len(paths)
