"""What is said of a whole project."""

import random

import pytest

from tests.support.scoring import row_project, team_project, warned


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
