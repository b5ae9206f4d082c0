import csv
import io

import pytest
from openpyxl import Workbook

from labelscore.errors import InputError
from tests.support.scoring import CASES, cells, score, warned, write

ROWS = [
    ["id", "text", "reviewer", "model"],
    [1, 'Said "no, thanks"; left', "None", "None"],
    [2, "Two\nlines", "NA", "Très"],
    [3, "", "Très", ""],
    [4, "Fine", "", ""],
]
CELLS = {("None", "None"): 1, ("NA", "Très"): 1, ("Très", None): 1, (None, None): 1}
LONG = (CASES / "long.csv").read_text()


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(path, **sheets):
    workbook = Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append([cell if cell != "" else None for cell in row])
    workbook.save(path)
    return path


@pytest.fixture
def scored(tmp_path):
    def run(content, predictions=None, **options):
        files = predictions and {"new": write(tmp_path / "new.csv", predictions)}
        filters = predictions and {"labeler": ["new"]}
        return score(write(tmp_path / "t.csv", content), files, filters, **options)

    return run


@pytest.mark.parametrize(
    "content",
    [
        as_csv(ROWS),
        as_csv(ROWS, delimiter=";").encode("cp1252"),
        as_csv(ROWS, delimiter="\t").encode("utf-16"),
        as_csv(ROWS, quoting=csv.QUOTE_ALL, lineterminator="\r").encode("utf-8-sig"),
        "sep=;\n" + as_csv(ROWS, delimiter=";"),
        as_csv([["Ticket review, March"], ["Reviewer", "Team A"], [], *ROWS]),
        as_csv([[" ID", "Text ", "REVIEWER", "model"], *ROWS[1:3], [], [""] * 4, *ROWS[3:]]),
        as_csv([*ROWS[:3], ROWS[0], *ROWS[3:]]),
        as_csv([*ROWS, ["Total", "", 3, 2], ["Exported on Monday"]]),
        as_csv([["", *row, ""] for row in ROWS]),
        as_csv([["", *row, ""] for row in [ROWS[0], [":--"] * 4, *ROWS[1:]]], delimiter="|"),
        as_csv([*(row[1:] for row in ROWS), ["Total", 3, 2]]),
        as_csv([*ROWS, ["", "", "Accuracy", 0.5]]),
    ],
    ids=range(13),
)
def test_a_table_saved_another_way_gives_the_same_result(scored, content):
    assert cells(scored(content)) == CELLS


def test_tab_separated_text_may_hold_bare_quotation_marks(scored):
    table = 'text\treviewer\tmodel\n"Open\ta\ta\nclosed"\tb\ta\n'

    assert cells(scored(table)) == {("a", "a"): 1, ("b", "a"): 1}


def test_an_encoding_that_is_assumed_is_said_and_can_be_given(scored):
    table = "reviewer,model\nдля,для\n".encode("cp1251")

    assert "assumed_encoding" in warned(scored(table))
    assert cells(scored(table, encoding="cp1251")) == {("для", "для"): 1}


def test_a_workbook_is_read_from_its_one_sheet_of_labels(tmp_path):
    path = as_workbook(tmp_path / "t.xlsx", About=[["Read me"]], Labels=[["Title"], [], *ROWS])

    assert cells(score(path)) == CELLS


def test_a_remark_beside_a_workbooks_table_is_skipped(tmp_path):
    result = score(as_workbook(tmp_path / "t.xlsx", Labels=[*ROWS[:4], [*ROWS[4], "", "Check"]]))

    assert (cells(result), [one.id for one in result.skipped]) == (CELLS, ["column 6"])


def test_a_workbook_with_two_sheets_of_labels_asks_which(tmp_path):
    path = as_workbook(tmp_path / "t.xlsx", First=ROWS[:2], Second=ROWS)

    with pytest.raises(InputError, match=r"'First', 'Second'.*--sheet"):
        score(path)
    assert cells(score(path, sheet="second")) == CELLS


def test_columns_that_hold_something_else_are_skipped_and_a_bad_model_is_not(scored):
    table = as_csv(
        [
            ["", "gold", "bad", "model_confidence", "p", "channel", "blank"],
            [0, 1, "unsure", 1.0, 0.25, "web", ""],
            [1, 0, "refuse", 1.0, 0.5, "mail", ""],
            [2, 1, "cannot say", 0.0, 0.75, "web", ""],
            [3, 1, 1.0, 1.0, 1.0, "web", ""],
        ]
    )

    result = scored(table, reviewer="Gold")

    assert {one.id: one.scores.correct for one in result.by_labeler} == {"bad": 1, "blank": 0}
    assert [one.id for one in result.skipped] == ["column 1", "model_confidence", "p", "channel"]


@pytest.mark.parametrize(
    "table",
    [
        "id,reviewer,m\nq1,1,1\ncount-1,2,2\nmean_2,3,0\n",
        "id,reviewer,m\napple,1,1\npear,2,2\nmean,1,0\n",
        "text,reviewer,m\nFine,1,1\nGood,2,2\nCount me in,3,0\n",
        "id,reviewer,m\na,x,x\nb c,y,x\nd e,,\n",
        ",reviewer,m\n0,reviewer,author\n1,author,author\n2,author,author\n",
        "id,reviewer,m\n1,answer,labeler\n2,a,a\n3,a,a\n",
    ],
)
def test_items_that_look_like_a_footer_or_a_header_are_counted(scored, table):
    scores = scored(table).scores

    assert (scores.correct, scores.total) == (2, 3)


