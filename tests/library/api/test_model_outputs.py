"""spaCy's documents and transformers' outputs, given as those libraries make them."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from labelscore import InputError, score_answers, score_spans

TRUTH = ["pos", "neg", "neg"]
TOP = [("pos", 0.9), ("neg", 0.8), ("pos", 0.6)]
DICTS = [{"label": label, "score": np.float32(score)} for label, score in TOP]
OTHER = {"pos": "neg", "neg": "pos"}
OUTPUTS = {
    "dicts": DICTS,
    "series": pd.Series(DICTS),
    "frame": pd.DataFrame(DICTS),
    "top-k": [[{"label": OTHER[one["label"]], "score": 1 - one["score"]}, one] for one in DICTS],
    "zero-shot": [
        {"sequence": f"text {score}", "labels": [label, OTHER[label]], "scores": [score, 1 - score]}
        for label, score in TOP
    ],
}


@pytest.mark.parametrize("form", OUTPUTS)
def test_a_pipelines_likeliest_class_is_its_answer_and_the_score_its_confidence(form):
    evaluation = score_answers(TRUTH, OUTPUTS[form])

    [error] = evaluation.confidence().confident_errors.items
    assert (list(evaluation.by_labeler), evaluation.scores.correct) == (["model"], 2)
    assert (error.row, error.confidence) == (3, pytest.approx(0.6))


def test_a_pipeline_is_scored_beside_plain_answers_and_may_have_blanks():
    found = score_answers(TRUTH, {"ann": TRUTH, "m": [None, *DICTS[1:]]}, blank="empty").by_labeler

    assert (found["ann"].scores.correct, found["m"].scores.correct) == (3, 1)


@pytest.mark.parametrize("truth", [[["a", "b"], []], ["['a', 'b']", "[]"]])
def test_where_the_truth_has_several_answers_each_likely_class_is_one(truth):
    outputs = [{"labels": ["a", "b"], "scores": scores} for scores in ([0.9, 0.7], [0.4, 0.1])]

    result = score_answers(truth, outputs).result

    assert result.multi_answer[0].scores.exact_match == 1
    assert "likely_classes" in [point.code for point in result.reading]


class Doc(SimpleNamespace):
    """What is used of spaCy's class of that name."""

    def has_annotation(self, attribute):
        return attribute == "ENT_IOB" and bool(self.ents)


def span(start, end, label):
    return SimpleNamespace(start_char=start, end_char=end, label_=label)


TEXT, SPANS = "Tove lives in Oslo", [span(0, 4, "PER"), span(14, 18, "LOC")]


@pytest.mark.parametrize(
    "truth",
    [Doc(text=TEXT, ents=SPANS, spans={}), Doc(text=TEXT, ents=(), spans={"sc": SPANS}), SPANS],
)
def test_docs_give_their_spans_and_their_text(truth):
    piped = (one for one in [Doc(text=TEXT, ents=SPANS[:1], spans={"sc": SPANS})])

    evaluation = score_spans(None, [truth], piped)

    assert (evaluation.scores.correct, evaluation.scores.total) == (1, 2)
    assert evaluation.errors().items[0].excerpt.text == "Oslo"


@pytest.mark.parametrize(
    ("doc", "told"),
    [
        (Doc(text="Another text", ents=SPANS[:1], spans={}), "the same texts in the same order"),
        (Doc(text=TEXT, ents=(), spans={"a": SPANS, "b": []}), "groups of spans 'a', 'b'"),
    ],
)
def test_a_doc_that_could_be_misread_is_refused(doc, told):
    with pytest.raises(InputError, match=told):
        score_spans([TEXT], [SPANS], [doc])
