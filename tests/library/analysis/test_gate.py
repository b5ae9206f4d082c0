import random
from dataclasses import replace

import pytest

from labelscore.analysis.verdicts.gate import apply_gate
from labelscore.analysis.verdicts.thresholds import parse_thresholds
from labelscore.errors import InputError
from labelscore.models.header import Skipped
from labelscore.models.results import Filters
from tests.support.analysis import (
    CLASSES,
    RATING,
    analyse,
    noisy_answers,
    rows_project,
    spans_project,
)


def gate_of(scored_run, *thresholds, no_worse_than=None, strict=False, **filters):
    if strict:
        options = scored_run.run.options.model_copy(update={"strict": True})
        scored_run = replace(scored_run, run=scored_run.run.model_copy(update={"options": options}))
    asked = {"no_worse_than": no_worse_than}
    return apply_gate(scored_run, Filters(**filters), parse_thresholds(thresholds), **asked)


def failures(scored_run, *thresholds, **asked):
    gate = gate_of(scored_run, *thresholds, **asked)
    assert gate.passed == (not gate.shortfalls)
    return [shortfall.message for shortfall in gate.shortfalls]


def test_each_selected_labeler_is_tested_and_not_the_pool(evaluated):
    scored_run = evaluated(rows_project("AAAA", good="AAAA", poor="AABB"))

    assert failures(scored_run, "accuracy=0.7") == ["'poor' has accuracy 50.0%, under 70%."]
    assert failures(scored_run, "accuracy=0.7", labeler=["good"]) == []


def test_a_score_at_its_threshold_passes_and_one_just_under_shows_why(evaluated):
    scored_run = evaluated(rows_project("AAA", model="AAB"))

    assert failures(scored_run, f"accuracy={2 / 3}") == []
    assert failures(scored_run, "accuracy=0.6667") == [
        "'model' has accuracy 66.667%, under 66.67%."
    ]


def test_a_null_score_fails_even_a_threshold_of_zero(evaluated):
    scored_run = evaluated(spans_project([{"reviewer": [], "model": []}]))

    assert failures(scored_run, "f1=0") == ["'model' has no macro F1, since nothing was counted."]


def test_no_labeler_at_all_fails(evaluated):
    assert failures(evaluated(rows_project("AB")), "f1=0") == ["There is no labeler to test."]


def test_missing_part_of_the_project_fails_unless_coverage_allows_it(evaluated):
    project = rows_project("ABAB", per_document=2, model="ABAB")
    project["documents"][1]["labelers"] = {}
    scored_run = evaluated(project)

    assert "covers only 50.0%" in failures(scored_run, "f1=0.9")[0]
    assert failures(scored_run, "f1=0.9", "coverage=0.5") == []
    assert failures(scored_run, "coverage=0.6") == ["'model' has coverage 50.0%, under 60%."]


def test_thresholds_are_read_as_people_type_them():
    found = parse_thresholds(["Micro-F1 = .8", "f1=0.9", "f1=0.5", "mae=2", "MAE=3"])

    assert found == {"micro_f1": 0.8, "f1": 0.9, "mae": 2}
    assert parse_thresholds(["Recall: a:b=c =0.5"]) == {"recall:a:b=c": 0.5}


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("f1=85", "For 85%, write f1=0.85"),
        ("f1=nan", "not from 0 to 1"),
        ("f1=-0.1", "not from 0 to 1"),
        ("0.85", "such as f1=0.85"),
        ("f1=85%", "such as f1=0.85"),
        ("accuracy:spam=0.5", "such as recall:spam=0.9"),
        ("recall:=0.5", "such as recall:spam=0.9"),
        ("recall:spam=90", "write recall:spam=0.9"),
        ("mae=inf", "not 0 or more"),
        ("acuracy=0.5", "Did you mean 'accuracy'"),
    ],
)
def test_a_bad_threshold_says_what_to_write(text, told):
    with pytest.raises(InputError, match=told):
        parse_thresholds([text])


def test_the_summary_names_whom_it_tested(evaluated):
    scored_run = evaluated(rows_project("AAAA", good="AAAA", poor="AABB"))

    assert gate_of(scored_run, "accuracy=0.5").summary == "Gate passed for 'good', 'poor'."
    assert gate_of(scored_run, "accuracy=0.7").summary == (
        "Gate failed for 'poor'. No shortfall for 'good'."
    )


