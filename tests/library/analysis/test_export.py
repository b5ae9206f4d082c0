"""The final labels: where each comes from, and what is never invented."""

import json

import pandas as pd
import pytest

import labelscore
from labelscore.errors import InputError
from tests.support.analysis import (
    RATING,
    SEVERAL,
    every_kind_project,
    mixed_project,
    shuffled,
    spans_project,
)

COLUMNS = ["id", "document", "question", "text", "answer", "origin", "confidence"]


def table(**columns):
    """A table with ids, in which a dot is a blank."""
    cells = {name: [None if one == "." else one for one in own] for name, own in columns.items()}
    return pd.DataFrame({"id": range(len(next(iter(cells.values())))), **cells})


def question(declared, reviewer=None, **labelers):
    """A project with one required question."""
    document = {"id": "d", "labelers": {n: {"answers": {"q": own}} for n, own in labelers.items()}}
    document |= {"reviewer": {"answers": {"q": reviewer}}} if reviewer else {}
    asked = {"id": "q", "type": "dropdown", "required": True} | declared
    return {"id": "p", "questions": [asked], "documents": [document]}


def exported(source, **options):
    return labelscore.score(source, agreement=True, **options).export(limit=10_000)


def labels(found):
    return [(one.answer, one.origin) for one in found.items]


def unreviewed_spans(*documents, text="Ada Lovelace left Oslo."):
    project = spans_project([{"reviewer": []} | one for one in documents], text)
    for document, given in zip(project["documents"], documents, strict=True):
        if "reviewer" not in given:
            del document["reviewer"]
    return project


def test_a_correction_comes_before_the_reviewer_and_the_reviewer_before_the_consensus():
    source = table(reviewer="aab.", ann="bbba", bob="bbba")

    found = exported(source, corrections=pd.DataFrame({"id": [1], "answer": ["b"]}))

    assert labels(found) == [
        ("a", "reviewer"),
        ("b", "correction"),
        ("b", "reviewer"),
        ("a", "consensus"),
    ]
    assert [one.confidence is not None for one in found.items] == [False, False, False, True]
    assert list(found.to_pandas()) == COLUMNS


def test_the_consensus_does_not_become_ground_truth():
    evaluation = labelscore.score(table(reviewer="ab..", ann="abab", bob="abab"))
    evaluation.export()
    assert evaluation.filter().scores.total == 4


def test_the_vote_of_majority_is_not_called_the_reviewers():
    found = labelscore.score(table(ann="aab", bob="aab", cy="abb"), majority=True).export()
    assert labels(found) == [(answer, "consensus") for answer in "aab"]


def test_a_lone_model_gives_its_answers_with_its_own_confidence():
    source = table(model="aaab", model_confidence=[0.9, 0.3, 0.7, 0.8])
    found = exported(source)
    assert [(one.answer, one.confidence) for one in found.items] == list(
        zip(source.model, source.model_confidence, strict=True)
    )


def test_a_lone_labeler_whom_nobody_checked_has_no_confidence():
    assert {one.confidence for one in exported(table(model="aab")).items} == {None}


def test_one_labeler_who_was_right_outweighs_two_who_were_not():
    truth, guesses = list("abc" * 10), list("aaabbbccc" * 4)[:30]
    project = question({}, [*truth, None], good=[*truth, "a"], x=[*guesses, "b"], y=[*guesses, "b"])
    assert labels(exported(project))[-1] == ("a", "consensus")


def test_a_tie_and_an_unanswered_item_are_listed_with_no_label():
    found = exported(question({}, ann=["a", "a", None], bob=["a", "b", None]))

    assert labels(found) == [("a", "consensus"), (None, None), (None, None)]
    assert found.without_label == {"tie": 1, "no_class": 0, "unanswered": 1}
    assert "1 with a tied vote, 1 that nobody answered" in found.summary


def test_the_surer_of_two_models_wins():
    source = table(gpt_4o="ab", gpt_4o_confidence=[0.99, 0.5], bert="ba", bert_conf=[0.5, 0.99])
    assert [one.answer for one in exported(source).items] == ["a", "a"]


def test_models_decide_only_where_no_person_answered():
    project = question({}, ann=["a", None], **{f"gpt-{n}": ["b", "b"] for n in (3, 4, 5)})
    assert [one.answer for one in exported(project).items] == ["a", "b"]


