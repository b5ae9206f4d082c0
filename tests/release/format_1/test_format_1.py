"""What commit d43e3e2 stored and promised still holds. `record.py` made `recorded/`."""

import json

import pytest

from labelscore.local import evaluate
from labelscore.models.options import Options
from labelscore.models.results import Filters
from schemas.settings import Settings
from tasks.store.store import Store
from tests.release.format_1 import projects
from tests.release.recordings import assert_keeps, load_store, recorded
from tests.support.jobs import drain
from tests.support.web import serving

FIGURES = ("scores", "matrices", "by_labeler", "by_document")


@pytest.fixture
def answers(database_url, source_root):
    return load_store(projects, database_url, source_root)


def test_commands_give_the_released_values(answers, labelscore):
    for command in projects.COMMANDS:
        assert_keeps(labelscore.json(*command.split()), answers[command], command)


def test_routes_give_the_released_values(answers):
    with serving(Settings()) as client:
        for route in projects.ROUTES:
            # The route /compare has taken the place of /comparison.
            answer = client.get(route.replace("/comparison?", "/compare?")).json()
            assert_keeps(answer, answers[route], route)


def test_pending_jobs_finish_with_the_results_that_the_release_gives(answers):
    settings = Settings()
    with Store.open(settings) as store:
        assert len(store.outbox.take()) == 8
        store.admin.retry_dead()
        store.inbox.accept(json.dumps(projects.LAST_EVENT).encode())
        drain(store, settings)

        # A job that was still queued takes today's default, which `spans` had as an option: trim.
        trimmed = answers["/api/projects/spans/metrics"]
        answers["queued"] = {field: trimmed[field] for field in FIGURES}
        for name in projects.PENDING:
            assert_keeps(json.loads(store.runs.load(name).result_json()), answers[name], name)
        assert [job.kind for job in store.jobs.page() if job.state != "done"] == ["bad_event"]


def test_released_runs_get_numbers_dates_and_versions(answers):
    with Store.open(Settings()) as store:
        runs = store.runs.page("rows")
        assert [run.number for run in runs] == [4, 3, 2, 1]
        assert runs[-1].occurred_at.isoformat() == "2026-01-05T09:00:00+00:00"
        assert store.runs.summary("spans").number == 1
        before = store.runs.load("rows", runs[1].id).result(Filters(labeler=["model"]))
        both = store.runs.load("rows", labelers=["model@previous"])
        assert both.result(Filters(labeler=["model@previous"])).scores == before.scores


def test_an_event_that_the_release_took_is_still_known_as_a_repeat(answers):
    event = {"type": "project.completed", "project_id": "rows", "source": "rows.json"}
    with Store.open(Settings()) as store:
        accepted = store.inbox.accept(json.dumps(event | {"id": "again"}).encode())

    assert (accepted.job_id, accepted.new) == (2, False)


def test_evaluate_gives_the_released_scores(tmp_path):
    projects.write_sources(tmp_path)
    model = {"model": str(tmp_path / "model-2.json")}

    with evaluate(str(tmp_path / "rows.json"), model, Options()) as scored:
        result = scored.result(Filters()).model_dump(mode="json")

    released = recorded(projects, "sqlite")["show rows"]
    for field in FIGURES:
        assert_keeps(result[field], released[field], field)