def test_a_labeler_with_none_of_the_selected_documents_has_coverage_zero(evaluated):
    project = rows_project("ABAB", per_document=2, model="ABAB", skipper="ABAB")
    del project["documents"][1]["labelers"]["skipper"]

    gate = gate_of(evaluated(project), "f1=0.5", document=["d1"])

    assert [(one.labeler.id, one.metric, one.found) for one in gate.shortfalls] == [
        ("skipper", "f1", None),
        ("skipper", "coverage", 0),
    ]


@pytest.mark.parametrize(
    ("column", "asked", "passes"),
    [
        ("model", {}, False),
        ("model", {"labeler": ["a"]}, True),
        ("other", {}, True),
        ("other", {"strict": True}, False),
    ],
)
def test_a_skipped_column_is_named_and_fails_if_it_is_a_models(evaluated, column, asked, passes):
    scored_run = evaluated(rows_project("AB", a="AB"))
    skipped = [Skipped(id="b", reason="It shares no class.", column=column)]
    header = scored_run.header.model_copy(update={"skipped": skipped})

    gate = gate_of(replace(scored_run, header=header), "f1=0.9", **asked)

    [said] = gate.notes if passes else [one.message for one in gate.shortfalls]
    assert gate.passed == passes
    assert said.startswith("The column 'b'")


def test_one_refusal_fails_no_gate(evaluated):
    assert failures(evaluated(rows_project("AB" * 100, llm="CB" + "AB" * 99)), "f1=0.99") == []


def test_a_gate_that_one_unused_option_fails_gives_both_figures(evaluated):
    project = rows_project("AB" * 100, llm="CB" + "AB" * 99)
    project["questions"][0]["options"] = list("ABC")
    scored_run = evaluated(project)

    [message] = failures(scored_run, "f1=0.9")

    assert "F1 66.5%, under 90%. It has supported F1 99.7%, over only the reviewer's" in message
    assert failures(scored_run, "supported F1=0.99") == []
    assert failures(scored_run, "supported_f1=0.99") == []


def test_a_threshold_can_be_about_one_class(evaluated):
    scored_run = evaluated(rows_project("AABB", blind="AAAA", fine="AABB"))

    assert failures(scored_run, "recall:a=0.9") == []
    assert failures(scored_run, "recall:B=0.9") == ["'blind' has recall on 'B' 0.0%, under 90%."]
    with pytest.raises(InputError, match="Unknown class 'spam'"):
        gate_of(scored_run, "recall:spam=0.9")


def versions(**errors):
    rng = random.Random(0)
    truth = rng.choices(CLASSES, k=400)
    return rows_project(truth, **{who: noisy_answers(rng, truth, e) for who, e in errors.items()})


def test_only_who_is_worse_than_the_baseline_beyond_chance_fails(evaluated):
    scored_run = evaluated(versions(old=0.1, same=0.1, worse=0.4))

    gate = gate_of(scored_run, no_worse_than="old")

    assert [one.id for one in gate.tested] == ["same", "worse"]
    assert [one.message[:28] for one in gate.shortfalls] == ["'worse' is worse than 'old'."]
    assert gate.regressions[0].startswith("'worse' has supported F1")


def test_a_source_has_no_previous_version(evaluated):
    with pytest.raises(InputError, match="only a stored project keeps"):
        analyse("gate", evaluated(versions(model=0.4)), no_worse_than="previous")


def wrong_on(rows, total=60):
    """Alternating answers, of which these rows are wrong."""
    return "".join("AB"[(row + (row in rows)) % 2] for row in range(total))


@pytest.fixture
def far_behind(evaluated):
    """Six of 60 rows are lost and one is won, which chance may well do."""
    return evaluated(rows_project(wrong_on([]), old=wrong_on([0]), new=wrong_on(range(1, 7))))


def test_a_large_drop_on_few_rows_fails_by_the_margin(far_behind):
    gate, report = analyse("gate", far_behind, no_worse_than="old")

    [test] = gate.baselines
    assert (gate.passed, test.baseline.name, test.margin) == (False, "old", 0.02)
    assert test.p_value > 0.05
    assert test.interval[0] < test.difference == pytest.approx(-5 / 60, abs=1e-3)
    assert "by more than the margin of 2 points" in test.message
    assert test.message in report.sentences


