"""`jobs`, `status`, `projects`, `predictions` and `prune`."""

import json
from typing import get_args

import pytest
from typer import Typer
from typer.testing import CliRunner

from labelscore.errors import InputError
from schemas.jobs import JobState
from tests.support.desk import Desk, predicted, project
from tests.support.questions import QUESTION, ask_until
from worker.cli import admin, jobs
from worker.queue import keys

app = Typer()
app.add_typer(jobs.commands)
app.add_typer(admin.commands)


@pytest.fixture
def desk(source_root):
    """Job 1 is done, job 2 lacks its file, and job 3 is no event."""
    made = Desk(source_root)
    made.complete(project(ann=3), {"model": predicted(2)}, id="e1")
    made.complete("late.json", project_id="[red]q")
    made.store.inbox.accept(b"\x1b[31m\xff")
    made.drain()
    yield made
    made.store.close()


def run(*arguments):
    return CliRunner().invoke(app, arguments, env={"COLUMNS": "200"}, catch_exceptions=False).stdout


def as_json(*arguments):
    return json.loads(run(*arguments, "--format", "json"))


def test_jobs_are_listed_newest_first_and_by_state_or_project(desk):
    listed = as_json("jobs", "list")

    fixed = ("id", "event_id", "project_id", "state", "attempts", "error")
    assert [listed[-1][field] for field in fixed] == [1, "e1", "p", "done", 1, None]
    chosen = [("--state", "DEAD"), ("--project", "p"), ("--limit", "1")]
    found = [[job["id"] for job in as_json("jobs", "list", *flags)] for flags in chosen]
    assert found == [[3, 2], [1], [3]]
    assert "[red]q" in run("jobs", "list")
    assert get_args(jobs.State) == get_args(JobState)


def test_a_uuid_is_shortened_in_the_list_and_whole_elsewhere(desk):
    uuid = "2348505b-3080-4d17-9a26-e643bd60f5c4"
    desk.complete("late.json", id=uuid)

    assert "2348505b... " in run("jobs", "list")
    assert uuid in run("jobs", "show", "4")
    assert as_json("jobs", "list")[0]["event_id"] == uuid


def test_a_job_shows_its_event_and_attempts_as_plain_text(desk):
    shown = run("jobs", "show", "2")

    assert '"source": "late.json"' in shown
    assert shown.count("no such file") == 2
    assert r"\x1b[31m\xff" in run("jobs", "show", "3")
    assert as_json("jobs", "show", "1")["history"][0]["seconds"]["count"] > 0


def test_dead_jobs_are_retried_and_discarded(desk):
    desk.file(project(ann=4), "late.json")

    said = run("jobs", "retry", "--all-dead")
    desk.drain()
    run("jobs", "discard", "3")

    assert all(words in said for words in ("Queued job 2", "Left 1 job dead", "No worker"))
    assert [job["state"] for job in as_json("jobs", "list")] == ["discarded", "done", "done"]


def test_one_refused_job_does_not_hold_up_the_others(desk, labelscore):
    refused = labelscore("jobs", "retry", "1", "2", "99", status=2)

    assert "Job 1 is done" in refused.stderr
    assert "no job 99" in refused.stderr
    assert desk.job(2).state == "queued"


def test_status_has_the_depth_of_redis_when_there_is_one(desk, request):
    desk.store.workers.beat("worker-1", 2)
    assert "No broker is running" in as_json("status")["redis_error"]
    request.getfixturevalue("redis_server").client.lpush(keys.EVENTS, "a", "b")

    said = run("status")

    assert all(words in said for words in ("2 events not yet taken in", "2 dead", "worker-1"))


def test_predictions_runs_and_projects_can_be_removed(desk, labelscore):
    assert "Run 2 is the project without them" in run("predictions", "remove", "p", "model")
    assert "75.0%" in run("projects", "list", "--search", "tick")
    assert "Would delete 1 run and 1 job" in run("prune", "--older-than", "0", "--dry-run")
    assert "Deleted 0 runs and 0 jobs" in run("prune")
    assert "Deleted 1 run and 1 job" in run("prune", "--older-than", "0")
    assert "Add --yes" in labelscore("projects", "delete", "p", status=2).stderr
    run("projects", "delete", "p", "--yes")

    assert [each["id"] for each in as_json("projects", "list")] == ["[red]q"]


def test_batches_are_listed_and_removed(desk, labelscore):
    desk.complete(project("d2", ann=2), options={"batch": "[red]may"})
    desk.drain()

    assert "[red]may" in labelscore("batches", "list", "p").stdout
    assert "without it" in labelscore("batches", "remove", "p", "[red]may").stdout
    assert "has no batch 'june'" in labelscore("batches", "remove", "p", "june", status=2).stderr


def test_show_and_the_list_say_when_newer_labels_are_not_in_the_scores(desk, labelscore):
    assert labelscore("show", "p").stderr == ""
    desk.complete("late.json")
    desk.agent("model", predicted(3))
    desk.drain()

    shown = labelscore("show", "p", "--format", "json")

    assert "Newer labels could not be scored. Job 4 is dead" in shown.stderr
    assert json.loads(shown.stdout)["run"]["id"] == 2
    assert "Newer labels: could not be scored" in run("projects", "list")


def test_a_question_is_shown_with_numbered_choices_and_answered_by_number(desk, monkeypatch):
    ask_until(monkeypatch, "positions")
    job_id = desk.complete(project(ann=4))
    desk.drain()
    assert f"question: {QUESTION}" in run("jobs", "list")
    shown = run("jobs", "show", str(job_id))
    assert "2. UTF-16: --positions utf-16" in shown
    assert f"labelscore jobs retry {job_id} --choice N" in shown
    with pytest.raises(InputError, match="one job"):
        run("jobs", "retry", "--all-dead", "--choice", "2")

    assert f"Queued job {job_id}" in run("jobs", "retry", str(job_id), "--choice", "2")
    desk.drain()

    assert desk.store.runs.summary("p").options.positions == "utf-16"
