"""The gate, the weak slices and the people's agreement reach JSON, Python and a remote agent."""

import json

import pytest
from jsonschema import validate

from labelscore import score
from labelscore.models.remarks import Findings
from schemas.published import json_schema
from tests.support.analysis import every_kind_project
from tests.support.page import yes_and_no

# The model is wrong on half of the German rows.
COLUMNS = {
    "reviewer": yes_and_no(200),
    "ann": yes_and_no(200, 2),
    "ben": yes_and_no(200),
    "model": yes_and_no(200, 40),
    "lang": ["de"] * 80 + ["en"] * 120,
}
AGREEMENT = "answer: 'ann', 'ben' give each other's answer on 99.0% of the rows that they share"


@pytest.fixture
def table(tmp_path):
    rows = [COLUMNS, *zip(*COLUMNS.values(), strict=True)]
    (tmp_path / "t.csv").write_text("\n".join(map(",".join, rows)))
    return tmp_path / "t.csv"


@pytest.mark.parametrize("intervals", [False, True])
def test_json_holds_what_the_report_finds(labelscore, table, intervals):
    flags = ["--fail-under", "f1=0.9", "--format", "json", *["--intervals"] * intervals]

    printed = json.loads(labelscore("score", table, *flags, status=1).stdout)
    in_python = score(table, fail_under=["f1=0.9"], intervals=intervals).to_dict()

    validate(printed, json_schema("result"))
    [weak], [agreed] = printed["weak_slices"], printed["peoples_agreement"]
    assert printed["gate"]["summary"] == "Gate failed for 'model'. No shortfall for 'ann', 'ben'."
    assert (weak["labeler"]["id"], weak["id"], weak["score"]) == ("model", "lang=de", 0.5)
    assert agreed.startswith(AGREEMENT)
    assert in_python | {"run": None} == printed | {"run": None}


def test_json_leaves_out_what_has_nothing_to_say(table):
    fields = score(table, labeler="ben").to_dict()

    assert fields.keys().isdisjoint(Findings.model_fields)


def test_with_no_reviewer_json_holds_the_agreement(labelscore, table):
    flags = ["--agreement", "--score-column", "ann", "--score-column", "ben"]
    table.write_text("\n".join(line.partition(",")[2] for line in table.read_text().splitlines()))

    assert labelscore.json("score", table, *flags)["peoples_agreement"][0].startswith(AGREEMENT)


def test_pythons_report_gives_the_gate_of_the_scoring_call():
    project = every_kind_project()
    evaluation = score(project, fail_under=["f1=0.99"], labeler="ann")

    assert "Gate failed for 'ann'." in str(evaluation)
    # A rating has no F1, so the gate is then that of the whole run.
    assert "filters do not change it" in evaluation.filter(question="stars").to_markdown()
