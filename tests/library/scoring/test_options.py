"""The options that say how labels are counted."""

import random
from collections import Counter

import numpy as np
import pytest

from labelscore.labels.block import REVIEWER
from labelscore.local import evaluate
from labelscore.models.options import Options
from labelscore.models.results import Filters
from tests.support.scoring import (
    cells,
    row_project,
    score,
    span_project,
    team_project,
    warned,
    warning,
    write,
)


@pytest.mark.parametrize("options", [[], ["a", "b", "c"]])
@pytest.mark.parametrize(
    ("renames", "expected"),
    [
        ({"X": "a", "c": "a"}, {("a", "a"): 1, ("b", "a"): 1}),
        ({"b": "bc", "c": "BC"}, {("a", "(other)"): 1, ("bc", "bc"): 1}),
        ({"a": "b", "b": "a", "c": "b"}, {("b", "(other)"): 1, ("a", "b"): 1}),
    ],
)
def test_map_renames_merges_and_swaps_on_every_side(scored, options, renames, expected):
    assert (
        cells(scored(row_project(["a", "b"], ["x", "c"], options=options), map=renames)) == expected
    )


def test_spans_are_renamed_before_they_pair(scored):
    project = span_project([[0, 1, "A"], [0, 1, "B"]], [[0, 1, "PER"]])

    assert cells(scored(project, map={"PER": "B"})) == {("B", "B"): 1, ("A", None): 1}


@pytest.mark.parametrize("options", [[], ["a", "junk"]])
def test_an_ignored_class_drops_the_reviewers_rows_and_is_wrong_elsewhere(scored, options):
    project = row_project(["junk", "a", "a"], ["a", "junk", "a"], options=options)

    result = scored(project, map={"junk": "other"}, ignore_class=["Other"])

    assert cells(result) == {("a", "other"): 1, ("a", "a"): 1}
    assert (result.by_labeler[0].coverage, warned(result)) == (1, {})


def test_an_ignored_class_drops_spans_on_both_sides(scored):
    project = span_project([[0, 1, "A"], [2, 3, "B"]], [[0, 1, "B"], [4, 5, "B"]])

    assert cells(scored(project, ignore_class="B")) == {("A", None): 1}


def test_a_class_that_the_project_lacks_is_warned_of(scored):
    result = scored(row_project(["a"], ["b"]), map={"B": "a", "typo": "a"}, ignore_class=["oops"])

    assert "'oops', 'typo'" in warning(result, "unknown_class").message


def test_cleaning_knows_the_reviewers_classes_from_other_blocks(tmp_path, monkeypatch):
    project = row_project(["a"], ["b."])
    project["documents"] += [row_project(["b"], ["b"])["documents"][0] | {"id": "d2"}]
    monkeypatch.setattr("labelscore.sources.source.BLOCK_BYTES", 1)

    with evaluate(str(write(tmp_path / "p.json", project)), {}, Options()) as run:
        parts = list(run.pairs(run.selector.select(Filters())))

    assert cells(run.result()) == {("a", "b"): 1, ("b", "b"): 1}
    assert [part.pairs.predicted.tolist() for part in parts] == [[2], [2]]


@pytest.mark.parametrize(
    ("truth", "answers", "correct"),
    [
        ([1, 0, 1], ["True", False, False], 2),
        ([True, True], ["1", 0], 1),
        ([1, 0, 2], [True, False, 2], 1),
    ],
)
def test_true_and_false_are_the_reviewers_1_and_0(scored, truth, answers, correct):
    assert scored(row_project(truth, answers)).scores.correct == correct


def test_skipped_blanks_are_not_counted_and_lower_coverage(scored):
    project = row_project(["a", "a", "NA", None, "b"], ["a", "na", "a", "b", None])

    result = scored(project, blank="skip", missing="NA")

    assert cells(result) == {("a", "a"): 1}
    assert result.by_labeler[0].coverage == pytest.approx(1 / 3)
    assert warned(result) == {"unreviewed_rows": 2}
    assert cells(scored(project, missing="NA"))[None, "a"] == 1


def test_coverage_is_of_the_selected_questions(scored):
    project = team_project(["a", "b"], {"m": ["a", None]})
    project["questions"].append({"id": "other", "type": "dropdown"})
    for version in (project["documents"][0]["reviewer"], project["documents"][0]["labelers"]["m"]):
        version["answers"]["other"] = ["a", "a"]

    coverages = [
        scored(project, blank="skip", filters={"question": named}).by_labeler[0].coverage
        for named in ([], ["q"], ["other"])
    ]

    assert coverages == [0.75, 0.5, 1]


