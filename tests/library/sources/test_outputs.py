"""What models produce: plain lists, pipelines' output, span objects and quoted spans."""

import json

import numpy as np
import pytest

import labelscore
from labelscore.errors import InputError, PredictionsError
from labelscore.models.options import Options
from labelscore.sources import source
from labelscore.sources.opening import load_predictions, open_source
from tests.support.scoring import as_lines, cells, score, span_project, team_project, warned, write

TEXT = "Adana met Ada Byron, and Ada left"
TRUTH = [[0, 5, "LOC"], [10, 19, "PER"]]
RIGHT = {("LOC", "LOC"): 1, ("PER", "PER"): 1}
SPANS = span_project(TRUTH, [], classes=[], text=TEXT)
ROWS = {
    "questions": [{"id": "q", "type": "dropdown"}],
    "documents": [
        {"id": "d1", "reviewer": {"answers": {"q": ["a", "b"]}}},
        {"id": "d2", "reviewer": {"answers": {"q": ["c"]}}},
    ],
}


@pytest.fixture
def scored(tmp_path):
    def run(project, outputs, name="project.json"):
        files = {"m": write(tmp_path / "outputs.json", outputs)}
        result = score(write(tmp_path / name, project), files, {"labeler": ["m"]})
        codes = {code: n for code, n in warned(result).items() if code != "blank_labeler"}
        return cells(result), codes

    return run


def joined(project, outputs):
    """The project's one block, with outputs in memory joined to it."""
    with open_source(project, Options()) as opened:
        predictions = load_predictions("m", outputs, Options())
        predictions = predictions.for_project(opened.read_blocks(), Options())
        return predictions.join(opened.read_block(0), opened.header)


def token(tag, index, word, start, end):
    return {"entity": tag, "score": 0.5, "index": index, "word": word, "start": start, "end": end}


@pytest.mark.parametrize(
    "spans",
    [
        TRUTH,
        [[0, 5, "LOC", 0.9], [10, 19, "PER", 0.8]],
        [["LOC", 0, 5], ["PER", 10, 19]],
        [["Adana", 0, 5, "LOC"], ["Ada Byron", 10, 19, "PER"]],
        [{"start": start, "end": end, "label": name} for start, end, name in TRUTH],
        [{"BeginOffset": start, "EndOffset": end, "Type": name} for start, end, name in TRUTH],
        [{"value": {"start": start, "end": end, "labels": [name]}} for start, end, name in TRUTH],
        [{"entity_group": c, "word": TEXT[s:e].lower(), "start": s, "end": e} for s, e, c in TRUTH],
        [
            token("B-LOC", 1, "Ad", 0, 2),
            token("B-LOC", 2, "##ana", 2, 5),
            token("B-PER", 4, "Ada", 10, 13),
            token("I-PER", 5, "Byron", 14, 19),
        ],
        [{"text": "Ada Byron", "label": "PER"}, {"entity": "Adana", "type": "LOC"}],
        [["Adana", "LOC"], ["Ada Byron", "PER"]],
    ],
    ids=range(11),
)
def test_spans_come_in_any_usual_shape(scored, spans):
    assert scored(SPANS, [spans]) == (RIGHT, {})
    assert scored(SPANS, [{"id": "d1", "spans": {"ner": spans}}]) == (RIGHT, {})


def test_an_object_gives_the_spans_for_each_id(scored):
    assert scored(SPANS, {"d1": TRUTH, "d9": []}) == (RIGHT, {"unknown_predictions": 1})


def test_a_quote_takes_the_next_whole_word_and_one_that_is_absent_is_spurious(scored):
    project = span_project([[10, 13, "PER"], [25, 28, "PER"]], [], classes=[], text=TEXT)
    quotes = [["Ada", "PER"], ["Ada", "PER"], ["Lyon", "PER"]]

    assert scored(project, [quotes]) == (
        {("PER", "PER"): 2, (None, "PER"): 1},
        {"quote_not_found": 1},
    )


def test_quotes_need_the_text(scored):
    with pytest.raises(PredictionsError, match="does not have its text"):
        scored(span_project(TRUTH, []), [[["Ada", "A"]]])


def test_positions_that_do_not_hold_the_span_s_words_are_put_right(scored):
    by_token = [{"start": 2, "end": 4, "text": "Ada Byron", "label": "PER"}]

    assert scored(SPANS, [by_token]) == scored(SPANS, [[["Ada Byron", "PER"]]])


