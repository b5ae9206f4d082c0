"""What the server does with the upload form, whatever a browser makes of it."""

import pytest

from tests.support.page import SENTIMENTS, answers_project
from worker.web import preview
from worker.web.pages.files import File

TABLE = ["id,reviewer,ana", "1,a,a", "2,a,A1", "3,b,b", "4,b,a"]
PREDICTIONS = ["id,answer", "1,a", "2,a", "3,b", "4,b"]


def send(site, files, **form):
    """Post the form with these files, each a name and its lines, and run any jobs."""
    addresses = [site.upload(name, lines) for name, lines in files.items()]
    answer = site.client.post("/new", data={"file": addresses, **form})
    site.work()
    return answer


def right(site):
    result = site.store.runs.load("p").result()
    return {labeler.id: labeler.scores.correct for labeler in result.by_labeler}


@pytest.mark.parametrize(
    ("files", "form", "confirmation"),
    [
        ({"new.csv": TABLE}, {"name": "p"}, "project:p"),
        ({"p.csv": TABLE}, {}, "project:p"),
        ({"ana.csv": PREDICTIONS}, {"project": "p"}, "labeler:ana"),
        ({"bert.csv": PREDICTIONS}, {"project": "p"}, "predictions:bert"),
        ({"other.csv": TABLE, "ana.csv": PREDICTIONS}, {}, "labeler:ana"),
    ],
    ids=["a typed name", "a file's name", "a person", "a model", "a person in a new project"],
)
def test_nothing_is_replaced_until_that_very_thing_is_confirmed(site, files, form, confirmation):
    site.complete_table("p", TABLE)
    site.predict("p", "bert", ["a", "a", "a", "a"])

    refused = send(site, files, **form, replaces="project:another")
    assert (refused.status_code, site.store.jobs.count()) == (409, 2)
    assert f'name="replaces" value="{confirmation}" required' in refused.text

    send(site, files, **form, replaces=confirmation)
    assert [job.state for job in site.store.jobs.page()] == ["done"] * 3


def test_predictions_are_confirmed_if_their_source_is_too_large_to_check(site, monkeypatch):
    monkeypatch.setattr(preview, "_LARGEST_BYTES", 10)

    refused = send(site, {"p.csv": TABLE, "ana.csv": PREDICTIONS})

    assert 'value="possible_labeler:ana"' in refused.text
    assert site.store.jobs.count() == 0


def test_a_corrected_file_keeps_the_projects_options_and_name_unless_told_otherwise(site):
    site.complete_table("p", TABLE, map={"A1": "a"}, match="overlap", name="Tickets")
    form = {"name": "p", "replaces": "project:p"}

    send(site, {"new.csv": TABLE}, **form, ignore_class="b")
    assert right(site) == {"ana": 2}
    run = site.store.runs.summary("p")
    assert (run.options.match, site.store.projects.get("p").name) == ("overlap", "Tickets")

    send(site, {"new.csv": TABLE}, **form, keep="false")
    assert site.store.runs.summary("p").options.map == {}


def test_a_corrected_file_keeps_the_options_of_labels_that_could_not_be_scored(site):
    site.send(type="project.completed", project_id="p", source="x", options={"map": {"A1": "a"}})
    site.work()

    send(site, {"new.csv": TABLE}, name="p", replaces="project:p")

    assert right(site) == {"ana": 3}


def test_each_models_corrected_predictions_keep_its_own_options(site):
    site.complete_table("p", TABLE)
    files = {
        "one.csv": ["id,said,note", "1,x,q", "2,x,r", "3,y,s", "4,y,t"],
        "two.csv": ["id,answer", "1,y", "2,y", "3,x", "4,x"],
    }
    one, two = (File(site.upload(*file), "predictions", "") for file in files.items())
    chosen = one.in_form({"map": ["x=a", "y=b"], "answer_column": "said", "version": "v1"})
    send(site, files, project="p", **chosen, **two.in_form({"map": ["x=b", "y=a"]}))
    corrected = {name: lines[:-1] for name, lines in files.items()}

    send(site, corrected, project="p", replaces=["predictions:one", "predictions:two"])

    assert right(site) == {"ana": 2, "one": 3, "two": 3}
    assert len(site.store.versions.page("p", "one")) == 2


def test_a_draft_with_an_open_question_or_a_problem_is_not_sent(site):
    site.complete_table("p", SENTIMENTS)

    answer = send(site, {"m.csv": ["nothing to read"]}, project="p")

    assert answer.headers["location"].startswith("/new?")
    assert site.store.jobs.count() == 1


def test_a_deletion_says_beforehand_that_a_shared_upload_stays(site):
    send(site, {"t.csv": TABLE}, name="p")
    assert "stays" not in site.client.get("/delete/p").text

    send(site, {"t.csv": TABLE}, name="other")

    assert "1 uploaded file stays" in site.client.get("/delete/p").text


@pytest.mark.parametrize("action", ["delete", "remove-predictions"])
def test_nothing_is_deleted_without_confirmation(site, action):
    site.complete(answers_project(["yes"], ana=["yes"]))
    site.predict("p", "bert", {"documents": [{"id": "d", "answers": {"q": ["yes"]}}]})

    answer = site.client.post(f"/{action}/p")

    assert answer.headers["location"] == f"/{action}/p"
    assert right(site) == {"ana": 1, "bert": 1}


def test_a_file_with_other_items_is_offered_as_a_batch_before_it_replaces_anything(site):
    site.complete_table("p", TABLE)
    week2 = {"week2.csv": ["id,reviewer,ana", "5,a,a", "6,b,b"]}

    refused = send(site, week2, name="p")
    assert refused.status_code == 409
    assert refused.text.index("batch=week2") < refused.text.index('name="replaces"')

    send(site, week2, name="p", batch="week2")
    assert right(site) == {"ana": 4}
    assert 'value="batch:week2"' in send(site, week2, name="p", batch="week2").text
    assert 'value="batches:p"' in send(site, week2, name="p", replace_batches="true").text


def test_batches_are_listed_and_removed_on_the_page_and_in_the_api(site):
    for week in (1, 2, 3):
        lines = ["id,reviewer,ana", f"{week}1,a,a", f"{week}2,b,b"]
        send(site, {"export.csv": lines}, name="p", batch=f"<week{week}>")
    assert "&lt;week2&gt;" in site.client.get("/batches/p").text

    site.client.post("/batches/p", data={"batch": "<week2>"})
    site.client.post("/api/projects/p/remove-batch", params={"batch": "<week3>"})

    listed = site.client.get("/api/projects/p/batches").json()["items"]
    assert [(one["name"], one["items"]) for one in listed] == [("<week1>", 2)]
    assert right(site) == {"ana": 2}
