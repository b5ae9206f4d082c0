import json

import numpy as np
import pytest

import labelscore
from labelscore.errors import PredictionsError
from labelscore.labels.build import build_block
from labelscore.labels.document import Document
from labelscore.labels.tokens import Tokens
from labelscore.labels.warnings import Warnings
from labelscore.models.documents import Version
from labelscore.models.header import Header, LabelSet
from labelscore.models.options import Options
from labelscore.sources import source
from labelscore.sources.opening import load_predictions, open_source
from tests.support.scoring import CASES, cells, score, warned, write

PROJECT = CASES / "add-counts-not-scores.json"
RIGHT = [{"id": "d1", "answers": {"q": ["a", "a", "b"]}}, {"id": "d2", "answers": {"q": ["b"]}}]


@pytest.fixture
def predicted(tmp_path):
    def run(content, labeler="new"):
        file = write(tmp_path / "predictions.json", content)
        return score(PROJECT, {labeler: file}, {"labeler": [labeler]})

    return run


def as_project(**versions):
    documents = [
        {"id": one["id"], **{k: v({"answers": one["answers"]}) for k, v in versions.items()}}
        for one in RIGHT
    ]
    return {"questions": [{"id": "q", "type": "dropdown"}], "documents": documents}


@pytest.mark.parametrize(
    "content",
    [
        {"documents": RIGHT},
        RIGHT,
        "\n".join(map(json.dumps, RIGHT)),
        as_project(reviewer=lambda version: version),
        as_project(labelers=lambda version: {"anyone": version}),
        as_project(reviewer=lambda _: {}, labelers=lambda version: {"new": version, "old": {}}),
    ],
)
def test_predictions_come_in_any_native_shape(predicted, content):
    result = predicted(content)

    assert (cells(result), warned(result)) == ({("a", "a"): 2, ("b", "b"): 2}, {})


def test_missed_and_unknown_documents_are_warned_of(predicted):
    result = predicted([RIGHT[1], {"id": "d9", "answers": {"q": ["a"]}}])

    assert (result.scores.total, result.by_labeler[0].coverage) == (1, 0.25)
    assert warned(result) == {"missing_predictions": 3, "unknown_predictions": 1}


def test_a_document_with_no_answers_was_given_and_left_blank(predicted):
    assert cells(predicted([{"id": "d1"}, RIGHT[1]])) == {
        ("a", None): 2,
        ("b", None): 1,
        ("b", "b"): 1,
    }


def test_a_reviewer_who_left_a_document_blank_has_as_many_empty_rows(tmp_path):
    project = as_project(reviewer=lambda version: version)
    project["documents"][0]["reviewer"] = {}
    project["questions"][0]["options"] = ["a", "b"]

    result = score(write(tmp_path / "p.json", project), {"new": write(tmp_path / "n.json", RIGHT)})

    assert cells(result) == {(None, "a"): 2, (None, "b"): 1, ("b", "b"): 1}


def test_predictions_replace_the_labeler_of_their_name(predicted):
    result = predicted(RIGHT, labeler="model")

    assert (result.scores.total, result.scores.accuracy) == (4, 1)
    assert "replaced_labeler" in warned(result)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([{"id": "d1", "answers": {"q": ["a"]}}], "3 rows in the project and 1 here"),
        ([{"id": "d2", "answers": {"qq": ["a"]}}], "Unknown question 'qq'. Did you mean 'q'"),
        ([{"id": "d2", "answers": {"q": [["a", "b"]]}}], "in place of one answer"),
        ({"documents": [{"id": "d2", "entities": []}]}, "found 'entities' and no"),
        ([{"id": "other", "answers": {"q": ["a"]}}], "none of its ids is in the project"),
        ([RIGHT[0], RIGHT[0]], "2 documents have the id 'd1'"),
        ([], "no documents"),
        (as_project(reviewer=lambda v: v, labelers=lambda v: {"x": v}), "'reviewer', 'x'"),
    ],
)
def test_predictions_that_do_not_fit_name_their_labeler_and_the_cause(predicted, content, message):
    with pytest.raises(PredictionsError, match=message) as raised:
        predicted(content)

    assert raised.value.labeler == "new"


def test_an_answer_that_fits_two_options_is_the_fault_of_the_predictions(tmp_path):
    file = write(tmp_path / "p.json", [{"id": "d1", "answers": {"q": ["Other", "1", "1"]}}])

    with pytest.raises(PredictionsError, match="more than one option"):
        score(CASES / "same-leaf-two-parents.json", {"new": file})


