"""Where the reviewed rows are not like the rest, estimates lead the report and decide verdicts."""

import json

import numpy as np
import pandas as pd
import pytest

import labelscore
from labelscore.analysis.review import review
from labelscore.report.wording import percent
from tests.support.reviews import GeneratedModel, drawn

MODEL = GeneratedModel(4000)
ROWS = MODEL.doubtful_and_random(400, 400)


@pytest.mark.parametrize("ending", ["txt", "md", "html"])
def test_the_estimate_leads_and_the_reviewed_score_is_not_given(tmp_path, ending):
    evaluation = MODEL.reviewed(ROWS)
    evaluation.save(path := tmp_path / f"report.{ending}")

    text = path.read_text()

    assert evaluation.scores.accuracy < MODEL.accuracy - 0.1
    assert text.index(percent(evaluation.estimates.labelers[0].accuracy)) < text.index(
        "reviewed rows alone"
    )
    assert percent(evaluation.scores.accuracy) not in text[: text.index("reviewed rows alone")]
    assert "number to quote" not in text


def test_the_files_for_programs_hold_the_estimates(tmp_path):
    evaluation = MODEL.reviewed(ROWS)
    evaluation.save(tmp_path / "r.json")
    evaluation.save(tmp_path / "r.csv")
    found = evaluation.estimate().result

    assert json.loads((tmp_path / "r.json").read_text())["estimates"] == found.model_dump(
        mode="json"
    )
    assert ",estimate,,,model," in (tmp_path / "r.csv").read_text().splitlines()[1]
    assert evaluation.to_flat_dict()["estimate/model/accuracy_low"] == found.labelers[0].low
    assert next(iter(evaluation.tables)) == "estimates"
    assert "estimated_supported_f1=0.9" in repr(evaluation)


def test_a_random_spot_check_is_reported_as_it_is():
    for seed in range(20):
        rows = np.random.default_rng(seed).choice(4000, 200, replace=False)

        assert MODEL.reviewed(rows).estimates is None


@pytest.mark.parametrize("size", [10, 30, 60])
def test_a_small_random_spot_check_is_too(size):
    assert MODEL.reviewed(range(size)).estimates is None
    for seed in range(5):
        rows = np.random.default_rng(seed).permutation(4000)[:size]

        assert MODEL.reviewed(rows).estimates is None


@pytest.mark.parametrize("seed", [0, 42, 20240101])
@pytest.mark.parametrize(
    ("size", "filled"), [(20, slice(None)), (50, slice(None)), (200, slice(30)), (60, slice(9, 49))]
)
def test_a_small_sample_is_known_again_even_if_partly_filled_in(size, filled, seed):
    rows = drawn(MODEL.reviewed([]), size, seed=seed)[filled]

    evaluation = MODEL.reviewed(rows)

    assert evaluation.estimates == evaluation.estimate().result
    assert "estimated" in evaluation.gate({"accuracy": 0.5}).checks[0].message


@pytest.mark.parametrize("seed", [0, 42])
def test_so_is_a_sample_that_is_much_of_a_small_project(seed):
    model = GeneratedModel(80)

    assert model.reviewed(drawn(model.reviewed([]), 30, seed=seed)).estimates


@pytest.mark.parametrize("confidence", [None, np.random.default_rng(5).random(4000)])
def test_a_sample_still_serves_a_version_with_other_confidences_than_those_it_followed(confidence):
    errors, plain_errors = [], []
    for seed in range(8):
        seen = MODEL.seen(drawn(MODEL.reviewed([]), 600, seed=seed))
        evaluation = labelscore.score_answers(seen, MODEL.predicted, confidence=confidence)
        errors.append(evaluation.estimates.labelers[0].accuracy - MODEL.accuracy)
        plain_errors.append(evaluation.scores.accuracy - MODEL.accuracy)

    assert np.mean(plain_errors) < -0.05
    assert abs(np.mean(errors)) < 0.015
    assert "drawn with a higher chance" in " ".join(evaluation.estimates.notes)


@pytest.mark.parametrize("filled", [600, 300])
def test_a_sample_is_used_whole_while_the_labels_are_those_it_followed(filled):
    rows = drawn(MODEL.reviewed([]), 600, seed=0)[:filled]

    assert MODEL.reviewed(rows).estimates.labelers[0].reviewed == filled


def as_frame(**more):
    columns = {"model": MODEL.predicted, "model_confidence": MODEL.confidence}
    return pd.DataFrame({"id": [f"r{row}" for row in range(4000)], **columns, **more})


def review_of(table, size, *, after=None, seed=0, **filters):
    """Draw from a table, and give the ground truth of those rows after that of an earlier round."""
    evaluation = labelscore.score(
        table, **({"agreement": True} if after is None else {"truth": after})
    )
    ids = [
        one.id
        for one in evaluation.filter(**filters).sample(size=size, seed=seed, limit=size).items
    ]
    filled = pd.DataFrame({"id": ids, "reviewer": [MODEL.truth[int(id_[1:])] for id_ in ids]})
    return pd.concat([after, filled])


