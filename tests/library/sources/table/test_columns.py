"""What each of a wide table's columns is taken for."""

import numpy as np
import pytest

from labelscore.errors import InputError
from labelscore.models.options import Options
from labelscore.sources.table import open_project
from tests.support.scoring import cells, decided, warned, write
from tests.support.tables import accuracies, as_csv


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

    assert {one.id: one.scores.correct for one in result.by_labeler} == {"bad": 1}
    skipped = ["column 1", "model_confidence", "p", "channel", "blank"]
    assert [one.id for one in result.skipped] == skipped


def test_a_model_that_is_always_wrong_is_a_labeler(scored):
    result = scored("reviewer,good,bad\nunsafe,unsafe,safe\nunsafe,safe,safe\n")

    assert {one.id: one.scores.accuracy for one in result.by_labeler} == {"good": 0.5, "bad": 0}


def test_free_text_that_is_once_an_answer_and_marks_of_being_right_are_skipped(scored):
    rows = [[1, 1, 1, f"because {n}" if n else 1] for n in range(30)]

    result = scored(as_csv([["reviewer", "m", "m_correct", "why"], *rows]))

    assert [one.id for one in result.skipped] == ["m_correct", "why"]


def block_of(table, tmp_path, **options):
    return open_project(write(tmp_path / "t.csv", table), Options(**options)).read_block(0)


VIEWED = "id,text,gold,model,viewed,lang\n1,A,1,1,1,de\n2,B,0,0,7,en\n3,C,0,1,1,de\n"


def test_one_line_says_how_the_columns_were_read(scored):
    assert scored(VIEWED, reviewer="gold").notes[:1] == [
        "Columns: id 'id'; text 'text'; ground truth 'gold'; labelers 'model', 'viewed'; "
        "metadata 'lang'."
    ]


def test_a_doubtful_column_of_a_few_rows_is_scored_and_named(scored):
    point = decided(scored(VIEWED, reviewer="gold"))["doubtful_column"]

    assert ("'viewed'" in point.message, point.undo) == (True, {"ignore_column": ["viewed"]})


