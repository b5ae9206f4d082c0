import random

from labelscore.analysis.verdicts.compare import compare
from labelscore.analysis.verdicts.ranking import rank
from labelscore.models.results import Filters
from tests.support.analysis import CLASSES, analyse, noisy_answers, rows_project, spans_project

ALL = Filters()


def test_the_ranking_marks_neighbours_as_compare_would(evaluated):
    rng = random.Random(0)
    truth = rng.choices(CLASSES, k=300)
    good = noisy_answers(rng, truth, 0.1)
    close = [None, *good[1:]]
    scored_run = evaluated(
        rows_project(truth, poor=noisy_answers(rng, truth, 0.6), good=good, twin=good, close=close)
    )

    ranking = rank(scored_run, ALL).labelers

    assert [(one.rank, one.id, one.against_next) for one in ranking] == [
        (1, "good", "not_distinguishable"),
        (1, "twin", "not_distinguishable"),
        (3, "close", "a_better"),
        (4, "poor", None),
    ]
    compared = compare(scored_run, ALL, "twin", "close")
    assert ranking[1].p_value == compared.differences[compared.metric].p_value


def test_a_chain_of_close_neighbours_is_no_tie_with_the_leader(evaluated):
    # Each has four more errors than the one before, which chance could explain.
    labelers = {f"m{step}": "BA" * 2 * step + "AB" * (100 - 2 * step) for step in range(4)}
    scored_run = evaluated(rows_project("AB" * 100, **labelers))

    found, report = analyse("ranking", scored_run)

    assert [one.against_next for one in found.labelers[:-1]] == ["not_distinguishable"] * 3
    assert [one.against_leader for one in found.labelers[1:]] == [
        compare(scored_run, ALL, f"m{step}", "m0").outcome for step in range(1, 4)
    ]
    assert report.sentences[0] == (
        "'m0' comes first with F1 100.0% on 200 labels. Cannot be told from the leader: 'm1'."
    )


def test_one_use_of_an_unused_option_does_not_cost_the_first_place(evaluated):
    project = rows_project("AB" * 100, llm="CB" + "AB" * 99, weak="BA" * 20 + "AB" * 80)
    project["questions"][0]["options"] = list("ABC")

    found = rank(evaluated(project), ALL)

    assert [one.id for one in found.labelers] == ["llm", "weak"]
    assert found.verdict.startswith("'llm' leads with supported F1 99.7%")
    assert "and 66.5% when" in found.verdict


def test_with_nothing_counted_nobody_leads(evaluated):
    found = rank(evaluated(spans_project([{"reviewer": [], "x": [], "y": []}])), ALL)

    assert found.verdict.startswith("There is no ranking")


def test_the_verdict_gives_no_figure_of_a_labeler_who_has_no_rank(evaluated):
    truth = "AA" + "AB" * 29
    project = rows_project(truth, per_document=2, whole=truth, visitor="AB" * 30)
    for document in project["documents"][1:]:
        del document["labelers"]["visitor"]

    assert "visitor" not in rank(evaluated(project), ALL).verdict
