from datetime import timedelta

import pytest

from labelscore.models.results import Filters
from tasks.jobs.removal import remove_predictions
from tasks.store.errors import NotFoundError
from tests.support.desk import predicted, project

DATA = ("jobs", "attempts", "runs", "scores", "blocks", "predictions", "projects")


def items_in(scored_run):
    return sum(len(b.selected) for b in scored_run.pairs(scored_run.selector.select(Filters())))


def test_removing_predictions_scores_again_and_keeps_the_earlier_run_whole(desk):
    desk.complete(project(ann=3), {"model": predicted(1)})
    last = desk.agent("model", predicted(2))
    desk.drain()

    run_id = remove_predictions(desk.store, "p", "model")

    assert (desk.right(), desk.store.runs.load("p").run.id) == ({"ann": 3}, run_id)
    assert items_in(desk.store.runs.load("p", desk.job(last).run_id)) == 8
    for labeler in ("model", "ann"):
        with pytest.raises(NotFoundError, match="has no predictions of"):
            remove_predictions(desk.store, "p", labeler)
    desk.complete(project(ann=4))
    desk.drain()
    assert desk.right() == {"ann": 4}
    desk.agent("model", predicted(3))
    desk.drain()
    assert desk.right() == {"ann": 4, "model": 3}


def test_removing_waiting_predictions_discards_their_job(desk):
    agent = desk.agent("model", predicted(2))
    desk.drain()

    assert remove_predictions(desk.store, "p", "model") is None
    desk.complete(project(ann=3))
    desk.drain()

    assert (desk.right(), desk.job(agent).state) == ({"ann": 3}, "discarded")


def test_deleting_a_project_leaves_the_others_and_never_reuses_an_id(desk):
    desk.complete(project(ann=1), {"model": predicted(1)}, project_id="other")
    desk.drain()
    before = [desk.rows_in(table) for table in DATA]
    source = desk.file(project(ann=3))
    job_id = desk.complete(source, id="e1")
    desk.agent("model", predicted(2))
    desk.drain()
    cached = desk.store.runs.load("p").run.id

    assert desk.store.upkeep.delete_project("p") == (2, 2)

    assert [desk.rows_in(table) for table in DATA] == before
    with pytest.raises(NotFoundError):
        desk.store.runs.load("p", cached)
    assert desk.complete(project(ann=4)) > job_id + 1
    desk.drain()
    assert desk.right() == {"ann": 4}
    assert desk.store.runs.load("p").run.id > cached


@pytest.mark.parametrize("is_pruned", [False, True])
def test_deleting_a_project_frees_its_events_ids(desk, is_pruned):
    source = desk.file(project(ann=3))
    first = desk.complete(source, id="e1")
    desk.drain()
    if is_pruned:
        desk.store.upkeep.prune(timedelta(0))
    desk.store.upkeep.delete_project("p")

    again = desk.complete(source, id="e1")
    desk.drain()

    assert (again > first, desk.right()) == (True, {"ann": 3})
    assert desk.complete(source, id="e1") == again


def test_a_dated_event_that_is_repeated_does_not_bring_a_deleted_project_back(desk):
    polled = {"id": "e1", "occurred_at": "2020-01-01T00:00:00Z"}
    source = desk.file(project(ann=3))
    first = desk.complete(source, **polled)
    desk.store.upkeep.delete_project("p")

    assert (desk.complete(source, **polled), desk.store.projects.count()) == (first, 0)


def test_a_deleted_project_is_announced_no_more(desk):
    desk.complete(project(ann=3))
    desk.drain()
    desk.store.outbox.take(receivers=["webhook"])
    desk.agent("model", predicted(2))
    desk.drain()

    desk.store.upkeep.delete_project("p")

    desk.sql("UPDATE outbox SET leased_until = 1")
    assert [each.type for each in desk.store.outbox.take(receivers=["webhook"])] == ["erasure"]
    assert desk.store.deliveries.take("webhook") is None


def test_pruning_keeps_the_current_run_dead_jobs_and_every_events_id(desk):
    source = desk.file(project(ann=1))
    first = desk.complete(source, id="e1")
    desk.agent("model", predicted(1))
    desk.complete(project(ann=3))
    desk.agent("model", predicted(2))
    dead = desk.complete("missing.json")
    desk.drain()
    totals = desk.store.jobs.stage_totals()
    assert desk.store.upkeep.prune(timedelta(hours=1)) == (0, 0)

    assert desk.store.upkeep.prunable(timedelta(0)) == (3, 4)
    assert desk.store.upkeep.prune(timedelta(0)) == (3, 4)

    assert [job.id for job in desk.store.jobs.page()] == [dead]
    # The model's earlier version stays, as its baseline.
    assert (desk.rows_in("blocks"), desk.rows_in("predictions")) == (1, 2)
    assert items_in(desk.store.runs.load("p")) == 8
    assert (desk.store.jobs.stage_totals(), totals.attempts) == (totals, 5)
    assert (desk.complete(source, id="e1"), desk.drain()) == (first, [])
    with pytest.raises(NotFoundError, match="handled before"):
        desk.store.inbox.find("e1")
    desk.agent("late", predicted(4))
    desk.drain()
    assert desk.right() == {"ann": 3, "model": 2, "late": 4}


def test_projects_are_found_by_any_part_of_their_id_or_name(desk):
    desk.complete(project(ann=3) | {"name": "Ticket 100%"}, project_id="a")
    desk.agent("model", predicted(1), project_id="B_1")
    desk.drain()
    projects = desk.store.projects

    found = {s: [each.id for each in projects.page(s)] for s in ("", "TICK", "%", "b_", "\0")}

    assert found == {"": ["B_1", "a"], "TICK": ["a"], "%": ["a"], "b_": ["B_1"], "\0": []}
    assert (projects.count(), projects.count("tick")) == (2, 1)
    assert projects.get("a").run.scores.accuracy == 0.75
