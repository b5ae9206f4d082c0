import pytest

from labelscore.analysis.gate import check_gate, parse_thresholds
from labelscore.errors import InputError
from labelscore.models.results import Filters
from tests.support.analysis import rows_project, spans_project


def failures(result, *thresholds):
    gate = check_gate(result, parse_thresholds(thresholds))
    assert gate.passed == (not gate.shortfalls)
    return [shortfall.message for shortfall in gate.shortfalls]


def test_each_selected_labeler_is_tested_and_not_the_pool(evaluated):
    scored_run = evaluated(rows_project("AAAA", good="AAAA", poor="AABB"))

    assert failures(scored_run.result(), "accuracy=0.7") == [
        "'poor' has accuracy 50.0%, under 70%."
    ]
    assert failures(scored_run.result(Filters(labeler=["good"])), "accuracy=0.7") == []


def test_a_score_at_its_threshold_passes_and_one_just_under_shows_why(evaluated):
    result = evaluated(rows_project("AAA", model="AAB")).result()

    assert failures(result, f"accuracy={2 / 3}") == []
    assert failures(result, "accuracy=0.6667") == ["'model' has accuracy 66.667%, under 66.67%."]


def test_a_null_score_fails_even_a_threshold_of_zero(evaluated):
    result = evaluated(spans_project([{"reviewer": [], "model": []}])).result()

    assert failures(result, "f1=0") == ["'model' has no F1, since nothing was counted."]


def test_no_labeler_at_all_fails(evaluated):
    assert failures(evaluated(rows_project("AB")).result(), "f1=0") == [
        "There is no labeler to test."
    ]


def test_missing_part_of_the_project_fails_unless_coverage_allows_it(evaluated):
    project = rows_project("ABAB", per_document=2, model="ABAB")
    project["documents"][1]["labelers"] = {}
    result = evaluated(project).result()

    assert "covers only 50.0%" in failures(result, "f1=0.9")[0]
    assert failures(result, "f1=0.9", "coverage=0.5") == []
    assert failures(result, "coverage=0.6") == ["'model' has coverage 50.0%, under 60%."]


def test_thresholds_are_read_as_people_type_them():
    found = parse_thresholds(["Micro-F1 = .8", "f1=0.9", "f1=0.5"])

    assert found == {"micro_f1": 0.8, "f1": 0.9}


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("f1=85", "For 85%, write f1=0.85"),
        ("f1=nan", "not from 0 to 1"),
        ("f1=-0.1", "not from 0 to 1"),
        ("0.85", "such as f1=0.85"),
        ("f1=85%", "such as f1=0.85"),
        ("acuracy=0.5", "Did you mean 'accuracy'"),
    ],
)
def test_a_bad_threshold_says_what_to_write(text, told):
    with pytest.raises(InputError, match=told):
        parse_thresholds([text])
