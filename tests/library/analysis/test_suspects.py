from collections import Counter

import pytest

import labelscore
from labelscore.analysis.mistakes.suspects import list_suspects
from labelscore.models.results import Filters
from tests.support.analysis import mixed_project, rows_project, spans_project

ALL = Filters()


def test_a_majority_against_the_reviewer_is_listed_strongest_first(evaluated):
    # By row: three of four, all four, only half, and all with the reviewer.
    project = rows_project("AAAA", w="BCBA", x="BCBA", y="BCCA", z="ACAA")

    found = list_suspects(evaluated(project), ALL).items

    assert [(one.row, one.suggested.id, one.labelers, one.with_reviewer) for one in found] == [
        (2, "C", 4, 0),
        (1, "B", 4, 1),
    ]
    assert [labeler.id for labeler in found[1].agreeing] == ["w", "x", "y"]


def test_one_labeler_alone_checks_nothing_and_says_so(evaluated):
    alone = list_suspects(evaluated(rows_project("AA", x="BB")), ALL)
    clean = list_suspects(evaluated(rows_project("AA", x="AA", y="AB")), ALL)

    assert (alone.total, alone.checked, clean.total, clean.checked) == (0, 0, 0, 2)
    assert alone.summary.startswith("Nothing was checked")
    assert clean.summary.startswith("No majority disagrees with the reviewer on the 2 items")


def test_labelers_who_labelled_nothing_have_no_say(evaluated):
    project = rows_project("A", x="A", y=[None], z=[None])

    assert list_suspects(evaluated(project), ALL).total == 0


def test_spans_that_most_relabel_add_or_leave_out_are_suspects(evaluated):
    agreed = [[0, 3, "B"], [20, 23, "C"]]
    truth = [[0, 3, "A"], [10, 13, "A"]]
    project = spans_project([{"reviewer": truth, "x": agreed, "y": agreed, "z": truth}])

    found = list_suspects(evaluated(project), ALL).items

    assert [(one.position.start, one.truth.id, one.suggested.id) for one in found] == [
        (0, "A", "B"),
        (20, None, "C"),
        (10, "A", None),
    ]
    assert {(one.labelers, one.with_reviewer) for one in found} == {(3, 1)}


def test_pages_across_blocks_hold_what_a_plain_vote_finds(evaluated):
    project, expected = mixed_project(documents=60), set()
    for document in project["documents"]:
        for key, truths in document["reviewer"]["answers"].items():
            for row, truth in enumerate(truths):
                votes = Counter(one["answers"][key][row] for one in document["labelers"].values())
                for answer, number in votes.items():
                    if answer != truth and number >= 2 and 2 * number > votes.total():
                        expected.add((document["id"], key, row + 1, answer))
    scored_run, filters = evaluated(project, block_bytes=5000), Filters(question=["q", "r"])

    pages = [list_suspects(scored_run, filters, offset=at, limit=9) for at in range(0, 90, 9)]

    found = [
        (one.document.id, one.matrix.id, one.row, one.suggested.id)
        for page in pages
        for one in page.items
    ]
    assert pages[0].total == len(found) == len(expected) > 9
    assert set(found) == expected


def suspects_of(evaluated, reviewer, *labelers, **options):
    document = {"reviewer": reviewer} | dict(zip("vwxyz", labelers, strict=False))
    # A second document keeps those who marked nothing in the first from losing their say.
    project = spans_project([document, {who: [[0, 1, "A"]] for who in document}])
    found = list_suspects(evaluated(project, **options), ALL).items
    return [(one.kind, one.truth.id, one.suggested.id, len(one.agreeing)) for one in found]


@pytest.mark.parametrize(
    ("reviewer", "labelers", "expected"),
    [
        ([[0, 5, "A"]], [[0, 6, "A"]], [("other_boundary", "A", "A", 2)]),
        ([[0, 5, "A"]], [[2, 6, "B"]], [("other_class", "A", "B", 2)]),
        ([[0, 3, "A"], [4, 9, "A"]], [[0, 9, "A"]], [("other_boundary", "A", "A", 2)]),
        ([[0, 9, "A"]], [[0, 3, "A"], [4, 9, "A"]], [("other_boundary", "A", "A", 2)]),
        ([[0, 9, "A"]], [[0, 9, "A"], [0, 3, "B"]], [("added", None, "B", 2)]),
        ([[0, 9, "A"], [0, 3, "B"]], [[0, 9, "A"]], [("left_out", "B", None, 2)]),
    ],
    ids=["moved", "moved and reclassed", "merged", "split", "nested added", "nested left out"],
)
def test_spans_that_overlap_are_one_place(evaluated, reviewer, labelers, expected):
    assert suspects_of(evaluated, reviewer, labelers, labelers) == expected


def test_labelers_who_each_have_other_edges_do_not_agree(evaluated):
    assert suspects_of(evaluated, [[0, 5, "A"]], [[0, 6, "A"]], [[0, 7, "A"]]) == []


def test_edges_are_no_dispute_where_spans_meet_by_overlap(evaluated):
    moved = [[0, 6, "A"]]

    assert suspects_of(evaluated, [[0, 5, "A"]], moved, moved, match="overlap") == []


