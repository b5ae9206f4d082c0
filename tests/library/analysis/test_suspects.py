from collections import Counter

from labelscore.analysis.suspects import list_suspects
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


def test_one_labeler_alone_makes_no_suspect(evaluated):
    assert list_suspects(evaluated(rows_project("AA", x="BB")), ALL).total == 0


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
