import csv
import io

import openpyxl
import pytest

from labelscore.analysis import catalog
from labelscore.analysis.mistakes.items import list_items
from labelscore.analysis.mistakes.span_errors import break_down
from labelscore.analysis.mistakes.suspects import list_suspects
from labelscore.analysis.verdicts.compare import compare
from labelscore.analysis.verdicts.gate import apply_gate
from labelscore.analysis.verdicts.ranking import rank
from labelscore.analysis.verdicts.thresholds import parse_thresholds
from labelscore.models.results import Filters
from tests.support.page import rows_project, spans_project

PAGE = {"limit": 2, "offset": 1}
PAIR = {"a": "large-model", "b": "gazetteer", "metric": "recall"}


@pytest.mark.parametrize(
    ("route", "analyse", "parameters"),
    [
        ("items", list_items, {"truth": "ORG", "predicted": "", **PAGE}),
        ("items", list_items, {"kind": "wrong_boundary", **PAGE}),
        ("span-errors", break_down, {}),
        ("ranking", rank, {"metric": "precision"}),
        ("compare", compare, PAIR | PAGE),
        ("suspects", list_suspects, PAGE),
    ],
)
def test_an_analysis_follows_its_parameters_after_the_source_is_gone(
    site, source_root, route, analyse, parameters
):
    site.complete(spans_project())
    (source_root / "project.json").unlink()

    found = site.get(f"/projects/news/{route}", label_set="entities", **parameters)

    expected = analyse(site.store.runs.load("news"), Filters(label_set=["entities"]), **parameters)
    assert found == expected.model_dump(mode="json")


def test_the_gate_names_who_falls_short(site):
    site.complete(spans_project())
    thresholds = ["f1=0.8", "recall=0.5"]

    gate = site.get("/projects/news/gate", fail_under=thresholds)

    expected = apply_gate(site.store.runs.load("news"), Filters(), parse_thresholds(thresholds))
    assert gate == expected.model_dump(mode="json")
    assert not gate["passed"]
    assert site.get("/projects/news/gate", fail_under="f1=0.8", labeler="large-model")["passed"]


def test_changes_are_since_the_run_before(site):
    site.complete(spans_project())
    site.complete(spans_project(), match="overlap")

    changes = site.get("/projects/news/changes")

    assert (changes["since"]["id"], changes["options"]) == (1, ["match"])
    assert site.get("/projects/news/changes", run=1) is None


def test_every_analysis_has_a_typed_route_and_a_download(site):
    paths = site.get("/openapi.json")["paths"]

    for name in catalog.names():
        route = paths[f"/api/projects/{{project_id}}/{name}"]["get"]
        file = paths[f"/api/projects/{{project_id}}/{name}.{{format}}"]["get"]
        expected = {"run", *Filters.model_fields, *catalog.load(name).parameters.model_fields}
        assert "$ref" in route["responses"]["200"]["content"]["application/json"]["schema"]
        for described in (route, file):
            assert expected <= {parameter["name"] for parameter in described["parameters"]}


def test_a_download_holds_the_whole_list_under_the_filters(site):
    site.complete(rows_project())
    listed = site.get("/projects/tickets/errors", labeler="keyword-rules")

    def download(format):
        path = f"/api/projects/tickets/errors.{format}?labeler=keyword-rules"
        answer = site.client.get(path).raise_for_status()
        name = f"labelscore-tickets-run-1-filtered-errors.{format}"
        assert answer.headers["content-disposition"] == f'attachment; filename="{name}"'
        return answer

    rows = list(csv.DictReader(io.StringIO(download("csv").content.decode("utf-8-sig"))))
    sheets = openpyxl.load_workbook(io.BytesIO(download("xlsx").content))
    assert len(listed["items"]) == 50 < listed["total"]
    assert len(rows) == len(download("json").json()["items"]) == listed["total"]
    assert {row["labeler"] for row in rows} == {"keyword-rules"}
    assert listed["total"] + 1 in [sheet.max_row for sheet in sheets]
    assert "keyword-rules" in download("html").text


def test_a_download_that_holds_part_of_a_list_says_so_in_its_name(site):
    site.complete(rows_project())

    answer = site.client.get("/api/projects/tickets/errors.csv?limit=5")

    assert answer.headers["content-disposition"].endswith('-errors-first-5.csv"')


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("compare?a=small-model", "The parameter 'b' is missing."),
        ("errors?limit=many", "The parameter 'limit' must be a whole number, but is 'many'."),
        ("errors?limit=1001", "The parameter 'limit' must be at most 1000, but is '1001'."),
        (
            "errors.pdf",
            "The parameter 'format' must be 'json', 'csv', 'xlsx', 'html' or 'svg', but is",
        ),
        ("errors.csv?knd=missed", "Unknown parameter 'knd'. Did you mean 'kind'"),
    ],
)
def test_a_bad_parameter_is_explained_in_plain_words(site, path, message):
    site.complete(rows_project())

    answer = site.client.get(f"/api/projects/tickets/{path}")

    assert answer.status_code == 422
    assert answer.json()["detail"].startswith(message)


def test_every_analysis_answers_and_downloads_in_every_format(site):
    project = rows_project()
    for document in project["documents"]:
        model = document["labelers"]["small-model"]
        model["confidence"] = {key: [0.9] * len(rows) for key, rows in model["answers"].items()}
        document["labelers"]["twin"] = document["reviewer"]
    site.complete(project)
    needed = {
        "alt-test": {"model": "small-model", "question": "tone"},
        "compare": {"a": "small-model", "b": "large-model"},
        "feedback": {"of": "small-model"},
        "gate": {"fail_under": "f1=0.9"},
    }

    for name in catalog.names():
        for ending in ("", ".json", ".csv", ".xlsx", ".html"):
            path = f"/api/projects/tickets/{name}{ending}"
            answer = site.client.get(path, params=needed.get(name))
            assert answer.status_code == 200, f"{path}: {answer.text}"


def test_the_final_labels_download_as_a_bare_table_with_every_row(site):
    site.complete(rows_project())
    listed = site.get("/projects/tickets/export")

    lines = site.client.get("/api/projects/tickets/export.jsonl?limit=5").raise_for_status()
    workbook = site.client.get("/api/projects/tickets/export.xlsx").content

    [sheet] = openpyxl.load_workbook(io.BytesIO(workbook))
    assert len(lines.text.splitlines()) == sheet.max_row - 1 == listed["total"] > 50
    assert lines.headers["content-disposition"].endswith('tickets-run-1-export.jsonl"')
    assert site.client.get("/api/projects/tickets/errors.parquet").status_code == 422


def test_the_page_offers_conll_only_for_spans(site):
    site.complete(rows_project())
    site.complete(spans_project())

    rows, spans = (
        site.client.get(f"/projects/{id_}?tab=export").text for id_ in ("tickets", "news")
    )

    assert "/export.parquet" in rows
    assert "/export.conll" not in rows
    assert "/export.conll" in spans
