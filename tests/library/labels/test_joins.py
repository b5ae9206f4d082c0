"""Joining by text, ids that pair the wrong items, and ground truth in a file of its own."""

from functools import partial

import pytest

from labelscore.errors import InputError, PredictionsError
from labelscore.models.options import Options
from labelscore.sources import source
from labelscore.sources.fetch import fetch
from labelscore.sources.opening import open_source
from tests.support.scoring import as_lines, score, warned, write

ITEMS = [(f"ticket {number}", "abc"[number % 3]) for number in range(12)]


def table(column, items=ITEMS, first_id=1, texts=True):
    rows = [
        (id_, text if texts else "", answer) for id_, (text, answer) in enumerate(items, first_id)
    ]
    return f"id,text,{column}\n" + "".join(f"{id_},{text},{answer}\n" for id_, text, answer in rows)


@pytest.fixture
def scored(tmp_path):
    def run(predictions, project=None, name="gold.csv", **options):
        file = write(tmp_path / name, project or table("reviewer"))
        return score(file, {"m": write(tmp_path / "m.csv", predictions)}, **options)

    return run


def test_rows_with_the_same_id_and_another_text_name_the_remedy(scored):
    result = scored(table("m", ITEMS[::-1]))

    warning = next(one for one in result.warnings if one.code == "text_differs")
    assert (warning.count, warning.suggested_options) == (12, {"join": "text"})
    assert warning.changes_conclusion
    assert "--join text" in warning.message


def test_a_text_that_differs_only_in_spacing_or_case_is_the_same(scored):
    items = [(text.upper().replace(" ", "  "), answer) for text, answer in ITEMS]

    assert warned(scored(table("m", items))) == {}


def test_join_by_text_ignores_the_ids(scored):
    result = scored(table("m", [*ITEMS[:1:-1], ("another", "a")]), join="text")

    assert (result.scores.correct, result.scores.total) == (10, 10)
    assert warned(result) == {"missing_predictions": 2, "unknown_predictions": 1}


def test_a_text_that_repeats_takes_its_predictions_in_turn(scored, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 10)
    documents = [
        {"id": answer, "rows": ["same"], "reviewer": {"answers": {"q": [answer]}}}
        for answer in "abc"
    ]
    project = as_lines({"questions": [{"id": "q", "type": "dropdown"}], "documents": documents})

    result = scored(table("m", [("same", "a"), ("same", "b")]), project, "p.jsonl", join="text")

    assert (result.scores.correct, result.scores.total) == (2, 3)


def test_sentences_join_by_text_where_a_document_has_several(tmp_path):
    gold = write(tmp_path / "gold.conll", "-DOCSTART- O\n\nAda B-PER\n\nIn O\nOslo B-LOC\n")
    records = [
        {"text": "In Oslo", "spans": [[3, 7, "LOC"]]},
        {"text": "Ada", "spans": [[0, 3, "PER"]]},
    ]

    result = score(gold, {"m": write(tmp_path / "m.json", records)}, join="text")

    assert (result.scores.correct, result.scores.total, warned(result)) == (2, 2, {})


def test_join_by_text_needs_a_text(scored):
    with pytest.raises(PredictionsError, match="the project has none"):
        scored(table("m"), "id,reviewer\n1,a\n", join="text")


@pytest.mark.parametrize(
    "predictions", [table("m", first_id=0, texts=False), table("m", ITEMS[:9], first_id=2)]
)
def test_ids_that_are_off_by_one_are_warned_of(scored, predictions):
    assert "ids_off_by_one" in warned(scored(predictions))


def test_a_missing_last_row_is_not_off_by_one(scored):
    assert warned(scored(table("m", ITEMS[:-1], texts=False))) == {"missing_predictions": 1}


def test_an_object_gives_an_answer_for_each_id(tmp_path):
    answers = {number: answer for number, (_, answer) in enumerate(ITEMS, 1)}

    result = score(
        write(tmp_path / "t.csv", table("reviewer")), {"m": write(tmp_path / "m", answers)}
    )

    assert (result.scores.correct, result.scores.total) == (12, 12)


def test_truth_may_be_in_a_file_of_another_format(tmp_path):
    documents = [{"id": n, "labelers": {"m": {"answers": {"q": ["a"]}}}} for n in range(1, 20)]
    project = {"questions": [{"id": "q", "type": "dropdown"}], "documents": documents}
    truth = write(tmp_path / "truth.csv", table("truth"))

    result = score(write(tmp_path / "p.json", project), truth=str(truth))

    assert (result.scores.correct, result.scores.total) == (4, 12)


def test_truth_that_shares_no_id_with_the_source_is_refused(tmp_path):
    truth = write(tmp_path / "truth.csv", table("truth", first_id=100))

    with pytest.raises(InputError, match=r"none of its ids is in .*truth\.csv"):
        score(write(tmp_path / "t.csv", table("m")), truth=str(truth))


def test_the_source_root_confines_the_truth_too(tmp_path):
    (root := tmp_path / "root").mkdir()
    write(root / "t.csv", table("m"))
    write(tmp_path / "truth.csv", table("truth"))
    opening = open_source("t.csv", Options(truth="../truth.csv"), partial(fetch, root=root))

    with pytest.raises(InputError, match="outside the source root"), opening:
        pass
