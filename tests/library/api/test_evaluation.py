"""What an evaluation and a finding give: whole tables, plain text and pickles."""

import pickle

import pytest

from labelscore import score, score_answers
from tests.support.page import csv_rows, reviews_project, spans_project, yes_and_no


@pytest.fixture(scope="module")
def reviews():
    return score(reviews_project())


def test_a_pickled_evaluation_still_answers_analyses_without_its_source(tmp_path):
    source = tmp_path / "table.csv"
    source.write_text("reviewer,ann,ben,lang\nyes,yes,no,de\nno,yes,no,en\nno,no,yes,en\n")
    evaluation = score(source, labeler="ann")
    printed = str(evaluation)
    pickled = pickle.dumps(evaluation)
    source.unlink()

    again = pickle.loads(pickled)

    assert str(again) == printed
    assert [item.row for item in again.errors().items] == [2]
    assert again.filter(labeler="ben", where="lang=en").scores.accuracy == 0.5


@pytest.mark.parametrize("name", ["errors", "suspects", "ranking", "agreement", "confidence"])
def test_a_pickled_finding_keeps_its_fields_report_and_tables(reviews, name):
    finding = reviews.filter(question="sentiment").analyse(name)

    again = pickle.loads(pickle.dumps(finding))

    assert again.to_dict() == finding.to_dict()
    assert str(again) == str(finding)
    assert again.tables == finding.tables


def test_a_findings_tables_and_files_are_whole_whatever_its_limit(tmp_path):
    wrong = yes_and_no(200, 70)
    evaluation = score_answers(yes_and_no(200), {"a": wrong, "b": wrong, "c": yes_and_no(200)})
    errors = evaluation.errors(limit=5, offset=3)
    errors.save(tmp_path / "errors.csv")

    assert len(errors.items) == 5
    assert len(errors.tables["errors"].to_records()) == errors.total == 140
    assert len(csv_rows((tmp_path / "errors.csv").read_bytes())) == 140
    assert len(evaluation.suspects().tables["suspects"].rows) == 70
    assert len(evaluation.compare("c", "a").tables["only_a_right"].rows) == 70


@pytest.mark.parametrize("filters", [{}, {"where": "lang=de"}, {"document": "batch-1"}])
def test_each_labelers_classes_are_those_of_that_labeler_alone(reviews, filters):
    evaluation = reviews.filter(**filters)
    alone = evaluation.filter(labeler="model").result
    expected = {
        (question.id, one.id): one.f1
        for question in (*alone.matrices, *alone.multi_answer)
        for one in question.per_class
    }

    flat, rows = evaluation.to_flat_dict(), evaluation.tables["labeler_classes"].to_records()

    assert len(expected) == 7
    assert {key: flat["labeler/model/class/{}/{}/f1".format(*key)] for key in expected} == expected
    own = (row for row in rows if row["labeler"] == "model")
    assert {(row["matrix"], row["id"]): row["f1"] for row in own} == expected


def test_printing_gives_plain_text_that_names_keywords_and_leads_with_the_labelers():
    answers = {"gpt_4 <new>": ["**yes**", "no"] * 10, "other": yes_and_no(20, 4)}

    text = str(score_answers(yes_and_no(20), answers))

    assert "gpt_4 <new>" in text
    assert "clean_answers=False" in text
    assert text.index("Labelers, best first") < text.index("F1 (main score)")


def test_the_main_score_follows_what_is_selected_and_ranks_the_labelers(reviews):
    spans = score(spans_project())
    questions = {"sentiment": "supported_f1", "aspects": "micro_f1", "stars": "mae"}

    assert {id_: reviews.filter(question=id_).result.main_metric for id_ in questions} == questions
    assert spans.result.main_metric == spans.ranking().metric == "micro_f1"
    assert "Micro F1 (main score)" in str(spans)
