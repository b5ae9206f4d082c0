"""Scores of a question that allow for how common each class is."""

from math import sqrt

from labelscore.models.results import Agreement
from labelscore.scoring.scores import Tallies


def agreement(tallies: Tallies) -> Agreement:
    """Of one group with something counted."""
    support, predicted = tallies.support, tallies.predicted
    total = float(support.sum())
    # Each of these is `total` squared times a probability.
    whole, chance = total * total, float(support @ predicted)
    beyond_chance = total * float(tallies.correct.sum()) - chance
    spread = (whole - float(support @ support)) * (whole - float(predicted @ predicted))
    return Agreement(
        kappa=beyond_chance / (whole - chance) if whole > chance else None,
        mcc=beyond_chance / sqrt(spread) if spread > 0 else 0.0,
        weighted_f1=float(tallies.f1() @ support) / total,
    )
