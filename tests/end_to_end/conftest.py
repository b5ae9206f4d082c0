import pytest

from tests.support.servers import missing
from worker.queue.embedded import find_server


@pytest.fixture(params=["redis-server", "emulator"])
def embedded_broker(request, monkeypatch):
    """`up` finds a Redis server on the PATH, or none."""
    if request.param == "emulator":
        monkeypatch.setenv("PATH", "")
    elif not find_server():
        missing("redis-server")
