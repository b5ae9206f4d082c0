import pytest

from labelscore.analysis import catalog
from tests.support.page import TABS, awkward_project, many_classes_project, reviews_project
from tests.support.waiting import wait_until
from worker.web.pages.address import project_path

RELEASED_TABS = (*TABS, "matrix", "items")

NOTHING_IN_COMMON = {
    "id": "apart",
    "label_sets": [{"id": "ner"}],
    "documents": [
        {"id": "d1", "reviewer": {"spans": {"ner": [[0, 1, "A"]]}}, "labelers": {"a": {}}},
        {"id": "d2", "reviewer": {}, "labelers": {"b": {}}},
    ],
}


def final_status(site, project_id, **parameters):
    """A tab's status, once it no longer shows progress."""

    def status():
        code = site.client.get(project_path(project_id), params=parameters).status_code
        return code != 202 and code

    return wait_until(status)


@pytest.mark.parametrize(
    ("project", "matrix"),
    [
        (many_classes_project(documents=0), "question:intent"),
        (many_classes_project(), "question:intent"),
        (awkward_project(), "label_set:ner"),
        (NOTHING_IN_COMMON, "label_set:ner"),
        (reviews_project(), "question:sentiment"),
    ],
    ids=["no documents", "no text", "one labeler", "nothing in common", "every kind"],
)
def test_every_tab_is_shown_when_there_is_little_or_nothing_to_list(site, project, matrix):
    site.complete(project)
    site.complete(project)
    view = {"matrix": matrix, "min_f1": 50, "intervals": True}

    statuses = {
        (tab, page): final_status(site, project["id"], tab=tab, page=page, **view)
        for tab in {*RELEASED_TABS, "versions", "options", *catalog.names()} - {"ranking"}
        for page in (1, 999)
    }

    assert statuses == dict.fromkeys(statuses, 200)


@pytest.mark.parametrize("question", ["aspects", "stars"])
def test_every_tab_is_shown_for_several_answers_and_for_ratings(site, question):
    site.complete(reviews_project())

    statuses = {tab: final_status(site, "reviews", tab=tab, question=question) for tab in TABS}

    assert statuses == dict.fromkeys(TABS, 200)


def test_a_messages_flags_become_controls_and_its_names_stay_text(site):
    site.complete_table("p", ["<b>,other", "yes,no"])

    html = site.client.get("/projects/p").text

    assert "with “Reviewer”" in html
    assert "&#39;&lt;b&gt;&#39;" in html
    assert "`" not in html


def test_a_run_that_does_not_exist_is_not_replaced_by_the_latest(site):
    site.complete(many_classes_project())

    assert site.client.get("/projects/intents?run=0").status_code == 404
