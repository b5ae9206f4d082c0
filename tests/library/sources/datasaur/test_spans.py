import pytest

from labelscore.errors import InputError
from labelscore.models.options import Options
from labelscore.sources.formats import open_project
from tests.support.datasaur_exports import (
    LABELER,
    LINES,
    PROJECT,
    REVIEWER,
    ada,
    export,
    label_set,
    oslo,
    span,
    with_spans,
    write_zip,
)
from tests.support.decisions import decided
from tests.support.scoring import cells, score, warned, write

PER, LOC, ORG = "k3Vd9", "p0Qs2", "x7Hn4"


@pytest.fixture
def scored(tmp_path):
    def scored(reviewer, labeler, /, **options):
        files = export(reviewer, {LABELER: labeler})
        return score(write_zip(tmp_path / "export.zip", files), **options)

    return scored


@pytest.fixture
def covered(tmp_path):
    """The text under each of the reviewer's spans."""

    def covered(data):
        path = write_zip(tmp_path / "export.zip", export(data))
        block = open_project(path, Options()).read_block(0)
        spans, text = block.spans["0"], block.contents[0].text
        return [text[start:end] for start, end in zip(spans.start, spans.end, strict=True)]

    return covered


def test_things_go_by_datasaurs_ids_and_people_by_address(scored):
    result = scored(with_spans([ada(), oslo()]), with_spans([ada(), oslo("ORG")]))

    assert (result.project.id, result.project.name) == (PROJECT["id"], PROJECT["name"])
    assert [(one.id, one.name) for one in result.by_labeler] == [(LABELER, "labeler-1")]
    assert [one.id for one in result.by_document] == ["a.txt"]
    assert (result.matrices[0].id, result.matrices[0].name) == ("0", "Set 0")
    assert [one.name for one in result.matrices[0].classes] == ["PER", "LOC", "ORG", None]
    assert cells(result) == {(PER, PER): 1, (LOC, ORG): 1}
    assert warned(result) == {}


def test_a_labelers_status_does_not_decide_what_is_right(scored):
    labeler = with_spans([ada(status="REJECTED"), oslo(status="ACCEPTED")])

    assert cells(scored(with_spans([]), labeler)) == {(None, PER): 1, (None, LOC): 1}


def test_an_unresolved_conflict_is_not_ground_truth(scored):
    result = scored(with_spans([ada(by="CONFLICT"), oslo()]), with_spans([ada(), oslo()]))

    assert cells(result) == {(None, PER): 1, (LOC, LOC): 1}
    assert warned(result) == {"unresolved_conflict": 1}


def test_consensus_is_ground_truth_and_a_warning_gives_its_share(scored):
    reviewer = with_spans([ada(by="AUTO"), oslo(by="REVIEWER"), oslo("ORG", by="CONFLICT")])

    result = scored(reviewer, with_spans([ada()]))

    assert cells(result) == {(PER, PER): 1, (LOC, None): 1}
    assert result.warnings[0].code == "consensus_truth"
    assert "50.0%" in result.warnings[0].message


def test_an_export_with_no_completion_time_is_scored_with_a_warning(scored):
    result = scored(with_spans([ada()], project={"id": "p"}), with_spans([ada()]))

    assert (result.scores.accuracy, warned(result)) == (1, {"not_complete": 1})


def test_two_classes_at_one_position_both_count(scored):
    result = scored(with_spans([oslo(), oslo("ORG")]), with_spans([oslo("ORG"), oslo("ORG")]))

    assert cells(result) == {(ORG, ORG): 1, (LOC, None): 1}
    assert warned(result) == {"repeated_span": 1}


def test_each_label_set_has_its_matrix(scored):
    moods = {"1": "glad"}
    sets = [label_set(), label_set(moods, index=1)]
    data = with_spans([ada(), ada("glad", classes=moods, index=1)], labelSets=sets)

    result = scored(data, data)

    assert [cells(result, index) for index in (0, 1)] == [{(PER, PER): 1}, {("1", "1"): 1}]


def test_classes_whose_names_are_each_others_ids_stay_apart(scored):
    stars = {"1": "2", "2": "1"}
    reviewer, labeler = (
        with_spans([ada(name, classes=stars)], labelSets=[label_set(stars)]) for name in "21"
    )

    assert cells(scored(reviewer, labeler)) == {("1", "2"): 1}


def test_a_class_that_the_label_set_lacks_goes_by_its_name(scored):
    result = scored(with_spans([ada()]), with_spans([ada("POET", classes={"zz": "POET"})]))

    assert cells(result) == {(PER, "POET"): 1}
    assert warned(result) == {"undeclared_class": 1}


