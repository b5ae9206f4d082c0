import pytest

from labelscore.local import evaluate
from labelscore.models.results import Filters
from labelscore.scoring.scorer import Scorer
from tasks.store.errors import NoResultError, NotFoundError
from tests.support.desk import predicted, project

EARLY, LATE = "2026-01-01T10:00:00Z", "2026-01-01T12:30:00+02:00"


def warnings_of(desk):
    return [warning.code for warning in desk.store.runs.load("p").result().warnings]


def test_a_completion_stores_the_result_that_score_gives(desk):
    source, model = desk.file(project(ann=3, bob=1)), desk.file(predicted(2))
    job_id = desk.complete(source, {"model": model})

    [result] = desk.drain()

    stored = desk.store.runs.load("p")
    with evaluate(str(desk.root / source), {"model": str(desk.root / model)}) as local:
        for filters in (Filters(), Filters(labeler=["model"])):
            ours, theirs = (
                each.result(filters).model_dump(exclude={"project", "run"})
                for each in (stored, local)
            )
            assert ours == theirs
    job = desk.job(job_id)
    assert (job.state, job.attempts, job.run_id) == ("done", 1, stored.run.id)
    assert (stored.project.id, stored.project.name) == ("p", "Tickets")
    assert (
        set(result.seconds) == set(job.history[0].seconds) == {"fetch", "count", "score", "store"}
    )


def test_scores_are_also_plain_rows(desk):
    desk.complete(project(ann=3, bob=1))
    desk.drain()

    assert set(desk.sql("SELECT scope, id, correct, total, accuracy FROM scores")) == {
        ("overall", None, 4, 8, 0.5),
        ("question", "q", 4, 8, 0.5),
        ("document", "d1", 4, 8, 0.5),
        ("labeler", "ann", 3, 4, 0.75),
        ("labeler", "bob", 1, 4, 0.25),
    }


def test_scores_by_class_and_coverage_are_plain_rows_too(desk):
    source = project(ann=3, bob=1)
    source["documents"] += project("d2", ann=4)["documents"]
    desk.complete(source)
    desk.drain()

    labelers = "SELECT id, coverage, supported_f1 FROM scores WHERE scope = 'labeler' ORDER BY id"
    assert desk.sql(labelers) == [("ann", 1, pytest.approx(55 / 63)), ("bob", 0.5, 0.2)]
    of_no = "SELECT labeler, matrix, recall, support, predicted FROM class_scores WHERE id = 'no'"
    assert set(desk.sql(of_no)) == {
        (None, "q", 0.5, 6, 4),
        ("ann", "q", 0.75, 4, 3),
        ("bob", "q", 0, 2, 1),
    }


def test_names_with_nul_are_stored_and_come_back_whole(desk):
    desk.complete(project("d\0", **{"a\0": 3}) | {"name": "n\0"})
    desk.drain()

    assert desk.right() == {"a\0": 3}


def test_completing_again_makes_a_new_run_and_keeps_the_old(desk):
    first, second = desk.complete(project(ann=1)), desk.complete(project(ann=4))
    desk.drain()

    old, new = desk.job(first).run_id, desk.job(second).run_id
    assert (desk.right(old), desk.right()) == ({"ann": 1}, {"ann": 4})
    assert [run.id for run in desk.store.runs.page("p")] == [new, old]
    before = desk.store.runs.before(desk.store.runs.load("p", new))
    assert (before.run.id, desk.store.runs.before(before)) == (old, None)


def test_a_project_with_no_result_says_why(desk):
    def why():
        with pytest.raises(NoResultError) as caught:
            desk.store.runs.load("p")
        assert desk.store.projects.get("p").state == caught.value.state
        return caught.value

    with pytest.raises(NotFoundError, match="Unknown project 'p'"):
        desk.store.runs.load("p")
    desk.agent("model", predicted(2))
    desk.drain()
    assert why().state == "waiting"
    desk.complete("missing.json")
    assert why().state == "queued"
    claim = desk.claim()
    assert why().state == "running"
    desk.run(claim)
    assert why().state == "dead"
    assert "missing.json" in str(why())


