"""The consensus beside crowd-kit's Dawid-Skene, and how well it orders the suspects.

    make bench ARGS=consensus
    python -m tests.benchmarks.consensus answers.csv truth.csv [CUT]

The second takes a real crowd, with the columns item, labeler and answer, and item and truth.
Ratings become two classes, those below CUT and the rest.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import labelscore
from tests.benchmarks.measure import LABELSCORE, PEERS, measure, report

CROWD_KIT = "crowd-kit==1.4.2"
# crowd-kit also asks for transformers, which its Dawid-Skene does not import.
_ITS_NEEDS = ["attrs", "nltk", "pandas", "pyarrow", "scikit-learn", "tqdm"]
COLUMNS = ["id", "labeler", "answer"]


def crowd_kit(path):
    """crowd-kit's labels and its seconds of processor time. It has an environment of its own."""
    folder = Path(os.environ.get("CROWD_KIT_ENV", ".venv/crowd-kit"))
    python = folder / "bin" / "python"
    if not any(folder.glob("lib/*/site-packages/crowdkit")):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        for packages in (_ITS_NEEDS, ["--no-deps", CROWD_KIT]):
            subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
    found = json.loads(subprocess.check_output([python, "-P", PEERS, "crowd_kit", path]))
    return pd.Series(found["labels"]), found["seconds"]


def final_labels(answers):
    """Our labels, and the seconds of processor time from the table to them."""
    start = time.process_time()
    labels = labelscore.score(answers, agreement=True).export().to_pandas()
    return labels.set_index("id").answer, time.process_time() - start


def share_right(labels, truth):
    """An item with no label counts as wrong."""
    return (labels.reindex(truth.index.astype(str)) == truth.astype(str).to_numpy()).mean()


def generated_crowd(classes, items=200_000, labelers=5000, each=5):
    """Labelers of unequal skill, half of whose errors go to the next class."""
    rng = np.random.default_rng(0)
    truth, item = rng.integers(classes, size=items), np.arange(items).repeat(each)
    steps = rng.integers(1, labelers // each, size=(items, each)).cumsum(axis=1)
    labeler = ((rng.integers(labelers, size=(items, 1)) + steps) % labelers).ravel()
    error = np.where(rng.random(len(item)) < 0.5, 1, rng.integers(1, classes, size=len(item)))
    is_wrong = rng.random(len(item)) > rng.uniform(0.4, 0.95, labelers)[labeler]
    answer = (truth[item] + error * is_wrong) % classes
    cells = item, np.char.add("w", labeler.astype(str)), np.char.add("c", answer.astype(str))
    names = pd.Series(np.char.add("c", truth.astype(str)))
    return pd.DataFrame(dict(zip(COLUMNS, cells, strict=True))), names


def consensus(folder):
    """A million answers by 5,000 labelers."""
    path = folder / "crowd.csv"
    for classes in (5, 1000):
        answers, truth = generated_crowd(classes)
        answers.to_csv(path, index=False)
        final_labels(answers[:1000])
        (ours, seconds), compared, ratio = final_labels(answers), "", ""
        # crowd-kit holds answers times classes numbers, which for 1,000 classes is 8 GB.
        if classes < 100:
            theirs, their_seconds = crowd_kit(path)
            compared = f"crowd-kit: {their_seconds:.1f} s, {share_right(theirs, truth):.1%} right"
            ratio = f"{their_seconds / seconds:.0f} times faster"
        work = f"Consensus on 1 million answers in {classes:,} classes, processor time"
        report(work, f"{seconds:.2f} s, {share_right(ours, truth):.1%} right", compared, ratio)
        command = [LABELSCORE, "export", str(path), "--output", str(folder / "labels.parquet")]
        report("The same with `export`, from CSV to Parquet", *measure(command, runs=3), "", "")


def average_precision(is_hit, wanted):
    is_hit = np.array(is_hit)
    return (is_hit.cumsum() / np.arange(1, len(is_hit) + 1))[is_hit].sum() / wanted


def suspects_found(answers, truth, seed, share=0.05):
    """Make some of the truth wrong, and see how early each order lists those items."""
    rng, spoiled, classes = np.random.default_rng(seed), truth.copy(), truth.unique()
    wrong = rng.choice(truth.index, round(share * len(truth)), replace=False)
    spoiled[wrong] = [rng.choice(classes[classes != one]) for one in truth[wrong]]
    table = pd.DataFrame({"id": spoiled.index, "truth": spoiled.to_numpy()})
    listed = labelscore.score(answers, truth=table).suspects(limit=len(truth)).items
    majorities = [one for one in listed if 2 * len(one.agreeing) > one.labelers]
    by_lead = sorted(
        majorities, key=lambda s: (s.labelers - 2 * len(s.agreeing), s.with_reviewer, s.row)
    )
    ids = set(map(str, wrong))
    hits = ([one.id in ids for one in order] for order in (listed, by_lead))
    return [(average_precision(own, len(ids)), np.mean(own[: len(ids)])) for own in hits]


def print_calibration(answers, truth, trials):
    """Set the consensus's probabilities against the truth, with no review and with random ones."""
    truth = truth.astype(str).set_axis(truth.index.astype(str))

    def figures(**options):
        labels = labelscore.score(answers, **options).export().to_pandas().set_index("id")
        labels = labels[labels.origin == "consensus"]
        is_right, is_sure = labels.answer == truth[labels.index], labels.confidence >= 0.95
        gap = abs(labels.confidence.mean() - is_right.mean())
        sure = is_sure.mean(), (is_right & is_sure).mean()
        return labels.confidence.mean(), is_right.mean(), gap, *sure

    def review(size, seed):
        return truth.sample(size, random_state=seed).rename_axis("id").reset_index(name="truth")

    for size in (0, 50, 100):
        found = [figures(truth=review(size, seed)) for seed in range(trials if size else 0)]
        said, right, gap, sure, sure_right = np.mean(found or [figures(agreement=True)], axis=0)
        print(
            f"{size} reviewed: mean probability {said:.1%}, {right:.1%} right, mean gap {gap:.1%}; "
            f"{sure:.1%} have 95% or more, and {sure_right / sure:.1%} of those are right"
        )


def on_a_real_crowd(answers_file, truth_file, cut=None, trials=30):
    answers = pd.read_csv(answers_file, header=0, names=COLUMNS)
    truth = pd.read_csv(truth_file, index_col=0).iloc[:, 0]
    if cut:
        answers["answer"], truth = (
            (one >= float(cut)).map({False: "low", True: "high"}) for one in (answers.answer, truth)
        )
    print_calibration(answers, truth, trials)
    with tempfile.TemporaryDirectory() as folder:
        answers.to_csv(path := Path(folder, "answers.csv"), index=False)
        theirs, _ = crowd_kit(path)
    vote = answers.astype(str).groupby("id").answer.agg(lambda own: own.mode()[0])
    ours, _ = final_labels(answers)
    for name, labels in {"labelscore": ours, "crowd-kit": theirs, "The vote": vote}.items():
        print(f"{name}: {share_right(labels, truth):.1%} right, {labels.isna().sum()} ties")
    found = np.array([suspects_found(answers, truth, seed) for seed in range(trials)])
    for name, (mean, first) in zip(["probability", "lead"], found.mean(axis=0), strict=True):
        print(f"Suspects by {name}: average precision {mean:.1%}, precision at the top {first:.1%}")
    print(f"Probability is better in {(found[:, 0, 0] > found[:, 1, 0]).sum()} of {trials} trials")


if __name__ == "__main__":
    on_a_real_crowd(*sys.argv[1:])
