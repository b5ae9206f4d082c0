"""What the Review tab offers, and what its forms refuse."""

import re
from html import unescape

import pytest

from tests.support.site import READ_TOKEN
from tests.support.waiting import wait_until

STEPS = ("sample", "upload", "estimate", "suspects", "export", "corrections")
ROWS = ["id,reviewer,ann,bo", "a,cat,dog,dog", "b,dog,dog,dog", "c,cat,cat,cat", "d,,cat,dog"]


def shown(site, **parameters):
    """A tab's HTML, once nothing on it is being worked out."""

    def finished():
        html = site.client.get("/projects/p", params=parameters).raise_for_status().text
        return 'id="working"' not in html and html

    return wait_until(finished)


def decisions(site, choice, other=""):
    """The form that makes this choice for every suspect on the first page."""
    form = {}
    for key, item in re.findall(r'name="item\.(\w+)" value="(.*?)"', shown(site, tab="suspects")):
        form |= {f"item.{key}": unescape(item), f"choice.{key}": choice, f"other.{key}": other}
    assert form
    return form


def final_labels(site):
    return [one["answer"] for one in site.get("/projects/p/export")["items"]]


@pytest.mark.parametrize("token", ["for-writing-too"])
def test_the_read_token_sees_every_step_and_can_change_nothing(site, token):
    site.complete_table("p", ROWS)
    site.client.headers["Authorization"] = f"Bearer {token}"
    form = decisions(site, "change")
    site.client.post("/review/p", data={"file": site.upload("r.csv", ["id,answer", "d,cat"])})
    site.work()
    site.client.headers["Authorization"] = f"Bearer {READ_TOKEN}"

    for step in STEPS:
        offered = re.findall(r'type="(?:radio|file)"|name="number"|Withdraw', shown(site, tab=step))
        assert not offered, step
    assert "1 suspect" in shown(site, tab="suspects")
    for route in ("review", "decisions", "withdraw"):
        assert site.client.post(f"/{route}/p", data=form | {"number": 1}).status_code == 403
    assert site.store.jobs.count() == 2


def test_another_site_cannot_send_any_of_the_forms(site):
    site.complete_table("p", ROWS)
    form, headers = decisions(site, "change"), {"Sec-Fetch-Site": "cross-site"}

    for route in ("review", "decisions", "withdraw"):
        assert site.client.post(f"/{route}/p", data=form, headers=headers).status_code == 403
    assert site.store.jobs.count() == 1


@pytest.mark.parametrize(
    ("choice", "other", "status", "reason"),
    [
        ("other", "cow", 409, "has no class 'cow'"),
        ("other", "", 409, "no label is given"),
        ("perhaps", "", 422, "not sent by the page"),
    ],
)
def test_a_bad_decision_is_explained_and_saves_nothing(site, choice, other, status, reason):
    site.complete_table("p", ROWS)

    answer = site.client.post("/decisions/p", data=decisions(site, choice, other))

    assert (answer.status_code, site.store.jobs.count()) == (status, 1)
    assert reason in unescape(answer.text)


def test_decisions_wait_while_newer_labels_are_being_scored(site):
    site.complete_table("p", ROWS)
    form = decisions(site, "change")
    site.send(type="project.completed", project_id="p", source="table.csv")

    assert "is being scored again" in site.client.post("/decisions/p", data=form).text
    site.work()
    assert site.client.post("/decisions/p", data=form).status_code == 303


@pytest.mark.parametrize(
    ("first", "rest", "reason"),
    [
        ("id", ["z,cat,dog,dog"], "no longer in the project"),
        ("text", ["Another text,cat,dog,dog"], "Another item is in its place"),
    ],
)
def test_a_decision_is_not_applied_to_another_item(site, first, rest, reason):
    header, agreed = f"{first},reviewer,ann,bo", "The second text,dog,dog,dog"
    site.complete_table("p", [header, "The first text,cat,dog,dog", agreed])
    form = decisions(site, "change")
    site.complete_table("p", [header, *rest, agreed])

    answer = site.client.post("/decisions/p", data=form)

    assert answer.status_code == 409
    assert reason in answer.text


@pytest.mark.parametrize(("choice", "classes"), [("keep", ["LOC", "ORG"]), ("change", ["LOC"])])
def test_settling_a_span_spares_another_at_the_same_place(site, choice, classes):
    theirs = {"spans": {"ner": [[0, 4, "LOC"]]}}
    reviewer = {"spans": {"ner": [[0, 4, "LOC"], [0, 4, "ORG"]]}}
    document = {"id": "d", "text": "Oslo", "reviewer": reviewer}
    document["labelers"] = {"ann": theirs, "bo": theirs}
    site.complete({"id": "p", "label_sets": [{"id": "ner"}], "documents": [document]})

    site.client.post("/decisions/p", data=decisions(site, choice))
    site.work()

    assert site.store.runs.count("p") == 2
    assert sorted(span["label"] for span in final_labels(site)[0]) == classes


def test_a_review_must_be_one_upload(site):
    site.complete_table("p", ROWS)

    for files in ([], ["table.csv"], [site.upload(name, ["id,answer"]) for name in "ab"]):
        assert site.client.post("/review/p", data={"file": files}).is_client_error
    assert site.store.jobs.count() == 1


def test_a_margin_is_typed_in_points(site):
    rows = [f"{row},{'ab'[row % 2]},0.{row % 40 + 55}" for row in range(200)]
    site.complete_table("p", ["id,model,model_confidence", *rows], agreement=True)

    assert "Choose rows</title>" in shown(site).replace(" · labelscore", "")
    assert "margin=0.01" in shown(site, tab="sample", margin=1)
    assert "For 2%, type 2." in shown(site, tab="sample", margin=0.02)
