"""Large sources: written as they are read, and split into parts."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from labelscore.local import evaluate
from labelscore.models.results import Filters
from labelscore.sources import source
from tasks.jobs import blocks
from tasks.jobs.removal import remove_predictions
from tasks.store import ledger
from tests.support.desk import predicted, project

DOCUMENTS = 40


@pytest.fixture
def large(desk, monkeypatch):
    """A source of several parts, each of several blocks."""
    desk.configure(split_bytes=3 * source.BLOCK_BYTES)
    monkeypatch.setattr(source, "BLOCK_BYTES", 500)
    documents = [project(f"d{n}", ann=n % 5, bob=n % 3)["documents"][0] for n in range(DOCUMENTS)]
    lines = [{"questions": project()["questions"]}, *documents]
    path = desk.root / "large.jsonl"
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


def model(right):
    return {"documents": [predicted(right, f"d{n}")["documents"][0] for n in range(DOCUMENTS)]}


def assert_equal_to_score(desk, path, **predictions):
    files = {name: str(desk.root / desk.file(each)) for name, each in predictions.items()}
    stored = desk.store.runs.load("p")
    with evaluate(str(path), files) as local:
        ours, theirs = (e.result().model_dump(exclude={"project", "run"}) for e in (stored, local))
    assert ours == theirs
    pairs = stored.pairs(stored.selector.select(Filters()))
    assert sum(int(block.selected.sum()) for block in pairs) == ours["scores"]["total"] > 0


def test_parts_merge_into_the_unsplit_result(desk, large):
    job_id = desk.complete(large.name, {"model": model(2)})

    split = desk.run()
    assert (split.state, split.woken) == ("running", len(desk.job(job_id).parts))
    assert split.woken > 3
    for done in range(1, split.woken + 1):
        assert desk.run().woken == (done == split.woken)
        assert desk.job(job_id).progress == done / split.woken
        assert desk.rows_in("runs") == 0
    assert desk.run().state == "done"

    assert_equal_to_score(desk, large, model=model(2))
    assert [job.id for job in desk.store.jobs.page()] == [job_id]
    assert desk.rows_in("block_counts") == 0


def test_parts_on_many_threads_wake_their_job_once(desk, large):
    desk.complete(large.name)
    claims = [desk.claim() for _ in range(desk.run().woken)]

    with ThreadPoolExecutor(len(claims)) as pool:
        assert sum(result.woken for result in pool.map(desk.run, claims)) == 1
    desk.drain()

    assert_equal_to_score(desk, large)


def test_a_killed_worker_repeats_only_its_part(desk, large, monkeypatch):
    job_id = desk.complete(large.name)
    desk.run()
    with monkeypatch.context() as patch:
        patch.setattr(desk.store.parts, "finish", lambda *_: False)
        desk.run()
    desk.drain()

    desk.lapse()
    desk.drain()

    attempts = [part.attempts for part in desk.job(job_id).parts]
    assert attempts == [2] + [1] * (len(attempts) - 1)
    assert_equal_to_score(desk, large)


def test_a_small_project_goes_ahead_of_waiting_parts(desk, large):
    desk.complete(large.name)
    desk.run()
    small = desk.complete(project(ann=3), project_id="small")

    assert desk.claim().job_id == small


def test_a_stream_of_small_projects_does_not_starve_a_large_one(desk, large, monkeypatch):
    job_id = desk.complete(large.name)
    parts = desk.run().woken
    desk.lapse()
    monkeypatch.setattr(ledger, "_EVENTS_FIRST_SECONDS", 0)

    small = [desk.complete(project(ann=3), project_id=f"small-{n}") for n in range(2 * parts)]
    for _ in range(2 * parts + 1):
        desk.run()

    assert desk.job(job_id).state == "done"
    assert [desk.job(id_).state for id_ in small] == ["done"] * parts + ["queued"] * parts


@pytest.mark.parametrize("how", ["discard", "remove"])
def test_a_split_job_is_scored_without_an_agent_that_is_taken_out_meanwhile(desk, large, how):
    agent, job_id = desk.agent("model", model(2)), desk.complete(large.name)
    for _ in ("the agent", "the split", "one part"):
        desk.run()

    if how == "discard":
        desk.store.admin.discard(agent)
    else:
        remove_predictions(desk.store, "p", "model")
    desk.drain()

    assert desk.job(job_id).state == "done"
    assert_equal_to_score(desk, large)


def test_counts_of_parts_are_not_used_for_an_agent_that_was_retried_with_a_new_file(desk, large):
    agent = desk.agent("model", desk.file(model(1), "model.json"))
    desk.complete(large.name)
    for _ in ("the agent", "the split", "one part"):
        desk.run()

    desk.store.admin.discard(agent)
    desk.file(model(3), "model.json")
    desk.store.admin.retry(agent)
    desk.drain()

    assert_equal_to_score(desk, large, model=model(3))


def swap(path, old, new):
    """Replace a file by another of the same size and time, as a copy on another machine is."""
    other = path.with_name("other")
    other.write_text(path.read_text().replace(old, new))
    shutil.copystat(path, other)
    other.replace(path)


def run_until_split(desk, job_id, times):
    while [one.outcome for one in desk.job(job_id).history].count("split") < times:
        desk.run()


def test_a_file_that_changes_between_parts_is_read_again_and_never_mixed(desk, large):
    job_id = desk.complete(large.name)
    desk.run()
    desk.run()
    swap(large, '"ann"', '"amy"')
    desk.drain()

    assert desk.job(job_id).state == "done"
    assert_equal_to_score(desk, large)


@pytest.mark.parametrize(("name", "state"), [("ann", "done"), ("amy", "dead")])
def test_at_the_second_try_a_copy_is_told_from_another_file_by_its_content(
    desk, large, name, state
):
    job_id = desk.complete(large.name)
    desk.run()
    swap(large, "", "")
    run_until_split(desk, job_id, times=2)
    desk.run()
    swap(large, '"ann"', f'"{name}"')
    desk.drain()

    job = desk.job(job_id)
    assert (job.state, desk.rows_in("runs")) == (state, int(state == "done"))
    assert state == "done" or "changed while it was being read" in job.error


def test_a_dead_part_kills_its_job_with_the_reason_and_a_retry_starts_over(desk, large):
    good = large.read_text()
    large.write_text(good.replace('"d20"', "oops"))
    job_id = desk.complete(large.name, {"model": model(2)})
    desk.drain()

    job = desk.job(job_id)
    assert (job.state, job.kind) == ("dead", "bad_input")
    assert "line 22" in job.error
    split, failed = job.history
    assert (split.outcome, failed.outcome, failed.error) == ("split", "bad_input", job.error)
    part = desk.job(failed.part_job_id)
    assert (part.parent_id, part.type, part.event) == (job_id, job.type, job.event)
    assert {part.state for part in job.parts} == {"done", "dead", "discarded"}
    assert [each.job_id for each in desk.store.outbox.take()] == [job_id]
    assert [desk.rows_in(table) for table in ("blocks", "block_counts", "predictions")] == [0] * 3

    large.write_text(good)
    desk.store.admin.retry(job_id)
    desk.drain()
    assert_equal_to_score(desk, large, model=model(2))


def test_agents_that_finish_while_parts_run_are_in_the_merged_run(desk, large):
    unfit = desk.agent("unfit", {"documents": [{"id": "d7", "answers": {"q": ["yes"]}}]})
    desk.complete(large.name)
    desk.run()
    desk.run()
    desk.agent("late", model(3))
    desk.drain()

    assert desk.right().keys() == {"ann", "bob", "late"}
    assert desk.right()["late"] == 3 * DOCUMENTS
    assert desk.job(unfit).state == "dead"


def test_a_split_job_that_is_overtaken_leaves_only_its_predictions(desk, large):
    older = desk.complete(large.name, {"model": model(2)})
    desk.run()
    desk.complete(project(ann=3))
    desk.drain()

    assert desk.right() == {"ann": 3, "model": 2}
    assert "superseded" in desk.job(older).note
    assert desk.rows_in("blocks") == 1


def test_an_unsplit_source_is_written_as_it_is_read_also_by_a_second_attempt(
    desk, large, monkeypatch
):
    desk.configure(split_bytes=10**9)
    monkeypatch.setattr(blocks, "_UNSAVED_BYTES", 1)
    job_id = desk.complete(large.name)

    def worker_dies():
        assert desk.rows_in("blocks") > 5
        assert 0.5 < desk.job(job_id).progress < 1
        desk.lapse()

    with desk.just_before_commit(worker_dies):
        desk.run()
    desk.drain()

    assert_equal_to_score(desk, large)