@pytest.mark.parametrize(
    "outputs",
    [
        [[[0, 3, "PER"]], [["Ada", "LOC"], ["left", "X"]]],
        [["B-PER", "O"], ["O", "B-LOC", "B-X"]],
    ],
)
def test_outputs_go_by_sentence_where_a_document_has_several(scored, outputs):
    gold = "-DOCSTART- O\n\nAda B-PER\nleft O\n\nIn O\nAda B-LOC\nleft B-X\n"

    found, _ = scored(gold, outputs, "gold.conll")

    assert found == {("PER", "PER"): 1, ("LOC", "LOC"): 1, ("X", "X"): 1}


@pytest.mark.parametrize(
    "outputs",
    [
        ["a", "b", "c"],
        [{"label": name, "score": 0.9} for name in "abc"],
        [[{"label": "z", "score": 0.1}, {"label": name, "score": 0.9}] for name in "abc"],
        [{"sequence": "", "labels": [name, "z"], "scores": [0.9, 0.1]} for name in "abc"],
        "".join(json.dumps({"label": name, "score": 0.9}) + "\n" for name in "abc"),
    ],
    ids=range(5),
)
def test_answers_join_in_order_across_blocks(scored, monkeypatch, outputs):
    monkeypatch.setattr(source, "BLOCK_BYTES", 10)

    assert scored(as_lines(ROWS), outputs, "p.jsonl") == ({(x, x): 1 for x in "abc"}, {})


def test_a_list_of_another_length_is_refused(scored):
    with pytest.raises(PredictionsError, match="2 of them and the project has 3 rows"):
        scored(ROWS, ["a", "b"])


def test_outputs_are_no_source(tmp_path):
    with pytest.raises(InputError, match="Give it with --predictions"):
        score(write(tmp_path / "outputs.json", ["a", "b"]))


def test_confidences_of_answers_follow_them_into_the_project():
    outputs = [{"label": "a", "score": np.float32(0.5)}, {"label": "b"}, {"label": "c", "score": 1}]

    confidence = joined(ROWS, outputs).answers["q"].confidence

    np.testing.assert_equal(confidence, [np.nan] * 3 + [0.5, np.nan, 1])


def test_confidences_of_spans_follow_them_into_the_project():
    outputs = [[{"text": "Adana", "label": "LOC", "confidence": 0.25}, (10, 19, "PER", 0.75)]]

    spans = joined(SPANS, outputs).spans["ner"]

    assert dict(zip(spans.start[2:], spans.confidence[2:], strict=True)) == {0: 0.25, 10: 0.75}


def test_an_array_in_memory_is_a_list_of_answers():
    answers = joined(ROWS, np.array(["c", "a", "b"])).answers["q"]

    assert [answers.values[code - 2] for code in answers.codes[3:]] == ["c", "a", "b"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.txt", "a\r\nc\r\nc\r\n\r\n"),
        ("m.jsonl", '"a"\n"c"\n"c"\n'),
        ("m.json", [[{"generated_text": answer}] for answer in "acc"]),
    ],
)
def test_answers_may_be_one_on_each_line_or_generated_text(tmp_path, name, content):
    result = score(write(tmp_path / "p.json", ROWS), {"m": write(tmp_path / name, content)})

    assert cells(result) == {("a", "a"): 1, ("b", "c"): 1, ("c", "c"): 1}


def test_a_zero_shot_pipeline_s_texts_overrule_their_order():
    rows = [{"text": "so good", "reviewer": "a"}, {"text": "not again", "reviewer": "b"}]
    outputs = [
        {"sequence": row["text"], "labels": [row["reviewer"], "c"], "scores": [0.9, 0.1]}
        for row in reversed(rows)
    ]

    assert labelscore.score(rows, {"m": outputs}).scores.accuracy == 1
    assert labelscore.score(rows, {"m": outputs}, join="id").scores.accuracy == 0


def test_where_several_answers_are_asked_every_likely_class_is_one():
    project = team_project([["a", "b"], []], {}, multiple=True)
    outputs = [
        [{"label": "a", "score": a}, {"label": "b", "score": b}]
        for a, b in [(0.9, 0.6), (0.4, 0.1)]
    ]

    result = labelscore.score(project, {"m": outputs}).result

    assert result.multi_answer[0].scores.exact_match == 1
    assert "0.5 or above" in result.notes[0]


def test_outputs_inside_an_object_are_told_to_come_alone(scored):
    with pytest.raises(PredictionsError, match="Save that list alone"):
        scored(ROWS, {"model": "v2", "predictions": ["a", "b", "c"]})