def test_a_model_that_is_always_wrong_is_a_labeler(scored):
    result = scored("reviewer,good,bad\nunsafe,unsafe,safe\nunsafe,safe,safe\n")

    assert {one.id: one.scores.accuracy for one in result.by_labeler} == {"good": 0.5, "bad": 0}


def test_free_text_that_is_once_an_answer_and_marks_of_being_right_are_skipped(scored):
    rows = [[1, 1, 1, f"because {n}" if n else 1] for n in range(30)]

    result = scored(as_csv([["reviewer", "m", "m_correct", "why"], *rows]))

    assert [one.id for one in result.skipped] == ["m_correct", "why"]


def test_a_skipped_column_is_scored_when_it_is_given_as_predictions(scored):
    table = "id,reviewer,new\n1,pos,positive\n"

    assert cells(scored(table, table)) == {("pos", "positive"): 1}


def test_a_column_skipped_for_its_name_is_the_one_taken_as_predictions_of_that_name(tmp_path):
    path = write(tmp_path / "t.csv", "id,reviewer,m,Real-Time\n1,a,a,b\n")

    result = score(path, {"real-time": path}, {"labeler": ["real-time"]})

    assert cells(result) == {("a", "b"): 1}


def test_a_question_for_each_item_is_its_text_unless_the_column_is_named(scored):
    table = "id,question,labeler,answer\n" + "".join(
        f"{n},Why {n}?,reviewer,yes\n{n},Why {n}?,m,no\n" for n in range(10)
    )
    predictions = "id,question,answer\n" + "".join(f"{n},Why {n}?,yes\n" for n in range(10))

    assert cells(scored(table)) == {("yes", "no"): 10}
    assert cells(scored(table, predictions)) == {("yes", "yes"): 10}
    assert len(scored(table, question_column="question").matrices) == 10


def test_a_long_table_tells_unassigned_from_empty(scored):
    result = scored(LONG)

    assert {one.id: (one.scores.total, one.coverage) for one in result.by_labeler} == {
        "x": (3, 1),
        "y": (1, 1 / 3),
    }
    assert cells(result)["Mild", None] == 1


def test_a_long_table_has_questions_documents_and_columns_of_other_names(scored):
    table = "file,item,who,question,label\nf,1,Gold,a,x\nf,1,gold,b,y\ng,1,gold,a,x\n"
    table += "f,1,m,A,x\ng,1,M,a,z\n"
    names = {"id_column": "item", "labeler_column": "who", "answer_column": "label"}

    result = scored(table, reviewer="gold", document_column="file", **names)

    assert [cells(result, 0), cells(result, 1)] == [{("x", "x"): 1, ("x", "z"): 1}, {}]
    assert {one.id: one.scores.accuracy for one in result.by_document} == {"f": 1, "g": 0}


def test_a_crowds_long_table_scores_the_same_with_only_the_assigned_rows_kept(scored, monkeypatch):
    table = "id,labeler,answer\n" + "".join(
        f"{n},reviewer,a\n{n},w{n},{'ab'[n % 2]}\n" for n in range(30)
    )
    together = scored(table)
    monkeypatch.setattr("labelscore.sources.table.long._FEWEST_SPARSE_CELLS", 100)

    apart = scored(table)

    assert (apart.matrices, apart.by_labeler) == (together.matrices, together.by_labeler)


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
    assert warned(result) == {"missing_predictions": 2, "unknown_predictions": 1}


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


def test_a_question_column_is_refused_for_a_wide_table(scored):
    with pytest.raises(InputError, match="a line for each label"):
        scored("q,reviewer,m\ntone,a,a\ntopic,x,y\n", question_column="q")


def test_a_predictions_table_joins_a_native_project_by_document_and_order(tmp_path):
    file = write(tmp_path / "new.csv", "document,answer\nd2,b\nd1,a\nd1,a\nd1,b\n")

    result = score(CASES / "add-counts-not-scores.json", {"new": file}, {"labeler": ["new"]})

    assert (result.scores.total, result.scores.accuracy) == (4, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,gold,model\n1,a,a\n", "Line 1 has 'id', 'gold', 'model'.*--reviewer"),
        (LONG.replace("id,labeler,answer", "item,who,label"), "--labeler-column"),
        ("id,reviewer,m,M\n1,a,a,a\n", "2 columns 'm'"),
        ("id,reviewer,m\n1,a,a\n1,b,b\n", "line 2 and line 3 have the same id"),
        ("id,labeler,answer\n1,reviewer,a\n,m,b\n", "line 3 has nothing under 'id'"),
        ("text,reviewer,m\nHi, there,a,b\n", "line 2 has more cells"),
        ('id,reviewer,m\n1,a,a\n2,"b,b\n3,c,c\n', "line 3 has a quotation mark"),
        ("id,reviewer,m\n", "no rows under it"),
        (LONG + "1,x,Mild\n", "line 5 and line 10 give id '1' two answers"),
        (LONG.replace("reviewer", "reviewers"), "Did you mean 'reviewers'"),
        ("annotation_id,annotator,id,label\n1,1,1,a\n", "Label Studio's CSV export"),
        (b"PK\x03\x04broken", "not a sound .xlsx"),
        ('"reviewer"\t"m"\n"1"\t"a"\t"a"\n', "row.names = FALSE"),
        ("reviewer\na\n", "only one column"),
        ("id,labeler,answer,reviewer\n1,x,a,a\n1,y,a,b\n", "two answers from the reviewer"),
        ("id,reviewer,m\n1,a,b\nm,id,reviewer\nb,2,a\n", "line 3 repeats the header in another"),
    ],
    ids=range(16),
)
def test_a_table_that_cannot_be_trusted_names_the_cause(scored, content, message):
    with pytest.raises(InputError, match=message):
        scored(content)