def test_a_doubtful_column_is_a_labeler_if_it_follows_the_reviewer_and_else_a_question(scored):
    truth = [0, 1] * 20
    ann = [7 if row % 5 == 0 else one for row, one in enumerate(truth)]
    viewed = [7 if row % 5 == 0 else row // 2 % 2 for row in range(40)]
    table = as_csv([["reviewer", "ann", "viewed"], *zip(truth, ann, viewed, strict=True)])

    with pytest.raises(InputError, match="labelers: 'viewed'") as asked:
        scored(table)

    answered = [list(accuracies(scored(table, **one.options))) for one in asked.value.choices]
    assert answered == [["ann", "viewed"], ["ann"]]


def test_a_column_that_is_also_in_the_predictions_is_doubted(scored):
    table = "id,reviewer,viewed\n1,1,1\n2,0,1\n"

    assert "doubtful_column" not in decided(scored(table))
    assert "doubtful_column" in decided(scored(table, "id,viewed,new\n1,1,1\n2,1,0\n"))


@pytest.mark.parametrize(
    "flags", [{"score_column": ["Model"]}, {"ignore_column": ["viewed", "LANG"]}]
)
def test_naming_the_columns_leaves_nothing_to_guess(scored, flags):
    with pytest.raises(InputError, match=r"(?s)'lang'.*--score-column"):
        scored(VIEWED, reviewer="gold", strict=True)

    result = scored(VIEWED, reviewer="gold", strict=True, **flags)

    assert (list(accuracies(result)), result.skipped) == (["model"], [])


@pytest.mark.parametrize("flag", ["score_column", "ignore_column"])
def test_a_misspelt_column_is_an_error(scored, flag):
    with pytest.raises(InputError, match="Did you mean 'viewed'"):
        scored(VIEWED, reviewer="gold", **{flag: ["veiwed"]})


@pytest.mark.parametrize(
    ("name", "value", "whose"),
    [
        ("run2", "yes", "model"),
        ("gpt-4o", "yes", "model"),
        ("other", "ERROR", "model"),
        ("other", "LABEL_0", "model"),
        ("lang", "de", "other"),
        ("run1_latency", "0.2", "other"),
        ("model_name", "small", "other"),
        ("run1_notes", "ERROR", "other"),
    ],
)
def test_a_skipped_column_says_whether_it_is_a_models(scored, name, value, whose):
    result = scored(f"reviewer,run1,{name}\na,a,{value}\nb,b,{value}\n")

    assert [(one.id, one.column) for one in result.skipped] == [(name, whose)]
    assert ("skipped_model" in warned(result)) == (whose == "model")


@pytest.mark.parametrize(
    ("column", "options"),
    [
        (["LABEL_1", "LABEL_0"], {"map": {"LABEL_0": "0", "LABEL_1": "1"}}),
        (["**1**", "Label: 0."], {"clean_answers": True}),
        (["True", "False"], {}),
    ],
)
def test_a_column_is_judged_as_its_answers_will_be_counted(scored, column, options):
    result = scored(f"reviewer,m\n1,{column[0]}\n0,{column[1]}\n", **options)

    assert accuracies(result) == {"m": 1}


@pytest.mark.parametrize(("mark", "options"), [("NA", {}), ("-", {"missing": ["-"]})])
def test_missing_values_do_not_make_a_column_look_foreign(scored, mark, options):
    result = scored("reviewer,ann\na,a\n" + f"b,{mark}\n" * 30, **options)

    assert list(accuracies(result)) == ["ann"]
    assert "doubtful_column" not in warned(result)


@pytest.mark.parametrize("mark", ["NA", ""])
def test_rows_with_no_id_are_scored_and_the_others_still_join(scored, mark):
    table = f"id,reviewer,m\n{mark},a,a\n1,b,b\n{mark},a,b\n"

    assert (scored(table).scores.total, warned(scored(table))["missing_id"]) == (3, 2)
    assert cells(scored(table, "id,new\n1,b\n")) == {("b", "b"): 1}


def test_an_id_column_can_be_ignored(scored):
    assert scored("id,reviewer,m\n1,a,a\n1,b,b\n", ignore_column=["id"]).scores.total == 2


def test_ids_and_free_text_are_not_kept_as_metadata(tmp_path):
    rows = [[n % 2, "a", "a", "de" if n else " ", f"u{n}", f"Because {n}"] for n in range(3000)]

    block = block_of(as_csv([["fold", "reviewer", "m", "lang", "url", "why"], *rows]), tmp_path)

    fields = {name: (own.values, own.codes[:3].tolist()) for name, own in block.row_meta.items()}
    assert fields == {"fold": (["0", "1"], [1, 2, 1]), "lang": (["de"], [0, 1, 1])}


def test_rows_keep_their_text_metadata_and_confidence_when_documents_are_interleaved(tmp_path):
    table = "document,text,lang,reviewer,m,n,M Confidence\n"
    table += 'd,A,de,x,x,x,0.5\ne,B,en,y,y,y,NA\nd,C,fr,x,y,x,"0,25"\n'

    block = block_of(table, tmp_path)

    assert [content.rows for content in block.contents] == [["A", "C"], ["B"]]
    assert block.row_meta["lang"].codes.tolist() == [1, 3, 2]
    np.testing.assert_equal(
        block.answers["answer"].confidence, [np.nan] * 3 + [0.5, 0.25] + [np.nan] * 4
    )


def test_a_confidence_column_of_words_is_skipped(scored):
    result = scored("reviewer,m,m_confidence\na,a,high\n")

    assert [one.id for one in result.skipped] == ["m_confidence"]


def test_with_no_reviewer_the_columns_that_are_alike_are_the_labelers(tmp_path):
    rows = [[n, "de", n % 3, n % 3, n % 2] for n in range(12)]
    table = as_csv([["Title"], ["item", "lang", "a", "b", "c"], *rows])

    with pytest.raises(InputError, match=r"labelscore agreement.*--majority"):
        block_of(table, tmp_path)
    assert list(block_of(table, tmp_path, agreement=True).labelers) == ["a", "b", "c"]
