import multiprocessing
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from seqeval import metrics as seqeval
from sklearn import metrics as sklearn

from labelscore import InputError, score, score_answers, score_spans, score_tags
from tests.support.analysis import mixed_project, rows_project
from tests.support.scoring import write

FORMS = [list, tuple, np.array, pd.Series, pd.Categorical, pl.Series, pa.array]


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.__module__ + form.__name__)
@pytest.mark.parametrize("classes", [["a", "b", "c"], [0, 1, 7], [True, False]])
def test_answers_in_any_container_give_scikit_learns_scores(form, classes):
    generator = random.Random(1)
    truth, predicted = (generator.choices(classes, k=200) for _ in range(2))

    scores = score_answers(form(truth), form(predicted)).scores

    assert scores.accuracy == pytest.approx(sklearn.accuracy_score(truth, predicted))
    assert scores.f1 == pytest.approx(sklearn.f1_score(truth, predicted, average="macro"))


@pytest.mark.parametrize(
    "predicted",
    [[1.0, float("nan"), 2.0], ["1", None, 2], pd.Series([1, pd.NA, 2], dtype="Int64")],
)
def test_blanks_and_numbers_are_the_same_however_a_frame_holds_them(predicted):
    assert score_answers([1, None, 2], predicted).scores.correct == 3


def test_an_indicator_matrix_is_several_answers():
    truth, predicted = np.random.default_rng(0).integers(2, size=(2, 50, 4))

    [question] = score_answers(truth, predicted).result.multi_answer

    assert question.scores.f1 == pytest.approx(sklearn.f1_score(truth, predicted, average="macro"))


@pytest.mark.parametrize(
    ("truth", "predicted", "told"),
    [
        (["a", "b"], ["a"], "2 items in the truth and 1 in"),
        ("ab", ["a", "b"], "Expected a list"),
        (pd.Series(["a", "b"]), pd.Series(["b", "a"], index=[1, 0]), "sort_index"),
        ([0, 1], np.array([[2.5, -1.0], [0.2, 0.8]]), "softmax"),
        ([[1, 0, 0]], [[0, 1, 0]], "numpy.array"),
        (["a", "b"], ["a", {"label": "a", "score": 0.9}], "in place of an answer"),
        (["a"], [{"class": "a"}], "is not an answer"),
    ],
)
def test_answers_that_would_be_misread_are_refused(truth, predicted, told):
    with pytest.raises(InputError, match=told):
        score_answers(truth, predicted)


def test_a_misspelled_keyword_is_named():
    with pytest.raises(InputError, match="Did you mean 'trim'"):
        score_answers(["a"], ["a"], trimm=True)


def test_tags_give_seqevals_scores():
    generator = random.Random(2)
    tags = ["O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
    truth, predicted = ([generator.choices(tags, k=9) for _ in range(60)] for _ in range(2))

    assert score_tags(truth, predicted).scores.micro_f1 == pytest.approx(
        seqeval.f1_score(truth, predicted)
    )


def test_a_text_with_none_for_spans_was_not_given():
    evaluation = score_spans(["Oslo", "Bern"], [[(0, 4, "LOC")]] * 2, [[(0, 4, "LOC")], None])

    assert (evaluation.scores.f1, evaluation.by_labeler["model"].coverage) == (1, 0.5)


def test_a_file_and_a_dict_give_the_commands_json(labelscore, tmp_path):
    path = write(tmp_path / "mixed.json", mixed_project())
    expected = labelscore.json("score", path, "--labeler", "x", "--trim")

    for source in (path, str(path), mixed_project()):
        found = score(source, labeler="x", trim=True).to_dict()
        found["run"]["created_at"] = expected["run"]["created_at"]
        assert found == expected


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist, list])
def test_frames_and_records_are_tables(form):
    people = form([{"id": n, "gold": "ab"[n % 2]} for n in range(4)])
    model = form([{"id": n, "label": "a"} for n in reversed(range(4))])

    assert score(people, {"m": model}, reviewer="gold").scores.accuracy == 0.5


def test_an_evaluation_outlives_its_file(tmp_path):
    path = write(tmp_path / "p.json", rows_project("AB", model="AA"))
    evaluation = score(path)

    path.unlink()

    assert evaluation.errors().items[0].row == 2


def test_threads_share_nothing_and_no_process_is_started(tmp_path, monkeypatch):
    monkeypatch.setattr("labelscore.sources.source.BLOCK_BYTES", 200)
    monkeypatch.setattr(multiprocessing, "get_context", None)

    def project(name, answer):
        [document] = (whole := rows_project("A", model=answer))["documents"]
        documents = [document | {"id": str(number)} for number in range(200)]
        return write(tmp_path / name, whole | {"documents": documents})

    paths = [project("right.json", "A"), project("wrong.json", "B")] * 8
    with ThreadPoolExecutor(8) as pool:
        accuracies = list(pool.map(lambda path: score(path).scores.accuracy, paths))

    assert accuracies == [1, 0] * 8


def test_a_failed_gate_is_false():
    evaluation = score_answers(["a", "b"], ["a", "a"])

    assert evaluation.gate("accuracy=0.5")
    assert not evaluation.gate("accuracy=0.6")


def test_flat_keys_are_ones_that_mlflow_takes_and_none_is_lost():
    flat = score_answers(["a", "b"], {"m@1": ["a", "a"], "m#1": ["a", "b"]}).to_flat_dict()

    assert {flat["labeler/m_1/accuracy"], flat["labeler/m_1/accuracy_"]} == {0.5, 1}
    assert all(key.replace("/", "").replace("_", "").isalnum() for key in flat)


def test_a_notebook_shows_the_heat_map_with_users_text_as_text():
    shown = score_answers(["<script>", "b"], ["<script>"] * 2)._repr_html_()

    assert "Confusion matrix of" in shown
    assert "&lt;script&gt;" in shown
    assert "<script>" not in shown
