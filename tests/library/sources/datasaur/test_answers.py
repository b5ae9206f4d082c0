import pytest

from labelscore.errors import InputError
from labelscore.models.options import Options
from labelscore.sources.formats import open_project
from tests.support.datasaur_exports import (
    LABELER,
    LINES,
    TONE,
    ada,
    by_line,
    export,
    question,
    with_answers,
    with_spans,
    write_zip,
)
from tests.support.scoring import cells, score, warned

CALM, ANGRY = "1", "2"
TRUTH = with_answers(by_line("calm", "angry"))
# Each label is the id of another option.
STARS = [("1", "2"), ("2", "1")]


@pytest.fixture
def scored(tmp_path):
    def scored(reviewer, labeler, **options):
        files = export(reviewer, {LABELER: labeler})
        return score(write_zip(tmp_path / "export.zip", files), **options)

    return scored


@pytest.mark.parametrize(
    "entries",
    [
        by_line("angry", "angry"),
        by_line("angry", "angry", key="Q0")[::-1],
        by_line("2", 2),
        by_line(["angry"], " Angry "),
        [{"0": "angry"}, {"Q0": "angry", "labeledBy": "LABELER"}],
        [{"answers": {"0": "angry"}}] * 2,
        [{"line": "1", "0": "angry"}, {"line": 0.0, "0": "angry"}],
        [{"documentId": "d", "metadata": [], **entry} for entry in by_line("angry", "angry")],
    ],
)
def test_each_known_shape_of_row_answers_gives_the_same_counts(scored, entries):
    assert cells(scored(TRUTH, with_answers(entries))) == {(CALM, ANGRY): 1, (ANGRY, ANGRY): 1}


@pytest.mark.parametrize(
    "entries", [[], [None, {}], by_line(None, ""), by_line([]), [{"line": 1, "answers": None}]]
)
def test_null_a_missing_key_and_an_empty_string_are_unanswered(scored, entries):
    assert cells(scored(TRUTH, with_answers(entries))) == {(CALM, None): 1, (ANGRY, None): 1}


@pytest.mark.parametrize(
    ("entries", "shown"),
    [
        (["calm"], r"rowAnswers\[0\] is 'calm'"),
        ([[{"id": 0, "value": "calm"}]], "is .*'value': 'calm'"),
        ([{"0": "calm"}], "2 rows and 1 .*has no line"),
        ([{"questionId": 0, "value": "calm"}] * 2, "'questionId', which is no question's id"),
        ([{"rowIndex": 1, "answers": {"0": "calm"}}] * 2, "is {.*'rowIndex': 1"),
        ([{"line": 0, "answers": ["calm"]}], r"\['calm'\]"),
        (by_line("calm", key="7"), "'7', which is no question's id"),
        (by_line({"id": "1"}), "{'id': '1'} in place of one answer"),
        (by_line(["calm", "angry"]), "in place of one answer"),
        (by_line("calm", "calm", "calm"), "line 2, and the lines are 0 to 1"),
        (by_line("calm") + by_line("angry"), "with 'angry' where another entry has 'calm'"),
        ({"0": ["calm"]}, "got `object`.*rowAnswers"),
    ],
)
def test_any_other_shape_is_refused_with_what_was_found(scored, entries, shown):
    with pytest.raises(InputError, match=shown):
        scored(TRUTH, with_answers(entries))


def test_answers_under_an_unknown_key_do_not_pass_for_a_blank_version(scored):
    with pytest.raises(InputError, match="found 'rowAnswerSets'"):
        scored(TRUTH, with_answers([], rowAnswerSets=[{"0": "calm"}]))


def test_a_blank_labeler_is_warned_of_by_the_name_that_the_tables_show(scored):
    result = scored(TRUTH, with_answers([]))

    [warning] = [one for one in result.warnings if one.code == "blank_labeler"]
    assert "('labeler-1')" in warning.message


def test_a_row_project_with_no_questions_is_refused(scored):
    with pytest.raises(InputError, match='has no "rowQuestions"'):
        scored(with_answers(by_line("calm"), questions=[]), TRUTH)


@pytest.mark.parametrize(
    ("type_", "id_"), [("DROPDOWN", "2"), ("SINGLE_CHOICE", "2"), ("HIERARCHICAL_DROPDOWN", "1")]
)
def test_an_answer_is_a_label_unless_the_dropdown_is_hierarchical(scored, type_, id_):
    data = with_answers(by_line("1", 1), [question(0, type_, STARS)])

    assert cells(scored(data, data)) == {(id_, id_): 2}


def test_one_label_under_two_parents_is_two_classes(scored):
    options = [(1, "Billing", ""), (2, "Shipping", None), ("1.1", "Other", 1), ("2.1", "Other", 2)]
    asked = [question(0, "HIERARCHICAL_DROPDOWN", options)]

    result = scored(
        with_answers(by_line("1.1", "1"), asked), with_answers(by_line("2.1", "Billing"), asked)
    )

    assert cells(result) == {("1.1", "2.1"): 1, ("1", "1"): 1}
    assert result.matrices[0].classes[2].name == "Billing > Other"
    with pytest.raises(InputError, match="'Other' fits more than one option"):
        scored(with_answers(by_line("1.1"), asked), with_answers(by_line("Other"), asked))


def test_a_checkbox_is_true_or_false(scored):
    asked = [question(0, "CHECKBOX")]

    result = scored(
        with_answers(by_line(True, False), asked), with_answers(by_line("true", None), asked)
    )

    assert cells(result) == {("true", "true"): 1, ("false", "false"): 1}


