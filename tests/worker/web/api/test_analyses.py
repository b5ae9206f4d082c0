import pytest

from labelscore.analysis.compare import compare
from labelscore.analysis.gate import check_gate
from labelscore.analysis.items import list_items
from labelscore.analysis.ranking import rank
from labelscore.analysis.span_errors import break_down
from labelscore.analysis.suspects import list_suspects
from labelscore.models.results import Filters
from tests.support.page import spans_project

PAGE = {"limit": 2, "offset": 1}
PAIR = {"a": "large-model", "b": "gazetteer", "metric": "recall"}


@pytest.mark.parametrize(
    ("route", "analyse", "parameters"),
    [
        ("items", list_items, {"truth": "ORG", "predicted": "", **PAGE}),
        ("items", list_items, {"kind": "wrong_boundary", **PAGE}),
        ("span-errors", break_down, {}),
        ("ranking", rank, {"metric": "precision"}),
        ("comparison", compare, PAIR | PAGE),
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

    gate = site.get("/projects/news/gate", fail_under=["f1=0.8", "recall=0.5"])

    expected = check_gate(site.store.runs.load("news").result(), {"f1": 0.8, "recall": 0.5})
    assert gate == expected.model_dump(mode="json")
    assert not gate["passed"]
    assert site.get("/projects/news/gate", fail_under="f1=0.8", labeler="large-model")["passed"]


def test_changes_are_since_the_run_before(site):
    site.complete(spans_project())
    site.complete(spans_project(), match="overlap")

    changes = site.get("/projects/news/changes")

    assert (changes["since"]["id"], changes["options"]) == (1, ["match"])
    assert site.get("/projects/news/changes", run=1) is None
