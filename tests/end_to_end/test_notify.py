import json

import pytest

from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.known_scores import tally, write_predictions, write_project
from tests.support.waiting import wait_until
from worker.queue import keys


def test_notify_waits_for_each_kind_of_ending(labelscore, tmp_path):
    exports = tmp_path / "exports"
    exports.mkdir()
    person = write_project(exports / "p.jsonl", {"labeler-1": 8})
    model = write_predictions(exports / "model.jsonl", "model", 1)
    labelscore.start("up", "--no-web", "--concurrency", 1).wait_for_output("labelscore is ready")
    # From another folder than the one that `up` runs in.
    labelscore.folder = exports
    agent = ["notify", "p", "--agent", "model", "--predictions", "model.jsonl", "--wait"]

    assert "not completed yet" in labelscore(*agent).stderr
    assert labelscore.json(*agent, "--fail-under", "accuracy=0.1", status=1)["state"] == "waiting"

    dead = labelscore("notify", "p", "--source", "typo.jsonl", "--wait", status=1)
    assert "is dead" in dead.stderr
    assert "typo.jsonl" in dead.stderr

    completion = ["notify", "p", "--source", "p.jsonl", "--id", "once", "--wait"]
    result = labelscore.json(*completion)
    assert tally(result) == person | model
    assert labelscore.json(*completion)["run"] == result["run"]
    assert "different body" in labelscore(*completion, "--trim", status=1).stderr

    # The agent is tested, and not the person who scores less.
    labelscore(*agent, "--fail-under", "accuracy=0.9")
    labelscore(*agent, "--fail-under", "accuracy=0.95", status=1)

    mistyped = labelscore("notify", "p", "--agent", "modle", "--wait", status=1)
    assert (mistyped.stdout, "Did you mean 'model'?" in mistyped.stderr) == ("", True)

    # A mistyped date outranks every later event, so the old scores must not be printed.
    future = {"type": "project.completed", "project_id": "p", "source": "exports/p.jsonl"}
    with Store.open(Settings()) as store:
        store.inbox.accept(json.dumps(future | {"occurred_at": "2062-01-01T00:00:00Z"}).encode())
        wait_until(lambda: store.projects.get("p").status.state == "done")
    outranked = labelscore("notify", "p", "--source", "p.jsonl", "--wait", status=1)
    assert (outranked.stdout, "2062" in outranked.stderr) == ("", True)


def test_with_no_worker_notify_says_so_and_the_event_is_kept(redis_server, labelscore):
    waited = labelscore("notify", "p", "--agent", "model", "--wait", "--timeout", 3, status=1)

    assert "No worker is alive" in waited.stderr
    assert "Stopped waiting after 3 s" in waited.stderr
    assert redis_server.client.llen(keys.EVENTS) == 1


def test_notify_sends_plain_json_and_imports_nothing_heavy(redis_server, labelscore, source_root):
    write_project(source_root / "p.jsonl", {})
    arguments = ["p", "--source", source_root / "p.jsonl", "--id", "e1", "--match", "overlap"]

    done = labelscore("notify", *arguments, env={"PYTHONPROFILEIMPORTTIME": 1})

    event = json.loads(redis_server.client.rpop(keys.EVENTS))
    assert (event["type"], event["id"], event["source"]) == ("project.completed", "e1", "p.jsonl")
    assert event["options"]["match"] == "overlap"
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "redis" in imported
    assert imported.isdisjoint({"celery", "fastapi", "numpy", "rich", "sqlalchemy"})


@pytest.mark.parametrize("flags", [["--intervals"], ["--labeler", "model"]])
def test_flags_about_the_result_need_wait(labelscore, flags):
    assert "--wait" in labelscore("notify", "p", "--agent", "model", *flags, status=2).stderr


def test_a_gate_sent_without_waiting_is_stored_and_not_called_passed(redis_server, labelscore):
    flags = ["--version", "v2", "--name", "News", "--fail-under", "f1=0.5"]
    flags += ["--no-worse-than", "previous", "--margin", "0"]

    done = labelscore("notify", "p", "--agent", "model", *flags)

    options = json.loads(redis_server.client.rpop(keys.EVENTS))["options"]
    gate = {"fail_under": ["f1=0.5"], "no_worse_than": "previous", "margin": 0}
    assert options == {"name": "News", "version": "v2", **gate}
    assert "not tested yet" in done.stderr


def test_notify_fails_plainly_when_redis_is_down(redis_server, labelscore):
    redis_server.stop()

    assert "Redis" in labelscore("notify", "p", "--agent", "model", status=1).stderr
