"""How precise `estimate` is after `sample`, and how often its intervals hold.

    python -m tests.benchmarks.review predictions.csv

The file has the columns `reviewer`, `model` and `model_confidence`, filled in on every row. Each
trial draws a sample with a seed of its own, hides all other ground truth, and estimates.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from scipy.stats import hypergeom

import labelscore
from labelscore.analysis.review.intervals import Z_95
from labelscore.analysis.review.scores import OF_A_CLASS
from tests.support.reviews import SimulatedReviews, holds

COLUMNS = (
    "Confidences",
    "Precision, by variance",
    "Precision, by width",
    "Width",
    "Accuracy holds",
    "F1 holds",
    "Classes hold: mean, least",
)


def confidences(given):
    """The confidences as they are, and spoiled in several ways."""
    generator = np.random.default_rng(0)
    odds = np.log(np.clip(given, 1e-9, 1 - 1e-9) / np.clip(1 - given, 1e-9, 1))
    return {
        "As given": given,
        "Overconfident": 1 - (1 - given) ** 3 / 10,
        "Noisy": 1 / (1 + np.exp(-odds - generator.normal(0, 2 * odds.std(), len(odds)))),
        "Shuffled": generator.permutation(given),
        "Constant": np.full(len(given), 0.9),
        "Reversed": 1 - given,
    }


def random_sample(rows, right, size):
    """A simple random sample's variance, and the mean width of its Wilson interval, exactly."""
    drawn = np.arange(size + 1)
    share, effective = drawn / size, size / (1 - size / rows)
    spread = np.sqrt(share * (1 - share) / effective + Z_95**2 / (4 * effective**2))
    widths = 2 * Z_95 * spread / (1 + Z_95**2 / effective)
    chances = hypergeom(rows, right, size)
    return chances.var() / size**2, chances.pmf(drawn) @ widths


def simulate(truth, predicted, confidence, size, trials):
    """One line of the table."""
    evaluation = labelscore.score_answers(truth, predicted, confidence=confidence)
    reviews = SimulatedReviews(evaluation._scored_run)
    whole = reviews.estimator(reviews.rows)
    accuracy, f1 = evaluation.scores.accuracy, evaluation.scores.supported_f1
    classes = np.array([whole.by_class(metric).value for metric in OF_A_CLASS])
    found, f1_held, classes_held = [], [], []
    for seed in range(trials):
        estimator = reviews.estimator(reviews.sample(size, seed))
        found.append(np.ravel(estimator.estimate("accuracy")))
        f1_held.append(holds(estimator.estimate("supported_f1"), f1))
        at = whole.classes.code.searchsorted(estimator.classes.code)
        held = np.ones(classes.shape)
        for row, metric in enumerate(OF_A_CLASS):
            held[row, at] = holds(estimator.by_class(metric), classes[row, at])
        classes_held.append(held)
    value, low, high = np.transpose(found)
    variance, width = random_sample(len(truth), evaluation.scores.correct, size)
    wider, by_class = np.mean(high - low) / width, np.mean(classes_held, axis=0)
    return [
        f"{variance / np.mean((value - accuracy) ** 2):.2f}",
        f"{wider**-2:.2f}",
        f"{wider:.2f}",
        f"{np.mean((low <= accuracy) & (accuracy <= high)):.1%}",
        f"{np.mean(f1_held):.1%}",
        f"{by_class.mean():.1%}, {by_class.min():.1%}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path)
    parser.add_argument("--size", type=int, default=400)
    parser.add_argument("--trials", type=int, default=1500)
    parser.add_argument("--only", action="append", help="a line of the table, such as Shuffled")
    asked = parser.parse_args()
    with asked.path.open(newline="", encoding="utf-8") as file:
        lines = list(csv.DictReader(file))
    truth, predicted = ([line[name] for line in lines] for name in ("reviewer", "model"))
    given = np.array([float(line["model_confidence"]) for line in lines])
    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}")
    variants = confidences(given)
    for name in asked.only or variants:
        cells = simulate(truth, predicted, variants[name], asked.size, asked.trials)
        print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