def test_a_new_span_is_suggested_with_its_commonest_edges(evaluated):
    twice = [[0, 2, "A"], [3, 5, "A"]]
    document = {
        "reviewer": [],
        "w": twice,
        "x": [[0, 5, "A"]],
        "y": [[0, 5, "A"]],
        "z": [[9, 11, "B"]],
    }

    [found] = list_suspects(evaluated(spans_project([document])), ALL).items

    assert (found.suggested_span.start, found.suggested_span.end) == (0, 5)
    assert (len(found.agreeing), found.with_reviewer, found.labelers) == (3, 1, 4)


def test_another_class_leads_spans_that_all_missed_and_kinds_can_be_chosen(evaluated):
    truth, other = [[0, 3, "A"], [10, 13, "A"]], [[10, 13, "B"]]
    project = spans_project([{"reviewer": truth, "x": other, "y": other, "z": truth[1:]}])
    scored_run = evaluated(project)

    whole, missed = list_suspects(scored_run, ALL), list_suspects(scored_run, ALL, kind="left_out")

    assert [(one.kind, len(one.agreeing)) for one in whole.items] == [
        ("other_class", 2),
        ("left_out", 3),
    ]
    assert (missed.total, missed.items, missed.by_kind) == (1, whole.items[1:], whole.by_kind)


def test_another_class_on_the_reviewers_own_edges_is_the_strongest(evaluated):
    truth, moved = [[0, 3, "A"], [10, 13, "A"]], [[0, 5, "B"], [10, 13, "B"]]
    project = spans_project([{"reviewer": truth, "x": moved, "y": moved, "z": moved[:1]}])

    found = list_suspects(evaluated(project), ALL).items

    assert [(one.position.start, len(one.agreeing)) for one in found] == [(10, 2), (0, 3)]


def test_a_vote_of_good_labelers_outweighs_a_larger_one_of_poor_ones(evaluated):
    truth, guesses = list("ABC" * 20), list("AAABBBCCC" * 7)[:60]
    good = {name: [*truth, None, "B"] for name in ("g1", "g2")}
    poor = {f"p{shift}": [*guesses[shift:], *guesses[:shift], "B", None] for shift in (0, 3, 6)}
    project = rows_project([*truth, "A", "A"], per_document=1, **good, **poor)
    for document in project["documents"][-2:]:
        given = document["labelers"].items()
        document["labelers"] = {name: own for name, own in given if own["answers"]["q"] != [None]}

    first, second = list_suspects(evaluated(project), ALL).items

    assert (len(first.agreeing), len(second.agreeing)) == (2, 3)
    assert first.probability > 0.9 > 0.7 > second.probability


def test_good_labelers_raise_a_doubt_although_they_are_no_majority(evaluated):
    truth, guesses = list("ABC" * 20), list("AAABBBCCC" * 7)[:60]
    good = {name: [*truth, "B"] for name in ("g1", "g2")}
    poor = {f"p{shift}": [*guesses[shift:], *guesses[:shift], "A"] for shift in (0, 3, 6)}

    [found] = list_suspects(evaluated(rows_project([*truth, "A"], **good, **poor)), ALL).items

    assert (found.row, found.suggested.id, found.with_reviewer) == (61, "B", 3)


def test_a_lone_model_doubts_the_reviewer_where_it_is_sure():
    truth, answers = list("AABBAB"), ["B", "B", "A", "B", "A", "no idea"]
    confidence = [0.7, 0.4, 0.99, 0.9, 0.9, 1]

    found = labelscore.score_answers(truth, answers, confidence=confidence).suspects()

    assert [(one.row, one.probability) for one in found.items] == [(3, 0.99), (1, 0.7)]
    assert found.checked == 6


def test_a_lone_models_confident_spans_are_suspects(evaluated):
    spans = [[0, 3, "B", 0.9], [10, 13, "A", 0.8], [20, 23, "A", 0.3]]
    project = spans_project([{"reviewer": [[0, 3, "A"], [30, 33, "A"]], "m": spans}])

    found = list_suspects(evaluated(project), ALL).items

    assert [(one.kind, one.probability) for one in found] == [("other_class", 0.9), ("added", 0.8)]


def test_an_item_that_a_correction_changed_or_kept_is_no_suspect():
    rows = [{"id": at, "reviewer": "AAAB"[at], "ann": "B", "bob": "B"} for at in range(4)]
    corrections = [{"id": 0, "answer": "A"}, {"id": 1, "answer": "B"}]

    found = labelscore.score(rows, corrections=corrections).suspects()

    assert ([one.id for one in found.items], found.settled) == (["2"], 1)


def test_a_span_that_a_correction_kept_is_no_suspect():
    theirs = [[0, 3, "B"], [10, 13, "B"]]
    project = spans_project([{"reviewer": [[0, 3, "A"], [10, 13, "A"]], "x": theirs, "y": theirs}])
    kept = [{"id": "d0", "start": 0, "end": 3, "answer": "A"}]

    found = labelscore.score(project, corrections=kept).suspects()

    assert [one.position.start for one in found.items] == [10]