def test_a_sample_is_known_again_after_rows_are_removed_and_moved():
    review = review_of(table := as_frame(), 600)
    later = table.drop(columns="model_confidence").drop(table.index[~table.id.isin(review.id)][:5])

    evaluation = labelscore.score(later[::-1].reset_index(drop=True), truth=review)

    [found] = evaluation.estimates.labelers
    assert evaluation.scores.accuracy < found.low < MODEL.accuracy < found.high


@pytest.mark.parametrize("seed", [0, 1])
def test_a_second_round_under_a_filter_is_weighed_as_such(seed):
    is_hard = (np.arange(4000) % 20 == 0) | (~MODEL.is_right & (np.arange(4000) % 2 == 0))
    table = as_frame(lang=np.where(is_hard, "de", "en"))
    review = review_of(table, 200, after=review_of(table, 300), seed=seed, where=["lang=de"])

    estimates = labelscore.score(table, truth=review).estimates

    assert "'lang'" in estimates.followed
    assert estimates.labelers[0].low < MODEL.accuracy < estimates.labelers[0].high
    assert estimates.labelers[0].reviewed == 500


def test_a_sample_under_a_filter_says_nothing_of_the_other_rows():
    table = as_frame(lang=np.where(np.arange(4000) % 5, "en", "de"))
    evaluation = labelscore.score(table, truth=review_of(table, 200, where=["lang=de"]))

    assert evaluation.estimates.labelers[0].accuracy is None
    assert evaluation.filter(where=["lang=de"]).estimates.labelers[0].accuracy > 0.8


def test_confidence_promises_nothing_on_a_question_with_no_review():
    own = as_frame(labeler="m").rename(
        columns={"model": "answer", "model_confidence": "confidence"}
    )
    table = pd.concat([own.assign(question=one) for one in ("tone", "topic")], ignore_index=True)
    truth = {"id": own.id[ROWS], "question": "tone", "reviewer": MODEL.truth[ROWS]}
    evaluation = labelscore.score(table, truth=pd.DataFrame(truth).reset_index(drop=True))

    with pytest.raises(labelscore.InputError, match="strata with no review"):
        evaluation.confidence()
    assert evaluation.filter(question=["tone"]).confidence().accept


def test_the_surplus_is_in_no_even_part():
    seen = MODEL.seen(drawn(MODEL.reviewed([]), 1500, seed=0))
    useless = np.random.default_rng(5).random(4000)

    found = labelscore.score_answers(seen, MODEL.predicted, confidence=useless).confidence()

    assert found.curve[-1].precision == pytest.approx(MODEL.accuracy, abs=0.02)


@pytest.mark.parametrize("reviewed", [4000, 3990])
def test_a_review_of_nearly_everything_loads_no_label_for_the_check(monkeypatch, reviewed):
    monkeypatch.delattr(review, "Review")

    assert MODEL.reviewed(MODEL.least_confident[:reviewed]).estimates is None


@pytest.mark.parametrize(
    ("rows", "threshold", "passed", "words"),
    [
        (ROWS, "accuracy=0.88", True, "has an estimated accuracy"),
        (ROWS, "f1=0.97", False, "under 97%"),
        (ROWS, "recall:a=0.8", True, "has an estimated recall on 'a'"),
        (MODEL.doubtful_and_random(400, 8), "accuracy=0.85", False, "too unsure"),
        (MODEL.least_confident[:400], "accuracy=0.5", False, "The review shows only"),
        (MODEL.least_confident[3000:], "accuracy=0.95", False, "The review shows only"),
        (MODEL.least_confident[3000:], "accuracy=0.2", True, "The review shows only"),
    ],
)
def test_the_gate_tests_the_estimate_and_how_sure_it_is(rows, threshold, passed, words):
    gate = MODEL.reviewed(rows).analyse("gate", fail_under=[threshold])

    assert gate.passed is passed
    assert words in gate.checks[0].message


def two_models(rows):
    """The rival is right wherever the model is least sure, and wrong on a fifth of the rest."""
    rival = np.where(np.arange(4000) % 5, MODEL.truth, np.where(MODEL.truth == "a", "b", "a"))
    rival[MODEL.least_confident[:400]] = MODEL.truth[MODEL.least_confident[:400]]
    predictions = {"model": MODEL.predicted, "rival": rival}
    seen = MODEL.seen(rows(rival) if callable(rows) else rows)
    return labelscore.score_answers(
        seen, predictions, confidence={"model": MODEL.confidence}
    ), rival


def test_verdicts_between_labelers_go_by_the_whole_and_not_by_the_reviewed_rows():
    evaluation, rival = two_models(ROWS)
    reviewed = {id_: one.scores.accuracy for id_, one in evaluation.by_labeler.items()}

    comparison = evaluation.compare("model", "rival")

    low, high = comparison.differences["accuracy"].interval
    assert reviewed["rival"] > reviewed["model"]
    assert low <= MODEL.accuracy - (rival == MODEL.truth).mean() <= high
    assert comparison.outcome == "a_better"
    assert [(one.id, one.against_leader) for one in evaluation.ranking().labelers] == [
        ("model", None),
        ("rival", "b_better"),
    ]
    assert evaluation.analyse("gate", no_worse_than="rival").passed
    assert not evaluation.analyse("gate", no_worse_than="model").passed


