"""How often intervals hold the true score, and verdicts are wrong. See docs/methods.md."""

import numpy as np
import pytest

from labelscore.analysis.bootstrap.intervals import with_intervals
from labelscore.analysis.slices import weak_slices
from labelscore.analysis.verdicts.compare import compare
from labelscore.models.results import Filters
from tests.support.analysis import RATING, analyse, rows_project, spans_project

pytestmark = pytest.mark.on_demand

TRIALS = 400


def population(classes, skew, error):
    """Each cell's chance. A class's falls with its rank, and a guess follows the same odds."""
    odds = 1 / np.arange(1, classes + 1) ** skew
    odds /= odds.sum()
    return odds[:, None] * ((1 - error) * np.eye(classes) + error * odds)


def holds(result, metric, true):
    low, high = result.intervals[metric]
    return low <= true <= high


@pytest.mark.parametrize(
    ("rows", "classes", "skew", "error", "least_accuracy", "least_f1"),
    [
        (20, 3, 0, 0.3, 0.88, 0.88),
        (200, 3, 0, 0.3, 0.92, 0.92),
        (3000, 10, 1, 0.3, 0.92, 0.92),
        (100, 3, 0, 0.03, 0.8, 0.8),
        (300, 10, 2, 0.2, 0.92, 0.88),
        (300, 40, 1, 0.2, 0.92, 0.8),
        (200, 100, 1, 0.2, 0.92, 0.4),
    ],
)
def test_intervals_of_rows_hold_the_true_score(
    evaluated, rows, classes, skew, error, least_accuracy, least_f1
):
    rng, cells = np.random.default_rng(0), population(classes, skew, error)
    true_f1 = np.mean(2 * cells.diagonal() / (cells.sum(0) + cells.sum(1)))
    held = []
    for _ in range(TRIALS):
        truth, answers = np.divmod(rng.choice(cells.size, rows, p=cells.ravel()), classes)
        result = with_intervals(evaluated(rows_project(truth.tolist(), model=answers.tolist())))
        warned = any(one.code in ("rare_classes", "few_errors") for one in result.warnings)
        held.append(
            [holds(result, "accuracy", cells.trace()), holds(result, "f1", true_f1), warned]
        )
    accuracy, f1, warned = np.mean(held, axis=0)

    print(
        f"\n{rows=} {classes=} {error=}: accuracy {accuracy:.1%}, F1 {f1:.1%}, warned {warned:.0%}"
    )
    assert least_accuracy <= accuracy <= 0.98
    assert least_f1 <= f1 <= 0.98


@pytest.mark.parametrize("documents", [20, 100])
def test_intervals_of_spans_hold_the_true_score_when_documents_differ(evaluated, documents):
    rng, held = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        made = []
        for recall in rng.beta(1.5, 0.5, documents):
            spans = [[5 * at, 5 * at + 3, "A"] for at in range(rng.integers(1, 15))]
            made.append({"reviewer": spans, "model": [s for s in spans if rng.random() < recall]})
        # Precision is 1, and recall is 0.75 on average.
        held += holds(with_intervals(evaluated(spans_project(made))), "micro_f1", 1.5 / 1.75)

    print(f"\n{documents=}: micro F1 {held / TRIALS:.1%}")
    assert 0.88 <= held / TRIALS <= 0.98


@pytest.mark.parametrize(("rows", "classes"), [(30, 3), (300, 40)])
def test_equally_good_labelers_are_seldom_told_apart(evaluated, rows, classes):
    rng, odds, told = np.random.default_rng(0), population(classes, 1, 0).diagonal(), 0
    for _ in range(TRIALS):
        truth, *guesses = rng.choice(classes, (3, rows), p=odds)
        x, y = (np.where(rng.random(rows) < 0.3, guess, truth).tolist() for guess in guesses)
        scored_run = evaluated(rows_project(truth.tolist(), x=x, y=y))
        told += compare(scored_run, Filters(), "x", "y", limit=0).outcome != "not_distinguishable"

    print(f"\n{rows=} {classes=}: told apart {told / TRIALS:.1%}")
    assert 0.02 <= told / TRIALS <= 0.08


