"""Deleted means gone: from every byte of the home and temporary folders, also after kills."""

import json
import shutil
from contextlib import contextmanager

import httpx
import pytest

from tests.support.known_scores import announcements, completed
from tests.support.servers import free_port, missing
from tests.support.traces import files_with
from tests.support.waiting import wait_until
from worker.queue.embedded import find_server

# Each is too irregular for compression to hide it.
TEXT, NAME, LABELER, PROJECT = SECRETS = ("qZ7xK2vW9p", "Hj4nR8tY1c", "bF6mD3sL0g", "uE5wA9kP2z")
KEPT = "oT1iN7yV4r"


@pytest.fixture
def temporary(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def find(words, *folders):
    """Each of the words that a file under the folders holds, with the names of those files."""
    found = {word: [name for each in folders for name in files_with(word, each)] for word in words}
    return {word: names for word, names in found.items() if names}


def labels(labeler, text, answer="calm"):
    """A project of several pages of the database."""
    lines = [
        {"id": "p", "questions": [{"id": "tone", "type": "single_choice", "options": ["calm"]}]}
    ]
    for number in range(200):
        version = {"answers": {"tone": [answer]}}
        document = {"id": f"d{number}", "rows": [f"{text} {number}"], "reviewer": version}
        lines.append(document | {"labelers": {labeler: version}})
    return "\n".join(map(json.dumps, lines))


@contextmanager
def serving(up, **settings):
    port = free_port()
    up.start("--port", port, concurrency=1, lease_seconds=600, **settings)
    url = f"http://127.0.0.1:{port}/api"
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        yield client


def upload(client, name, content):
    return client.post("uploads", params={"name": name}, content=content).json()["source"]


@pytest.mark.parametrize(
    ("broker", "store_text", "killed"),
    [
        ("emulator", True, "everything"),
        ("emulator", False, "the job"),
        ("redis-server", True, "the job"),
        ("redis-server", False, "everything"),
    ],
)
def test_no_file_has_anything_of_a_deleted_project(
    temporary, up, labelscore, home, tmp_path, monkeypatch, broker, store_text, killed
):
    if broker == "emulator":
        # The search needs grep.
        (tmp_path / "grep").symlink_to(shutil.which("grep"))
        monkeypatch.setenv("PATH", str(tmp_path))
    elif not find_server():
        missing("redis-server")

    with serving(up, store_text=store_text) as client:

        def send(project, name, content, **more):
            event = completed(project, upload(client, name, content), **more)
            up.redis.lpush("labelscore:events", json.dumps(event))

        send("kept", "kept.jsonl", labels(KEPT, "other words"))
        send(PROJECT, f"{NAME}.jsonl", labels(LABELER, TEXT), options={"name": NAME})
        up.job(2, "done")
        if not store_text:
            wait_until(lambda: not find([TEXT], home, temporary), what=lambda: find([TEXT], home))
        # The error of this job quotes the text, and so does its announcement if text is kept.
        send(PROJECT, "broken.jsonl", labels(LABELER, TEXT).replace('"tone":', f'"{TEXT}":'))
        wait_until(lambda: len(announcements(up.redis)) == 3)
        up.shut("held-p")
        send(PROJECT, "held-p.jsonl", labels(LABELER, TEXT))
        job, _ = up.held_at("held-p")
        assert find([TEXT], temporary)
        in_broker = set(SECRETS) if store_text else set(SECRETS) - {TEXT}
        assert find(SECRETS, home / "broker").keys() == in_broker

        if killed == "everything":
            up.kill_everything()
            labelscore("projects", "delete", PROJECT, "--yes")
        else:
            job.kill()
            wait_until(lambda: not any(temporary.rglob("held-p.*")), what="the copy to be deleted")
            client.post(f"projects/{PROJECT}/delete").raise_for_status()

    assert find(SECRETS, home, temporary) == {}
    assert list(temporary.glob("*/*")) == []
    up.start_again()
    assert [each["project_id"] for each in announcements(up.redis)] == ["kept"]
    assert up.tally("kept") == {KEPT: (200, 200)}
    assert find(SECRETS, home, temporary) == {}


@pytest.mark.parametrize(
    "command", [["up", "--no-web"], ["serve", "--port", 0]], ids=["up", "serve"]
)
def test_a_start_deletes_the_copy_that_was_left_when_everything_was_killed(
    temporary, labelscore, command
):
    abandoned = temporary / "labelscore-temporary-abandoned"
    abandoned.mkdir()
    (abandoned / "labels.csv").write_text(TEXT)

    labelscore.start(*command)

    wait_until(lambda: not abandoned.exists())