def test_a_review_of_just_their_disagreements_gives_the_exact_difference_in_accuracy():
    evaluation, rival = two_models(lambda rival: (rival != MODEL.predicted).nonzero()[0])

    comparison = evaluation.compare("model", "rival")

    exact = MODEL.accuracy - (rival == MODEL.truth).mean()
    assert (comparison.metric, comparison.outcome) == ("accuracy", "a_better")
    assert comparison.differences["accuracy"].interval == pytest.approx((exact, exact))
    assert "There is no ranking" in evaluation.ranking().verdict


def test_a_review_that_leaves_their_disagreements_unknown_passes_no_baseline():
    evaluation, _ = two_models(MODEL.least_confident[:400])

    assert evaluation.compare("model", "rival").outcome == "too_little_data"
    assert not evaluation.analyse("gate", no_worse_than="model").passed


def test_confidence_rests_on_the_even_part_and_lists_every_error():
    found, whole = MODEL.reviewed(ROWS).confidence(), MODEL.reviewed(range(4000)).confidence()

    # A ninth of the other rows is reviewed, and by chance a little less in some stratum.
    assert 4000 / 14 < found.total < 4000 / 9
    assert f"{found.total} of the 800 reviewed labels" in found.verdict
    assert found.curve[-1].precision == pytest.approx(MODEL.accuracy, abs=0.03)
    assert found.brier == pytest.approx(whole.brier, abs=0.03)
    is_accepted = MODEL.confidence >= found.accept.threshold
    assert found.accept.share == pytest.approx(is_accepted.mean(), abs=0.04)
    assert MODEL.is_right[is_accepted].mean() >= 0.95
    assert found.confident_errors.total == np.count_nonzero(~MODEL.is_right[ROWS])


def test_the_even_part_is_the_same_however_the_rows_lie_in_documents(tmp_path):
    header, *lines = MODEL.as_csv(ROWS).splitlines()
    paths = [tmp_path / f"week{week}.csv" for week in range(4)]
    for week, path in enumerate(paths):
        path.write_text("\n".join([header, *lines[1000 * week :][:1000]]))
    (whole := tmp_path / "whole.csv").write_text(MODEL.as_csv(ROWS))

    assert labelscore.score(paths).confidence().curve == labelscore.score(whole).confidence().curve


def test_confidence_asks_for_the_strata_with_no_review_and_answers_once_it_has_them():
    before = MODEL.least_confident[:400]

    with pytest.raises(labelscore.InputError, match=r"3,600 rows in strata with no review.*sample"):
        MODEL.reviewed(before).confidence()
    assert MODEL.reviewed([*before, *drawn(MODEL.reviewed(before), 400)]).confidence().accept


def surest_and_others(share):
    """A whole review, and one of the surest rows with this share of the others."""
    generator = np.random.default_rng(0)
    truth = generator.random(4000) < 0.5
    probability = 1 / (1 + np.exp(1 - 2 * truth + 1.5 * generator.normal(size=4000)))
    is_reviewed = (np.abs(probability - 0.5) > 0.4) | (generator.random(4000) < share)
    reviewed = [int(one) if seen else None for one, seen in zip(truth, is_reviewed, strict=True)]
    return (labelscore.score_answers(one, probability) for one in (truth, reviewed))


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_a_review_of_the_surest_rows_does_not_raise_the_ranking_s_figures(metric):
    whole, part = (one.gate({metric: 0.87}).checks[0] for one in surest_and_others(0.2))

    assert part.found == pytest.approx(whole.found, abs=0.03)
    assert not part.passed
    assert "even part of the review" in part.message


def test_an_even_part_of_a_few_rows_passes_no_gate_on_the_ranking():
    _, evaluation = surest_and_others(0.01)

    check = evaluation.gate({"roc_auc": 0.5}).checks[0]

    assert (check.passed, check.found) == (False, None)
    assert "labelscore sample" in check.message


def test_feedback_opens_with_the_estimate():
    evaluation = MODEL.reviewed(ROWS)
    assert evaluation.feedback("model").summary.startswith(evaluation.estimates.verdict)


def test_the_better_model_is_not_called_worse_for_a_review_of_its_doubts():
    is_wrong = np.random.default_rng(2).random(4000) < 0.15
    models = {"model": MODEL.predicted, "other_model": np.where(is_wrong, "a", MODEL.truth)}
    evaluation = labelscore.score_answers(
        MODEL.seen(ROWS), models, confidence={"model": MODEL.confidence}
    )

    assert MODEL.accuracy > (models["other_model"] == MODEL.truth).mean()
    assert {one.versus_pool for one in evaluation.by_labeler.values()} == {"unclear"}