def test_reviewing_as_much_more_as_estimated_mostly_decides(evaluated):
    rows, better, worse = 200, 0.2, 0.3
    rng, decided = np.random.default_rng(0), {"as seen": [], "true": []}

    def draw(size):
        truth, *guesses = rng.integers(3, size=(3, size))
        errors = rng.random((2, size)) < [[better], [worse]]
        return np.stack([truth, *np.where(errors, guesses, truth)])

    def compared(labels):
        truth, x, y = labels.tolist()
        return compare(evaluated(rows_project(truth, x=x, y=y)), Filters(), "x", "y", limit=0)

    while len(decided["true"]) < TRIALS // 2:
        if more := compared(seen := draw(rows)).more_to_review:
            added = {
                "as seen": seen[:, rng.integers(rows, size=more.rows)],
                "true": draw(more.rows),
            }
            for lead, labels in added.items():
                decided[lead].append(compared(np.hstack([seen, labels])).outcome.endswith("better"))
    rates = {lead: np.mean(outcomes) for lead, outcomes in decided.items()}

    print(f"\n{rows=}: decided {rates}")
    assert rates["as seen"] >= 0.75
    assert rates["true"] >= 0.6


@pytest.mark.parametrize("kind", ["rows", "documents", "ratings"])
def test_shuffled_metadata_seldom_gives_a_weak_slice(evaluated, kind):
    rng, rows, found = np.random.default_rng(0), 600, 0
    for _ in range(TRIALS):
        truth = rng.integers(3, size=rows)
        # Documents differ in difficulty, so their rows are not independent.
        difficulty = rng.beta(0.5, 2, rows // 10).repeat(10)
        errors = rng.random((3, rows)) < difficulty
        answers = truth + errors * (rng.geometric(0.4, (3, rows)) if kind == "ratings" else 1)
        values = {"few": rng.integers(3, size=rows), "many": rng.zipf(1.5, rows).clip(0, 30)}
        project = rows_project(
            truth.tolist(),
            per_document=10,
            question=RATING if kind == "ratings" else None,
            row_meta={name: column.tolist() for name, column in values.items()},
            **dict(zip("xyz", answers.tolist(), strict=True)),
        )
        if kind == "documents":
            for document in project["documents"]:
                document["meta"] = {name: own[0] for name, own in document.pop("row_meta").items()}
        weak, tried = weak_slices(evaluated(project), Filters())
        assert tried > 10
        found += bool(weak)

    print(f"\n{kind}: a weak slice in {found / TRIALS:.1%}")
    assert found / TRIALS <= 0.05


def gate_passes(evaluated, rng, rows, drop):
    """Whether a model passes the gate, and whether it would pass by the paired test alone.

    The baseline is right on 90% of three even classes, and the model on `drop` less. It mends half
    of the baseline's errors, and makes others.
    """
    truth, draw = rng.integers(3, size=rows), rng.random(rows)
    wrong = (truth + rng.integers(1, 3, size=rows)) % 3
    old = np.where(draw < 0.1, wrong, truth)
    new = np.where((draw >= 0.05) & (draw < 0.15 + drop), wrong, truth)
    scored_run = evaluated(rows_project(truth.tolist(), old=old.tolist(), new=new.tolist()))
    gate, _ = analyse("gate", scored_run, no_worse_than="old")
    [test] = gate.baselines
    return gate.passed, test.difference >= 0 or test.p_value >= 0.05


@pytest.mark.parametrize(
    ("rows", "most_missed", "most_false_alarms"),
    [(60, 0.35, 0.4), (300, 0.12, 0.2), (3000, 0.01, 0.05)],
)
def test_the_gate_stops_a_worse_model_and_passes_an_equal_one(
    evaluated, rows, most_missed, most_false_alarms
):
    rng = np.random.default_rng(0)
    worse, equal = (
        np.mean([gate_passes(evaluated, rng, rows, drop) for _ in range(TRIALS)], axis=0)
        for drop in (0.05, 0)
    )

    print(
        f"\n{rows=}: passes a worse model {worse[0]:.1%}, fails an equal one {1 - equal[0]:.1%}; "
        f"without the margin {worse[1]:.1%} and {1 - equal[1]:.1%}"
    )
    assert worse[0] <= most_missed
    assert 1 - equal[0] <= most_false_alarms