def test_other_questions_are_skipped_whatever_their_answers_look_like(scored):
    several = question(3, "DROPDOWN", STARS, multiple=True)
    asked = [TONE, question(1, "TEXT"), question(2, "NESTED"), several]
    answers = {"0": "calm", "1": "free text", "2": [{"Q4": "x"}], "3": ["1", "2"]}
    data = with_answers([{"line": 0, "answers": answers}], asked)

    result = scored(data, data)

    assert [one.id for one in result.skipped] == ["1", "2"]
    assert cells(result) == {(CALM, CALM): 1, (None, None): 1}


@pytest.mark.parametrize(
    "marked", [{"labeledBy": "CONFLICT"}, {"metadata": [{"path": "Q0", "labeledBy": "CONFLICT"}]}]
)
def test_a_row_in_conflict_has_no_ground_truth_until_it_is_settled(scored, marked):
    disputed = [entry | marked for entry in by_line("calm", "calm") + by_line("angry")]
    settled = {"line": 1, "answers": {"0": "angry"}, "labeledBy": "AUTO"}

    result = scored(with_answers([*disputed, settled]), TRUTH)

    assert cells(result) == {(ANGRY, ANGRY): 1}
    assert warned(result) == {"unresolved_conflict": 3, "unreviewed_rows": 1, "consensus_truth": 1}


@pytest.mark.parametrize(("lines", "total"), [(LINES[:1], 1), ([*LINES, "A third"], 2)])
def test_a_labeler_with_other_rows_is_compared_on_those_in_common(scored, lines, total):
    answers = by_line(*["calm", "angry", "calm"][: len(lines)])

    result = scored(TRUTH, with_answers(answers, lines=lines))

    assert (result.scores.total, result.scores.correct) == (total, total)
    assert warned(result) == {"text_differs": 1}


@pytest.mark.parametrize(
    "answered", [{"documentAnswerSet": {"0": "angry"}}, {"documentAnswers": [{"Q0": "angry"}]}]
)
def test_a_document_question_is_asked_once_beside_the_spans(scored, answered):
    reviewer = with_spans([ada()], documentQuestions=[TONE], documentAnswerSet={"0": None})

    result = scored(reviewer, with_spans([ada()], documentQuestions=[TONE], **answered))

    assert (result.matrices[0].id, cells(result)) == ("0", {(None, ANGRY): 1})
    assert cells(result, 1) == {("k3Vd9", "k3Vd9"): 1}


def test_row_and_document_questions_with_one_id_stay_apart(scored):
    both = TRUTH | {"documentQuestions": [question(0, "CHECKBOX")]}

    result = scored(
        both | {"documentAnswerSet": {"0": True}}, both | {"documentAnswerSet": {"0": False}}
    )

    assert [matrix.id for matrix in result.matrices] == ["0", "document-0"]
    assert cells(result) == {(CALM, CALM): 1, (ANGRY, ANGRY): 1}
    assert cells(result, 1) == {("true", "false"): 1}
    assert result.by_labeler[0].coverage == 1


@pytest.mark.parametrize("type_", ["RADIO", "RADIO_BUTTON", "SINGLE_CHOICE"])
def test_a_single_choice_has_several_names(scored, type_):
    data = with_answers(by_line("calm", "angry"), [TONE | {"type": type_}])

    assert cells(scored(data, data)) == {(CALM, CALM): 1, (ANGRY, ANGRY): 1}


@pytest.mark.parametrize("required", [False, True])
def test_an_untouched_checkbox_is_false(scored, required):
    box = [question(0, "CHECKBOX") | {"required": required}]

    result = scored(
        with_answers(by_line(False, None), box), with_answers(by_line(None, False), box)
    )

    assert (cells(result), warned(result)) == ({("false", "false"): 2}, {})


def test_several_answers_are_a_set_whether_given_by_label_or_by_id(scored):
    asked = [question(0, "DROPDOWN", [("1", "calm"), ("2", "angry")], multiple=True)]

    result = scored(
        with_answers(by_line(["calm", "angry"], "calm"), asked),
        with_answers(by_line(["2", "1"], []), asked),
    )

    assert result.multi_answer[0].scores.exact_match == 0.5


def test_a_slider_is_a_rating(scored):
    asked = [question(0, "SLIDER")]

    result = scored(with_answers(by_line("4", "2"), asked), with_answers(by_line(5, "2"), asked))

    assert result.ratings[0].scores.mae == 0.5


def test_a_row_s_short_columns_and_its_cells_metadata_are_kept(tmp_path):
    data = with_answers(by_line("calm", "angry"))
    for row, language in zip(data["rows"], ["de", "en"], strict=True):
        row.append({"content": language, "metadata": [{"key": "batch", "value": "7"}]})

    block = open_project(write_zip(tmp_path / "e.zip", export(data)), Options()).read_block(0)

    values = {name: column.values for name, column in block.row_meta.items()}
    assert values == {"column 2": ["de", "en"], "batch": ["7"]}


def test_an_export_with_no_review_folder_serves_for_agreement(tmp_path):
    path = write_zip(tmp_path / "e.zip", export(None, {LABELER: TRUTH, "b@example.org": TRUTH}))

    with pytest.raises(InputError, match=r"no REVIEW folder.*labelscore agreement"):
        score(path)
    assert len(open_project(path, Options(agreement=True)).read_block(0).labelers) == 2
