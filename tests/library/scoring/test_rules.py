"""The scoring rules that show in classes, cells and warnings."""

import json
import sys

import pytest

from labelscore import limits
from labelscore.errors import InputError
from tests.support.scoring import CASES, cells, row_project, score, span_project, warned, write


def class_ids(result):
    return [one.id for one in result.matrices[0].classes]


def test_a_questions_axis_has_every_option_then_the_reviewers_own_then_other_and_empty(scored):
    truth, answers = ["b", "b", "b", "own"], ["zebra", "Sorry", "zebra", "b"]

    result = scored(row_project(truth, answers, options=["b", "unused"]))

    [matrix] = result.matrices
    assert class_ids(result) == ["b", "unused", "own", "(other)", None]
    assert [one.id for one in matrix.per_class] == ["b", "own"]
    assert (matrix.unrecognized.count, matrix.unrecognized.examples) == (3, ["zebra", "Sorry"])
    assert (cells(result)["b", "(other)"], result.by_labeler[0].unrecognized) == (3, 3)
    assert warned(result) == {"undeclared_class": 1}


def test_the_column_of_other_answers_takes_no_name_of_a_class(scored):
    result = scored(row_project(["(other)", "a"], ["(other)", "zebra"]))

    assert cells(result) == {("(other)", "(other)"): 1, ("a", "((other))"): 1}


def test_a_label_sets_axis_has_the_classes_applied_and_no_empty_corner(scored):
    result = scored(span_project([[0, 1, "C"]], [[1, 2, "A"]]))

    assert class_ids(result) == ["A", "C", None]
    assert cells(result) == {("C", None): 1, (None, "A"): 1}


def test_an_answer_finds_its_option_by_id_name_or_path_however_it_is_typed(scored):
    options = [{"id": 1, "name": "Billing"}, {"id": "1.1", "name": "Refund", "parent": 1}]
    answers = [1, 1.0, "1.0", " BILLING ", "refund", "billing > refund", 1.1, " "]

    result = scored(row_project(["1"] * 8, answers, options=options))

    assert cells(result) == {("1", "1"): 4, ("1", "1.1"): 3, ("1", None): 1}
    assert result.matrices[0].classes[1].name == "Billing > Refund"


def test_the_number_1_10_is_not_1_1(scored):
    project = json.dumps(row_project(["1.10"], ["N"], options=["1.1", "1.10"]))

    assert cells(scored(project.replace('"N"', "1.10"))) == {("1.10", "1.10"): 1}


@pytest.mark.parametrize("order", [1, -1])
def test_true_is_not_1_in_a_dropdown(scored, order):
    truth, answers = [True, True, 0][::order], [1, True, False][::order]

    result = scored(row_project(truth, answers, options=["1", "0", "true", "false"]))

    assert cells(result) == {("true", "1"): 1, ("true", "true"): 1, ("0", "false"): 1}


def test_true_false_takes_booleans_words_and_bits(scored):
    result = scored(row_project([True, True, False], ["TRUE", 1, 0], type="True/False"))

    assert cells(result) == {("true", "true"): 2, ("false", "false"): 1}


def test_an_answer_that_fits_two_options_names_both(scored):
    project = json.loads((CASES / "same-leaf-two-parents.json").read_text())
    project["documents"][0]["labelers"]["model"]["answers"]["q"][0] = "other"

    with pytest.raises(InputError, match=r"Billing > Other.*Shipping > Other"):
        scored(project)


def test_undeclared_spellings_are_one_class_shown_as_the_reviewer_wrote_it(scored):
    result = scored(row_project(["yes", "no"], ["YES ", "No"]))

    assert cells(result) == {("yes", "yes"): 1, ("no", "no"): 1}
    assert warned(result) == {}


@pytest.mark.parametrize(
    ("case", "warnings"),
    [
        ("required-question", {"no_ground_truth": 1}),
        ("repeated-span", {"repeated_span": 1}),
        ("partial-assignment", {"unreviewed_document": 1}),
        ("nothing-to-count", {"blank_labeler": 1, "nothing_compared": 1}),
    ],
)
def test_what_is_left_out_is_warned_of(case, warnings):
    assert warned(score(CASES / f"{case}.json")) == warnings


def test_coverage_is_the_share_of_reviewed_rows_given():
    result = score(CASES / "partial-assignment.json")

    assert {entry.id: entry.coverage for entry in result.by_labeler} == {"x": 1, "y": 0.5}


