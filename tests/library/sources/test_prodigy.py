import json

import pytest

from labelscore.errors import InputError
from labelscore.models.options import Options
from labelscore.sources.opening import open_source
from tests.support.decisions import decided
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
    assert "not_accepted" in decided(result)


def test_the_latest_of_an_annotator_s_lines_stands(scored):
    result = scored(
        choice(1, "lead", "calm"),
        choice(1, "ann", "calm", _timestamp=2),
        choice(1, "ann", "angry", _timestamp=1),
    )

    assert (cells(result), list(decided(result))) == ({("calm", "calm"): 1}, ["earlier_version"])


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


ADA, OSLO = {"start": 0, "end": 3, "label": "PER"}, {"start": 9, "end": 13, "label": "LOC"}


def verdict(item, annotator, span, answer="accept", **fields):
    return line(item, annotator, answer, spans=[span], _view_id="ner", **fields)


def review(settled, *versions):
    """`settled` is the reviewer's line. Each version is a line and those who gave its labels."""
    return settled | {
        "_view_id": "review",
        "view_id": settled.get("_view_id"),
        "versions": [version | {"sessions": sessions} for version, sessions in versions],
    }


def tally(result):
    return {one.id: (one.scores.correct, one.scores.total) for one in result.by_labeler}


def test_a_rejected_suggestion_is_no_span(scored):
    result = scored(
        *(verdict(item, "ann", ADA) for item in (1, 2)),
        *(verdict(item, "bo", ADA, "reject") for item in (1, 2)),
        verdict(1, "lead", ADA),
        verdict(2, "lead", ADA, "reject"),
    )

    assert cells(result) == {("PER", "PER"): 1, (None, "PER"): 1, ("PER", None): 1}
    assert tally(result) == {"ann": (1, 2), "bo": (0, 1)}


def test_a_later_rejection_takes_back_only_its_own_suggestion(scored):
    result = scored(
        *(verdict(1, name, span) for name in ("lead", "ann") for span in (ADA, OSLO)),
        verdict(1, "ann", OSLO, "reject"),
    )

    assert cells(result) == {("PER", "PER"): 1, ("LOC", None): 1}


@pytest.mark.parametrize(("both", "one"), [("lead", "ann"), ("ann", "lead")])
def test_a_suggestion_that_one_side_did_not_judge_is_not_counted(scored, both, one):
    result = scored(
        verdict(1, both, ADA),
        verdict(1, both, OSLO),
        verdict(1, one, ADA),
        verdict(1, one, OSLO, "ignore"),
    )

    assert cells(result) == {("PER", "PER"): 1}


def test_spans_marked_by_hand_count_only_where_the_reviewer_judged_a_suggestion(scored):
    by_hand = line(1, "ann", spans=[ADA, OSLO], _view_id="ner_manual")

    assert cells(scored(verdict(1, "lead", ADA, "reject"), by_hand)) == {(None, "PER"): 1}


@pytest.mark.parametrize("reviewer", [None, "lead"])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (choice(1, "lead", "calm"), choice(1, "cy", "angry")),
        (line(1, "lead", "reject", label="SPAM"), line(1, "cy", label="SPAM")),
        (line(1, "lead", spans=[ADA], _view_id="ner_manual"), line(1, "cy", _view_id="ner_manual")),
        (verdict(1, "lead", ADA), verdict(1, "cy", ADA, "reject")),
    ],
)
def test_a_review_is_the_ground_truth_for_the_annotators_in_it(scored, reviewer, right, wrong):
    settled = review(right, (right, ["ann", "bo"]), (wrong, ["cy"]))

    result = scored(settled, reviewer=reviewer)

    assert tally(result) == {"ann": (1, 1), "bo": (1, 1), "cy": (0, 1)}


def test_whoever_labelled_and_then_reviewed_is_scored_on_their_first_answer(scored):
    first = choice(1, "lead", "angry")

    result = scored(first, review(choice(1, "lead", "calm"), (first, ["lead"])))

    assert cells(result) == {("calm", "angry"): 1}
    assert "earlier_version" not in decided(result)


def test_a_review_that_was_ignored_settles_nothing(scored):
    lines = [
        review(choice(item, None, "calm", answer=answer), (choice(item, "ann", "calm"), ["ann"]))
        for item, answer in ((1, "accept"), (2, "ignore"))
    ]

    result = scored(*lines, reviewer=None)

    assert (tally(result), warned(result)) == ({"ann": (1, 1)}, {"unreviewed_document": 1})


def test_a_users_own_field_named_versions_is_no_review(scored):
    lines = [choice(1, name, "calm", versions=["1.0", {"app": 2}]) for name in ("lead", "ann")]

    assert tally(scored(*lines)) == {"ann": (1, 1)}