def test_a_labeler_with_none_of_the_selected_documents_is_still_selected(scored):
    project = team_project(["a"], {"steady": ["a"], "skipper": ["a"]})
    project["documents"] += [team_project(["a"], {"steady": ["a"]})["documents"][0] | {"id": "d2"}]

    result = scored(project, filters={"document": ["d2"]})

    assert [one.id for one in result.by_labeler] == ["steady"]
    assert [one.id for one in result.absent_labelers] == ["skipper"]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("blank", ["empty", "skip"])
def test_the_majority_is_each_rows_one_commonest_answer(tmp_path, seed, blank):
    rng = random.Random(seed)
    labelers = {name: rng.choices(["a", "b", "c", None], k=20) for name in "wxyz"}
    model = rng.choices("abc", k=20)
    expected = Counter()
    for *votes, answer in zip(*labelers.values(), model, strict=True):
        top = Counter(vote for vote in votes if vote or blank == "empty").most_common(2)
        if top and (len(top) == 1 or top[0][1] > top[1][1]):
            expected[top[0][0], answer] += 1
    project = write(
        tmp_path / "p.json", team_project(["ignored"] * 20, labelers, options=list("abc"))
    )
    predicted = write(tmp_path / "m.json", {"documents": [{"id": "d1", "answers": {"q": model}}]})

    result = score(project, {"m": predicted}, {"labeler": ["m"]}, majority=True, blank=blank)

    assert cells(result) == expected
    assert "majority_truth" in warned(result)


def test_the_majority_of_spans_is_what_more_than_half_marked(scored):
    marked = {
        "w": [[0, 1, "A"], [2, 3, "A"], [2, 3, "A"]],
        "x": [[0, 1, "a"], [2, 3, "A"]],
        "y": [[0, 1, "A"], [2, 3, "B"]],
        "z": [],
    }
    project = span_project([], [])
    labelers = {name: {"spans": {"ner": spans}} for name, spans in marked.items()}
    project["documents"] = [{"id": "unmarked"}, {"id": "d1", "labelers": labelers}]

    result = scored(project, majority=True, filters={"labeler": ["y"]})

    assert cells(result) == {("A", "A"): 1, (None, "B"): 1}


def test_with_no_reviewer_a_run_for_agreement_has_labels_and_no_scores(tmp_path):
    project = write(tmp_path / "p.json", team_project(None, {"x": ["a", None], "y": ["B", "b"]}))

    with evaluate(str(project), {}, Options(agreement=True, blank="skip")) as run:
        [part] = run.labels(run.selector.select(Filters()))

    assert not run.has_reviewer
    assert (run.result().scores.f1, warned(run.result())) == (None, {"no_reviewer": 1})
    assert run.result().warnings[0].suggested_options == {"majority": True}
    ids, _ = run.targets[0].classes(part.labels.found)
    assert REVIEWER not in part.labeler
    assert [ids[code] for code in part.labels.classes] == ["a", "B", "B"]
    assert (part.labeler.tolist(), part.labels.start.tolist()) == ([0, 1, 1], [0, 0, 1])


def test_answers_below_the_confidence_are_not_given(tmp_path):
    project = team_project(["a"] * 4, {"m": ["a", "b", "a", "b"], "person": ["a"] * 4})
    project["documents"][0]["labelers"]["m"]["confidence"] = {"q": [0.9, 0.2, 0.5, None]}
    path = str(write(tmp_path / "p.json", project))

    with evaluate(path, {}, Options(min_confidence=0.5)) as run:
        [part] = run.pairs(run.selector.select(Filters(labeler=["m"])))

    assert [(one.scores.total, one.coverage) for one in run.result().by_labeler] == [
        (3, 0.75),
        (4, 1),
    ]
    assert warned(run.result()) == {"low_confidence": 1}
    assert run.counts.confident == {"m"}
    np.testing.assert_equal(part.pairs.confidence[part.selected], [0.9, 0.5, np.nan])


def test_spans_below_the_confidence_are_dropped(tmp_path):
    project = span_project([[0, 1, "A"], [2, 3, "A"]], [[2, 3, "A", 0.1], [0, 1, "A", 0.8]])
    path = str(write(tmp_path / "p.json", project))

    with evaluate(path, {}, Options(min_confidence=0.5)) as run:
        [part] = run.pairs(run.selector.select(Filters()))

    assert cells(run.result()) == {("A", "A"): 1, ("A", None): 1}
    np.testing.assert_equal(part.pairs.confidence, [0.8, np.nan])


def test_a_threshold_with_no_confidences_is_warned_of(scored):
    assert warned(scored(row_project(["a"], ["a"]), min_confidence=0.5)) == {"no_confidences": 1}