def test_questions_that_cannot_be_scored_are_skipped_with_their_reason():
    reasons = {one.id: one.reason for one in score(CASES / "mixed.json").skipped}

    assert list(reasons) == ["note"]
    assert "'text'" in reasons["note"]


def test_an_unknown_filter_value_suggests_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'urgent'"):
        score(CASES / "mixed.json", filters={"question": ["urgnet"]})


def test_a_filter_takes_a_unique_name_and_counts_a_repeat_once(scored):
    project = row_project(["a"], ["a"])
    project["documents"][0]["name"] = "First"

    result = scored(project, filters={"document": ["first", "d1"]})

    assert (result.filters.document, result.scores.total) == (["d1"], 1)


def test_white_space_at_the_edges_of_spans_is_dropped(scored):
    project = span_project([[2, 5, "A"]], [[1, 7, "A"], [5, 7, "B"]], text="😀 Ada\u00a0\nleft")

    plain, trimmed = scored(project, trim=False), scored(project)

    assert (plain.scores.correct, trimmed.reading[0].undo) == (0, {"trim": False})
    assert (cells(trimmed), warned(trimmed)) == ({("A", "A"): 1, (None, "B"): 1}, {})


def test_trim_knows_all_of_unicodes_white_space(scored):
    spaces = "".join(filter(str.isspace, map(chr, range(sys.maxunicode))))
    size = len(spaces)
    project = span_project([[size, size + 1, "A"]], [[0, size + 1, "A"]], text=spaces + "\u3001")

    assert scored(project, trim=True).scores.accuracy == 1


def test_overlap_pairs_one_to_one_with_exact_matches_first(scored):
    project = span_project([[0, 9, "A"], [20, 25, "A"]], [[0, 4, "A"], [0, 9, "B"], [24, 30, "A"]])

    assert cells(scored(project, match="overlap")) == {("A", "B"): 1, ("A", "A"): 1, (None, "A"): 1}


def test_spans_that_only_touch_do_not_overlap(scored):
    project = span_project([[2, 4, "A"]], [[0, 2, "A"], [4, 6, "A"]])

    assert scored(project, match="overlap").scores.correct == 0


def test_the_limit_on_overlaps_is_for_those_that_start_on_either_side(scored, monkeypatch):
    monkeypatch.setattr(limits, "OVERLAPS", 80)
    truth, spans = ([[2 * at + parity, 100, "A"] for at in range(10)] for parity in (0, 1))

    with pytest.raises(InputError, match="limit of 80"):
        scored(span_project(truth, spans), match="overlap")


def test_too_many_overlaps_are_refused(scored):
    sides = [[[start, end, "A"] for start in range(4900)] for end in (5000, 5001)]

    with pytest.raises(InputError, match=f"limit of {limits.OVERLAPS:,}"):
        scored(span_project(*sides), match="overlap")


def test_kappa_is_null_where_chance_alone_agrees(scored):
    agreement = scored(row_project(["a", "a"], ["a", "a"])).matrices[0].agreement

    assert (agreement.kappa, agreement.mcc, agreement.weighted_f1) == (None, 0, 1)


def test_thousands_of_classes_give_the_same_scores_by_document_as_by_filter(tmp_path):
    truth, answers = list(range(5000)), [number // 2 * 2 for number in range(5000)]
    project = row_project(truth, answers)
    project["documents"] += [row_project([n], [n])["documents"][0] | {"id": n} for n in range(50)]
    path = write(tmp_path / "p.json", project)

    by_document, filtered = score(path).by_document[0], score(path, filters={"document": ["d1"]})

    assert [by_document.scores.f1, filtered.scores.f1] == pytest.approx([1 / 3, 1 / 3])


def test_a_filter_on_a_skipped_question_says_why_it_is_skipped():
    with pytest.raises(InputError, match=r"Questions of the type 'text' are not scored"):
        score(CASES / "mixed.json", filters={"question": ["note"]})


def test_a_row_that_was_given_for_some_questions_counts_in_part(tmp_path):
    table = "id,labeler,question,answer\n1,reviewer,p,a\n1,reviewer,q,a\n1,m,p,a\n"

    [labeler] = score(write(tmp_path / "t.csv", table)).by_labeler

    assert (labeler.scores.total, labeler.coverage) == (1, 0.5)
