"""Warnings that another reading of the labels would change the conclusion."""

import random

import pytest

from tests.support.scoring import row_project, span_project, team_project, warned, warning

TRUTH = ["yes", "no"] * 50


def assert_gives_the_other_reading(scored, project, code, flags):
    """The warning comes first, and its options give its figures and make it go away."""
    first = scored(project).warnings[0]
    other = scored(project, **first.suggested_options)

    assert (first.code, first.changes_conclusion) == (code, True)
    figures = f"accuracy is {other.scores.accuracy:.1%} and F1 {other.scores.f1:.1%}"
    assert f"With {flags}, {figures}" in first.message
    assert code not in warned(other)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("classes", [["a", "b"], ["a", "b", None], ["a", "N/A", "None"], range(40)])
def test_a_clean_project_raises_no_warning(scored, seed, classes):
    rng = random.Random(seed)
    truth = rng.choices(classes, k=400)
    labelers = {
        f"wrong {share}": [rng.choice(classes) if rng.random() < share else one for one in truth]
        for share in (0.05, 0.2, 0.5)
    }

    assert warned(scored(team_project(truth, labelers))) == {}


@pytest.mark.parametrize(
    ("blank", "flags"), [(None, "--blank skip"), ("NA", "--blank skip --missing NA")]
)
def test_split_work_and_a_spot_check_are_warned_of(scored, blank, flags):
    first, second = TRUTH[:50] + [blank] * 50, [blank] * 50 + ["yes"] * 50

    for project in (team_project(TRUTH, {"x": first, "y": second}), row_project(first, TRUTH)):
        assert_gives_the_other_reading(scored, project, "blank_cells", flags)


def test_one_labelers_blanks_among_many_full_columns_are_warned_of(scored):
    labelers = dict.fromkeys("abcdefgh", TRUTH) | {"half": TRUTH[:50] + [None] * 50}

    found = warning(scored(team_project(TRUTH, labelers)), "blank_cells")

    assert "'half' goes from F1 44.4% to 100.0% and from rank 9 to 1." in found.message


def test_white_space_that_moves_the_scores_comes_first(scored):
    project = span_project([[0, 3, "A"], [4, 8, "B"]], [[0, 4, "A"], [4, 8, "D"]], text="Ada left")

    assert_gives_the_other_reading(scored, project, "untrimmed_span", "--trim")


def test_white_space_that_moves_nothing_changes_no_conclusion(scored):
    found = warning(
        scored(span_project([[0, 4, "A"]], [[0, 4, "A"]], text="Ada left")), "untrimmed_span"
    )

    assert not found.changes_conclusion


def test_decorated_answers_are_counted(scored):
    project = row_project(TRUTH, ["Yes.", "**no**"] * 20 + TRUTH[40:])

    assert_gives_the_other_reading(scored, project, "near_miss", "--clean-answers")
    assert warned(scored(project))["near_miss"] == 40


@pytest.mark.parametrize("options", [[], ["yes", "no"]])
def test_another_vocabulary_is_mapped_by_what_it_meets(scored, options):
    answers = ["LABEL_1", "LABEL_0"] * 45 + ["LABEL_0"] * 10
    project = team_project(TRUTH, {"m": answers, "person": TRUTH}, options=options)

    flags = "--map LABEL_0=no --map LABEL_1=yes"
    assert_gives_the_other_reading(scored, project, "other_vocabulary", flags)


def test_abbreviated_classes_are_mapped_by_their_names(scored):
    project = span_project([[0, 1, "person"]], [[0, 1, "PER"], [2, 3, "MISC"]], classes=())

    assert_gives_the_other_reading(scored, project, "other_vocabulary", "--map PER=person")


@pytest.mark.parametrize(
    "answers", [["ERROR"] * 100, ["A", "A", "B", "B"] * 25, ["Sorry", "no"] * 10 + TRUTH[20:]]
)
def test_no_map_is_suggested_for_errors_guesses_or_refusals(scored, answers):
    assert "other_vocabulary" not in warned(scored(row_project(TRUTH, answers)))


def test_one_refusal_is_named_with_both_figures(scored):
    result = scored(row_project(TRUTH, ["Sorry", *TRUTH[1:]]))

    found = warning(result, "rare_class_weight")
    assert f"'Sorry'. 'model' has F1 {result.scores.f1:.1%}" in found.message
    assert f"and {result.scores.supported_f1:.1%} without them" in found.message
    assert (found.changes_conclusion, found.suggested_options) == (True, {})


def test_a_rare_class_of_the_reviewers_can_be_ignored(scored):
    project = row_project([*TRUTH * 2, "odd"], [*TRUTH * 2, "yes"])

    options = warning(scored(project), "rare_class_weight").suggested_options

    assert scored(project, **options).scores.f1 == 1


@pytest.mark.parametrize(
    ("project", "options", "reason"),
    [
        (team_project(["a"], {}), {}, "The source has no labeler."),
        (team_project(None, {"x": ["a"]}), {}, "No document has a reviewer's labels."),
        (row_project([None], ["a"]), {"blank": "skip"}, "No row that a labeler answered has"),
        (row_project(["a"], ["a"], type="text"), {}, "no question or label set that can be"),
        (row_project([1], ["one"], type="rating"), {}, "not of their question's kind"),
    ],
)
def test_a_run_that_compared_nothing_says_why_first(scored, project, options, reason):
    assert reason in scored(project, **options).warnings[0].message
