"""A dead job keeps its question, and is answered in place."""

import json

import pytest

from labelscore.choices import Choice
from labelscore.errors import InputError, PredictionsError
from labelscore.scoring.scorer import Scorer
from labelscore.sources import source
from tasks.store.errors import JobStateError
from tests.support.desk import predicted, project
from tests.support.questions import CHOICES, QUESTION, ask_until


@pytest.fixture
def asked(desk, monkeypatch):
    """The id of a dead job that asks."""
    ask_until(monkeypatch, "positions")
    job_id = desk.complete(desk.file(project(ann=3), "p.json"), id="e1", options={"name": "N"})
    desk.drain()
    return job_id


def project_options(desk):
    return desk.store.snapshots.of("p").completion.options


def test_the_job_its_project_and_its_announcement_carry_the_question(desk, asked):
    job, status, [failure] = desk.job(asked), desk.status(), desk.store.outbox.take()

    assert (job.state, job.kind, job.error) == ("dead", "bad_input", QUESTION)
    for holder in (job, status, failure):
        assert [Choice(each.label, each.options) for each in holder.choices] == CHOICES
    assert (status.state, status.title) == ("dead", "Needs an answer")


def test_an_answer_joins_the_events_options_and_stays_with_the_project(desk, asked):
    assert desk.store.admin.retry(asked, 2).choices == []
    desk.drain()
    desk.agent("model", predicted(2))
    desk.drain()

    assert desk.right() == {"ann": 3, "model": 2}
    assert desk.job(asked).event["options"] == {"name": "N", **CHOICES[1].options}
    assert project_options(desk).positions == "utf-16"
    assert desk.complete("p.json", id="e1", options={"name": "N"}) == asked


def test_a_retry_without_an_answer_asks_again(desk, asked):
    desk.store.admin.retry(asked)
    desk.drain()

    assert len(desk.job(asked).choices) == len(CHOICES)


@pytest.mark.parametrize("number", [0, -1, 3])
def test_a_choice_that_was_not_offered_changes_nothing(desk, asked, number):
    with pytest.raises(InputError, match="from 1 to 2"):
        desk.store.admin.retry(asked, number)

    assert desk.job(asked).state == "dead"


def test_only_a_question_can_be_answered(desk):
    job_id = desk.complete("missing.json")
    desk.drain()

    with pytest.raises(JobStateError, match="no question"):
        desk.store.admin.retry(job_id, 1)


def test_a_second_click_neither_changes_the_answer_nor_answers_the_next_question(
    desk, asked, monkeypatch
):
    retry = desk.store.admin.retry
    ask_until(monkeypatch, "blank", [Choice("Skipped", {"blank": "skip"})])
    assert [retry(asked, 1, attempts=1).state for _ in range(2)] == ["queued"] * 2
    with pytest.raises(JobStateError, match="no question"):
        retry(asked, 2, attempts=1)
    desk.drain()

    assert retry(asked, 1, attempts=1).state == "dead"
    with pytest.raises(JobStateError, match="Read its question again"):
        retry(asked, 2, attempts=1)
    retry(asked, 1, attempts=2)
    desk.drain()

    assert (project_options(desk).positions, project_options(desk).blank) == ("bytes", "skip")


def test_without_text_the_upload_stays_until_the_question_is_answered(desk, monkeypatch):
    desk.configure(store_text=False)
    ask_until(monkeypatch, "positions")
    upload = desk.store.uploads.add("p.json", [json.dumps(project(ann=3)).encode()])
    job_id = desk.complete(upload.source)
    desk.drain()
    desk.sql("UPDATE uploads SET touched_at = touched_at - 1e6")
    desk.store.uploads.delete_abandoned()

    desk.store.admin.retry(job_id, 1)
    desk.drain()

    assert (desk.right(), desk.rows_in("upload_chunks")) == ({"ann": 3}, 0)


def test_a_parts_question_is_asked_by_its_job(desk, monkeypatch):
    desk.configure(split_bytes=source.BLOCK_BYTES)
    monkeypatch.setattr(source, "BLOCK_BYTES", 500)
    documents = [project(f"d{n}", ann=3)["documents"][0] for n in range(10)]
    lines = [{"questions": project()["questions"]}, *documents]
    (desk.root / "large.jsonl").write_text("\n".join(map(json.dumps, lines)))
    ask_until(monkeypatch, "positions")
    job_id = desk.complete("large.jsonl")
    desk.drain()
    job = desk.job(job_id)
    assert (job.parts[0].state, len(job.choices)) == ("dead", 2)

    desk.store.admin.retry(job_id, 1)
    desk.drain()

    assert desk.right() == {"ann": 30}


@pytest.mark.parametrize("file", [predicted(2), None])
def test_an_answer_about_the_project_stays_although_an_agents_job_asked(desk, monkeypatch, file):
    desk.complete(project(ann=3, model=2) if file is None else project(ann=3))
    desk.drain()
    ask_until(monkeypatch, "match", [Choice("They overlap", {"match": "overlap"})])
    job_id = desk.agent("model", file)
    desk.drain()

    desk.store.admin.retry(job_id, 1)
    desk.rescore(name="Later")

    assert [result.state for result in desk.drain()] == ["done", "done"]
    assert desk.right() == {"ann": 3, "model": 2}


def test_a_rescore_is_answered_too(desk, monkeypatch):
    desk.complete(project(ann=3), options={"match": "overlap"})
    desk.drain()
    ask_until(monkeypatch, "positions")
    job_id = desk.rescore(match="exact")
    desk.drain()

    desk.store.admin.retry(job_id, 1)
    desk.drain()

    assert (project_options(desk).match, project_options(desk).positions) == ("exact", "bytes")


def test_waiting_predictions_that_raise_a_question_are_answered_in_their_job(desk, monkeypatch):
    swap = Choice("The classes are swapped", {"map": {"yes": "no", "no": "yes"}})
    start = Scorer.__init__

    def asking(scorer, header, options, predictions=(), *more, **named):
        if predictions:
            raise PredictionsError("model", QUESTION, [swap])
        start(scorer, header, options, predictions, *more, **named)

    job_id = desk.agent("model", predicted(1))
    desk.complete(project(ann=3))
    with monkeypatch.context() as patch:
        patch.setattr(Scorer, "__init__", asking)
        desk.drain()
    assert [choice.label for choice in desk.job(job_id).choices] == [swap.label]

    desk.store.admin.retry(job_id, 1)
    desk.drain()

    assert desk.right() == {"ann": 3, "model": 3}
    assert project_options(desk).map == {}
