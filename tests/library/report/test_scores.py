"""What the report of scores says, and in which order."""

import csv

from labelscore import score, score_answers
from labelscore.report.parts import Bullets
from tests.support.analysis import every_kind_project, rows_project

TRUTH = ["a", "b"] * 100


def wrong_on(rows):
    return [{"a": "b", "b": "a"}[one] if row in rows else one for row, one in enumerate(TRUTH)]


def test_a_crowds_report_names_who_is_clearly_weak_and_not_who_has_few_labels():
    answers = {f"worker{own}": wrong_on(range(own % 10, 200, 10)) for own in range(25)}
    answers |= {"weak": wrong_on(range(80)), "visitor": ["b", *[None] * 199]}

    text = score_answers(TRUTH, answers, blank="skip").to_markdown()

    assert "| weak | 60.0% | 60.0% | 200 |" in text
    assert "26 of the 27 labelers cannot be told from the rest" in text
    assert "visitor" not in text
    assert "worker" not in text


def test_the_ranking_says_who_cannot_be_told_from_the_leader():
    answers = {"best": wrong_on(range(10)), "near": wrong_on(range(10, 22))}
    answers["far"] = wrong_on(range(80))

    text = score_answers(TRUTH, answers, intervals=True).to_markdown()

    rows = [line.split(" | ") for line in text.splitlines() if line[:3] in ("| 1", "| 2", "| 3")]
    assert [(row[1], row[3]) for row in rows] == [
        ("best", ""),
        ("near", "too close to tell"),
        ("far", "worse"),
    ]


def test_the_reading_comes_before_any_score_with_the_flag_that_undoes_it():
    answers = {"first": TRUTH[:100] + [None] * 100, "second": [None] * 100 + TRUTH[100:]}

    text = score_answers(TRUTH, answers).to_markdown()

    assert text.index("To undo: --blank empty") < text.index("| Accuracy | 100.0%")


def test_a_clean_project_has_no_warning():
    text = score_answers(TRUTH, wrong_on(range(10))).to_markdown()

    assert "Read this first" not in text
    assert "Warnings" not in text


def test_a_mixed_project_says_what_its_first_scores_are_of_and_keeps_them_together():
    answers = {"answers": {"tone": ["a"], "topics": [["x", "y"]]}}
    project = {
        "questions": [
            {"id": "tone", "type": "dropdown"},
            {"id": "topics", "type": "dropdown", "multiple": True},
        ],
        "documents": [{"id": "d", "reviewer": answers, "labelers": {"m": answers}}],
    }

    text = score(project).to_markdown()

    assert "These scores are of 'tone'." in text
    assert text.index("| tone | 100.0%") < text.index("### Several answers")


def test_under_a_filter_the_selections_warnings_stand_apart_from_the_whole_runs(tmp_path):
    answers = {"first": TRUTH, "second": TRUTH, "third": wrong_on(range(50))}
    evaluation = score_answers(None, answers, majority=True, labeler="first", intervals=True)

    lists = {one.title: one.texts for one in evaluation.report.parts if isinstance(one, Bullets)}
    evaluation.save(tmp_path / "scores.csv")

    [few_errors] = lists["Warnings about the selection"]
    [majority] = lists["Warnings (the whole run, whatever the filters)"]
    rows = csv.DictReader((tmp_path / "scores.csv").read_text("utf-8-sig").splitlines())
    assert [(row["id"], row["name"], row["note"]) for row in rows if row["scope"] == "warning"] == [
        ("majority_truth", "the whole run, whatever the filters", majority),
        ("few_errors", "", few_errors),
    ]


def test_a_labeler_whom_a_filter_leaves_with_no_item_is_named():
    project = rows_project("ABAB", per_document=2, whole="ABAB", part="ABAB")
    del project["documents"][0]["labelers"]["part"]

    assert "none of the selected items: 'part'." in score(project, document="d0").to_markdown()
    assert "Left out" not in score(project).to_markdown()


def test_the_leading_table_of_a_mixed_project_names_its_question():
    assert "### Labelers, best first, on 'tone'" in score(every_kind_project()).to_markdown()


def test_a_plot_of_rounded_ratings_says_so():
    truth = [step / 10 for step in range(101)]

    assert "on answer, rounded to 0.5" in str(score_answers(truth, truth, ratings=True))
