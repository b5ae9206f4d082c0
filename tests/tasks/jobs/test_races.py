"""Jobs of one project that overlap. Most races are staged; the last is left to threads."""

import random
from concurrent.futures import ThreadPoolExecutor

from schemas.events import RescoreRequested
from tasks.jobs import committing
from tasks.jobs.removal import remove_predictions
from tests.support.desk import predicted, project


def test_the_newer_completion_wins_though_the_older_commits_last(desk):
    older, _ = desk.complete(project(ann=1)), desk.complete(project(ann=4))

    with desk.just_before_commit(desk.drain):
        desk.run()

    assert (desk.right(), desk.store.runs.count("p")) == ({"ann": 4}, 1)
    assert "superseded" in desk.job(older).note
    assert desk.rows_in("blocks") == 1


def test_an_agent_that_starts_waiting_during_a_completion_is_in_its_run(desk):
    completion, agent = desk.complete(project(ann=3)), desk.agent("model", predicted(2))

    with desk.just_before_commit(desk.drain):
        desk.run()

    assert desk.right() == {"ann": 3, "model": 2}
    assert [desk.job(id_).state for id_ in (completion, agent)] == ["done", "done"]


def test_an_agent_does_not_wait_for_a_completion_that_has_just_committed(desk):
    agent, _ = desk.agent("model", predicted(2)), desk.complete(project(ann=3))

    with desk.just_before_commit(desk.drain):
        desk.run()

    assert (desk.right(), desk.job(agent).state) == ({"ann": 3, "model": 2}, "done")


def test_two_agents_at_once_are_both_in_the_last_run(desk):
    desk.complete(project(ann=3))
    desk.drain()
    desk.agent("one", predicted(1))
    desk.agent("two", predicted(2))

    with desk.just_before_commit(desk.drain):
        desk.run()

    assert desk.right() == {"ann": 3, "one": 1, "two": 2}


def test_an_agent_does_not_bring_back_the_labels_of_an_earlier_completion(desk):
    desk.complete(project(ann=1))
    desk.drain()
    desk.agent("writer")
    desk.complete(project(ann=4, writer=2))

    with desk.just_before_commit(desk.drain):
        assert desk.run().state == "done"

    assert desk.right() == {"ann": 4, "writer": 2}


def test_an_agent_that_writes_into_the_source_after_it_was_read_is_not_dropped(desk):
    desk.complete(desk.file(project(ann=3), "p.json"))

    def agent_finishes():
        desk.file(project(ann=3, writer=2), "p.json")
        desk.agent("writer")
        desk.drain()

    with desk.just_before_commit(agent_finishes):
        desk.run()
    desk.drain()

    assert desk.right() == {"ann": 3, "writer": 2}
    assert {job.state for job in desk.store.jobs.page()} == {"done"}


def test_a_completion_commits_though_an_agent_wrote_meanwhile_and_a_newer_run_follows(desk):
    desk.complete(desk.file(project(ann=1), "p.json"))
    desk.drain()
    again = desk.complete(desk.file(project(ann=3), "new.json"))

    def agent_finishes():
        desk.file(project(ann=3, writer=2), "new.json")
        desk.agent("writer")
        desk.drain()

    with desk.just_before_commit(agent_finishes):
        desk.run()
    assert (desk.job(again).state, desk.job(again).attempts, desk.right()) == (
        "done",
        1,
        {"ann": 3},
    )
    assert desk.status().pending
    desk.drain()

    assert (desk.right(), desk.status().state) == ({"ann": 3, "writer": 2}, "done")


def test_agents_that_wrote_before_the_last_reading_do_not_read_again(desk):
    desk.complete(desk.file(project(ann=3), "p.json"))
    desk.drain()
    desk.file(project(ann=3, one=1, two=2), "p.json")
    desk.agent("one")
    desk.agent("two")
    desk.sql("UPDATE projects SET read_at = read_at - 2")
    desk.sql("UPDATE jobs SET created_at = created_at - 1")
    desk.run()
    (desk.root / "p.json").unlink()

    assert desk.run().state == "done"
    assert desk.right() == {"ann": 3, "one": 1, "two": 2}


def test_a_slow_job_gets_its_turn_among_quick_ones(desk, monkeypatch):
    monkeypatch.setattr(committing, "_PATIENCE_SECONDS", 0)
    slow, states = desk.complete(project(ann=3)), []

    def agent_reports():
        desk.agent("model", predicted(len(states) + 1))
        states.append(desk.run().state)

    with desk.just_before_commit(*[agent_reports] * 3):
        desk.run()
    assert states == ["waiting", "waiting", "queued"]
    assert (desk.job(slow).attempts, desk.right()) == (1, {"ann": 3, "model": 2})
    desk.drain()

    assert desk.right() == {"ann": 3, "model": 3}


