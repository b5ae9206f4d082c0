"""Reports name each score in one way, and say only what holds of the selection."""

from labelscore import score
from labelscore.report.wording import percent
from tests.support.page import answers_project, reviews_project, spans_project, yes_and_no


def rows_of(found):
    return {" ".join(line.split()) for line in str(found).splitlines()}


def test_feedback_on_spans_marks_the_micro_f1_and_calls_the_other_macro():
    evaluation = score(spans_project())
    own = next(one.scores for one in evaluation.result.by_labeler if one.id == "gazetteer")

    assert rows_of(evaluation.feedback("gazetteer")) >= {
        f"Micro F1 (main score) {percent(own.micro_f1)}",
        f"Macro F1 {percent(own.f1)}",
    }


def test_every_sheet_of_feedback_has_its_own_main_score():
    rows = rows_of(score(reviews_project()).feedback("model"))

    marked = {row.partition(" (main score)")[0] for row in rows if "(main score)" in row}
    assert marked == {"F1", "Micro F1", "Mean error"}


def test_verdicts_on_spans_call_the_plain_f1_macro():
    evaluation = score(spans_project())

    assert (
        "'gazetteer' has macro F1" in evaluation.gate(fail_under=["f1=0.7"]).shortfalls[0].message
    )
    assert "macro F1" in evaluation.ranking(metric="f1").verdict
    assert "macro F1" in evaluation.compare("gazetteer", "large-model", metric="f1").verdict


def test_the_gate_notes_a_column_that_could_hold_answers_but_not_metadata(tmp_path):
    rows = [
        f"{one},{one},{('en', 'de')[row % 3 == 0]},{('yes', 'no')[row // 2 % 2]}"
        for row, one in enumerate(yes_and_no(200))
    ]
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["reviewer,model,lang,premium", *rows]))

    (note,) = score(path).gate(fail_under=["f1=0.5"]).notes

    assert note.startswith("The column 'premium' was not tested.")


def test_an_alt_test_with_no_person_selected_says_to_select_some():
    labelers = dict.fromkeys(("ana", "ben", "model"), yes_and_no(40))
    evaluation = score(answers_project(yes_and_no(40), **labelers), labeler="model")

    text = " ".join(str(evaluation.alt_test(model=["model"])).split())

    assert "select at least two of them" in text
    assert "nobody" not in text


def test_a_verdict_gives_the_p_value_as_its_table_does():
    labelers = {"best": yes_and_no(200), "near": yes_and_no(200, 2), "far": yes_and_no(200, 60)}
    evaluation = score(answers_project(yes_and_no(200), **labelers))

    clear, close = (evaluation.compare("best", other) for other in ("far", "near"))

    assert ", p < 0.001)" in clear.verdict
    assert any(row.startswith("F1") and row.endswith("< 0.001") for row in rows_of(clear))
    assert f", p = {close.differences['f1'].p_value:.3f})" in close.verdict


def test_scores_that_leave_out_the_ratings_name_the_questions_that_they_are_of():
    evaluation = score(reviews_project(), by=["lang"])

    assert rows_of(evaluation) >= {
        "Labelers, best first, on 'sentiment'",
        "F1 by lang, on 'sentiment'",
        "Mean error by lang, on 'stars'",
        "Documents with the most errors, on 'sentiment'",
    }
    assert "F1 by lang, on 'sentiment'" in rows_of(evaluation.slices())
    assert rows_of(evaluation.feedback("model")) >= {"Scores on 'sentiment'", "Scores on 'stars'"}


def test_scores_of_all_that_is_selected_name_no_question():
    evaluation = score(reviews_project(), by=["lang"], question="sentiment")

    assert rows_of(evaluation) >= {"F1 by lang", "Documents with the most errors"}
    assert "Scores" in rows_of(evaluation.feedback("model"))


def test_feedback_says_what_the_share_of_a_spurious_span_is_of():
    text = " ".join(str(score(spans_project()).feedback("gazetteer")).split())

    assert "For a span that only the labeler marked, it is of all such spans." in text
