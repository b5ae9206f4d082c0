"""The forms in which a notebook has its labels."""

from enum import Enum

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import f1_score

from labelscore import InputError, score, score_answers, score_spans, score_tags

FRAME = pd.DataFrame({"id": [7, 8, 9], "reviewer": list("xyz"), "m": list("xyz")})
SHUFFLED = FRAME.iloc[[2, 0, 1]]


@pytest.mark.parametrize("predictions", [SHUFFLED.m, SHUFFLED[["m"]]], ids=["Series", "frame"])
def test_predictions_with_no_ids_and_a_shuffled_index_are_refused(predictions):
    with pytest.raises(InputError, match="another order"):
        score(FRAME[["id", "reviewer"]], predictions)


@pytest.mark.parametrize("predictions", [SHUFFLED[["id", "m"]], SHUFFLED.set_index("id").m])
def test_predictions_with_ids_may_be_shuffled(predictions):
    assert score(FRAME[["id", "reviewer"]], predictions).scores.accuracy == 1


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, pd.DataFrame])
def test_matrices_of_0_and_1_give_scikit_learns_scores(form):
    truth, predicted = np.random.default_rng(1).integers(0, 2, (2, 30, 4))

    [found] = score_answers(form(truth), form(predicted)).result.multi_answer

    assert found.scores.f1 == pytest.approx(f1_score(truth, predicted, average="macro"))


def test_a_frames_columns_are_its_classes_in_any_order():
    truth = pd.get_dummies(["cat", "dog", "dog"])

    [found] = score_answers(truth, truth[["dog", "cat"]]).result.multi_answer

    assert (found.scores.f1, [one.id for one in found.per_class]) == (1, ["cat", "dog"])


def test_a_separator_parts_answers_in_a_list_as_in_a_table():
    evaluation = score_answers(["a,b", "c", None], ["b, a", "c", ""], multi_answer=",")

    assert evaluation.result.multi_answer[0].scores.exact_match == 1


class Pet(Enum):
    CAT = "cat"


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [(["cat"], np.array([b"cat"])), (["cat"], [Pet.CAT]), ([0.1], np.array([0.1], np.float32))],
)
def test_one_class_in_two_types_is_one_class(truth, predicted):
    assert score_answers(truth, predicted, as_classes=True).scores.accuracy == 1


def test_a_named_series_is_one_field_of_metadata():
    evaluation = score_answers(FRAME.reviewer, list("xyy"), meta=FRAME.id, where={"id": 9})

    assert (evaluation.scores.total, evaluation.scores.correct) == (1, 0)


def test_numbered_columns_and_labelers_can_be_named_by_their_numbers():
    frame = pd.DataFrame([["x", "x", "y"], ["y", "y", "y"]])

    assert score(frame, reviewer=0).compare(1, 2).a.id == "1"


def test_nan_in_place_of_spans_means_not_given():
    spans = [[(0, 1, "X")], [(0, 1, "X")]]

    evaluation = score_spans(["a", "b"], spans, pd.Series([spans[0], np.nan]))

    assert (evaluation.scores.f1, evaluation.by_labeler["model"].coverage) == (1, 0.5)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: score(["x", "y"], ["x", "x"]), "score_answers"),
        (lambda: score(FRAME.reviewer, FRAME.m), "score_answers"),
        (lambda: score(FRAME, {"id": [7], "prediction": ["x"]}), "under its name"),
        (lambda: score_answers([["B-X", "O", "O"]], [["O", "B-X", "O"]]), "score_tags"),
        (lambda: score_answers(["x"], ["x"], average="macro"), "micro_f1"),
        (lambda: score_answers(["x"], ["x"], meta=["de"]), "a name"),
    ],
)
def test_a_call_out_of_habit_is_told_what_to_change(call, advice):
    with pytest.raises(InputError, match=advice):
        call()


def test_an_evaluation_of_ratings_shows_its_error():
    assert "mae=0.5" in repr(score_answers([1, 2], [1, 3], ratings=True))


def test_an_index_that_repeats_after_a_concat_is_not_taken_for_a_shuffle():
    truth = pd.concat([FRAME.reviewer] * 2)

    assert score_answers(truth, pd.Series(list("xyzxyz"))).scores.accuracy == 1


TAGS = pd.Series([["B-X"], ["O"]])
TWO_DOCUMENTS = FRAME.assign(document=["d", "e", "d"], spans=[[(0, 1, "X")], [], []])


@pytest.mark.parametrize(
    "call",
    [
        lambda: score({"reviewer": FRAME.reviewer, "m": SHUFFLED.m}),
        lambda: score({"id": FRAME.id, "reviewer": FRAME.reviewer}, SHUFFLED.m),
        lambda: score(FRAME[["id", "reviewer"]], {"m": {"answer": SHUFFLED.m}}),
        lambda: score(FRAME[["id", "reviewer"]], {"m": {"id": FRAME.id, "answer": SHUFFLED.m}}),
        lambda: score(FRAME[["id", "m"]], truth=SHUFFLED.reviewer),
        lambda: score(FRAME[["id", "m"]], truth={"gold": SHUFFLED.reviewer}),
        lambda: score(FRAME[["id", "reviewer"]].to_dict("records"), SHUFFLED.m),
        lambda: score(TWO_DOCUMENTS, TWO_DOCUMENTS[["document", "m"]][::-1]),
        lambda: score_answers(FRAME.reviewer, FRAME.m, confidence=SHUFFLED.id / 10),
        lambda: score_answers(FRAME.reviewer, FRAME.m, meta=SHUFFLED[["id"]]),
        lambda: score_answers(FRAME.set_index("id").m, {"a": FRAME.m, "b": SHUFFLED.m}),
        lambda: score_spans(FRAME.m, TWO_DOCUMENTS.spans, TWO_DOCUMENTS.spans[::-1]),
        lambda: score_tags(TAGS, {"m": TAGS[::-1]}),
    ],
)
def test_a_reordered_index_is_refused_on_every_path(call):
    with pytest.raises(InputError, match="another order"):
        call()


def test_a_files_rows_are_numbered_from_0(tmp_path):
    FRAME[["id", "reviewer"]].to_csv(tmp_path / "gold.csv", index=False)
    # As after a split, this index does not number the file's rows.
    of_a_larger_frame = FRAME.m.set_axis([40, 12, 33])

    with pytest.raises(InputError, match="another order"):
        score(tmp_path / "gold.csv", SHUFFLED.m)
    assert score(tmp_path / "gold.csv", of_a_larger_frame).scores.accuracy == 1


def test_series_that_are_shuffled_alike_or_have_keys_are_scored():
    by_document = FRAME.rename(columns={"id": "document"})
    evaluations = [
        score({"reviewer": SHUFFLED.reviewer, "m": SHUFFLED.m}),
        score(FRAME[["id", "reviewer"]], {"m": {"id": SHUFFLED.id, "answer": SHUFFLED.m}}),
        score(by_document[["document", "reviewer"]], by_document[["document", "m"]][::-1]),
    ]

    assert [one.scores.accuracy for one in evaluations] == [1, 1, 1]
