"""Tables of predictions, and of ground truth in a file of its own."""

import random

import pytest

import labelscore
from labelscore.errors import InputError
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources import table as table_reader
from tests.support.scoring import CASES, cells, decided, score, warned, write
from tests.support.tables import ROWS, accuracies, as_csv


def test_a_skipped_column_is_scored_when_it_is_given_as_predictions(scored):
    table = "id,reviewer,new\n1,pos,good\n"

    assert cells(scored(table, table)) == {("pos", "(other)"): 1}


def test_a_column_skipped_for_its_name_is_the_one_taken_as_predictions_of_that_name(tmp_path):
    path = write(tmp_path / "t.csv", "id,reviewer,m,Real-Time\n1,a,a,b\n")

    result = score(path, {"real-time": path}, {"labeler": ["real-time"]})

    assert cells(result) == {("a", "(other)"): 1}


@pytest.mark.parametrize(
    "predictions",
    [
        "id,prediction,confidence\n3.0,très,0.9\n1,,0.2\n9,NA,0.5\n",
        "ID;old;new\n3;x;Très\n1;x;\n9;x;NA\n",
        "id,labeler,answer\n3,m,Très\n1,m,\n9,m,NA\n",
        "id,answer,new\n3,NA,Très\n1,None,\n9,NA,NA\n",
        "id,answer,why,blank\n3,Très,So,\n1,,Hence,\n9,NA,Thus,\n",
        ",id,prediction\n0,3,Très\n1,1,\n2,9,document\n",
    ],
)
def test_a_predictions_table_joins_by_id(scored, predictions):
    result = scored(as_csv(ROWS), predictions)

    assert cells(result) == {("Très", "Très"): 1, ("None", None): 1}
    assert warned(result) == {"missing_predictions": 1, "unknown_predictions": 1}


@pytest.mark.parametrize("rival", ["output\n1,a,b\n2,b,b", "prediction\n1,a,A)\n2,b,B)"])
def test_a_copy_of_the_ground_truth_called_answer_is_not_taken_for_predictions(scored, rival):
    table, predictions = "id,reviewer\n1,a\n2,b\n", f"id,answer,{rival}\n"

    with pytest.raises(InputError, match="--answer-column"):
        scored(table, predictions)
    assert scored(table, predictions, answer_column="answer").scores.correct == 2


def test_a_predictions_column_named_like_the_ground_truth_is_not_passed_over_for_a_score(scored):
    def correct(predictions, **options):
        table = "id,label\n1,a\n2,b\n"
        return scored(table, predictions, reviewer="label", **options).scores.correct

    with_score = "id,label,score\n1,b,0.9\n2,b,0.8\n"

    with pytest.raises(InputError, match="'label', 'score'"):
        correct(with_score)
    assert correct(with_score, answer_column="label") == 1
    assert correct("id,label\n1,b\n2,b\n") == 1
    assert correct("id,label,output\n1,a,b\n2,b,a\n") == 0


def test_a_predicted_row_with_no_line_for_a_question_lowers_the_coverage(scored):
    table = "id,question,labeler,answer\n" + "".join(
        f"{n},{question},reviewer,a\n" for n in (1, 2, 3) for question in "pqr"
    )

    result = scored(table, "id,question,prediction\n1,p,a\n1,q,a\n2,p,a\n")

    assert [cells(result, n) for n in range(3)] == [{("a", "a"): 2}, {("a", "a"): 1}, {}]
    assert result.by_labeler[0].coverage == 3 / 9
    assert warned(result) == {"missing_predictions": 2}


def test_a_predictions_table_answers_several_questions_of_a_native_project_in_order(tmp_path):
    project = {
        "questions": [{"id": id_, "type": "dropdown"} for id_ in "pq"],
        "documents": [{"id": "d", "reviewer": {"answers": {"p": ["a", "b"], "q": ["x", "y"]}}}],
    }
    file = write(tmp_path / "new.csv", "document,question,answer\nd,p,a\nd,q,y\nd,p,b\nd,q,y\n")

    result = score(write(tmp_path / "p.json", project), {"new": file})

    assert cells(result, 0) == {("a", "a"): 1, ("b", "b"): 1}
    assert cells(result, 1) == {("x", "y"): 1, ("y", "y"): 1}


def test_a_predictions_table_joins_a_native_project_by_document_and_order(tmp_path):
    file = write(tmp_path / "new.csv", "document,answer\nd2,b\nd1,a\nd1,a\nd1,b\n")

    result = score(CASES / "add-counts-not-scores.json", {"new": file}, {"labeler": ["new"]})

    assert (result.scores.total, result.scores.accuracy) == (4, 1)


