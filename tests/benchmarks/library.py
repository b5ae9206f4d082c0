"""The Python API, and the analyses that go beyond one answer for each row."""

import json
import time
from statistics import median

import krippendorff
import numpy as np
from sklearn.metrics import classification_report, confusion_matrix

import labelscore
from tests.benchmarks import inputs
from tests.benchmarks.measure import LABELSCORE, measure, report, report_times, score

CLASSES = np.array(inputs.TOPICS, object)


def in_process(*calls, runs=5):
    """Each call's median time and its result. The first round, which imports, is not timed."""
    results = [call() for call in calls]
    rounds = [[_seconds(call) for call in calls] for _ in range(runs)]
    return [median(own) for own in zip(*rounds, strict=True)], results


def _seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def report_calls(work, ours, name, theirs):
    ratio = f"{theirs / ours:.1f} times faster"
    report(work, f"{1000 * ours:,.1f} ms", f"{name}: {1000 * theirs:,.1f} ms", ratio)


def noisy(rng, truth, size, wrong=0.2):
    guess = rng.integers(size, size=truth.shape)
    return np.where(rng.random(truth.shape) < wrong, guess, truth)


def python_api(_folder):
    rng = np.random.default_rng(0)
    for labels in (1_000_000, 1000):
        truth = rng.integers(len(CLASSES), size=labels)
        predicted = noisy(rng, truth, len(CLASSES))
        texts = CLASSES[truth].tolist(), CLASSES[predicted].tolist()
        for form, sides in (("lists of text", texts), ("arrays of integers", (truth, predicted))):
            (ours, theirs), (found, (expected, _)) = in_process(
                lambda sides=sides: labelscore.score_answers(*sides).result,
                lambda sides=sides: (
                    classification_report(*sides, output_dict=True),
                    confusion_matrix(*sides),
                ),
                runs=3 if labels > 1000 else 50,
            )
            assert np.isclose(found.scores.f1, expected["macro avg"]["f1-score"])
            report_calls(
                f"`score_answers`, {labels:,} labels, {form}", ours, "scikit-learn", theirs
            )


def _project(path, question, answers, documents=5000, confidence=False):
    """Five labelers on 200 rows of each document. `answers` gives the six sides of one."""
    rng = np.random.default_rng(0)

    def document(number):
        truth, *others = ({"answers": {"q": side}} for side in answers(rng))
        if confidence:
            is_right = np.array(truth["answers"]["q"]) == np.array(others[0]["answers"]["q"])
            sure = np.where(is_right, rng.beta(9, 1, 200), rng.beta(3, 3, 200))
            others[0]["confidence"] = {"q": sure.round(4).tolist()}
        return {
            "id": f"d{number}",
            "row_meta": {"lang": rng.choice(["de", "en", "fr", "ja"], 200).tolist()},
            "reviewer": truth,
            "labelers": {f"l{index}": version for index, version in enumerate(others)},
        }

    return inputs.write(
        path, {"questions": [{"id": "q"} | question]}, map(document, range(documents))
    )


def _codes(rng, size):
    truth = rng.integers(size, size=200)
    return [truth, *(noisy(rng, truth, size) for _ in range(5))]


def _single(rng):
    return [CLASSES[side].tolist() for side in _codes(rng, len(CLASSES))]


def kinds(folder):
    """Five million labels of each kind."""
    sets = np.empty(len(CLASSES) ** 2, object)
    sets[:] = [sorted({one, other}) for one in CLASSES for other in CLASSES]
    choice = {"type": "dropdown", "options": CLASSES.tolist()}
    single = _project(folder / "single.jsonl", choice, _single)
    several = _project(
        folder / "several.jsonl",
        choice | {"multiple": True},
        lambda rng: [sets[side].tolist() for side in _codes(rng, len(sets))],
    )
    ratings = _project(
        folder / "ratings.jsonl",
        {"type": "rating"},
        lambda rng: [(side + 1).tolist() for side in _codes(rng, 5)],
    )
    others = score(several), score(ratings), score(single, "--by", "lang")
    base, *found = measure(score(single), *others, runs=3)
    for work, ours in zip(["Several answers", "Ratings", "`--by`"], found, strict=True):
        report_times(f"{work}, 5 million labels", ours, "single answers", base)


def agreement(_folder):
    rng = np.random.default_rng(0)
    for classes in (8, 30):
        truth = rng.integers(classes, size=1_000_000)
        table = np.stack([noisy(rng, truth, classes) for _ in range(5)])
        answers = {f"l{index}": side for index, side in enumerate(table)}
        (ours, theirs), (found, alpha) = in_process(
            lambda answers=answers: labelscore.score_answers(None, answers).agreement(),
            lambda table=table: krippendorff.alpha(table, level_of_measurement="nominal"),
            runs=1,
        )
        assert np.isclose(found.questions[0].alpha, alpha)
        work = f"Agreement, 5 million labels, {classes} classes"
        report_calls(work, ours, "`krippendorff`", theirs)


def models(folder):
    """The questions about a model, on a million labels."""
    choice = {"type": "dropdown", "options": CLASSES.tolist()}
    path = _project(folder / "models.jsonl", choice, _single, documents=1000, confidence=True)
    commands = {
        "`confidence`": [LABELSCORE, "confidence", str(path), "--format", "json"],
        "`alt-test`": [LABELSCORE, "alt-test", str(path), "--format", "json"],
        "`--no-worse-than`": score(path, "--labeler", "l0", "--no-worse-than", "l1"),
        "`--min-confidence`": score(path, "--min-confidence", "0.8"),
    }
    base, *found = measure(score(path), *commands.values(), runs=3)
    assert json.loads(found[0].output)["accept"]
    for work, ours in zip(commands, found, strict=True):
        report_times(f"{work} on 1 million labels", ours, "`score`", base)
