"""Finding the class inside an answer."""

import pytest

from labelscore import InputError, score, score_answers
from tests.support.scoring import cells, decided, row_project

CLASSES = ["yes", "no", "C", "C#", "A", "Home, garden"]
CLEANED = {
    "yes": [
        *("Yes.", "**yes**", '"yes"', "`yes`!", "**Label:** yes", "[[yes]]", "\\boxed{yes}"),
        *('{"answer": "yes"}', "{'label': 'yes', 'why': 'no'}", '["yes"]'),
        '```json\n{"reason": "There is no doubt.", "verdict": "yes", "score": 0.9}\n```',
        *("The answer is yes.", "I would say **yes**.", "The sentiment of the text is: yes"),
        *("<think>It could be no.</think>\nyes", "It may be no.</think> <answer>yes</answer>"),
        *("Yes, because it does not say no", "Yes, there is no error in it.", "yes (90%)"),
        *("**Yes** - the text says so", "Yes\n\nIt fits well.", "yes, not no"),
        *("Sure! The answer is yes.", "Reasoning: it fits.\nLabel: yes", "The answer is (yes)."),
        *('Here it is:\n```json\n{"label": "yes"}\n```', "B) yes", "\\boxed{\\text{yes}}"),
        "Based on the text, the answer is yes.",
        "The text is long, and may be read as no.\n\nFinal answer: yes",
    ],
    "no": ["## Final answer: “no”", "- no", "Yes.\nFinal answer: no", "> no", "```\nno\n```"],
    "C#": ["**C#**"],
    "Home, garden": ["Home, garden, since it sells spades"],
    "(other)": [
        *("not yes", "This is not yes.", "I don't think it is yes", "The wrong answer is yes"),
        *("yes or no", "yes, or no", "yes, no", "Yes. On reflection it is no.", "yes?", "..."),
        *('{"a": "yes", "b": "no"}', '["yes", "no"]', "<think>yes", "A*", "A: yes", "C (advanced)"),
        *("A good film", "Yes: 0", "Yes: not at all", "No idea", "{" * 5000, '["' * 5000),
    ],
}


@pytest.mark.parametrize("options", [[], CLASSES], ids=["found", "declared"])
def test_decoration_comes_off_and_nothing_is_guessed(scored, options):
    for expected, answers in CLEANED.items():
        for answer in answers:
            project = row_project(["yes", *CLASSES], [answer, *CLASSES], options=options)

            assert cells(scored(project))["yes", expected] == 1 + (expected == "yes"), answer


def test_the_reading_counts_what_was_cleaned_and_can_be_undone(scored):
    project = row_project(["yes", "no"] * 5, ["Yes.", "**no**"] * 2 + ["yes", "no"] * 3)

    point = decided(scored(project))["cleaned_answers"]

    assert ": 4," in point.message
    assert scored(project, **point.undo).by_labeler[0].unrecognized == 4


def test_the_reviewers_own_classes_lose_only_their_marks():
    truth = ["yes", "Yes.", "Billing: Other", "Other", "Home, and garden", "Home", "No."]

    found = score_answers(truth, {"m": ["yes", "yes", "Other", "Other", "Home", "Home", "no"]})

    assert (found.scores.correct, len(found.result.matrices[0].per_class)) == (5, 6)


def test_more_different_answers_than_there_may_be_classes_are_cleaned(monkeypatch):
    monkeypatch.setattr("labelscore.scoring.targets.Target.most_classes", 10)
    answers = [f"<think>{'Hm. ' * 20}Row {row}.</think>{'ab'[row % 2]}" for row in range(50)]

    found = score_answers(list("ab" * 25), {"llm": answers})

    assert (found.scores.accuracy, found.errors().total) == (1, 0)


def test_a_pattern_finds_what_cleaning_does_not():
    answers = ["Not b, so I pick <<a>>", "Not a, so <<**b**>>", "a", "so <<c>>", "Again <<c>>"]
    table = {"reviewer": list("abaab"), "ann": answers}

    [matrix] = score(table, answer_pattern=r"<<(.+?)>>").result.matrices

    assert (matrix.scores.correct, matrix.unrecognized.examples) == (3, ["c"])


@pytest.mark.parametrize(
    ("pattern", "says"), [(r"\w+", "no group"), ("(a", "missing"), (r"(a)\1", "RE2")]
)
def test_a_pattern_that_cannot_be_used_is_refused(pattern, says):
    with pytest.raises(InputError, match=says):
        score_answers(["a"], ["a"], answer_pattern=pattern)


def test_ratings_are_cleaned_too():
    answers = ["Rating: 4", '{"rating": 2.5}', "3, since it is fair", "4 or 5", "stars=1"]

    found = score_answers([4, 2.5, 3, 4, 1], {"llm": answers}, answer_pattern=r"stars=(\d)")

    scores = found.result.ratings[0].scores
    assert (scores.total, scores.mae) == (4, 0)
    assert ": 4," in decided(found.result)["cleaned_answers"].message


def test_an_error_shows_the_answer_as_written_and_the_column_finds_them_all():
    found = score_answers(list("aabb"), {"llm": ["Sorry", "b", "I cannot", "b"]})

    items = found.errors(predicted="(other)").items

    assert [item.predicted.id for item in items] == ["Sorry", "I cannot"]


def test_an_interval_leaves_refusals_out_of_the_average_as_the_score_does():
    found = score_answers(list("ab" * 100), ["Sorry"] * 20 + list("ab" * 90), intervals=True)

    low, high = found.result.intervals["f1"]

    assert 0.9 < low < found.scores.f1 < high


def test_the_undo_gives_the_answers_as_written_even_if_none_is_a_class():
    found = score_answers(list("ab" * 5), ["**a**", "**b**"] * 5, clean_answers=False)

    assert found.scores.accuracy == 0


def test_an_ignored_class_is_left_out_however_the_reviewer_wrote_it():
    assert score_answers(["a", "b", "b."], ["a", "a", "a"], ignore_class="b").scores.total == 1


def test_a_map_acts_on_what_a_pattern_finds():
    options = {"answer_pattern": r"=> (\w+)", "map": {"y": "yes", "n": "no"}}

    found = score_answers(["yes", "no"], ["So => y", "So => n"], **options)

    assert (found.scores.accuracy, found.result.warnings) == (1, [])