def test_a_waiting_agents_predictions_outlive_their_file(desk):
    file = desk.file(predicted(2))
    agent = desk.agent("model", file)
    desk.drain()
    assert desk.job(agent).state == "waiting"
    (desk.root / file).unlink()

    completion = desk.complete(project(ann=3))
    desk.drain()

    assert desk.right() == {"ann": 3, "model": 2}
    assert (desk.job(agent).state, desk.job(agent).run_id) == ("done", desk.job(completion).run_id)


def test_an_agent_after_completion_is_scored_against_the_stored_labels(desk):
    source = desk.file(project(ann=3))
    desk.complete(source, {"first": predicted(1)})
    desk.drain()
    (desk.root / source).unlink()

    desk.agent("second", predicted(2))
    desk.agent("first", predicted(4))
    desk.drain()

    assert desk.right() == {"ann": 3, "first": 4, "second": 2}
    assert desk.rows_in("blocks") == 1


def test_predictions_are_remembered_when_the_project_is_completed_again(desk):
    desk.complete(project(ann=3), {"model": predicted(1)})
    desk.complete(project(ann=4))
    desk.drain()

    assert desk.right() == {"ann": 4, "model": 1}


def test_an_agent_with_no_file_has_the_source_read_again(desk):
    desk.complete(desk.file(project(ann=3), "p.json"), {"model": predicted(1)})
    desk.drain()
    desk.file(project(ann=3, model=4), "p.json")

    known, unknown = desk.agent("model"), desk.agent("nobody")
    desk.drain()

    assert desk.right() == {"ann": 3, "model": 4}
    assert desk.job(known).note is None
    assert "no labeler with the id 'nobody'" in desk.job(unknown).note
    assert desk.job(unknown).run_id is None


@pytest.mark.parametrize("file", ["missing.json", {"documents": 7}, predicted(4, "other")])
def test_bad_predictions_are_a_dead_job_and_change_nothing(desk, file):
    desk.complete(project(ann=3), {"model": predicted(1)})
    bad = desk.agent("model", file), desk.complete(project(ann=0), {"model": file})
    desk.drain()
    assert [(desk.job(id_).state, desk.job(id_).kind) for id_ in bad] == [("dead", "bad_input")] * 2
    assert desk.store.runs.count("p") == 1

    desk.agent("other", predicted(2))
    desk.drain()

    assert desk.right() == {"ann": 3, "model": 1, "other": 2}
    assert warnings_of(desk) == []


def test_waiting_predictions_that_do_not_fit_give_way_to_the_ones_before(desk):
    good, bad = desk.agent("model", predicted(2)), desk.agent("model", predicted(4, "other"))
    lone = desk.agent("lone", predicted(4, "other"))
    completion = desk.complete(project(ann=3))
    desk.drain()

    assert desk.right() == {"ann": 3, "model": 2}
    assert warnings_of(desk) == ["unfit_predictions"]
    states = [desk.job(id_).state for id_ in (good, bad, lone, completion)]
    assert states == ["done", "dead", "dead", "done"]
    assert "none of its ids is in the project" in desk.job(bad).error


def test_an_ambiguous_answer_in_waiting_predictions_does_not_sink_the_completion(desk):
    source = project(ann=3)
    source["questions"][0]["options"] += [
        {"id": "1", "name": "Other"},
        {"id": "2", "name": "other"},
    ]
    agent = desk.agent("model", {"documents": [{"id": "d1", "answers": {"q": ["OTHER"] * 4}}]})
    desk.complete(source)
    desk.drain()

    assert desk.right() == {"ann": 3}
    assert "fits more than one" in desk.job(agent).error


def test_predictions_that_fitted_an_earlier_completion_do_not_sink_a_later_one(desk):
    desk.complete(project(ann=3), {"model": predicted(1)})
    desk.complete(project("renamed", ann=4))
    desk.drain()

    assert (desk.right(), warnings_of(desk)) == (
        {"ann": 4},
        ["replaced_items", "unfit_predictions"],
    )


