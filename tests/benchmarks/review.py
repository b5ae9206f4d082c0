"""How precise `estimate` is after `sample`, and how often its intervals hold.

    python -m tests.benchmarks.review predictions.csv

The file has the columns `reviewer`, `model` and `model_confidence`, filled in on every row. Each
trial draws a sample with a seed of its own, hides all other ground truth, and estimates. With
`--table small` it counts how often a small review is found uneven, and with `--table promises`
how often a threshold of `confidence` fails after `sample`. With `--table versions`, the confidences
change between the draw and the estimate.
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


def noisy(given, deviations, generator=None):
    """Confidences whose log odds have noise of so many times their standard deviation."""
    generator = generator or np.random.default_rng(0)
    odds = np.log(np.clip(given, 1e-9, 1 - 1e-9) / np.clip(1 - given, 1e-9, 1))
    return 1 / (1 + np.exp(-odds - generator.normal(0, deviations * odds.std(), len(odds))))


def confidences(given):
    """The confidences as they are, and spoiled in several ways."""
    generator = np.random.default_rng(0)
    return {
        "As given": given,
        "Overconfident": 1 - (1 - given) ** 3 / 10,
        "Noisy": noisy(given, 2, generator),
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


def precisions(truth, predicted, given, asked):
    yield COLUMNS
    variants = confidences(given)
    for name in asked.only or variants:
        yield name, *simulate(truth, predicted, variants[name], asked.size, asked.trials)


def small_reviews(truth, predicted, given, asked):
    """How often each kind of small review is found uneven, and the accuracy that then leads."""
    evaluation = labelscore.score_answers(truth, predicted, confidence=given)
    reviews = SimulatedReviews(evaluation._scored_run)
    draws = (
        reviews.sample,
        lambda size, seed: reviews.sample(200, seed)[:size],
        lambda size, seed: np.random.default_rng(seed).choice(len(truth), size, replace=False),
    )

    def trial(rows):
        review = reviews.review_of(rows)
        if review.followed(reviews.questions):
            return 1, review.estimator(reviews.questions).estimate("accuracy").value[0]
        return 0, np.mean(truth[rows] == predicted[rows])

    yield "Rows", "Drawn by `sample`", "The first of its 200", "Plainly random"
    for size in (20, 50, 100):
        means = (
            np.mean([trial(draw(size, seed)) for seed in range(asked.trials)], axis=0)
            for draw in draws
        )
        yield str(size), *(f"{uneven:.1%} ({accuracy:.1%})" for uneven, accuracy in means)


def promises(truth, predicted, given, asked):
    """How often a threshold's labels, reviewed or not, are right less often than was promised."""
    yield "Confidences", "Even part", "Gives a threshold", "Promise fails"
    variants = confidences(given)
    for name in asked.only or variants:
        confidence, found = variants[name], []
        whole = labelscore.score_answers(truth, predicted, confidence=confidence)
        reviews = SimulatedReviews(whole._scored_run)
        for seed in range(asked.trials):
            is_seen = np.isin(reviews.rows, reviews.sample(asked.size, seed))
            seen = np.where(is_seen, truth, None).tolist()
            result = labelscore.score_answers(seen, predicted, confidence=confidence).confidence()
            accept = result.accept
            fails = accept and (truth == predicted)[confidence >= accept.threshold].mean() < 0.95
            found.append((result.total / asked.size, bool(accept), bool(fails)))
        yield name, *(f"{share:.1%}" for share in np.mean(found, axis=0))


def new_versions(truth, predicted, given, asked):
    """Estimates for a version with the same answers and other confidences than the draw had."""

    def reviews_with(confidence):
        evaluation = labelscore.score_answers(truth, predicted, confidence=confidence)
        return SimulatedReviews(evaluation._scored_run)

    first, accuracy = reviews_with(given), np.mean(truth == predicted)
    versions = {"The same": given, "A little noisy": noisy(given, 0.3), "Noisy": noisy(given, 2)}
    yield "New confidences", "Rows used", "Mean estimate", "Width, in points", "Holds"
    for name, confidence in (versions | {"None": None}).items():
        reviews, found = reviews_with(confidence), []
        for seed in range(asked.trials):
            estimator = reviews.estimator(first.sample(asked.size, seed))
            value, low, high = np.ravel(estimator.estimate("accuracy"))
            found.append((estimator.extent.reviewed[0], value, high - low, low <= accuracy <= high))
        used, value, width, held = np.mean(found, axis=0)
        yield name, f"{used:.0f}", f"{value:.1%}", f"{100 * width:.1f}", f"{held:.1%}"


TABLES = {
    "precision": precisions,
    "small": small_reviews,
    "promises": promises,
    "versions": new_versions,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path)
    parser.add_argument("--table", choices=TABLES, default="precision")
    parser.add_argument("--size", type=int, default=400)
    parser.add_argument("--trials", type=int, default=1500)
    parser.add_argument("--only", action="append", help="a line of the table, such as Shuffled")
    asked = parser.parse_args()
    with asked.path.open(newline="", encoding="utf-8") as file:
        lines = list(csv.DictReader(file))
    truth, predicted = (np.array([line[name] for line in lines]) for name in ("reviewer", "model"))
    given = np.array([float(line["model_confidence"]) for line in lines])
    for place, cells in enumerate(TABLES[asked.table](truth, predicted, given, asked)):
        print(f"| {' | '.join(cells)} |", flush=True)
        if not place:
            print(f"|{'---|' * len(cells)}")


if __name__ == "__main__":
    main()
