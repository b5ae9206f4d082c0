import json

import pytest

from labelscore.errors import InputError
from labelscore.models.options import Options
from labelscore.sources.opening import open_source
from tests.support.scoring import cells, score, warned, write

OPTIONS = [{"id": name, "text": name} for name in ("calm", "angry", "unclear")]


def line(item, annotator, answer="accept", **fields):
    identity = {"_input_hash": item, "_annotator_id": annotator}
    return {"text": "Ada left Oslo", **identity, "answer": answer, **fields}


def choice(item, annotator, *chosen, **fields):
    return line(item, annotator, options=OPTIONS, accept=list(chosen), **fields)


@pytest.fixture
def scored(tmp_path):
    def run(*lines, reviewer="lead", **options):
        content = "".join(json.dumps(one) + "\n" for one in lines)
        return score(write(tmp_path / "export.jsonl", content), reviewer=reviewer, **options)

    return run


def test_annotators_meet_on_the_input_hash(scored):
    result = scored(
        choice(1, "lead", "calm"),
        choice(2, "ann", "calm"),
        choice(2, "lead", "angry"),
        choice(1, "ann"),
    )

    assert cells(result) == {("angry", "calm"): 1, ("calm", None): 1}


@pytest.mark.parametrize("answer", ["reject", "ignore"])
def test_a_line_that_was_not_accepted_was_not_given(scored, answer):
    result = scored(
        *(choice(item, "lead", "calm") for item in (1, 2)),
        choice(1, "ann", "calm"),
        choice(2, "ann", "angry", answer=answer),
    )

    assert (cells(result), result.by_labeler[0].coverage) == ({("calm", "calm"): 1}, 0.5)
    assert warned(result)["not_accepted"] == 1


def test_the_latest_of_an_annotator_s_lines_stands(scored):
    result = scored(
        choice(1, "lead", "calm"),
        choice(1, "ann", "calm", _timestamp=2),
        choice(1, "ann", "angry", _timestamp=1),
    )

    assert (cells(result), warned(result)) == ({("calm", "calm"): 1}, {"earlier_version": 1})


def test_spans_are_read_by_character_and_a_line_may_have_none(scored):
    spans = [{"start": 0, "end": 3, "token_start": 0, "token_end": 0, "label": "PER"}]

    result = scored(
        line(1, "lead", spans=spans),
        line(1, "ann", spans=spans),
        line(1, "bo", _view_id="ner_manual"),
    )

    assert cells(result) == {("PER", "PER"): 1, ("PER", None): 1}


def test_rejecting_a_lone_label_is_the_answer_no(scored):
    result = scored(line(1, "lead", label="SPAM"), line(1, "ann", "reject", label="SPAM"))

    assert cells(result) == {("true", "false"): 1}


def test_several_choices_are_a_set(scored):
    result = scored(choice(1, "lead", "calm", "unclear"), choice(1, "ann", "unclear", "calm"))

    assert result.multi_answer[0].scores.exact_match == 1


def test_without_a_reviewer_the_error_names_the_annotators_and_the_other_ways(scored):
    with pytest.raises(InputError, match=r"--reviewer: 'ann', 'bo'.*agreement.*--majority"):
        scored(choice(1, "ann", "calm"), choice(1, "bo", "calm"), reviewer=None)


def test_records_in_memory_need_no_reviewer_for_agreement_and_keep_their_metadata():
    records = [choice(1, name, "calm", meta={"lang": "de", "raw": "x" * 99}) for name in "ab"]

    with open_source(records, Options(agreement=True)) as source:
        block = source.read_block(0)

    assert list(block.labelers) == ["a", "b"]
    assert {name: column.values for name, column in block.meta.items()} == {"lang": ["de"]}


def test_spans_that_were_accepted_one_at_a_time_add_up(scored):
    spans = [{"start": 0, "end": 3, "label": "PER"}, {"start": 9, "end": 13, "label": "LOC"}]

    result = scored(
        line(1, "lead", spans=spans, _view_id="ner_manual"),
        *(line(1, "ann", spans=[span], _view_id="ner") for span in spans),
    )

    assert (cells(result), warned(result)) == ({("PER", "PER"): 1, ("LOC", "LOC"): 1}, {})
