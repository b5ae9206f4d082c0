"""Spans, and the text that they lie in."""

import pytest

from labelscore.errors import InputError
from tests.support.decisions import decided
from tests.support.label_studio.exports import annotation, prediction, span, task, truth
from tests.support.scoring import cells, score, warned, write

OSLO = span(9, 13, "LOC", text="Oslo")


def test_a_span_with_two_labels_is_two_spans(scored):
    result = scored(task(truth(span(9, 13, "LOC", "CITY")), annotation("a", OSLO)))

    assert cells(result) == {("LOC", "LOC"): 1, ("CITY", None): 1}


def test_whole_positions_may_be_written_with_a_point_or_in_quotes(scored):
    result = scored(task(truth(OSLO), predictions=[prediction("v1", span(9.0, "13", "LOC"))]))

    assert cells(result) == {("LOC", "LOC"): 1}


def test_the_labelled_text_is_found_among_the_data_so_that_trimming_works(scored):
    loose = annotation("a", span(8, 13, "LOC", text=" Oslo"))
    tasks = task(truth(OSLO), loose, text="A longer note that mentions Oslo", body="Ada left Oslo")

    assert cells(scored(tasks)) == {("LOC", "LOC"): 1}


@pytest.mark.parametrize(
    ("text", "start", "quoted"),
    [
        ("😀😀 left Oslo today", 10, "Oslo"),
        ("😀 left Oslo", 8, "Oslo"),
        ("😀 left Oslo today", 7, " Oslo"),
        ("Ada\r\nleft\r\nOslo today", 9, "Oslo"),
        ("😀😀😀\r\nOslo today", 7, "Oslo"),
    ],
)
def test_positions_counted_another_way_are_moved_onto_the_text_they_quote(
    scored, text, start, quoted
):
    at = text.index(quoted)
    right, drifted = (span(one, one + len(quoted), "LOC", text=quoted) for one in (at, start))

    result = scored(task(truth(right), annotation("a", drifted), text=text))

    assert cells(result) == {("LOC", "LOC"): 1}
    assert warned(result) == {}


@pytest.mark.parametrize("others", [[], [span(0, 3, "WH", text="Who", name="asked")]])
def test_a_span_beside_its_words_is_moved_unless_positions_are_taken_as_written(scored, others):
    beside = prediction("v1", span(7, 11, "LOC", text="Oslo"), *others)
    tasks = task(truth(OSLO, *others), predictions=[beside], a="Ada left Oslo", b="Who left?")

    assert scored(tasks).scores.micro_f1 == 1
    assert scored(tasks, positions="characters").scores.correct == len(others)


@pytest.mark.parametrize("quoted", ["left\nOslo ", "left\\nOslo"])
def test_a_quotation_that_differs_only_in_white_space_moves_nothing(scored, quoted):
    labeled = annotation("a", span(2, 11, "LOC", text=quoted))

    result = scored(task(truth(span(2, 11, "LOC")), labeled, text="😀 left\nOslo today"))

    assert cells(result) == {("LOC", "LOC"): 1}
    assert warned(result) == {}


def test_a_span_that_quotes_other_text_stays_where_it_is(scored):
    result = scored(task(truth(OSLO), annotation("a", span(9, 13, "LOC", text="Lyon"))))

    assert cells(result) == {("LOC", "LOC"): 1}
    assert (warned(result), list(decided(result))) == ({}, ["kept_positions"])


def test_where_a_task_only_links_to_its_text_spans_are_trimmed_by_their_quotes(scored):
    loose = annotation("a", span(8, 13, "LOC", text=" Oslo"))
    tasks = task(truth(OSLO), loose, text="/data/upload/1/a.txt")

    assert (scored(tasks).scores.correct, warned(scored(tasks))) == (1, {})
    assert scored(tasks, trim=False).scores.correct == 0


def test_label_sets_on_two_texts_are_each_trimmed_by_their_own(scored):
    spans = [OSLO, span(0, 3, "WH", text="Who", name="asked")]
    loose = [span(8, 13, "LOC", text=" Oslo"), span(0, 4, "WH", text="Who ", name="asked")]

    result = scored(task(truth(*spans), annotation("a", *loose), a="Ada left Oslo", b="Who left?"))

    assert result.scores.correct == 2
    assert (warned(result), list(decided(result))) == ({}, ["trimmed_by_quote"])


def test_spans_with_no_label_or_no_length_are_left_out(scored):
    result = scored(task(truth(OSLO), annotation("a", OSLO, span(0, 3), span(4, 4, "LOC"))))

    assert cells(result) == {("LOC", "LOC"): 1}
    assert "left out: 2" in decided(result)["empty_span"].message


@pytest.mark.parametrize(("start", "end"), [(5, 2), (-1, 3), (0, 2**40)])
def test_an_impossible_position_is_an_error_that_names_the_task(scored, start, end):
    with pytest.raises(InputError, match=f"task 77: a span goes from {start} to {end}"):
        scored(task(truth(span(start, end, "LOC")), id=77))


def test_a_span_without_positions_is_an_error_and_is_not_taken_for_audio(scored):
    with pytest.raises(InputError, match="task 1: the span 'Oslo' needs a"):
        scored(task(truth(OSLO), predictions=[prediction("v1", span(9, None, "LOC", text="Oslo"))]))


def test_spans_of_a_predictions_file_that_cannot_be_compared_are_an_error(scored, tmp_path):
    file = write(tmp_path / "m.json", [task(predictions=[prediction("v1", span(0.5, 2, "LOC"))])])

    with pytest.raises(InputError, match="'entities' cannot be compared"):
        score(write(tmp_path / "p.json", [task(truth(OSLO))]), {"m": file})