@pytest.mark.parametrize(
    ("declared", "reviewer", "invented"),
    [
        ({"options": ["a", "b"]}, None, "banana"),
        ({}, ["a", "b"] * 6 + [None] * 2, "banana"),
        ({}, None, "I cannot help with that"),
        ({}, None, "ERROR: timeout"),
    ],
)
def test_an_answer_that_is_no_class_is_never_a_final_label(declared, reviewer, invented):
    known = ["a", "b"] * 6
    models = {"gpt-4": [*known, invented, invented], "gpt-5": [*known, invented, "a"]}

    found = exported(question(declared, reviewer, **models))

    assert labels(found)[-2:] == [(None, None), ("a", "consensus")]
    assert found.without_label["no_class"] == 1


def test_a_review_too_small_to_show_every_class_costs_no_labels():
    found = exported(table(reviewer="a......", model="aabbccb"))
    assert "".join(one.answer for one in found.items) == "aabbccb"


def test_the_empty_answer_of_an_optional_question_has_an_origin():
    project = question({"required": False}, ann=[None, "a"], bob=[None, "a"])
    assert labels(exported(project)) == [(None, "consensus"), ("a", "consensus")]


def test_rows_of_an_ignored_class_are_left_out():
    found = exported(table(reviewer="ax.", ann="aax", bob="aax"), ignore_class="x")
    assert [(one.id, one.answer) for one in found.items] == [("0", "a"), ("2", None)]


def test_several_answers_are_decided_class_by_class():
    project = question(
        SEVERAL | {"options": ["a", "b", "c"]},
        ann=[["a", "b"], ["c", "zebra"], ["a"]],
        bob=[["a", "c"], ["c", "zebra"], ["b"]],
        cy=[["b", "c"], ["c"], ["c"]],
    )
    assert [one.answer for one in exported(project).items] == [["a", "b", "c"], ["c"], None]


def test_a_list_that_is_written_as_empty_is_an_answer():
    sides = {"reviewer": [["a"], [], None], "ann": [["a"], ["a"], ["a"]]}
    source = table(**sides, bob=[["a"], ["a"], []], cy=[["a"], ["a"], []])
    assert labels(exported(source))[1:] == [([], "reviewer"), ([], "consensus")]


def test_a_rating_is_a_mean_in_which_an_erratic_labeler_weighs_less():
    steady = [1, 2, 3, 4, 5] * 6
    project = question(RATING, [*steady, None], ann=[*steady, 2], wild=[*steady[::-1], 5])
    last = exported(project).items[-1]
    assert 2 < last.answer < 2.5
    assert (last.origin, last.confidence) == ("consensus", None)


def test_spans_need_more_than_half_of_the_votes():
    ada, oslo = [0, 12, "A"], [18, 22, "B"]
    project = unreviewed_spans(
        {"x": [ada, oslo], "y": [ada], "z": []},
        {"x": [ada], "y": []},
        {"x": [], "y": []},
        {"reviewer": [oslo], "x": [ada], "z": [ada]},
    )

    voted, tied, empty, reviewed = exported(project).items

    [span] = voted.answer
    assert (span.start, span.end, span.label, span.text) == (0, 12, "A", "Ada Lovelace")
    assert span.confidence == pytest.approx(2 / 3)
    assert [(one.answer, one.origin) for one in (tied, empty)] == [(None, None), ([], "consensus")]
    assert [(one.text, one.origin) for one in reviewed.answer] == [("Oslo", "reviewer")]


def test_conll_divides_a_word_at_a_spans_edge(tmp_path):
    exported(unreviewed_spans({"x": [[0, 8, "A"]]})).save(tmp_path / "a.conll")
    lines = ["Ada\tB-A", "Love\tI-A", "lace\tO", "left\tO", "Oslo\tO", ".\tO", ""]
    assert (tmp_path / "a.conll").read_text().splitlines() == lines


def test_conll_drops_nested_spans_only_if_asked(tmp_path):
    project = unreviewed_spans({"x": [[0, 3, "B"], [0, 12, "A"]]})
    evaluation, path = labelscore.score(project, agreement=True), tmp_path / "a.conll"

    with pytest.raises(InputError, match=r"nest or overlap in document 'd0'.*flatten"):
        evaluation.export().save(path)
    evaluation.export(flatten=True).save(path)

    assert path.read_text().startswith("Ada\tB-A\nLovelace\tI-A\n")


def test_conll_has_a_column_for_each_label_set(tmp_path):
    text = "# global.columns = FORM outer inner\nNew\tB-ORG\tB-LOC\nTimes\tI-ORG\tO\n\n"
    (tmp_path / "in.conll").write_text(text)
    exported(tmp_path / "in.conll", tag_column=["outer", "inner"]).save(tmp_path / "out.conll")
    assert (tmp_path / "out.conll").read_text() == text


