"""Votes, checks and names that stand beside the labelers, and must not count as one."""

import random
from collections import Counter

import pytest

import labelscore
from labelscore.errors import InputError
from tests.support.teams import (
    GOLD,
    ITEMS,
    PAIR,
    TONE,
    TONES,
    TOPICS,
    alpha_of,
    alphas,
    counts,
    right,
    save,
    table,
)

VOTES = [Counter(row).most_common(1)[0][0] for row in zip(*TOPICS.values(), strict=True)]
RATERS = {f"rater{place}": own for place, own in enumerate(TOPICS.values())}


@pytest.mark.parametrize(
    "name",
    ["final_topic", "topic_final", "topic_majority", "Adjudication", "aggregated_label", "label"],
)
def test_a_vote_stays_out_of_the_agreement_under_its_usual_names(name):
    assert alphas(table(**RATERS, **{name: VOTES})) == [alpha_of(RATERS)]


@pytest.mark.parametrize("name", ["label", "maria_final", "sarah_gold"])
def test_a_labeler_with_such_a_name_stays_since_they_depart_from_the_others(name):
    assert alphas(table(**PAIR, **{name: TOPICS["cy"]})) == [alpha_of(TOPICS)]


def test_a_mean_stays_out_of_the_agreement_on_ratings():
    chance = random.Random(1)
    ratings = {name: [at % 7 + chance.randint(0, 2) for at in ITEMS] for name in RATERS}
    means = [round(sum(row) / 3, 2) for row in zip(*ratings.values(), strict=True)]

    found = alphas(table(**ratings, avg_fluency=means), ratings=True)

    assert found == alphas(table(**ratings), ratings=True)


@pytest.mark.parametrize("name", ["final_labels", "gold_annotations"])
def test_a_file_of_settled_answers_stays_out_of_the_agreement(tmp_path, name):
    for who, own in (PAIR | {name: GOLD}).items():
        save(tmp_path / f"{who}.csv", table(label=own))

    assert alphas(tmp_path) == [alpha_of(PAIR)]


def test_a_persons_file_that_is_called_final_stays_in(tmp_path):
    for who, own in zip(["ann", "bo", "cy_FINAL"], TOPICS.values(), strict=True):
        save(tmp_path / f"{who}.csv", table(label=own))

    assert alphas(tmp_path) == [alpha_of(TOPICS)]


def test_two_files_of_settled_answers_are_asked_about(tmp_path):
    for who, own in (PAIR | {"gold": GOLD, "majority": VOTES}).items():
        save(tmp_path / f"{who}.csv", table(label=own))

    with pytest.raises(InputError, match="'gold', 'majority' are all named like settled answers"):
        alphas(tmp_path)


@pytest.mark.parametrize("check", ["agree", "ok"])
def test_marks_of_agreement_in_two_part_names_are_no_labeler(check):
    columns = {}
    for question, own in (("topic", PAIR), ("tone", TONES)):
        columns |= {f"{question}_a1": own["ann"], f"{question}_a2": own["bo"]}
        columns[f"{question}_{check}"] = [int(a == b) for a, b in zip(*own.values(), strict=True)]

    assert alphas(table(**columns)) == [alpha_of(PAIR), alpha_of(TONES)]


def test_marks_of_being_correct_are_no_labeler_although_the_answers_are_0_and_1_too():
    columns = {}
    for question, truth, given in (("billing", GOLD, PAIR["ann"]), ("warm", TONE, TONES["ann"])):
        true, predicted = ([int(one == question) for one in own] for own in (truth, given))
        marks = [int(a == b) for a, b in zip(true, predicted, strict=True)]
        columns |= {f"true_{question}": true, f"pred_{question}": predicted}
        columns[f"match_{question}"] = marks

    result = labelscore.score(table(**columns)).result

    assert counts(result) == {"pred": (sum(columns["match_billing"] + columns["match_warm"]), 120)}


def test_the_names_of_who_gave_each_label_are_not_the_answers():
    people = ["lee", "kim", "max"]
    first, second = ([people[(at + shift) % 3] for at in ITEMS] for shift in (0, 1))
    records = table(annotator_1=first, label_1=PAIR["ann"], annotator_2=second, label_2=PAIR["bo"])

    assert alphas(records) == [alpha_of(PAIR)]


@pytest.mark.parametrize(
    ("who", "options"), [("Annotator", {}), ("Name", {"columns_are": "items"})]
)
def test_what_a_form_says_of_its_respondents_is_no_item(who, options):
    records = [
        {"Timestamp": f"2024/03/1{day} 10:00:00", who: name, "Email Address": f"{name}@example.org"}
        | {f"Message {'x' * at}": own[at] for at in ITEMS}
        for day, (name, own) in enumerate(TOPICS.items())
    ]

    assert alphas(records, **options) == [alpha_of(TOPICS)]


def test_annotators_whose_cells_are_never_written_alike_still_hold_answers():
    shouted = [one.upper() for one in PAIR["bo"]]
    records = table(gold=GOLD, annotator_1=PAIR["ann"], annotator_2=shouted, gpt4=GOLD, n=ITEMS)

    assert counts(labelscore.score(records).result) == {
        "annotator_1": right("ann"),
        "annotator_2": right("bo"),
        "gpt4": (60, 60),
    }


@pytest.mark.parametrize("name", ["final_label_{}", "{}_resolved", "gold_{}"])
def test_people_whose_names_share_such_a_word_are_still_compared_beside_models(name):
    people = {name.format(who): own for who, own in PAIR.items()}

    assert alphas(table(**people, gpt4=GOLD, llama=TOPICS["cy"])) == [alpha_of(PAIR)]


def test_a_main_coder_stays_in_where_two_others_each_checked_half():
    halves = {"coder2": PAIR["bo"][:30] + [None] * 30, "coder3": [None] * 30 + PAIR["bo"][30:]}

    assert alphas(table(label=PAIR["ann"], **halves)) == [alpha_of(PAIR)]
