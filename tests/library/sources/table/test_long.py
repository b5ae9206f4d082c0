"""Tables with a line for each label."""

import numpy as np
import pytest

from labelscore.errors import InputError
from labelscore.models.options import Options
from labelscore.sources.table import open_project
from tests.support.scoring import cells, warned, write
from tests.support.tables import LONG, accuracies, as_csv


def test_a_question_for_each_item_is_its_text_unless_the_column_is_named(scored):
    table = "id,question,labeler,answer\n" + "".join(
        f"{n},Why {n}?,reviewer,yes\n{n},Why {n}?,m,no\n" for n in range(10)
    )
    predictions = "id,question,answer\n" + "".join(f"{n},Why {n}?,yes\n" for n in range(10))

    assert cells(scored(table)) == {("yes", "(other)"): 10}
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

    assert [cells(result, 0), cells(result, 1)] == [{("x", "x"): 1, ("x", "(other)"): 1}, {}]
    assert {one.id: one.scores.accuracy for one in result.by_document} == {"f": 1, "g": 0}


def test_a_crowds_long_table_scores_the_same_with_only_the_assigned_rows_kept(scored, monkeypatch):
    table = "id,labeler,answer\n" + "".join(
        f"{n},reviewer,a\n{n},w{n},{'ab'[n % 2]}\n" for n in range(30)
    )
    together = scored(table)
    monkeypatch.setattr("labelscore.sources.table.blocks._FEWEST_SPARSE_CELLS", 100)

    apart = scored(table)

    assert (apart.matrices, apart.by_labeler) == (together.matrices, together.by_labeler)


def test_a_column_for_each_labeler_may_have_a_line_for_each_question(scored):
    result = scored("id,question,reviewer,m\n1,tone,a,a\n1,topic,x,y\n2,topic,y,y\n")

    assert {one.id: one.scores.accuracy for one in result.matrices} == {"tone": 1, "topic": 0.5}


def test_the_ground_truth_may_be_a_column_that_only_some_lines_fill(scored):
    table = "id,labeler,answer,gold\n1,x,a,a\n1,y,b,\n2,x,b,\n3,y,b,B\n3,x,b,b\n"

    result = scored(table, reviewer="gold")

    assert accuracies(result) == {"x": 1, "y": 0.5}
    assert warned(result)["unreviewed_rows"] == 1


def test_a_line_may_be_repeated_in_another_spelling(scored):
    table = "id,labeler,answer\n1,reviewer,a\n1,m,a\n1.0,M, A\n"

    assert cells(scored(table)) == {("a", "a"): 1}


def test_a_long_table_keeps_confidences_and_the_metadata_that_belongs_to_its_items(tmp_path):
    table = "id,text,labeler,answer,score,lang,device\n1,,reviewer,a,,,pc\n1,Hi,m,a,0.75,de,tv\n"

    block = open_project(write(tmp_path / "t.csv", table), Options()).read_block(0)

    np.testing.assert_equal(block.answers["answer"].confidence, [np.nan, 0.75])
    assert (block.contents[0].rows, list(block.row_meta)) == (["Hi"], ["lang"])


def test_a_large_crowd_takes_cells_only_for_its_lines():
    items = np.arange(20_000)
    frame = {"id": items, "labeler": items % 5000, "answer": items % 2, "reviewer": items % 2}

    block = open_project(frame, Options()).read_block(0)

    assert len(block.answers["answer"].codes) == 2 * len(items)


def test_a_long_table_with_no_reviewer_points_to_agreement(scored):
    with pytest.raises(InputError, match=r"labelscore agreement.*--majority"):
        scored("id,labeler,answer\n1,x,a\n1,y,a\n")


def test_a_long_table_of_numbers_with_other_column_names_is_not_read_as_wide(scored):
    table = as_csv([["item", "worker", "label"], *([n // 3, n % 3, n % 2] for n in range(9))])

    assert list(accuracies(scored(table, majority=True))) == ["0", "1", "2"]
