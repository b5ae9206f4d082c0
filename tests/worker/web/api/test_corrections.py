import csv
import io

import pytest

from tests.support.site import READ_TOKEN

TABLE = ["id,reviewer,model", "007,yes,no", "=b,yes,no", "c,no,no"]
ROUTE = "/api/projects/p/corrections"


def correct(site, **body):
    response = site.client.post(ROUTE, json=body)
    site.work()
    return response


def right(site):
    return site.get("/projects/p/metrics")["scores"]["correct"]


def test_decisions_are_saved_listed_downloaded_and_withdrawn(site):
    site.complete_table("p", TABLE)
    decisions = [{"id": "007", "answer": "no"}, {"id": "=b", "answer": "no"}]
    saved = correct(site, corrections=decisions)

    assert (saved.status_code, right(site), site.get("/projects/p/runs")["total"]) == (202, 3, 2)
    assert site.get("/projects/p/changes")["truth_changed"]
    site.client.post("/api/projects/p/withdraw-corrections", json={"numbers": [2]})
    site.work()
    listed = site.get("/projects/p/corrections")["items"]
    assert [(one["id"], one["state"]) for one in listed] == [
        ("=b", "withdrawn"),
        ("007", "applied"),
    ]
    [row] = csv.DictReader(io.StringIO(site.client.get(f"{ROUTE}.csv").content.decode("utf-8-sig")))
    assert (row["id"], row["old"], row["new"], right(site)) == ("007", "yes", "no", 2)
    assert row["time"][:19] == listed[1]["created_at"][:19]


def test_a_downloaded_list_of_errors_is_uploaded_again(site):
    site.complete_table("p", TABLE)
    errors = site.client.get("/api/projects/p/errors.csv").content
    correct(site, source=site.upload("e.csv", errors))
    assert (right(site), site.get("/projects/p/corrections")["total"]) == (1, 0)

    correct(site, source=site.upload("e.csv", errors.replace(b"yes,no,,", b"yes,no,no,")))
    # The first file, whose labels are now out of date, does not bring them back.
    correct(site, source=site.upload("e.csv", errors))
    assert right(site) == 3


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (
            {"corrections": [{"id": "c", "answer": "no"}, {"id": "d", "answer": "no"}]},
            "correction 2",
        ),
        ({"corrections": [{"id": "c", "answer": "nope"}]}, "Did you mean 'no'"),
        ({"corrections": [{"id": "c"}]}, "answer"),
        ({}, "Give either"),
    ],
)
def test_bad_decisions_are_refused_at_once(site, body, said):
    site.complete_table("p", TABLE)
    refused = correct(site, **body)

    assert refused.is_client_error
    assert said in refused.text
    assert site.get("/jobs")["total"] == 1


def test_an_unknown_project_or_number_is_not_found(site):
    assert correct(site, source="c.csv").status_code == 404
    site.complete_table("p", TABLE)
    withdrawn = site.client.post("/api/projects/p/withdraw-corrections", json={"numbers": [1]})
    assert withdrawn.status_code == 404


@pytest.mark.parametrize("token", ["correct-horse-battery"])
def test_the_read_token_lists_corrections_and_changes_none(token, site):
    site.complete_table("p", TABLE)
    site.client.headers["Authorization"] = f"Bearer {READ_TOKEN}"
    withdrawn = site.client.post("/api/projects/p/withdraw-corrections", json={"numbers": "all"})

    assert correct(site, corrections=[{"id": "c", "answer": "yes"}]).status_code == 403
    assert (withdrawn.status_code, site.get("/projects/p/corrections")["total"]) == (403, 0)
