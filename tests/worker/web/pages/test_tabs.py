from html import unescape

import pytest

from labelscore.analysis import catalog
from tests.support.page import (
    TABS,
    awkward_project,
    many_classes_project,
    reviews_project,
    spans_project,
    yes_and_no,
)
from tests.support.waiting import wait_until
from worker.web.pages.address import project_path

RELEASED_TABS = (*TABS, "matrix", "items")
OTHER_TABS = ("versions", "options", "review", "upload", "corrections")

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
        for tab in {*RELEASED_TABS, *OTHER_TABS, *catalog.names()} - {"ranking"}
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


def final_text(site, project_id, **parameters):
    assert final_status(site, project_id, **parameters) == 200
    return unescape(site.client.get(project_path(project_id), params=parameters).text)


def test_forms_on_spans_call_the_plain_f1_macro(site):
    site.complete(spans_project())

    assert 'for="field-min_f1">Macro F1<' in final_text(site, "news", tab="gate")
    for tab in ("labelers", "compare"):
        assert 'value="f1" >Macro F1<' in final_text(site, "news", tab=tab)


def test_a_picture_is_offered_only_where_there_is_one(site):
    site.complete(reviews_project())

    assert "SVG picture" in final_text(site, "reviews", question="stars")
    assert "SVG picture" not in final_text(site, "reviews", question="aspects")
    assert "SVG picture" not in final_text(site, "reviews", question="aspects", tab="confidence")


def test_the_documents_tab_says_which_questions_it_counts(site):
    site.complete(reviews_project())

    assert "It leaves out 'aspects', 'stars'." in final_text(site, "reviews", tab="documents")
    ratings = final_text(site, "reviews", tab="documents", question="stars")
    assert "It leaves out 'stars'." in ratings
    assert "0 documents" not in ratings


def test_a_version_that_skipped_a_slice_is_not_called_removed(site):
    answers = list(enumerate(yes_and_no(20)))
    lines = [f"{row},{'en' if row < 14 else 'de'},{one},{one}" for row, one in answers]
    site.complete_table("p", ["id,lang,reviewer,rater", *lines])
    for rows in (20, 14):
        site.predict("p", "llm", [{"id": row, "label": one} for row, one in answers[:rows]])

    text = final_text(site, "p", tab="runs", where="lang=de")

    assert "llm now has none of these items" in text
