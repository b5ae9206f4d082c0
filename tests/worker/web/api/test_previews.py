"""How the API says that an upload would be read."""

import pytest

from tests.support.page import OTHER_VOCABULARY, SENTIMENTS
from worker.web import preview as previewing

TABLE = b"id,text,reviewer,ana,bo\n1,Hello,spam,spam,ham\n2,Bye,ham,ham,ham\n"


def preview(site, content, name="mail.csv", **asked):
    asked["source"] = site.upload(name, content)
    return site.client.post("/api/uploads/preview", json=asked).raise_for_status().json()


def test_a_preview_says_how_a_table_is_read(site):
    found = preview(site, TABLE)

    assert (found["format"], found["reviewer"], found["problem"]) == ("table", "reviewer", None)
    assert [labeler["id"] for labeler in found["labelers"]] == ["ana", "bo"]
    assert found["columns"] == ["id", "text", "reviewer", "ana", "bo"]
    assert found["rows"][1] == ["2", "Bye", "ham", "ham", "ham"]
    assert found["labels"] == 4
    assert site.store.jobs.count() == 0


def test_a_preview_offers_what_would_mend_its_problem(site):
    table = TABLE.replace(b"reviewer", b"cy")

    refused = preview(site, table)
    mended = preview(site, table, options={"reviewer": "cy"})

    assert "--reviewer" in refused["problem"]
    assert refused["reviewer_candidates"][:3] == ["cy", "ana", "bo"]
    assert (refused["rows"], mended["problem"]) == (mended["rows"], None)


def test_a_preview_of_predictions_needs_no_reviewer(site):
    found = preview(site, b"id,answer\n1,spam\n", as_predictions=True)

    assert (found["problem"], found["rows"]) == (None, [["1", "spam"]])


def test_a_preview_reads_only_uploads(site, source_root):
    (source_root / "mail.csv").write_bytes(TABLE)

    answer = site.client.post("/api/uploads/preview", json={"source": "mail.csv"})

    assert "no such upload" in answer.json()["detail"]
    assert "no such upload" in preview(site, TABLE, options={"truth": "mail.csv"})["problem"]


def test_predictions_are_read_against_their_project_and_a_choice_answers_its_question(site):
    site.complete_table("p", SENTIMENTS)
    asked = {"as_predictions": True, "project_id": "p", "labeler": "bert"}

    question = preview(site, OTHER_VOCABULARY, **asked)
    answered = preview(site, OTHER_VOCABULARY, options=question["choices"][0]["options"], **asked)

    assert "LABEL_0" in question["problem"]
    assert (answered["problem"], answered["labels"]) == (None, len(OTHER_VOCABULARY) - 1)
    assert (site.store.runs.count("p"), site.store.versions.page("p")) == (1, [])


def test_a_source_is_counted_with_its_predictions_and_those_that_its_project_has(site):
    site.complete_table("p", TABLE.decode().splitlines())
    site.predict("p", "old", ["spam", "ham"])
    new = {"source": site.upload("m.csv", ["id,answer", "1,spam"])}

    found = preview(site, TABLE, project_id="p", predictions={"ana": new})

    assert {labeler["id"] for labeler in found["labelers"]} == {"ana", "bo", "old"}
    assert (found["replaced"], found["labels"]) == (["ana"], 1 + 2 + 2)


def test_a_preview_says_how_many_items_each_file_was_joined_to(site):
    site.complete_table("p", SENTIMENTS)
    some = [line.rpartition(",")[0] for line in SENTIMENTS[1:31]]
    predictions = ["id,answer", *some, "99,positive"]
    beside = {"m": {"source": site.upload("m.csv", predictions)}}
    truth = site.upload("truth.csv", ["id,answer", *some])
    answers = ["id,ana", *(line.rpartition(",")[0] for line in SENTIMENTS[1:])]

    stored = preview(site, predictions, as_predictions=True, project_id="p")["joined"]
    in_draft = preview(site, SENTIMENTS, predictions=beside)["predictions"]["m"]["joined"]
    of_truth = preview(site, answers, options={"truth": truth})["truth"]["joined"]

    assert stored == in_draft == of_truth
    assert stored == {"items": 30, "of": 40, "only_reviewed": False, "unit": "row"}


TEXTS = ["text,reviewer,ana", *(f"Ticket {n},{'ab'[n % 2]},{'ab'[n % 2]}" for n in range(12))]
BY_TEXT = ["text,answer", *(f"Ticket {n},{'ab'[n % 2]}" for n in reversed(range(12)))]


@pytest.fixture(params=[True, False], ids=["with text", "without text"])
def store_text(request, monkeypatch):
    monkeypatch.setenv("LABELSCORE_STORE_TEXT", str(request.param))


@pytest.mark.parametrize("options", [{}, {"join": "text"}, {"id_column": "nope"}], ids=str)
@pytest.mark.parametrize("is_stored", [True, False], ids=["stored", "in the same draft"])
def test_a_preview_of_predictions_ends_as_their_job_does(store_text, site, options, is_stored):
    if is_stored:
        site.complete_table("p", TEXTS)
        found = preview(site, BY_TEXT, as_predictions=True, project_id="p", options=options)
    else:
        model = {"source": site.upload("mail.csv", BY_TEXT), "options": options}
        found = preview(site, TEXTS, name="p.csv", predictions={"model": model})
        site.send(type="project.completed", project_id="p", source=site.upload("p.csv", TEXTS))
    event = {"labeler": "model", "predictions": site.upload("mail.csv", BY_TEXT)}

    job_id = site.send(type="agent.finished", project_id="p", options=options, **event)
    site.work()

    job = site.store.jobs.get(job_id)
    assert job.error == (found["problem"] and f"The predictions of 'model': {found['problem']}")
    assert [choice.model_dump() for choice in job.choices] == found["choices"]


def test_no_preview_outlives_its_upload(site):
    source = site.upload("mail.csv", TABLE)
    site.client.post("/api/uploads/preview", json={"source": source}).raise_for_status()
    site.send(type="project.completed", project_id="p", source=source)
    site.work()

    site.post("/projects/p/delete")

    answer = site.client.post("/api/uploads/preview", json={"source": source})
    assert "no such upload" in answer.json()["detail"]


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(previewing, "MEMORY_BYTES", 1024 * 1024)


def test_a_file_that_needs_too_much_memory_is_not_called_unsound(little_memory, site):
    found = preview(site, TABLE)

    assert "more than 1 MiB of memory" in found["unchecked"]
    assert found["problem"] is None