def test_an_older_completion_is_superseded(desk):
    newer = desk.complete(project(ann=4), occurred_at=LATE)
    older = desk.complete(project(ann=1), occurred_at=EARLY)
    desk.drain()

    assert (desk.right(), desk.store.runs.count("p")) == ({"ann": 4}, 1)
    job = desk.job(older)
    assert (job.state, job.run_id) == ("done", None)
    assert f"superseded by the newer event of job {newer}" in job.note


def test_a_superseded_completion_still_gives_its_labelers_predictions(desk):
    desk.complete(project(ann=4), {"shared": predicted(4)}, occurred_at=LATE)
    offered = {"shared": predicted(0), "own": predicted(2), "unfit": predicted(1, "other")}
    older = desk.complete(project(ann=1), offered, occurred_at=EARLY)
    desk.drain()

    assert desk.right() == {"ann": 4, "shared": 4, "own": 2}
    assert "superseded" in desk.job(older).note


@pytest.mark.parametrize("completed_first", [True, False])
@pytest.mark.parametrize("newer_first", [True, False])
def test_older_predictions_are_superseded(desk, completed_first, newer_first):
    if completed_first:
        desk.complete(project())
    events = [(1, EARLY), (4, LATE)][:: -1 if newer_first else 1]
    jobs = {at: desk.agent("model", predicted(right), occurred_at=at) for right, at in events}
    if not completed_first:
        desk.complete(project())
    desk.drain()

    assert desk.right() == {"model": 4}
    assert [desk.job(id_).state for id_ in jobs.values()] == ["done", "done"]
    assert bool(desk.job(jobs[EARLY]).note) == (newer_first or not completed_first)


def test_a_retried_job_that_was_overtaken_ends_done_though_its_file_is_still_missing(desk):
    dead = desk.complete("missing.json"), desk.agent("model", "missing.json")
    desk.complete(project(ann=3), {"model": predicted(2)})
    desk.drain()

    desk.store.admin.retry_dead()
    desk.drain()

    for job in map(desk.job, dead):
        assert (job.state, job.attempts, job.error) == ("done", 2, None)
        assert "superseded" in job.note
    assert desk.store.runs.count("p") == 1


def test_an_agents_way_of_matching_holds_for_its_own_run(desk):
    desk.complete(project(ann=3), options={"trim": True})
    desk.agent("a", predicted(1), options={"match": "overlap"})
    desk.agent("b", predicted(1))
    desk.drain()

    recorded = [(run.options.match, run.options.trim) for run in desk.store.runs.page("p")]
    assert recorded == [("exact", True), ("overlap", True), ("exact", True)]


@pytest.mark.parametrize("event", ["completion", "agent", "agent, then completion"])
def test_an_event_outranked_by_a_future_date_fails_and_a_retry_takes_the_date_back(desk, event):
    def send(right, **more):
        if event == "completion":
            return desk.complete(project(model=right), **more)
        if event == "agent" or more:
            return desk.agent("model", predicted(right), **more)
        return desk.complete(project(), {"model": predicted(right)})

    desk.complete(project())
    mistyped, later = send(1, occurred_at="2062-01-01T10:00:00Z"), send(4)
    desk.drain()
    assert "2062-01-01 10:00 UTC, is in the future" in desk.job(mistyped).note
    assert (desk.job(later).kind, desk.status().state) == ("future_date", "dead")
    assert f"job {mistyped} has the occurred_at 2062-01-01" in desk.status().message
    assert desk.store.runs.summary("p").occurred_at.year < 2062

    desk.store.admin.retry(later)
    desk.drain()

    assert (desk.right(), desk.status().state) == ({"model": 4}, "done")


def test_running_out_of_memory_is_said_as_that(desk, monkeypatch):
    job_id = desk.complete(project(ann=3))
    monkeypatch.setattr(Scorer, "count", lambda *_: bytearray(2**60))

    assert desk.run().kind == "out_of_memory"
    assert desk.job(job_id).error.startswith("The worker ran out of memory.")
