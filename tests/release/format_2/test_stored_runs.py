"""A run that commit 0ca01df stored keeps its labels, its counts and its reading.

`record.py` made the files in `recorded/`.
"""

import json

import pytest

from schemas.settings import Settings
from tasks.store.store import Store
from tests.release.format_2 import projects
from tests.release.recordings import DATABASES, assert_keeps, load_store, recorded, shared_store
from tests.support.web import serving

RUNS = recorded(projects, "runs")


@pytest.fixture(scope="module", params=DATABASES)
def client(request):
    with shared_store(projects, request.param, request) as settings, serving(settings) as client:
        yield client


@pytest.fixture
def answers(database_url, source_root):
    return load_store(projects, database_url, source_root)


@pytest.mark.parametrize("name", projects.PROJECTS)
def test_a_run_keeps_its_result_and_its_analyses(client, name):
    routes = [route for route in RUNS if route.startswith(f"/api/projects/{name}/")]

    assert routes
    for route in routes:
        # A comparison is now by the main score, unless it is given the metric of that release.
        metric = f"&metric={RUNS[route]['metric']}" if "/compare?" in route else ""
        assert_keeps(client.get(route + metric).json(), RUNS[route], route)


def test_a_run_spells_out_the_defaults_that_it_was_made_with(client):
    options = client.get("/api/projects/split/metrics").json()["run"]["options"]

    earlier = {"trim": False, "clean_answers": False, "blank": "empty", "join": "id"}
    assert_keeps(options, earlier | {"positions": "characters"}, "options")


def test_commands_give_the_released_values(answers, labelscore):
    for command in projects.COMMANDS:
        assert_keeps(labelscore.json(*command.split()), answers[command], command)


def test_versions_gates_and_lists_give_the_released_values(answers):
    with serving(Settings()) as client:
        for route in (route for route in projects.ROUTES if "first@" not in route):
            assert_keeps(client.get(route).json(), answers[route], route)


def test_an_earlier_version_is_read_by_its_own_map_and_not_by_another_models(answers):
    route = "/api/projects/maps/metrics?labeler=first@v1"
    with serving(Settings()) as client:
        today = client.get(route).json()

    accuracies = [one["scores"]["accuracy"] for one in (answers[route], today)]
    # The first version was generated with 80% right, which the opposite map turns into 20%.
    assert accuracies == pytest.approx([0.2, 0.8])


def test_pending_announcements_are_still_given_out(answers):
    with Store.open(Settings()) as store:
        [failed] = store.deliveries.failed()
        store.deliveries.retry(failed.id)
        delivered = [store.deliveries.take("webhook").announcement for _ in range(2)]
        [announced] = store.outbox.take()

    assert {each.project_id for each in delivered} == {"split", "chose-blanks"}
    assert (announced.type, announced.project_id) == ("evaluation.failed", "dead")


@pytest.mark.parametrize("name", ["cleaned", "chose-edges"])
def test_an_event_that_the_release_took_is_still_known_as_a_repeat(answers, name):
    """One of them spells out options that were then the defaults."""
    project = projects.PROJECTS[name]
    event = {"type": "project.completed", "id": name, "project_id": name}
    event |= {"source": project.source, "options": project.options}

    with Store.open(Settings()) as store:
        accepted = store.inbox.accept(json.dumps(event).encode())

    assert (accepted.state, accepted.new) == ("done", False)


def test_a_labelers_earlier_runs_get_their_main_score_and_gap(client):
    trend = client.get("/api/labelers/ann").json()["trend"]

    by_project = {point["project"]["id"]: point for point in trend}
    assert by_project["edges"]["main_score"]["metric"] == "micro_f1"
    assert by_project["off-by-one"]["shared"] == 60
    assert by_project["off-by-one"]["gap"] > 0
