"""Sources that nobody has reviewed yet can be sampled, and no answer of the review is lost."""

import pandas as pd
import pytest

import labelscore
from labelscore import InputError

IDS = [f"{number:03}" for number in range(60, 120)]
TEXTS = pd.DataFrame({"id": IDS, "text": [f"This is the text of item {id_}" for id_ in IDS]})
MODEL = pd.DataFrame({"id": IDS, "prediction": ["cat", "dog"] * 30})


def test_a_lone_model_is_not_offered_as_the_reviewer():
    with pytest.raises(InputError, match=r"`labelscore sample`.*agreement=True") as raised:
        labelscore.score(MODEL)
    assert not any("reviewer" in choice.options for choice in raised.value.choices)


def test_texts_are_sampled_beside_predictions_and_the_review_goes_back():
    sample = labelscore.score(TEXTS, {"m": MODEL}, agreement=True).sample(20).to_pandas()
    assert sample.text.tolist() == TEXTS.set_index("id").text[sample.id].tolist()

    sample["reviewer"] = MODEL.set_index("id").prediction[sample.id].tolist()
    for how in ("truth", "corrections"):
        scores = labelscore.score(TEXTS, {"m": MODEL}, **{how: sample}).scores
        assert (scores.correct, scores.total) == (20, 20)


def test_metadata_beside_the_texts_is_not_taken_for_a_labeler():
    with pytest.raises(InputError, match="may be no labeler: 'lang'"):
        labelscore.score(TEXTS.assign(lang=["de", "en"] * 30), {"m": MODEL}, agreement=True)


def test_lists_that_are_joined_to_texts_are_not_taken_for_single_answers():
    lists = MODEL.assign(prediction=['["a", "b"]', '["a"]'] * 30)
    with pytest.raises(InputError, match="the predictions are lists"):
        labelscore.score(TEXTS, {"m": lists}, agreement=True)


def test_a_lone_probability_is_of_two_classes():
    table = pd.DataFrame({"id": IDS, "y_prob": [(at + 0.5) / 60 for at in range(60)]})
    evaluation = labelscore.score(table, agreement=True)

    assert evaluation.sample(20).size == 20
    assert evaluation.export().to_pandas().answer.tolist() == ["0"] * 30 + ["1"] * 30


def test_a_sample_says_that_a_models_column_is_left_out():
    table = MODEL.assign(topic_pred=["x", "y", "z"] * 20)
    warnings = labelscore.score(table, agreement=True).sample(20).warnings
    assert "skipped_model" in {one.code for one in warnings}


def test_a_review_finds_ids_that_lost_their_zeros_and_counts_those_that_it_cannot():
    review = pd.DataFrame({"id": ["60", "61", "100", "999"], "reviewer": ["cat", "dog"] * 2})
    evaluation = labelscore.score(MODEL, truth=review)

    assert (evaluation.scores.correct, evaluation.scores.total) == (3, 3)
    assert {one.code: one.count for one in evaluation.warnings}["unplaced_review"] == 1