def test_a_pass_gives_the_difference_too(far_behind):
    gate, report = analyse("gate", far_behind, no_worse_than="old", margin=0.15)

    assert gate.passed
    assert "90.0% against 98.3%, a difference of -8.3 points (95% interval -" in gate.reasons[0]
    assert gate.reasons[0] in report.sentences


def test_a_wide_margin_does_not_excuse_a_sure_drop(evaluated):
    gate, _ = analyse(
        "gate", evaluated(versions(old=0.1, worse=0.4)), no_worse_than="old", margin=0.9
    )

    assert gate.shortfalls[0].message.endswith("unlikely to be chance.")


def test_a_drop_of_just_the_margin_passes(evaluated):
    truth = wrong_on([], 100)
    scored_run = evaluated(rows_project(truth, old=truth, new=wrong_on([0, 1], 100)))

    assert analyse("gate", scored_run, no_worse_than="old")[0].passed
    gate, _ = analyse("gate", scored_run, no_worse_than="old", margin=0.0199)
    assert "margin of 1.99 points" in gate.shortfalls[0].message


@pytest.mark.parametrize(
    ("asked", "told"),
    [
        ({"no_worse_than": "old", "margin": 2}, "For 2 points, write 0.02"),
        ({"no_worse_than": "old", "margin": 1}, "For 1 point, write 0.01"),
        ({"no_worse_than": "old", "margin": -0.02}, "margin"),
        ({"no_worse_than": "old", "margin": "nan"}, "margin"),
        ({"fail_under": ["f1=0.5"], "margin": 0.1}, "Name that with --no-worse-than"),
        ({"no_worse_than": "olf"}, "Did you mean 'old'"),
        ({"fail_under": ["f1=0.5"], "no_worse_than": ""}, "is blank"),
    ],
)
def test_a_margin_or_baseline_that_cannot_be_meant_is_refused(far_behind, asked, told):
    with pytest.raises(InputError, match=told):
        analyse("gate", far_behind, **asked)


def test_an_error_may_rise_by_the_margin_in_the_scales_units(evaluated):
    truth = [10 * (row % 10) for row in range(40)]
    far = [truth[0] + 60, *truth[1:]]
    scored_run = evaluated(rows_project(truth, question=RATING, old=truth, new=far))

    gate, _ = analyse("gate", scored_run, no_worse_than="old", margin=1)

    assert (gate.passed, gate.baselines[0].difference) == (False, 1.5)
    assert "margin of 1. " in gate.reasons[0]
    assert analyse("gate", scored_run, no_worse_than="old", margin=2)[0].passed
    assert gate_of(scored_run, no_worse_than="new").passed


def test_leaving_the_hard_ratings_blank_is_no_way_past_a_baseline(evaluated):
    truth = [1 + row % 5 for row in range(60)]
    old = [6 - one for one in truth[:10]] + truth[10:]
    scored_run = evaluated(
        rows_project(truth, question=RATING, old=old, new=[None] * 10 + truth[10:])
    )

    assert "covers only 83.3%" in failures(scored_run, no_worse_than="old")[0]


def test_skipping_items_is_no_way_past_a_baseline(evaluated):
    truth = wrong_on([], 120)
    project = rows_project(truth, per_document=60, old=truth, half=truth, apart=truth)
    del project["documents"][0]["labelers"]["half"]
    del project["documents"][1]["labelers"]["apart"]
    scored_run = evaluated(project)

    assert "covers only 50.0%" in failures(scored_run, no_worse_than="old", labeler=["half"])[0]
    [why] = failures(scored_run, "coverage=0", no_worse_than="half", labeler=["apart"])
    assert "no scored item in common" in why


def test_a_class_that_got_worse_is_named_although_the_whole_passes(evaluated):
    truth = "A" * 100 + "B" * 100
    scored_run = evaluated(
        rows_project(
            truth + "C" * 100,
            old=truth[:100] + "D" * 30 + truth[130:] + "C" * 100,
            new=truth + "D" * 30 + "C" * 70,
        )
    )

    gate = gate_of(scored_run, no_worse_than="old")

    assert gate.passed
    assert [line[:23] for line in gate.regressions] == ["'new' finds less of 'C'"]


def test_a_baseline_that_cannot_be_compared_is_no_pass(evaluated):
    scored_run = evaluated(rows_project("AB", old="AB", new="BA"))

    assert "could not be tested" in failures(scored_run, no_worse_than="old")[0]
    assert failures(scored_run, "f1=0", no_worse_than="old", labeler=["old"]) == [
        "There is no labeler to test."
    ]
