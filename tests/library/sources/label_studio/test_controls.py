"""Which controls are scored, and what the labeling configuration adds."""

import pytest

from labelscore.errors import InputError
from tests.support.decisions import decided
from tests.support.label_studio.exports import (
    annotation,
    choice,
    prediction,
    span,
    task,
    taxonomy,
    truth,
)
from tests.support.scoring import cells, warned

CALM = choice("calm")
OPTIONS = '<Choice value="calm"/><Choice value="angry"/>'


def config(controls):
    return f'<View><Text name="text" value="$text"/>{controls}</View>'


def tone(attributes="", options=OPTIONS):
    return f'<Choices name="tone" toName="text" {attributes}>{options}</Choices>'


def other(type_, value, **item):
    return {"type": type_, "from_name": "other", "to_name": "text", "value": value, **item}


@pytest.mark.parametrize("item", [taxonomy, choice], ids=["taxonomy", "nested choices"])
def test_an_answer_in_a_hierarchy_is_its_whole_path(scored, item):
    given = {"a": ["Shipping", "Other"], "b": ["Billing"], "c": ["Billing", "Other"]}
    labelers = [annotation(by, item(path)) for by, path in given.items()]

    result = scored(task(truth(item(["Billing", "Other"])), *labelers))

    assert [one.id for one in result.by_labeler if one.scores.correct] == ["c@example.org"]
    assert {truth for truth, _ in cells(result)} == {"Billing > Other"}


@pytest.mark.parametrize(
    ("items", "reason"),
    [
        ([choice("x", "y", name="other")], None),
        ([choice("x", name="other"), choice("y", name="other")], None),
        ([taxonomy(["x"], ["y"], name="other")], None),
        ([span(0, 3, "PER", id="r"), choice("x", name="other", id="r")], "each region"),
        ([other("choices", {"start": 0, "end": 3, "choices": ["x"]})], "each region"),
        ([choice("x", name="other", item_index=1)], "each region"),
        ([span(0.5, 2.25, "Speech", name="other")], "audio"),
        ([span(0, 2, "Speech", name="other", original_length=9.5)], "audio"),
        ([span("/p[1]/text()[1]", "/p[1]/text()[1]", "PER", name="other")], "markup"),
        ([other("labels", {"x": 1.5, "y": 2, "labels": ["Car"]})], "images"),
        ([other("textarea", {"text": ["Fine"]})], "'textarea'"),
        ([other("rating", {"rating": 4})], None),
        ([choice("x", name="other"), span(0, 3, "PER", name="other")], "both 'choices' and"),
        ([{"type": "relation", "from_id": "a", "to_id": "b", "labels": []}], "'relation'"),
    ],
)
def test_another_control_is_scored_apart_or_skipped_with_its_reason(scored, items, reason):
    result = scored(
        task(truth(CALM, *items), annotation("a", CALM)), filters={"question": ["tone"]}
    )

    assert [reason in one.reason for one in result.skipped] == ([True] if reason else [])
    assert cells(result) == {("calm", "calm"): 1}


def test_a_project_with_nothing_to_score_is_an_error_that_gives_the_reasons(scored):
    with pytest.raises(InputError, match=r"nothing that can be scored. 'other': Its type is"):
        scored(task(truth(other("textarea", {"text": ["Fine"]})), annotation("a")))


def test_a_model_that_gives_two_answers_where_people_give_one_is_wrong(scored):
    result = scored(task(truth(CALM), predictions=[prediction("v1", choice("calm", "angry"))]))

    assert cells(result) == {("calm", "(other)"): 1}


def test_the_configuration_gives_unused_options_and_the_names_behind_aliases(scored):
    options = '<Choice value="At ease" alias="calm"/><View><Choice value="angry"/></View>'
    by_name = prediction("v1", choice("At ease"))

    result = scored(task(truth(CALM), predictions=[by_name]), config=config(tone("", options)))

    classes = [(one.id, one.name) for one in result.matrices[0].classes]
    assert classes == [("calm", "At ease"), ("angry", "angry"), (None, None)]
    assert cells(result) == {("calm", "calm"): 1}


def test_a_question_declared_multiple_takes_sets_though_everyone_gave_one_answer(scored):
    tags = f'<Choices name="tags" toName="text" choice="multiple">{OPTIONS}</Choices>'
    result = scored(
        task(truth(CALM, choice("calm", name="tags")), annotation("a", CALM)),
        config=config(tone() + tags),
    )

    assert [one.id for one in result.multi_answer] == ["tags"]


@pytest.mark.parametrize(
    ("controls", "total"),
    [
        (tone(), 1),
        (tone('required="true"'), 0),
        (tone('required="true" visibleWhen="choice-selected"'), 1),
        ('<View visibleWhen="choice-selected">' + tone('required="true"') + "</View>", 1),
    ],
)
def test_an_empty_ground_truth_counts_unless_the_question_is_always_required(
    scored, controls, total
):
    result = scored(task(truth(), annotation("a")), config=config(controls))

    assert result.scores.total == total


def test_options_that_each_task_brings_are_not_taken_for_invented(scored):
    controls = config(tone('value="$options"', '<Choice value="none of these"/>'))

    assert warned(scored(task(truth(CALM), annotation("a", CALM)), config=controls)) == {}


def test_controls_that_the_configuration_rules_out_are_skipped_even_if_unused(scored):
    controls = (
        '<Audio name="call" value="$call"/><Labels name="speech" toName="call"/>'
        '<Filter name="search" toName="speech"/>'
        '<Choices name="sure" toName="text" perRegion="true"/>'
    )

    result = scored(task(truth(CALM), annotation("a", CALM)), config=config(tone() + controls))

    assert [one.id for one in result.skipped] == ["speech", "sure"]


@pytest.mark.parametrize(
    "broken",
    [
        "<View>",
        '<!DOCTYPE View [<!ENTITY a "b">]><View>&a;</View>',
        "<View>" * 5000 + "</View>" * 5000,
        config(tone("", '<Choice value="a">' * 150 + "</Choice>" * 150)),
    ],
    ids=["unclosed", "entities", "deep", "deep options"],
)
def test_a_configuration_that_cannot_be_read_is_an_error(scored, broken):
    with pytest.raises(InputError, match="labeling configuration"):
        scored(task(truth(CALM)), config=broken)


def test_a_control_that_only_predictions_use_is_skipped(scored):
    model = prediction("v1", CALM, choice("calm", name="tones"))

    result = scored(task(truth(CALM), predictions=[model]))

    assert (result.scores.accuracy, [one.id for one in result.skipped]) == (1, ["tones"])


@pytest.mark.parametrize("other", [choice("x", name="topic"), span(0, 3, "PER")])
def test_a_model_is_not_scored_on_a_control_that_it_never_uses(scored, other):
    result = scored(task(truth(CALM, other), predictions=[prediction("v1", CALM)]))

    assert (result.scores.correct, result.scores.total) == (1, 1)
    assert "unpredicted_control" in decided(result)


def test_a_model_that_uses_a_control_on_some_tasks_is_wrong_on_the_others(scored):
    answered = task(truth(CALM), predictions=[prediction("v1", CALM)])

    result = scored(answered, task(truth(CALM), predictions=[prediction("v1")], id=2))

    assert (result.scores.correct, result.scores.total) == (1, 2)
