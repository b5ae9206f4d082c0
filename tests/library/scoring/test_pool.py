"""Whether a labeler differs from the others beyond chance, on the items that they share."""

import dataclasses

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats
from sklearn.metrics import f1_score

from labelscore import score_answers
from labelscore.local import evaluate
from labelscore.models.options import Options
from labelscore.scoring.significance import discoveries, stratified_test
from labelscore.sources import source
from tests.support.scoring import as_lines, score, team_project, write


def in_one_stratum(right, total):
    who = np.arange(len(total))
    return stratified_test(who, who * 0, np.array(right, float), np.array(total, float), len(who))


def answers(truth, rows, wrong=()):
    """Answer these rows of a yes or no question, and get some of them wrong."""
    rows, wrong = set(rows), set(wrong)
    return [
        (1 - one if at in wrong else one) if at in rows else None for at, one in enumerate(truth)
    ]


def verdicts(result):
    return {one.id: one.versus_pool for one in result.by_labeler}


def long_table(path, truth, labelers, **columns):
    """Write a line for each label. `columns` are functions of the row."""
    lines = [",".join(["id", "labeler", "answer", *columns])]
    for name, given in {"reviewer": truth, **labelers}.items():
        lines += [
            ",".join(map(str, [row, name, one, *(of(row) for of in columns.values())]))
            for row, one in enumerate(given)
            if one is not None
        ]
    return write(path / "labels.csv", "\n".join(lines))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("most", [30, 2000, 200_000])
def test_on_the_same_items_it_is_scipys_exact_test_under_false_discovery_control(seed, most):
    rng = np.random.default_rng(seed)
    total = rng.integers(2, most, size=20)
    right = rng.binomial(total, (0.7 + rng.normal(size=20) / most**0.5).clip(0, 1))
    draws = stats.hypergeom(total.sum(), right.sum(), total)
    expected = np.minimum(2 * np.minimum(draws.cdf(right), draws.sf(right - 1)), 1)

    p_values, sign = in_one_stratum(right, total)

    assert p_values == pytest.approx(expected, rel=1e-4)
    assert sign.tolist() == np.where(right > draws.mean(), 1, -1).tolist()
    found = discoveries(p_values, np.zeros(20, int))
    assert found.tolist() == (stats.false_discovery_control(expected) <= 0.05).tolist()


