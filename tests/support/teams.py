"""A small team's seeded answers, and ways to lay them out as tables."""

import random

import pytest

import labelscore
from tests.support.scoring import write
from tests.support.tables import as_csv

ITEMS = range(60)
FIRST, SECOND = ITEMS[:30], ITEMS[30:]
CLASSES = ["billing", "returns", "shipping"]
CHANCE = random.Random(0)
TEXTS = [f"This is message number {item}" for item in ITEMS]


def mostly(answers):
    classes = sorted(set(answers))
    return [one if CHANCE.random() < 0.8 else CHANCE.choice(classes) for one in answers]


GOLD, TONE = CHANCE.choices(CLASSES, k=60), CHANCE.choices(["warm", "cold"], k=60)
TOPICS = {name: mostly(GOLD) for name in ("ann", "bo", "cy")}
TONES = {name: mostly(TONE) for name in ("ann", "bo")}
PAIR = {name: TOPICS[name] for name in TONES}


def table(items=ITEMS, **columns):
    return [{"id": at, **{name: own[at] for name, own in columns.items()}} for at in items]


def save(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write(path, as_csv([list(records[0]), *(one.values() for one in records)]))


def right(name, items=ITEMS):
    return sum(TOPICS[name][at] == GOLD[at] for at in items), len(items)


def counts(result):
    return {one.id: (one.scores.correct, one.scores.total) for one in result.by_labeler}


def alphas(source, **options):
    found = labelscore.score(source, agreement=True, **options).agreement()
    return [one.alpha for one in found.questions]


def alpha_of(answers):
    return pytest.approx(labelscore.score_answers(None, answers).agreement().questions[0].alpha)


def lines(who="annotator", **columns):
    """A line for each item and labeler. A column is one for all labelers, or one for each."""
    return [
        {who: name}
        | {key: own[name][at] if isinstance(own, dict) else own[at] for key, own in columns.items()}
        for at in ITEMS
        for name in PAIR
    ]
