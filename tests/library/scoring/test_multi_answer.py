"""Questions that take several answers."""

import json
import random

import pytest
from sklearn import metrics as sklearn
from sklearn.preprocessing import MultiLabelBinarizer

from labelscore.errors import InputError
from labelscore.local import evaluate
from labelscore.scoring.kinds.multi_answer import MultiAnswerTarget
from tests.support.scoring import CASES, row_project, score, team_project, warned, write

TAGS = ["joy", "love", "fear", "anger", "calm"]


def tagged(truth, answers, **question):
    return row_project(truth, answers, multiple=True, **question)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(15))
def test_scores_equal_scikit_learns(scored, seed):
    rng = random.Random(seed)

    def sets(tags):
        return [rng.sample(tags, rng.randrange(4)) for _ in range(25)]

    truth, labelers = sets(TAGS[:4]), {"a": sets(TAGS), "b": sets(TAGS[1:])}
    options = rng.choice([[], ["unused", *TAGS[:3]]])

    [found] = scored(team_project(truth, labelers, multiple=True, options=options)).multi_answer

    checks = [(found.scores, truth * 2, labelers["a"] + labelers["b"])]
    checks += [(one.scores, truth, labelers[one.id]) for one in found.by_labeler]
    for scores, *sides in checks:
        binarizer = MultiLabelBinarizer().fit(sides[0] + sides[1])
        pair = list(map(binarizer.transform, sides))
        supported = pair[0].any(axis=0).nonzero()[0]
        assert scores.exact_match == pytest.approx(sklearn.accuracy_score(*pair))
        jaccard = sklearn.jaccard_score(*pair, average="samples", zero_division=1)
        assert scores.jaccard == pytest.approx(jaccard)
        classes = [at for at, tag in enumerate(binarizer.classes_) if tag in TAGS[:4]]
        for prefix, how in [
            ("", {"average": "macro", "labels": classes}),
            ("micro_", {"average": "micro"}),
            ("supported_", {"average": "macro", "labels": supported}),
        ]:
            expected = sklearn.precision_recall_fscore_support(*pair, zero_division=0, **how)[:3]
            own = [getattr(scores, prefix + name) for name in ("precision", "recall", "f1")]
            assert own == pytest.approx(expected)
    assert {one.id: one.support for one in found.per_class if one.support} == {
        tag: 2 * sum(tag in row for row in truth) for tag in TAGS[:4]
    }


def test_order_case_and_repeats_within_a_set_change_nothing(scored):
    result = scored(
        tagged([["joy", "Love"], "fear", []], [["love ", "JOY", "joy"], ["fear"], None])
    )

    [found] = result.multi_answer
    assert (found.scores.correct, found.scores.total) == (3, 3)
    assert [one.id for one in found.per_class] == ["Love", "fear", "joy"]


def test_a_set_can_hold_numbers_and_nulls(scored):
    result = scored(tagged([[1, 2], [True, None]], [["2", 1.0], ["true", ""]]))

    assert result.multi_answer[0].scores.exact_match == 1


def test_the_question_stays_out_of_the_headline_and_is_not_skipped():
    result = score(CASES / "mixed.json")

    assert [matrix.id for matrix in result.matrices] == ["tone", "urgent", "ner", "pii"]
    assert [question.id for question in result.multi_answer] == ["tags"]
    assert "tags" not in [one.id for one in result.skipped]


def test_a_filter_selects_it_or_leaves_it_out():
    alone = score(CASES / "mixed.json", filters={"question": ["tags"]})

    assert (alone.matrices, alone.scores.total, alone.multi_answer[0].scores.total) == ([], 0, 6)
    assert score(CASES / "mixed.json", filters={"question": ["tone"]}).multi_answer == []


def test_predictions_can_give_several_answers(tmp_path):
    project = write(tmp_path / "p.json", team_project([["a", "b"], ["a"]], {}, multiple=True))
    predicted = {"documents": [{"id": "d1", "answers": {"q": [["b", "a"], ["b"]]}}]}

    result = score(project, {"m": write(tmp_path / "m.json", predicted)})

    assert result.multi_answer[0].scores.exact_match == 0.5


@pytest.mark.parametrize("junk", [{"a": 1}, [["a"]], [{"a": 1}], ["Other"]])
def test_junk_is_left_out_with_a_warning(scored, junk):
    options = ["a", {"id": "1", "name": "Other"}, {"id": "2", "name": "Other"}]

    result = scored(tagged([["a"], ["a"]], [["a"], junk], options=options))

    assert warned(result) == {"unreadable_answer": 1}
    assert result.multi_answer[0].by_labeler[0].coverage == 0.5


def test_too_many_sets_cost_only_that_question(scored, monkeypatch):
    monkeypatch.setattr(MultiAnswerTarget, "most_classes", 1)

    result = score(CASES / "mixed.json")
    crowded = scored(tagged([["a"], ["b"]], [["a"], ["b"]]))

    assert result.scores.total
    assert crowded.multi_answer == []
    assert "limit of 1" in crowded.skipped[0].reason
    assert warned(crowded)["unscored_question"] == 1


def test_a_question_that_the_reviewer_never_answered_is_not_scored(scored):
    project = tagged([[], None], [[], []])

    assert scored(project).multi_answer == []
    with pytest.raises(InputError, match="the reviewer answered it on no row"):
        scored(project, filters={"question": ["q"]})


def test_classes_are_renamed_ignored_and_cleaned_within_a_set(scored):
    project = tagged([["joy", "love"], ["fear", "misc"]], [["glad", "**love**"], ["fear"]])

    result = scored(project, map={"glad": "joy"}, ignore_class=["misc"])

    assert result.multi_answer[0].scores.exact_match == 1


def test_predictions_that_are_all_empty_lists_are_counted(tmp_path):
    project = write(tmp_path / "p.json", tagged([["a"], []], [["a"], []]))
    predictions = write(tmp_path / "m.json", [{"id": "d1", "answers": {"q": [[], []]}}])

    scores = score(project, {"m": predictions}, {"labeler": ["m"]}).multi_answer[0].scores

    assert (scores.total, scores.exact_match) == (2, 0.5)


def test_the_project_s_separator_splits_answers_that_were_read_without_it(scored):
    project = tagged([["a", "b"], ["a"]], ["b | a", "a|"])

    assert scored(project, multi_answer="|").multi_answer[0].scores.exact_match == 1


def test_a_run_lists_each_class_s_scores_for_all_and_for_each_labeler(tmp_path):
    project = write(tmp_path / "p.json", tagged([["a", "b"], ["a"]], [["a"], ["b"]]))

    with evaluate(str(project)) as run:
        found = [
            (one["kind"], one["labeler"], one["id"], one["recall"]) for one in run.class_scores()
        ]

    assert found == [
        ("multi_answer", labeler, class_, recall)
        for labeler in (None, "model")
        for class_, recall in (("a", 0.5), ("b", 0))
    ]


@pytest.mark.parametrize("separators", [(", ", ": "), (",", ":"), (" ,\n ", ":")])
@pytest.mark.parametrize("other", ["c", 'x"], ["y', "], [", "],[", 7])
def test_how_the_json_is_spaced_and_what_its_texts_hold_change_nothing(tmp_path, separators, other):
    project = tagged([["a", other], [], [other]], [[other, "a"], [], ["a"]])

    result = score(write(tmp_path / "p.json", json.dumps(project, separators=separators)))

    [question] = result.multi_answer
    assert {one.id: one.support for one in question.per_class} == {"a": 1, str(other): 2}
    assert (question.scores.total, question.scores.correct) == (3, 2)