def test_two_labelers_item_by_item_get_mcnemars_exact_test():
    right = np.array([[1, 0]] * 15 + [[0, 1]] * 4 + [[1, 1]] * 50, float).ravel()

    p_values, _ = stratified_test(np.arange(138) % 2, np.arange(138) // 2, right, right * 0 + 1, 2)

    assert p_values == pytest.approx([stats.binomtest(15, 19).pvalue] * 2, rel=1e-2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("right", "total"),
    [([], []), ([3], [9]), ([5, 0], [5, 0]), ([9, 1], [9, 1]), ([0, 0], [1, 1]), ([1, 0], [1, 1])],
)
def test_with_no_pool_or_no_difference_nothing_is_found(right, total):
    p_values, _ = in_one_stratum(right, total)

    assert not discoveries(p_values, np.zeros(len(total), int)).any()


def test_a_crowd_of_equals_on_items_of_any_difficulty_is_rarely_judged():
    rng, judged = np.random.default_rng(0), 0
    for _ in range(100):
        ease = np.sort(rng.beta(2, 1, 400))
        item = np.arange(400).repeat(3)
        # Each labeler works on neighbouring items, so some have only hard ones.
        who = (item // 40 * 3 + np.arange(1200) % 3 + item % 2) % 30
        right = (rng.random(1200) < ease[item]).astype(float)
        p_values, _ = stratified_test(who, item, right, np.ones(1200), 30)
        judged += discoveries(p_values, np.zeros(30, int)).any()

    assert judged <= 5


def test_the_pool_is_all_the_others_whatever_the_labeler_filter(scored):
    truth = ["a", "b"] * 30
    project = team_project(truth, {"good": truth, "weak": ["a", "b", "b", "a"] * 15})

    assert verdicts(scored(project)) == {"good": "better", "weak": "worse"}
    assert verdicts(scored(project, filters={"labeler": ["weak"]})) == {"weak": "worse"}


TRUTH = [0, 1] * 500
EASY, HARD = range(600), range(600, 1000)
# The senior is right more often than the others on easy items and on hard ones.
SIMPSON = {
    "senior": answers(TRUTH, [*EASY[:40], *HARD], HARD[:120]),
    "ann": answers(TRUTH, [*EASY, *HARD[:40], *HARD[-40:]], [*EASY[::19], *HARD[:40], *HARD[-9:]]),
    "bo": answers(TRUTH, [*EASY, *HARD[:40], *HARD[-40:]], [*EASY[::17], *HARD[:40], *HARD[-9:]]),
}


def test_whoever_was_given_the_hard_items_is_not_worse_for_it(tmp_path):
    with evaluate(str(long_table(tmp_path, TRUTH, SIMPSON)), {}, Options()) as scored_run:
        result, summary = scored_run.result(), scored_run.summary()

    senior = result.by_labeler[2]
    assert senior.scores.f1 < min(one.scores.f1 for one in result.by_labeler[:2]) - 0.1
    assert (senior.versus_pool, senior.shared) == ("unclear", 120)
    rows = [*EASY[:40], *HARD[:40], *HARD[-40:]]
    truth, own, ann, bo = ([one[row] for row in rows] for one in (TRUTH, *SIMPSON.values()))
    gap = f1_score(truth, own, average="macro") - f1_score(truth * 2, ann + bo, average="macro")
    assert summary["by_labeler"][2]["gap"] == pytest.approx(gap)
    assert gap > 0


def test_a_run_that_was_stored_without_teams_counts_them_again_or_gives_no_verdict(tmp_path):
    def stored_earlier(scored_run, **lacking):
        matrices = [replace(scored_run.counts.matrices[0], teams=None, **lacking)]
        return dataclasses.replace(scored_run, counts=replace(scored_run.counts, matrices=matrices))

    with evaluate(str(long_table(tmp_path, TRUTH, SIMPSON)), {}, Options()) as scored_run:
        assert stored_earlier(scored_run).result() == scored_run.result()
        first_format = stored_earlier(scored_run, reviewed=None, given=None).result()

    assert {(one.versus_pool, one.shared) for one in first_format.by_labeler} == {("unclear", None)}


def test_labelers_who_share_no_item_get_no_verdict_and_the_report_says_so():
    halves = {"ann": answers(TRUTH, EASY), "bo": answers(TRUTH, HARD, HARD[:150])}

    evaluation = score_answers(TRUTH, halves, blank="skip")

    assert {(one.versus_pool, one.shared) for one in evaluation.result.by_labeler} == {
        ("unclear", 0)
    }
    assert "No item in common with the others: 'ann', 'bo'." in evaluation.to_markdown()
    assert "best first" not in evaluation.to_markdown()


@pytest.mark.parametrize("names", [(0, 1), ("fine", "fraud")])
def test_a_model_that_never_finds_a_positive_is_not_better_even_than_a_worse_one(names):
    truth = [names[row < 30] for row in range(1000)]
    models = {"never": [names[0]] * 1000, "eager": [names[row < 700] for row in range(1000)]}

    result = score_answers(truth, models).result

    eager, never = result.by_labeler
    assert never.scores.f1 > eager.scores.f1
    assert never.versus_pool == "unclear"


def test_under_positive_the_verdict_is_about_that_class():
    truth = [int(row < 60) for row in range(1000)]
    models = {"timid": [int(row < 6) for row in range(1000)]}
    models["bold"] = [int(row < 130) for row in range(1000)]

    assert verdicts(score_answers(truth, models, positive=1).result) == {
        "bold": "better",
        "timid": "worse",
    }


def test_answers_are_compared_once_they_are_cleaned():
    truth = ["spam", "ham"] * 50
    models = {"wordy": [f"**{one}**" for one in truth[:90]] + [None] * 10}
    models["plain"] = truth[1:31] + truth[30:]

    result = score_answers(truth, models, blank="skip").result

    assert verdicts(result) == {"plain": "worse", "wordy": "better"}


@pytest.mark.parametrize("seed", range(5))
def test_filters_and_slices_agree_on_what_is_shared(tmp_path, seed):
    rng = np.random.default_rng(seed)
    had = rng.random((4, 1000)) < [[0.7], [0.4], [0.3], [0.02]]
    wrong = rng.random((4, 1000)) < [[0.05], [0.4], [0.2], [0.2]]
    labelers = {
        name: answers(TRUTH, had[at].nonzero()[0].tolist(), wrong[at].nonzero()[0].tolist())
        for at, name in enumerate(["ann", "bo", "cy", "di"])
    }
    path = long_table(
        tmp_path,
        TRUTH,
        labelers,
        document=lambda row: f"d{row // 100}",
        half=lambda row: "ab"[row < 500],
    )

    def outcomes(part):
        return [(one.versus_pool, one.shared) for one in part.by_labeler]

    whole = score(path, by=["half"])
    first_half = score(path, filters={"document": [f"d{number}" for number in range(5)]})

    shared = had & (had.sum(axis=0) > 1)
    assert [one.shared for one in whole.by_labeler] == shared.sum(axis=1).tolist()
    assert [one.versus_pool for one in whole.by_labeler[:2]] == ["better", "worse"]
    assert [one.shared for one in first_half.by_labeler] == shared[:, :500].sum(axis=1).tolist()
    assert outcomes(first_half) == outcomes(score(path, filters={"where": ["half=b"]}))
    assert outcomes(first_half) == outcomes(whole.by_slice[1])


def test_spans_are_compared_on_the_documents_that_both_had(scored):
    def document(number, **labelers):
        versions = {name: {"spans": {"ner": spans}} for name, spans in labelers.items()}
        return {"id": f"d{number}", "reviewer": {"spans": {"ner": right}}, "labelers": versions}

    right = [[0, 3, "PER"]]
    documents = [document(number, ann=right, bo=right[: number % 2]) for number in range(40)]
    documents += [document(number, cy=[]) for number in range(40, 80)]

    result = scored({"label_sets": [{"id": "ner"}], "documents": documents})

    assert verdicts(result) == {"ann": "better", "bo": "worse", "cy": "unclear"}
    assert [one.shared for one in result.by_labeler] == [40, 40, 0]


def test_teams_add_up_over_blocks(tmp_path, monkeypatch):
    def document(rows):
        def version(given):
            return {
                "answers": {
                    "q": ["ab"[given[row]] if given[row] is not None else None for row in rows]
                }
            }

        labelers = {name: version(given) for name, given in SIMPSON.items()}
        return {"id": f"d{rows[0]}", "reviewer": version(TRUTH), "labelers": labelers}

    documents = [document(range(first, first + 25)) for first in range(0, 1000, 25)]
    project = {"questions": [{"id": "q", "type": "dropdown"}], "documents": documents}
    path = write(tmp_path / "p.jsonl", as_lines(project))

    whole = score(path, blank="skip")
    monkeypatch.setattr(source, "BLOCK_BYTES", 2000)
    with evaluate(str(path), {}, Options(blank="skip")) as split:
        assert len(split.counts.block_sizes) > 5
        assert split.result().by_labeler == whole.by_labeler
    assert whole.by_labeler[2].shared == 120