@pytest.mark.parametrize(
    ("project", "said"),
    [(mixed_project(), "neither a stored text nor tokens"), (every_kind_project(), "no label set")],
)
def test_conll_is_refused_without_words_or_spans(project, said, tmp_path):
    with pytest.raises(InputError, match=said):
        labelscore.score(project).export(flatten=True).save(tmp_path / "a.conll")


def test_filters_choose_items_and_change_no_label():
    project = every_kind_project()
    del project["documents"][0]["reviewer"]
    evaluation = labelscore.score(project, agreement=True)

    whole = evaluation.export(limit=1000).items
    part = evaluation.filter(where="lang=de").export(limit=1000).items

    assert part == whole[60:]
    assert [one.answer for one in part[:3]] == ["calm", ["a", "b"], 1]


def test_the_order_of_documents_and_labelers_changes_nothing():
    def final(project):
        for document in project["documents"]:
            del document["reviewer"]
        items = exported(project).to_dict()["items"]
        return sorted(json.dumps([one[key] for key in COLUMNS[1:]]) for one in items)

    assert final(mixed_project()) == final(shuffled(mixed_project()))


def test_rows_come_in_the_order_of_the_table():
    source = table(document="xyxy", reviewer="abab", ann="abab")
    assert [one.id for one in exported(source).items] == list("0123")


AWKWARD = [
    {"id": "007", "text": "=1+1", "reviewer": "-1", "ann": "-1"},
    {"id": "-x(1)", "text": "@ann thanks", "reviewer": "=a", "ann": "=a"},
    {"id": "=z", "text": "- a\n- f(x)", "reviewer": "-1", "ann": "=a"},
]
READ_BACK = {
    "every kind of question": every_kind_project(),
    "rows and spans": mixed_project(documents=5),
    "awkward ids and texts": AWKWARD,
    "no ids": [{"reviewer": "a", "ann": "a"}, {"reviewer": "b", "ann": "a"}],
    "spans": spans_project([{"reviewer": own, "x": []} for own in ([[0, 3, "A"]], [])]),
}


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "jsonl"])
@pytest.mark.parametrize("name", READ_BACK)
def test_the_file_reads_back_as_ground_truth(name, ending, tmp_path):
    path, before = tmp_path / f"labels.{ending}", labelscore.score(READ_BACK[name])
    before.export().save(path)

    after = labelscore.score(READ_BACK[name], truth=path)

    assert after.export().to_arrow() == before.export().to_arrow()
    assert [one.code for one in after.warnings] == [one.code for one in before.warnings]


def test_a_document_with_no_final_label_does_not_read_back_as_having_no_spans(tmp_path):
    ada = [0, 3, "A"]
    project, path = unreviewed_spans({"x": [ada], "y": [ada]}, {"x": [ada], "y": []}), "a.csv"
    exported(project).save(tmp_path / path)
    assert labelscore.score(project, truth=tmp_path / path).scores.accuracy == 1


def test_the_file_is_a_source_for_the_next_model(tmp_path):
    exported(table(ann="aab", bob="aab")).save(tmp_path / "labels.csv")
    scores = labelscore.score(tmp_path / "labels.csv", table(prediction="abb")).scores
    assert (scores.correct, scores.total) == (2, 3)


@pytest.mark.parametrize(("reviewed", "uncalibrated"), [(0, 80), (49, 31), (50, None)])
@pytest.mark.parametrize("answers", [["a", "b"], [["a"], ["a", "b"]]])
def test_it_says_how_many_probabilities_no_review_has_checked(reviewed, uncalibrated, answers):
    given, is_one = answers * 40, isinstance(answers[0], str)
    # With several answers, each class of a row is checked.
    reviewed = reviewed if is_one else reviewed // 2
    truth = given[:reviewed] + [None] * (80 - reviewed) if reviewed else None
    people = dict.fromkeys(["ann", "bo", "cy"], given)
    found = labelscore.score_answers(truth, people).export()

    counts = {one.code: one.count for one in found.warnings}
    assert counts.get("uncalibrated_consensus") == (uncalibrated and 80 - reviewed)


def test_a_lone_models_own_confidence_is_not_called_the_consensuss():
    assert not exported(table(model="abab", confidence=[0.9, 0.8, 0.7, 0.6])).warnings
