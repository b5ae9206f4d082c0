"""What a blank means."""

import random

import pytest

from labelscore import InputError, score, score_answers
from tests.support.scoring import decided, row_project, team_project

ROWS = 300
CLASSES = ["a", "b", "c"]
seeded = pytest.mark.parametrize("seed", range(8))
either_blank = pytest.mark.parametrize("blank", [None, "NA"])


def noisy(chance, truth, classes=CLASSES):
    return [one if chance.random() < 0.85 else chance.choice(classes) for one in truth]


def project(seed, *names, classes=CLASSES):
    chance = random.Random(seed)
    truth = chance.choices(classes, k=ROWS)
    return chance, truth, {name: noisy(chance, truth, classes) for name in names}


def without(answers, rows, blank=None):
    return [blank if row in rows else one for row, one in enumerate(answers)]


def tallies(evaluation):
    return {one.id: (one.scores.correct, one.scores.total) for one in evaluation.result.by_labeler}


def tally(truth, answers, left_out=()):
    pairs = [
        pair for row, pair in enumerate(zip(truth, answers, strict=True)) if row not in left_out
    ]
    return sum(one == other for one, other in pairs), len(pairs)


@seeded
@either_blank
@pytest.mark.parametrize("share", [0.005, 0.08, 0.8])
def test_the_reviewers_blanks_are_unreviewed_however_few(seed, blank, share):
    chance, truth, answers = project(seed, "ann", "gpt-4o")
    rows = set(chance.sample(range(ROWS), round(share * ROWS)))

    found = score_answers(without(truth, rows, blank), answers)

    assert tallies(found) == {name: tally(truth, own, rows) for name, own in answers.items()}
    assert found.result.warnings == []


@seeded
@either_blank
@pytest.mark.parametrize("overlap", [0, 0.5])
def test_people_who_split_the_work_are_scored_on_their_own_rows(seed, blank, overlap):
    chance, truth, answers = project(seed, "ann", "bo", "cy")
    owners = [None if chance.random() < overlap else chance.choice(list(answers)) for _ in truth]
    others = {n: {row for row, one in enumerate(owners) if one not in (None, n)} for n in answers}
    split = {name: without(own, others[name], blank) for name, own in answers.items()}

    found = score_answers(truth, split)

    assert tallies(found) == {n: tally(truth, own, others[n]) for n, own in answers.items()}
    assert found.result.by_labeler[0].coverage == (ROWS - len(others["ann"])) / ROWS
    assert found.errors(predicted="").total == 0


@seeded
def test_only_the_rows_that_two_people_labelled_may_have_been_reviewed(seed):
    chance, truth, answers = project(seed, "ann", "bo")
    rows = set(chance.sample(range(ROWS), 200))

    found = score_answers(without(truth, rows), answers | {"bo": without(answers["bo"], rows)})

    assert tallies(found) == {name: tally(truth, own, rows) for name, own in answers.items()}


@seeded
@either_blank
def test_rows_that_nobody_reached_are_not_counted(seed, blank):
    _, truth, answers = project(seed, "ann", "bo")
    rows = range(120, ROWS)
    stopped = {name: without(own, rows, blank) for name, own in answers.items()}

    found = score_answers(without(truth, rows, blank), stopped)

    assert tallies(found) == {name: tally(truth, own, rows) for name, own in answers.items()}


@seeded
def test_a_long_run_of_one_persons_blanks_was_not_assigned_and_a_stray_one_is_wrong(seed):
    _, truth, answers = project(seed, "ann", "bo")
    bo = without(answers["bo"], {3, 50})

    found = score_answers(truth, answers | {"bo": without(bo, range(240, ROWS))})

    assert tallies(found)["bo"] == tally(truth, bo, range(240, ROWS))
    assert None not in [one.id for one in found.result.matrices[0].per_class]


@seeded
@pytest.mark.parametrize("options", [{}, {"model": ["x", "y"]}])
def test_a_model_that_gives_no_answer_is_wrong(seed, options):
    _, truth, answers = project(seed, *options.get("model", ["gpt-4o", "llama-3"]))
    silent = {name: without(own, range(100, ROWS)) for name, own in answers.items()}

    found = score_answers(truth, silent, **options)

    assert tallies(found) == {name: tally(truth, own) for name, own in silent.items()}


@seeded
@either_blank
@pytest.mark.parametrize("names", [["ann", "bo"], ["gpt-4o"]])
def test_blanks_that_go_together_are_a_class(seed, blank, names):
    _, truth, answers = project(seed, *names, classes=[*CLASSES, blank])

    found = score_answers(truth, answers)

    assert tallies(found) == {name: tally(truth, own) for name, own in answers.items()}
    assert blank in [one.id for one in found.result.matrices[0].per_class]


