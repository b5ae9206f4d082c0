"""A partly reviewed table that is read in pieces is checked and estimated without loading it."""

import numpy as np
import pandas as pd
import pytest

import labelscore
from labelscore import limits
from labelscore.analysis.review.basis import Spread
from labelscore.analysis.review.large import review as large_review
from labelscore.analysis.review.rows import ProjectRows, QuestionRows
from labelscore.labels.pieces import Pieces
from labelscore.scoring.classes import NO_CLASS
from labelscore.scoring.run_labels import RunLabels
from tests.support.reviews import GeneratedModel

ROWS = 30_000
MODEL = GeneratedModel(ROWS)
AT_RANDOM = np.random.default_rng(2).permutation(ROWS)


def write(folder, reviewed, rows=ROWS, **columns):
    table = {
        "id": np.arange(ROWS),
        "reviewer": MODEL.seen(reviewed),
        "model": MODEL.predicted,
        "model_confidence": MODEL.confidence,
        "lang": np.where(np.arange(ROWS) % 3, "en", "de"),
    } | columns
    kept = {name: cells for name, cells in table.items() if cells is not None}
    pd.DataFrame(kept).head(rows).to_csv(folder / "table.csv", index=False)
    return folder / "table.csv"


@pytest.fixture
def in_pieces(monkeypatch):
    """Scores a file in pieces, with subsamples of 3,000 rows. Loading it whole is an error."""

    def score(path, piece_bytes=100_000, *, may_load=False):
        monkeypatch.setattr(limits, "WHOLE_TABLE_BYTES", 1000)
        monkeypatch.setattr(limits, "PIECE_BYTES", piece_bytes)
        monkeypatch.setattr(large_review, "HELD_LABELS", 6000)
        if not may_load:
            monkeypatch.setattr(Pieces, "whole", lambda _: pytest.fail("The table was loaded."))
        evaluation = labelscore.score(path)
        assert evaluation._scored_run.load_pieces
        return evaluation

    return score


def figures(estimates):
    (model,) = estimates.labelers
    return [model.accuracy, model.low, model.high, model.main.value]


def sampled(path, size, **asked):
    return list(
        map(int, labelscore.score(path, agreement=True).sample(size, **asked).to_pandas().id)
    )


@pytest.mark.parametrize("reviewed", [300, 15_000, 29_000])
def test_a_random_review_is_even(tmp_path, in_pieces, reviewed):
    assert in_pieces(write(tmp_path, AT_RANDOM[:reviewed])).estimates is None


@pytest.mark.parametrize("doubtful", [300, 12_000])
def test_a_review_by_confidence_is_estimated_nearly_as_in_memory(tmp_path, in_pieces, doubtful):
    path = write(tmp_path, MODEL.doubtful_and_random(doubtful, 500))
    whole = labelscore.score(path).estimates

    found = in_pieces(path).estimates

    assert (found.rows, found.reviewed, found.followed) == (ROWS, doubtful + 500, ["confidence"])
    assert found.labelers[0].items == ROWS
    assert found.labelers[0].low < MODEL.accuracy < found.labelers[0].high
    assert figures(found) == pytest.approx(figures(whole), abs=0.012)
    assert any("To save memory" in note for note in found.notes) == (doubtful > 3000)


def test_the_size_of_the_pieces_changes_nothing(tmp_path, in_pieces):
    documents = np.random.default_rng(3).choice(["x", "y", "z"], ROWS)
    path = write(tmp_path, MODEL.doubtful_and_random(12_000, 500), document=documents)
    assert in_pieces(path, 40_000).estimates == in_pieces(path, 300_000).estimates


@pytest.mark.parametrize("columns", [{}, {"id": None}, {"document": np.arange(ROWS) % 3}])
def test_a_table_with_few_rows_has_the_same_estimates_as_in_memory(tmp_path, in_pieces, columns):
    path = write(tmp_path, MODEL.doubtful_and_random(1500, 3000), rows=2500, **columns)
    whole = labelscore.score(path).estimates
    assert whole == in_pieces(path, 20_000).estimates is not None


@pytest.mark.parametrize("columns", [{}, {"id": None}])
def test_a_small_draw_by_sample_is_known_again(tmp_path, in_pieces, columns):
    sample = labelscore.score(write(tmp_path, [], **columns), agreement=True).sample(40)
    rows = [int(id_.removeprefix("row ")) - 2 * bool(columns) for id_ in sample.to_pandas().id]
    assert in_pieces(write(tmp_path, rows, **columns)).estimates.followed


