"""Spans whose positions do not count characters from 0, with the end excluded."""

import re

import pytest

import labelscore
from labelscore.errors import InputError, PredictionsError
from labelscore.labels.build import build_block
from labelscore.labels.document import Document
from labelscore.labels.positions import with_character_positions
from labelscore.labels.warnings import Warnings
from labelscore.models.documents import Version
from labelscore.models.options import Options

TEXT = "🙂🙂 Zoë visited Tromsø and later Ada joined Zoë beside Ada"
TRUTH = [[*found.span(), "NAME"] for found in re.finditer(r"[A-Z]\w+", TEXT)]


def counted(encoding, width, spans=TRUTH, text=TEXT):
    return [
        [*(len(text[:at].encode(encoding)) // width for at in span[:2]), span[2]] for span in spans
    ]


MISCOUNTED = {
    "bytes": counted("utf-8", 1),
    "utf-16": counted("utf-16-le", 2),
    "end-included": [[start, end - 1, label] for start, end, label in TRUTH],
    "from-1": [[start + 1, end + 1, label] for start, end, label in TRUTH],
    "from-1-end-included": [[start + 1, end, label] for start, end, label in TRUTH],
}


def quoting(spans):
    return [
        {"start": start, "end": end, "label": label, "text": TEXT[slice(*true[:2])]}
        for (start, end, label), true in zip(spans, TRUTH, strict=True)
    ]


def scored(spans, where="predictions", text=TEXT, truth=TRUTH, own_text=None, **options):
    version = {"spans": {"ner": spans}}
    document = {"id": "d", "text": text, "reviewer": {"spans": {"ner": truth}}}
    predictions = {"m": [{"id": "d", "text": own_text, **version}]}
    if where == "source":
        document["labelers"], predictions = {"m": version}, {}
    if where == "in-order":
        predictions = {"m": [spans]}
    project = {"label_sets": [{"id": "ner"}], "documents": [document]}
    return labelscore.score(project, predictions, **options).result


@pytest.mark.parametrize("where", ["predictions", "in-order", "source"])
@pytest.mark.parametrize("shape", [list, quoting])
@pytest.mark.parametrize("counting", MISCOUNTED)
def test_the_words_show_what_positions_count(counting, shape, where):
    spans = shape(MISCOUNTED[counting])

    result = scored(spans, where)

    assert (result.scores.accuracy, result.warnings) == (1, [])
    [point] = result.reading
    assert scored(spans, where, trim=False, **point.undo).scores.correct == 0


def test_predictions_with_their_own_text_are_moved_onto_their_words():
    spans = quoting([[0, 1, "NAME"]] * len(TRUTH))

    assert scored(spans, own_text=TEXT).scores.accuracy == 1
    assert scored(spans, own_text=TEXT, positions="characters").scores.correct == 0


def test_a_span_whose_words_are_not_in_the_text_keeps_its_position():
    spans = quoting(TRUTH)
    spans[0]["text"] = "somebody"

    result = scored(spans)

    assert (result.scores.accuracy, [one.code for one in result.reading]) == (1, ["kept_positions"])


def test_a_few_wrong_edges_are_the_labeler_s_mistakes():
    result = scored([*TRUTH[:3], *MISCOUNTED["end-included"][3:]])

    assert (result.scores.correct, result.reading) == (3, [])


def test_spans_past_their_text_ask_and_the_unit_spares_the_reviewer():
    text = "東京と大阪と京都と奈良へ行きました"
    truth = [[at, at + 2, "LOC"] for at in (0, 3, 6)]
    truth[0] = [1, 2, "LOC"]
    spans = counted("utf-8", 1, [[0, 1, "LOC"], *truth], text)

    with pytest.raises(PredictionsError, match="past their text") as raised:
        scored(spans, text=text, truth=truth)

    choices = [choice.options for choice in raised.value.choices]
    assert choices == [{"positions": "characters"}, {"positions": "bytes"}]
    assert scored(spans, text=text, truth=truth, **choices[1]).scores.correct == 3


def test_one_slip_past_the_text_among_many_right_spans_is_just_wrong():
    truth = [[at, at + 3, "NAME"] for at in range(0, 80, 4)]

    result = scored([*truth, [78, 90, "NAME"]], text="Ada " * 20, truth=truth)

    assert (result.scores.correct, result.scores.total, result.warnings) == (20, 21, [])


@pytest.mark.parametrize("join", [None, "text"])
def test_spans_follow_their_words_into_a_text_that_is_spaced_otherwise(join):
    result = scored(
        [[2, 5, "A"], [9, 13, "A"]],
        text="Ada  in\nOslo",
        truth=[[0, 3, "A"], [8, 12, "A"]],
        own_text="  Ada in Oslo",
        join=join,
    )

    assert (result.scores.correct, result.warnings) == (2, [])


@pytest.mark.parametrize("positions", [None, "bytes"])
def test_with_no_text_stored_no_unit_is_offered(positions):
    outline = Document("d", Version(spans={"ner": [(5, 9, "A")]}), text="... ...")

    with pytest.raises(InputError, match="LABELSCORE_STORE_TEXT") as raised:
        with_character_positions(build_block([outline], Warnings()), Options(positions=positions))

    assert [choice.options for choice in raised.value.choices] == [{"positions": "characters"}]