@seeded
def test_predictions_in_another_file_show_that_a_question_is_optional(seed):
    _, truth, answers = project(seed, "m", classes=[*CLASSES, None])
    ids = list(range(ROWS))

    found = score({"id": ids, "reviewer": truth}, {"m": {"id": ids, "prediction": answers["m"]}})

    assert tallies(found) == {"m": tally(truth, answers["m"])}


@seeded
def test_a_reviewer_may_stop_early_on_an_optional_question(seed):
    _, truth, answers = project(seed, "ann", "bo", classes=[*CLASSES, None])
    truth[199] = "a"

    found = score_answers(without(truth, range(200, ROWS)), answers)

    assert tallies(found) == {n: tally(truth, own, range(200, ROWS)) for n, own in answers.items()}


def test_a_spot_check_or_a_sort_on_an_optional_question_is_asked_about():
    chance, truth, answers = project(0, "ann", classes=[*CLASSES, None])
    rows = sorted(zip(truth, answers["ann"], strict=True), key=lambda row: row[0] is None)

    with pytest.raises(InputError, match="others unreviewed"):
        score_answers(without(truth, set(chance.sample(range(ROWS), 150))), answers)
    with pytest.raises(InputError, match="sorted by an optional answer"):
        score_answers(*map(list, zip(*rows, strict=True)))


def test_one_row_that_everyone_passed_over_makes_no_class():
    _, truth, answers = project(0, "ann")

    found = score_answers(without(truth, {7}), {"ann": without(answers["ann"], {7})})

    assert tallies(found) == {"ann": tally(truth, answers["ann"], {7})}


def test_a_run_is_one_in_the_file_whatever_the_documents():
    _, truth, answers = project(0, "ann")
    ann = without(answers["ann"], range(270, ROWS))
    documents = [f"d{row % 50}" for row in range(ROWS)]

    found = score({"document": documents, "reviewer": truth, "ann": ann})

    assert tallies(found) == {"ann": tally(truth, ann, range(270, ROWS))}


@pytest.mark.parametrize(("blank", "expected"), [("empty", (1, 4)), ("skip", (1, 1))])
def test_the_option_overrules_the_pattern(blank, expected):
    found = score_answers(["a", None, None, "b"], {"m": ["a", "a", "b", None]}, blank=blank)

    assert tallies(found) == {"m": expected}


def test_a_filter_and_an_analysis_read_blanks_as_the_whole_run_did():
    _, truth, answers = project(0, "ann")
    stopped = without(answers["ann"], range(290, ROWS))
    meta = {"late": [row >= 288 for row in range(ROWS)]}

    found = score_answers(truth, {"ann": stopped}, meta=meta, where="late=true")

    assert tallies(found) == {"ann": tally(truth[288:290], stopped[288:290])}


def test_split_work_on_an_optional_question_is_asked_about():
    _, truth, answers = project(0, "ann", "bo", "cy", classes=[*CLASSES, None])
    split = {n: without(own, range(at, ROWS, 3)) for at, (n, own) in enumerate(answers.items())}

    with pytest.raises(InputError, match=r"(?s)long table.*blank='skip'"):
        score_answers(truth, split)


def test_a_word_that_only_the_reviewer_uses_and_often_is_asked_about():
    chance, truth, answers = project(0, "m")
    rows = set(chance.sample(range(ROWS), 200))

    with pytest.raises(InputError, match="gave '-' in 200 rows") as asked:
        score_answers(without(truth, rows, "-"), answers)

    found = score_answers(without(truth, rows, "-"), answers, **asked.value.choices[0].options)
    assert tallies(found) == {"m": tally(truth, answers["m"], rows)}


def test_strict_asks_until_an_option_says():
    labels = ["a", None, "b"], {"m": ["a", "a", "b"]}

    with pytest.raises(InputError, match="unreviewed") as asked:
        score_answers(*labels, strict=True)

    answered = [score_answers(*labels, strict=True, **one.options) for one in asked.value.choices]
    assert [one.scores.total for one in answered] == [2, 3]


def test_a_declared_optional_question_counts_its_empty_answers(scored):
    result = scored(row_project(["a", None, None, "b"] * 20, ["a", "a", "b", "b"] * 20))

    assert (result.scores.total, decided(result)) == (80, {})


def test_a_spot_check_in_a_source_that_declares_its_questions_is_asked_about(scored):
    spot_check = row_project(["a", None, None, None] * 15, ["a", "b"] * 30)

    with pytest.raises(InputError, match="45 of 60 rows") as asked:
        scored(spot_check)

    assert [scored(spot_check, **one.options).scores.total for one in asked.value.choices] == [
        15,
        60,
    ]


@pytest.mark.parametrize(
    ("blank", "expected"), [(None, (3, 3)), ("empty", (2, 3)), ("skip", (1, 1))]
)
def test_an_untouched_checkbox_is_false(scored, blank, expected):
    answers = {"ann": [False, True, None]}
    project = team_project([None, True, None], answers, type="true_false", blank_is_false=True)

    scores = scored(project, blank=blank).scores

    assert (scores.correct, scores.total) == expected