@pytest.mark.parametrize("name", ["score", "confidence", "label_probability"])
def test_a_number_beside_the_predicted_label_is_its_confidence(name):
    frame = {"id": [1, 2], "label": ["a", "b"], name: [0.25, 1]}

    block = table_reader.read_predictions(frame, Options(), Warnings())

    assert list(block.labelers) == ["label"]
    assert block.answers[""].confidence.tolist() == [0.25, 1]


def test_predictions_join_in_order_only_if_no_column_could_be_their_id(scored):
    table = "id,text,reviewer\n7,A,a\n8,B,b\n"

    assert scored(table, "prediction,confidence\na,0.9\nb,0.8\n").scores.correct == 2
    assert scored(table, "prediction\na\nb\n").scores.correct == 2
    with pytest.raises(InputError, match="--id-column"):
        scored(table, "item,prediction\n8,b\n7,a\n")


def test_two_files_with_the_same_columns_answer_the_same_questions(scored):
    result = scored("id,lang,sweet,sour\n1,de,1,0\n2,en,0,0\n", "id,Sour,sweet\n2,1,0\n1,0,1\n")

    assert {one.id: one.scores.correct for one in result.matrices} == {"sweet": 2, "sour": 1}
    assert "columns_as_questions" in decided(result)


def test_a_copy_of_the_ground_truth_is_not_scored_as_a_question(scored):
    with pytest.raises(InputError, match="--reviewer"):
        scored("id,final\n1,a\n", "id,final,prediction\n1,a,b\n")


@pytest.mark.parametrize(
    ("answers", "truth", "expected"),
    [
        ("id,labeler,answer\n1,x,a\n2,x,a\n", "id,truth\n2,b\n1,a\n", {"x": 0.5}),
        ("id,lang,x\n1,de,a\n2,de,a\n", "id,label\n2,b\n1,a\n", {"x": 0.5}),
        ("id,p,q\n1,a,x\n2,a,y\n", "id,p,q\n2,b,y\n1,a,x\n", {"t": 0.75}),
        ("id,x\n1,LABEL_0\n2,LABEL_1\n", "id,label\n2,b\n1,a\n", {"x": 0}),
        ("id,x\n1,a\n2,b\n", "id,reviewer,old\n1,a,b\n2,b,a\n", {"x": 1}),
    ],
    ids=["long", "wide", "questions", "other classes", "beside a labeler"],
)
def test_the_ground_truth_may_be_in_a_file_of_its_own(scored, tmp_path, answers, truth, expected):
    result = scored(answers, truth=str(write(tmp_path / "truth.csv", truth)))

    assert accuracies(result) == expected


@pytest.mark.parametrize(
    "predictions", ["id,text,new\n1,B,b\n1,A,a\n", "text,labeler,answer\nB,x,b\nA,x,a\n"]
)
def test_predictions_that_join_by_text_need_no_ids(scored, predictions):
    assert scored("id,text,reviewer\n1,A,a\n2,B,b\n", predictions, join="text").scores.correct == 2


@pytest.mark.parametrize("ids", [{}, {"id": [1e15, 2.0, 3.0]}], ids=["in order", "float ids"])
def test_a_frame_of_predictions_finds_its_rows(ids):
    project = {"id": [10**15, 2, 3], "reviewer": ["a", "b", "b"]}

    result = labelscore.score(project, predictions={"m": ids | {"y": ["a", None, "b"]}}).result

    assert cells(result) == {("a", "a"): 1, ("b", None): 1, ("b", "b"): 1}


def test_a_column_of_sentences_by_another_name_shows_that_the_ids_are_other_items(scored):
    rows = [[f"This is item {row}", "ab"[row % 2]] for row in range(10)]
    table = as_csv([["id", "claim", "reviewer"], *([at, *row] for at, row in enumerate(rows))])
    predicted = [[at, *row] for at, row in enumerate(reversed(rows))]

    assert scored(table, as_csv([["id", "claim", "prediction"], *predicted])).scores.accuracy == 1


def test_ids_that_are_off_by_one_show_through_decorated_answers(scored):
    truth = random.Random(0).choices("abc", k=120)
    predicted = [[row + 1, f"**{one}**"] for row, one in enumerate(truth[:80])]

    with pytest.raises(InputError, match="off by one"):
        scored(as_csv([["id", "reviewer"], *enumerate(truth)]), as_csv([["id", "new"], *predicted]))