def test_a_rescore_does_not_bring_back_the_labels_of_an_earlier_completion(desk):
    desk.complete(desk.file(project(ann=1), "p.json"))
    desk.drain()
    desk.send(type="rescore.requested", options={"strict": True})

    def completed_again():
        desk.complete(desk.file(project(ann=4), "p.json"))
        desk.drain()

    with desk.just_before_commit(completed_again):
        desk.run()
    desk.drain()

    assert desk.right() == {"ann": 4}
    assert desk.store.runs.summary("p").options.strict


def test_predictions_removed_while_a_job_counts_stay_removed(desk):
    desk.complete(project(ann=3), {"old": predicted(1)})
    desk.drain()
    desk.agent("new", predicted(2))

    with desk.just_before_commit(lambda: remove_predictions(desk.store, "p", "old")):
        desk.run()

    assert desk.right() == {"ann": 3, "new": 2}


def test_an_attempt_that_lost_its_lease_stores_nothing(desk):
    job_id = desk.complete(project(ann=3))
    second = []

    with desk.just_before_commit(lambda: second.extend([desk.lapse(), desk.claim()])):
        assert desk.run().state is None

    assert (desk.rows_in("runs"), desk.rows_in("blocks"), desk.rows_in("outbox")) == (0, 0, 0)
    assert desk.run(second[1]).state == "done"
    assert [attempt.outcome for attempt in desk.job(job_id).history] == ["crashed", "done"]


def test_a_job_discarded_or_deleted_while_it_runs_stores_nothing(desk):
    job_id = desk.complete(project(ann=3))
    with desk.just_before_commit(lambda: desk.store.admin.discard(job_id)):
        assert desk.run().state is None
    desk.complete(project(ann=3))
    with desk.just_before_commit(lambda: desk.store.upkeep.delete_project("p")):
        assert desk.run().state is None

    assert (desk.rows_in("runs"), desk.rows_in("projects")) == (0, 0)


def test_an_event_that_outlives_its_projects_deletion_starts_it_anew(desk):
    desk.complete(project(ann=3))
    desk.sql("DELETE FROM projects")
    desk.drain()

    assert desk.right() == {"ann": 3}


def test_any_order_on_many_threads_ends_with_everyones_newest_labels(desk):
    def at(minute):
        return {"occurred_at": f"2026-01-01T10:{minute:02}:00Z"}

    sends = [
        lambda n=n: desk.complete(project(ann=n), {f"c{n}": predicted(n)}, **at(n))
        for n in range(5)
    ]
    sends += [
        lambda name=name, n=n: desk.agent(name, predicted(n), **at(n))
        for name in ("x", "y", "z")
        for n in range(5)
    ]
    random.Random(3).shuffle(sends)
    for send in sends:
        send()

    with ThreadPoolExecutor(6) as pool:
        results = [each for some in pool.map(lambda _: desk.drain(), range(6)) for each in some]

    assert len(results) == len(sends)
    assert desk.right() == dict.fromkeys(["ann", "x", "y", "z"], 4) | {f"c{n}": n for n in range(5)}
    assert {job.state for job in desk.store.jobs.page()} == {"done"}


def test_an_agent_whose_rival_is_discarded_answers_for_its_own_file(desk):
    rival = desk.agent("model", predicted(4), occurred_at="2026-01-02T00:00:00Z")
    desk.drain()
    older = desk.agent("model", "missing.json", occurred_at="2026-01-01T00:00:00Z")

    with desk.just_before_commit(lambda: desk.store.admin.discard(rival)):
        desk.drain()

    assert (desk.job(older).state, desk.job(older).kind) == ("dead", "bad_input")


def test_a_rescore_waits_for_the_completion_and_the_rescore_that_came_before_it(desk):
    desk.complete(project(ann=3))
    desk.rescore(trim=True, match="overlap")
    desk.rescore(trim=False)

    for _ in range(3):
        assert desk.store.ledger.count_due(10) == 1
        claim = desk.claim()
        assert desk.claim() is None
        assert desk.run(claim).state == "done"

    options = desk.store.runs.summary("p").options
    assert (options.trim, options.match, desk.status().state) == (False, "overlap", "done")


def test_a_rescore_waits_for_no_other_project_dead_job_or_rereading_that_is_put_off(desk):
    desk.complete(project(ann=3))
    desk.complete("missing.json")
    desk.drain()
    put_off = desk.store.coalescer.accept(RescoreRequested(project_id="p", reread=True))
    assert desk.status().message.startswith("Newer labels")
    desk.complete(project(ann=3), project_id="other")
    desk.claim()

    job_id = desk.rescore(match="overlap")
    desk.drain()

    assert (desk.job(job_id).state, desk.job(put_off).state) == ("done", "queued")