def test_ends_are_included_and_spans_may_cross_rows_or_split_tokens(covered):
    spans = [ada(), span("LOC", (0, 3, 0), (1, 0, 2)), span("PER", (1, 2, 1), (1, 2, 3))]

    assert covered(with_spans(spans)) == ["Ada Lovelace", "Oslo\nShe", "abb"]


def test_tokens_are_found_whatever_lies_between_them(covered):
    data = with_spans([span("PER", (0, 2, 0), (0, 2, 2)), span("PER", (1, 1, 0), (1, 1, 4))])
    data["rows"] = [
        [{"content": "  Ada,\tAda\r", "tokens": ["Ada", ",", "Ada"]}],
        [{"content": "Lovelace", "tokens": ["Lovel", "##ace"]}],
    ]

    assert covered(data) == ["Ada", "##ace"]


@pytest.mark.parametrize("last", [2, 3])
def test_an_emoji_may_count_as_one_character_or_two(covered, last):
    assert covered(with_spans([span("PER", (0, 1, 0), (0, 1, last))], ["😀 ok😀 x"])) == ["ok😀"]


def test_a_labelers_other_text_is_compared_by_row_and_token_with_a_warning(scored):
    edited = ["Augusta Lovelace left Oslo again", LINES[1]]
    again = span("ORG", (0, 4, 0), (0, 4, 4))

    result = scored(with_spans([oslo()]), with_spans([oslo(), again], edited))

    assert cells(result) == {(LOC, LOC): 1, (None, ORG): 1}
    assert warned(result)["text_differs"] == 1


def test_other_metadata_is_not_other_text(scored):
    labeler = with_spans([ada()])
    labeler["rows"][0][0]["metadata"] = [{"key": "seen", "value": "yes"}]

    assert warned(scored(with_spans([ada()]), labeler)) == {}


def test_arrows_and_boxes_are_named_as_not_scored(scored):
    data = with_spans([ada()], arrowLabels=[{"originId": "1"}], kinds=["TOKEN_BASED", "BBOX_BASED"])

    result = scored(data, data)

    assert (warned(result), list(decided(result))) == ({}, ["unscored_label"])
    assert [one.id for one in result.skipped] == ["bounding_boxes"]


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        ((0, 0, 0), (0, 0, 3), "charIndex 3 in the token 'Ada'.*end is included"),
        ((0, 4, 0), (0, 4, 0), "row 0, column 0, token 4"),
        ((2, 0, 0), (2, 0, 0), "row 2, column 0, token 0"),
        ((0, 1, 0), (0, 0, 2), "ends before it starts"),
        ((0, -1, 0), (0, 0, 2), r"spanLabels\[0\].textPosition.start.tokenIndex"),
    ],
)
def test_a_span_that_is_not_in_the_text_is_refused(scored, start, end, message):
    with pytest.raises(InputError, match=f"labeler-1_example_org/a.json.*{message}"):
        scored(with_spans([]), with_spans([span("PER", start, end)]))


def test_only_documents_in_a_labelers_folder_count_for_them(tmp_path):
    data, other = with_spans([ada()]), "labeler-2@example.org"
    files = export(data, {LABELER: data, other: with_spans([])})
    files |= export(data, {LABELER: data}, "b.txt") | export(None, {other: data}, "c.txt")

    result = score(write_zip(tmp_path / "export.zip", files))

    found = {
        one.id: (one.coverage, one.scores.total, one.scores.correct) for one in result.by_labeler
    }
    assert found == {LABELER: (1, 2, 2), other: (0.5, 1, 0)}
    assert warned(result) == {"unreviewed_document": 1}


def test_the_reviewer_cannot_be_chosen(scored):
    with pytest.raises(InputError, match="ground truth is the REVIEW folder"):
        scored(with_spans([]), with_spans([]), reviewer=REVIEWER)


def test_spans_at_an_unresolved_conflict_can_be_left_out_for_people_and_models(tmp_path):
    reviewer = with_spans([ada(), ada("ORG", by="CONFLICT"), oslo(by="CONFLICT")])
    files = export(reviewer, {LABELER: with_spans([ada(), oslo("ORG")])})
    path = write_zip(tmp_path / "export.zip", files)
    model = {"m": write(tmp_path / "m.json", [[[0, 12, "PER"], [18, 22, "LOC"]]])}

    counted, skipped = score(path, model), score(path, model, unresolved="skip")

    assert (counted.scores.total, cells(skipped)) == (4, {(PER, PER): 2})
    assert decided(counted)["span_at_conflict"].undo == {"unresolved": "skip"}