def with_confidences(predictions):
    """The same predictions, in which each span's confidence is a tenth of its place, from 1."""
    for spans in predictions.block.spans.values():
        spans.confidence = np.arange(1, len(spans.codes) + 1) / 10
    return predictions


def confident_spans(block):
    [spans] = block.spans.values()
    own = spans.take(block.version_labeler[spans.version] == 0)
    return list(zip(own.start.tolist(), own.end.tolist(), own.confidence.tolist(), strict=True))


@pytest.mark.parametrize("name", ["Ada", "Augusta"], ids=["same-words", "other-words"])
def test_confidences_follow_their_spans_when_sentences_are_aligned(tmp_path, monkeypatch, name):
    monkeypatch.setattr(source, "BLOCK_BYTES", 1)
    gold = write(tmp_path / "gold.conll", "Ada B-PER\nin O\nOslo O\n\nto O\nRome B-LOC\n")
    tagger = write(tmp_path / "m.conll", f"{name} B-PER\nin O\nOslo B-LOC\n\nto O\nRome B-LOC\n")
    predictions = with_confidences(load_predictions("m", tagger, Options()))

    with open_source(gold, Options()) as opened:
        blocks = [predictions.join(block, opened.header) for block in opened.read_blocks()]

    assert list(map(confident_spans, blocks)) == [[(0, 3, 0.1), (7, 11, 0.2)], [(3, 7, 0.3)]]


def test_confidences_follow_their_spans_when_those_are_carried_to_other_tokens(tmp_path):
    header = Header(label_sets=[LabelSet(id="ner")])
    tokens = Tokens(per_row=[3], starts=[0, 4, 7], ends=[3, 6, 11])
    project = build_block([Document("1", Version(), tokens=tokens)], Warnings(), header)
    tagger = write(tmp_path / "m.conll", "Augusta B-PER\nin O\nOslo B-LOC\n")

    joined = with_confidences(load_predictions("m", tagger, Options())).join(project, header)

    assert confident_spans(joined) == [(0, 3, 0.1), (7, 11, 0.2)]


TRUTH = {
    "answers": {"tone": ["a", "b"], "area": ["x", None]},
    "spans": {"ner": [[0, 3, "PER"]], "tools": [[4, 8, "TOOL"]]},
}
WIDE_PROJECT = {
    "questions": [{"id": id_, "type": "dropdown"} for id_ in TRUTH["answers"]],
    "label_sets": [{"id": id_} for id_ in TRUTH["spans"]],
    "documents": [{"id": "d1", "reviewer": TRUTH}],
}
PARTIAL = {"id": "d1", "answers": {"tone": ["a", "b"]}, "spans": {"ner": [[0, 3, "PER"]]}}


def totals(result):
    return {matrix.id: matrix.scores.total for matrix in result.matrices if matrix.scores.total}


def test_questions_and_label_sets_that_predictions_lack_were_not_given():
    result = labelscore.score(WIDE_PROJECT, {"m": [PARTIAL]}).result

    assert (totals(result), result.scores.accuracy) == ({"tone": 2, "ner": 1}, 1)
    assert result.by_labeler[0].coverage < 1
    [point] = result.reading
    assert "'m: area', 'm: tools'" in point.message


def test_blank_empty_counts_what_predictions_lack():
    result = labelscore.score(WIDE_PROJECT, {"m": [PARTIAL]}, blank="empty").result

    assert totals(result) == {"tone": 2, "area": 2, "ner": 1, "tools": 1}


@pytest.mark.parametrize("ner", [[[0, 3, "PER"]], [{"text": "Ada", "label": "PER"}]])
def test_a_label_set_that_is_named_with_no_spans_was_given(ner):
    project = WIDE_PROJECT | {"documents": [{"id": "d1", "text": "Ada saws", "reviewer": TRUTH}]}
    predicted = PARTIAL | {"spans": {"ner": ner, "tools": []}}

    assert totals(labelscore.score(project, {"m": [predicted]}).result)["tools"] == 1


def test_what_the_truth_lacks_is_counted_for_nobody(tmp_path):
    project = WIDE_PROJECT | {"documents": [{"id": "d1", "labelers": {"ann": TRUTH}}]}
    files = {"m": write(tmp_path / "m.json", [{"id": "d1", **TRUTH}])}
    truth = write(tmp_path / "truth.json", [PARTIAL])

    result = score(write(tmp_path / "p.json", project), files, truth=str(truth))

    assert totals(result) == {"tone": 4, "ner": 2}
