"""The web server, two workers and an agent, which share nothing but PostgreSQL and Redis."""

import httpx
import pytest

from tests.support.known_scores import tally, write_predictions, write_project
from tests.support.processes import Labelscore
from tests.support.servers import free_port

TOKEN = "0123456789abcdef" * 2


@pytest.fixture
def machine(tmp_path_factory):
    """Makes the command of a machine with a home, a working folder and a /tmp of its own."""
    made = []

    def make(**settings):
        folder = tmp_path_factory.mktemp("machine")
        own = {"HOME": folder / "home", "SOURCE_ROOT": folder, "API_TOKEN": TOKEN, **settings}
        environment = {f"LABELSCORE_{name}": value for name, value in own.items()}
        made.append(Labelscore(folder, folder))
        return made[-1], environment | {"TMPDIR": folder}

    yield make
    for command in made:
        command.close()


def test_an_agents_files_are_scored_by_workers_that_never_see_its_disk(
    machine, postgres_url, redis_server
):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    web, environment = machine()
    server = web.start("serve", "--port", port, env=environment)
    workers = []
    for _ in range(2):
        command, environment = machine(SPLIT_BYTES=2000)
        workers.append(command.start("worker", "--concurrency", 1, env=environment))
    server.wait_for_output(str(port))
    for worker in workers:
        worker.wait_for_output("labelscore is ready")
    # The agent knows the server's address and the token, and nothing else.
    agent, environment = machine(DATABASE_URL="", REDIS_URL="")
    expected = write_project(agent.folder / "p.jsonl", {"person": 3}, documents=40)
    expected |= write_predictions(agent.folder / "model.jsonl", "model", 1, documents=40)

    def notify(*arguments):
        return agent.json("notify", "p", "--server", url, "--wait", *arguments, env=environment)

    notify("--source", "p.jsonl")
    # The worker that read the source is gone, and so is the file, when the predictions arrive.
    (agent.folder / "p.jsonl").unlink()
    first = next(worker for worker in workers if "attempt ended" in worker.output())
    assert first.stop() == 0
    result = notify("--agent", "model", "--predictions", "model.jsonl")

    assert tally(result) == expected
    served = httpx.get(
        f"{url}/api/projects/p/metrics", headers={"Authorization": f"Bearer {TOKEN}"}
    )
    assert tally(served.json()) == expected
