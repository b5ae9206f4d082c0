"""How often the intervals hold when a table's review is estimated from its pieces.

The subsamples are made small, so that a table of 200,000 rows is reduced as much as one of seven
million is. Each trial has another review, and holds other rows.

    python -m tests.benchmarks.large_review [TRIALS]
"""

import sys
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from labelscore.analysis.review.estimating import estimates_of
from labelscore.analysis.review.large import census, subsamples
from labelscore.analysis.review.large import review as large_review
from labelscore.analysis.review.large.pieces import HeldRows
from labelscore.models.results import Filters
from tests.support.reviews import GeneratedModel, SimulatedReviews, holds

ROWS, HELD = 200_000, 3000


def reviews(model, simulated):
    """Each way to choose the reviewed rows, as a function of the rows' random numbers."""
    sure, is_a = model.confidence, model.predicted == "a"
    return {
        "Half, at random": lambda u: u < 0.5,
        "500 least confident, 500 others": lambda u: (sure < 500 / ROWS) | (u < 500 / ROWS),
        "30% least confident, 500 others": lambda u: (sure < 0.3) | (u < 700 / ROWS),
        "Ever fewer as confidence rises": lambda u: u < (1.05 - sure) ** 2,
        "All but half of the 5% least confident": lambda u: (sure > 0.05) | (u < 0.5),
        "Three classes, and of the fourth 40 least confident and 300 others": lambda u: (
            ~is_a | (sure < 160 / ROWS) | (u < 1200 / ROWS)
        ),
        "1,000 by `sample`": lambda u: np.isin(
            simulated.rows, simulated.sample(1000, int(u[0] * 100))
        ),
    }


def in_pieces(scored_run, project, luck):
    """Estimate from these rows, as if they were a large table's one piece with no ids."""
    rows = HeldRows(project, luck)
    run = replace(scored_run, load_pieces=lambda: iter(()), gathered={})
    with patch.object(large_review, "HELD_LABELS", HELD * (1 + len(run.counts.labelers))):
        fakes = {
            "read_rows": lambda *_: [(None, rows)],
            "with_ids": lambda _, one, at: one.take(at),
        }
        with patch.multiple(subsamples, **fakes), patch.multiple(census, **fakes):
            review = large_review.review_of(run, run.selector.select(Filters()))
            return estimates_of(review), review.estimator([0])


def main(trials):
    model = GeneratedModel(ROWS)
    scored_run = model.reviewed(range(ROWS))._scored_run
    simulated = SimulatedReviews(scored_run)
    whole = simulated.estimator(simulated.rows)
    print("| Review | Uneven | Bias | Width | In memory | Accuracy holds | Classes' F1 holds |")
    for name, choose in reviews(model, simulated).items():
        found, in_memory = [], []
        for trial in range(trials):
            # The model itself is made with the seed 0.
            generator = np.random.default_rng(1 + trial)
            review = simulated.review_of(choose(generator.random(ROWS)).nonzero()[0])
            estimates, estimator = in_pieces(scored_run, review.project, generator.random(ROWS))
            accuracy = estimator.estimate("accuracy")
            found.append(
                [
                    bool(estimates.followed),
                    accuracy.value[0] - model.accuracy,
                    (accuracy.high - accuracy.low)[0],
                    holds(accuracy, model.accuracy)[0],
                    holds(estimator.by_class("f1"), whole.by_class("f1").value).mean(),
                ]
            )
            if trial < 5:
                _, low, high = review.estimator([0]).estimate("accuracy")
                in_memory.append(100 * (high - low)[0])
        uneven, bias, width, held, classes = 100 * np.mean(found, axis=0)
        widths = f"{width:.2f} | {np.mean(in_memory):.2f}"
        print(f"| {name} | {uneven:.0f}% | {bias:+.2f} | {widths} | {held:.1f}% | {classes:.1f}% |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
