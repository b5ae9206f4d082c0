import pytest

from labelscore.errors import InputError
from tests.support.datasaur_exports import (
    LABELER,
    TONE,
    TOP,
    ada,
    by_line,
    export,
    label_set,
    oslo,
    position,
    question,
    schema_file,
    small_export,
    with_answers,
    with_spans,
    write_folder,
    write_zip,
)
from tests.support.scoring import cells, score, span_project, warned, write

PER, LOC, ORG = "k3Vd9", "p0Qs2", "x7Hn4"
SPANS = with_spans([ada(), oslo()])
BARE_SPANS = [
    {"labelName": "PER", "textPosition": position((0, 0, 0), (0, 1, 7))},
    {"labelName": ORG, "textPosition": position((0, 3, 0), (0, 3, 3))},
]


def bare(**data):
    return {"data": {"document": {"name": "a.txt"}, **data}}


@pytest.fixture
def scored(tmp_path):
    def scored(reviewer, predicted):
        project = write_zip(tmp_path / "export.zip", export(reviewer))
        return score(project, {"model": write(tmp_path / "predicted.json", predicted)})

    return scored


def test_spans_need_only_a_class_and_a_position(scored):
    result = scored(SPANS, bare(spanLabels=BARE_SPANS))

    assert (cells(result), warned(result)) == ({(PER, PER): 1, (LOC, ORG): 1}, {})


def test_answers_need_only_a_question_and_an_option(scored):
    reviewer = with_answers(by_line("calm", "angry"))

    result = scored(reviewer, bare(rowAnswers=[{"Q0": "angry"}, {"0": "sad"}]))

    assert cells(result) == {("1", "2"): 1, ("2", "(other)"): 1}


def test_row_and_document_answers_find_their_own_questions(scored):
    reviewer = with_answers(
        by_line("calm", "calm"),
        documentQuestions=[question(0, "CHECKBOX")],
        documentAnswerSet={"0": True},
    )

    result = scored(reviewer, bare(rowAnswers=by_line("calm", "calm"), documentAnswerSet={"0": 0}))

    assert [cells(result), cells(result, 1)] == [{("1", "1"): 2}, {("true", "false"): 1}]


def test_a_file_with_ids_of_its_own_is_read_by_name(scored):
    own = {LOC: "PER", "b": "LOC"}
    spans = [ada(classes=own), oslo(classes=own)]
    tone = question(5, "DROPDOWN", [("1", "angry"), ("2", "calm")], label="Tone")
    answers = with_answers(by_line("1", "calm", key="5"), [tone])

    by_spans = scored(SPANS, schema_file(with_spans(spans, labelSets=[label_set(own)])))
    by_answers = scored(with_answers(by_line("angry", "calm"), [TONE]), schema_file(answers))

    assert cells(by_spans) == {(PER, PER): 1, (LOC, LOC): 1}
    assert cells(by_answers) == {("2", "2"): 1, ("1", "1"): 1}


@pytest.mark.parametrize("save", [write_folder, write_zip])
def test_a_folder_or_zip_holds_one_file_for_each_document(tmp_path, save):
    project = export(SPANS) | export(SPANS, name="b.txt") | export(SPANS, name="c.txt")
    files = {
        "out/first.json": schema_file(SPANS),
        "out/b.txt.json": {"data": {"spanLabels": BARE_SPANS}},
    }

    result = score(write_zip(tmp_path / "export.zip", project), {"m": save(tmp_path / "m", files)})

    assert (result.scores.total, result.scores.correct) == (4, 3)
    assert warned(result) == {"missing_predictions": 1}


def test_a_labelers_folder_or_a_whole_export_can_be_the_predictions(tmp_path):
    top = write_folder(tmp_path, small_export()) / TOP

    by_folder = score(top / "REVIEW", {"m": top / "DOCUMENT-labeler-1_example_org"})
    by_name = score(top / "REVIEW" / "a.json", {LABELER: top})

    assert cells(by_folder) == cells(by_name) == {(PER, PER): 1, (LOC, ORG): 1}


def test_predictions_on_other_text_are_compared_by_token_with_a_warning(scored):
    result = scored(SPANS, schema_file(with_spans([oslo()], ["Augusta Ada left Oslo"])))

    assert cells(result) == {(PER, None): 1, (LOC, LOC): 1}
    assert warned(result) == {"text_differs": 1}


def test_token_positions_with_no_rows_are_refused_in_a_project_with_no_tokens(tmp_path):
    project = span_project([[0, 3, "PER"]], [], ["PER"], text="Ada", id="a.txt")
    project["label_sets"][0] |= {"id": "0", "name": "ner"}
    spans = [{"labelName": "PER", "textPosition": position((0, 0, 0), (0, 0, 2))}]
    predictions = {"m": write(tmp_path / "m.json", bare(spanLabels=spans))}

    with pytest.raises(InputError, match='Add its "rows"'):
        score(write(tmp_path / "project.json", project), predictions)


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (bare(labels=BARE_SPANS), "found 'document', 'labels'"),
        (bare(spanLabels=[{"textPosition": position((0, 0, 0), (0, 0, 0))}]), "Give it a class"),
        (bare(rowAnswers=[{"0": "calm"}]), "has 2 rows in the project and 1 here"),
        (bare(rowAnswers=[{"line": 10**9, "0": "calm"}]), 'Give the document\'s "rows"'),
        (
            bare(spanLabels=[{"labelName": "x", "textPosition": position(*[(10**9, 0, 0)] * 2)}]),
            "too far into the text",
        ),
    ],
)
def test_predictions_that_cannot_be_placed_are_refused(scored, predicted, message):
    with pytest.raises(InputError, match=f"predictions of 'model'.*{message}"):
        scored(with_answers(by_line("calm", "calm")), predicted)
