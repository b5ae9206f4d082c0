import signal
import socket

import httpx
import pytest

from labelscore.local import evaluate
from labelscore.report.wording import percent
from tests.support.servers import free_port
from worker import samples
from worker.demo import files


@pytest.fixture
def temporary(tmp_path_factory, monkeypatch):
    """Where the demo makes its home."""
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def test_the_demo_prints_stored_scores_and_touches_nothing_of_the_users(
    labelscore, redis_server, home, temporary, tmp_path
):
    settings = {"LABELSCORE_DATABASE_URL": f"sqlite:///{home}/mine.db", "SENTRY_DSN": "not one"}
    connections = redis_server.client.info()["total_connections_received"]

    demo = labelscore.start("demo", env=settings)

    assert demo.wait(120) == 0
    assert demo.family() == []
    assert [*home.iterdir(), *temporary.iterdir(), *tmp_path.iterdir()] == []
    assert redis_server.client.info()["total_connections_received"] == connections
    assert "job 1 waiting" in demo.output()
    files.save(tmp_path)
    agent = {"triage-agent": str(tmp_path / samples.TICKETS_AGENT)}
    for name, predictions in ((samples.TICKETS, agent), (samples.NEWS, {})):
        with evaluate(str(tmp_path / name), predictions) as scored_run:
            result = scored_run.result()
            for labeler in result.by_labeler:
                assert percent(getattr(labeler.scores, result.main_metric)) in demo.output()


def test_with_serve_the_results_stay_up_until_ctrl_c(labelscore, temporary):
    port = free_port()
    demo = labelscore.start(
        "demo", "--serve", "--port", port, env={"LABELSCORE_API_TOKEN": "t" * 40}
    )
    demo.wait_for_output("The page is at", timeout=120)

    result = httpx.get(f"http://127.0.0.1:{port}/api/projects/tickets/metrics", timeout=30).json()
    health = httpx.get(f"http://127.0.0.1:{port}/healthz", timeout=30)
    demo.send_signal(signal.SIGINT)

    assert "triage-agent" in [labeler["id"] for labeler in result["by_labeler"]]
    assert health.status_code == 200
    assert demo.wait(60) == 0
    assert (demo.family(), list(temporary.iterdir())) == ([], [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_demo_that_is_stopped_halfway_leaves_nothing_behind(number, labelscore, temporary):
    demo = labelscore.start("demo")
    demo.wait_for_output("Sending events", timeout=120)

    demo.send_signal(number)

    demo.wait(60)
    assert (demo.family(), list(temporary.iterdir())) == ([], [])
    assert "Traceback" not in demo.output()


def test_a_port_in_use_is_named(labelscore):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]

        assert str(port) in labelscore("demo", "--serve", "--port", port, status=2).stderr