def test_the_surplus_is_left_out_once_the_confidences_are_gone(tmp_path, in_pieces):
    path = write(tmp_path, sampled(write(tmp_path, []), 1000), model_confidence=None)
    whole = labelscore.score(path).estimates

    found = in_pieces(path).estimates

    assert found.followed == ["chance of being drawn"]
    assert found.labelers[0].reviewed == pytest.approx(whole.labelers[0].reviewed, rel=0.05)
    assert figures(found) == pytest.approx(figures(whole), abs=0.005)


def test_a_thin_review_beside_a_large_one_is_stratified_too(tmp_path, in_pieces):
    others = MODEL.least_confident[MODEL.predicted[MODEL.least_confident] == "a"]
    large = (MODEL.predicted != "a").nonzero()[0]
    path = write(tmp_path, [*large, *others[:12], *np.intersect1d(others, AT_RANDOM[:400])])
    whole = labelscore.score(path).estimates
    assert figures(in_pieces(path).estimates) == pytest.approx(figures(whole), abs=0.012)


def test_rows_in_a_stratum_with_no_review_stay_unknown(tmp_path, in_pieces):
    found = in_pieces(write(tmp_path, MODEL.least_confident[:20_000])).estimates
    assert found.labelers[0].accuracy is None
    assert found.labelers[0].unknown == pytest.approx(10_000, abs=20)


def test_a_filter_and_a_gate_go_by_the_estimate(tmp_path, in_pieces):
    evaluation = in_pieces(write(tmp_path, MODEL.doubtful_and_random(3000, 1500)))
    german = evaluation.filter(where=["lang=de"]).estimate()
    assert german.rows == ROWS / 3
    assert german.labelers[0].low < MODEL.is_right[::3].mean() < german.labelers[0].high
    assert evaluation.gate(fail_under={"accuracy": 0.88}).passed
    assert not evaluation.gate(fail_under={"accuracy": 0.95}).passed


def test_a_whole_review_gives_the_scores_themselves(tmp_path, in_pieces):
    found = in_pieces(write(tmp_path, AT_RANDOM), may_load=True).estimate()
    assert figures(found)[:3] == pytest.approx([MODEL.accuracy] * 3)


def test_the_check_the_report_and_the_gate_share_two_passes(tmp_path, in_pieces, monkeypatch):
    passes, read = [], RunLabels.answers_in_pieces
    monkeypatch.setattr(
        RunLabels, "answers_in_pieces", lambda *given: passes.append(1) or read(*given)
    )
    evaluation = in_pieces(write(tmp_path, MODEL.doubtful_and_random(300, 500)))
    assert evaluation.estimates
    assert evaluation.gate(fail_under={"accuracy": 0.8}).passed
    assert len(passes) == 2


def test_questions_with_different_reviews_are_pooled(tmp_path, in_pieces):
    reviewed = MODEL.doubtful_and_random(9000, 1500)
    columns = dict.fromkeys(["reviewer", "model", "model_confidence"]) | {
        "reviewer.topic": MODEL.seen(reviewed),
        "model.topic": MODEL.predicted,
        "model.topic_confidence": MODEL.confidence,
        "reviewer.tone": MODEL.seen(reviewed[::2]),
        "model.tone": MODEL.predicted,
    }
    (model,) = in_pieces(write(tmp_path, [], **columns)).estimates.labelers
    assert model.items == 2 * ROWS
    assert model.low < MODEL.accuracy < model.high < model.low + 0.04


@pytest.mark.parametrize("seed", range(20))
def test_the_longest_gap_is_that_of_the_documents_laid_end_to_end(seed):
    generator, rows = np.random.default_rng(seed), np.arange(60)
    document, is_reviewed = generator.integers(0, 4, 60), generator.random(60) < 0.1
    truth, zeros = np.where(is_reviewed, 1, NO_CLASS), np.zeros_like(rows)
    question = QuestionRows(None, truth, zeros, rows, zeros, None)
    project = ProjectRows({0: question}, rows >= 0, document, rows, {})

    spread = Spread(4)
    for piece in np.split(rows, 5):
        spread.add(project.take(piece[document[piece].argsort(kind="stable")]), [0])

    places = is_reviewed[document.argsort(kind="stable")].nonzero()[0]
    assert spread.longest_gap == np.diff(places, prepend=-1, append=60).max() - 1
