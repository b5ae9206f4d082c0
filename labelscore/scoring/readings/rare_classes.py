"""Classes that hold a sliver of the labels, and yet move a macro score."""

import shlex

import numpy as np

from labelscore.errors import printable
from labelscore.labels.arrays import Floats, Ints, Mask, sum_by_slot
from labelscore.labels.block import EMPTY
from labelscore.labels.warnings import Advice, WarningKind
from labelscore.models.options import Options
from labelscore.scoring.headline import Headline
from labelscore.scoring.readings.what_if import WhatIf
from labelscore.scoring.scores import metrics_of

RARE_CLASS_WEIGHT = WarningKind(
    "rare_class_weight",
    "Classes with very few labels weigh as much in macro F1 as the others: {examples}.",
)

# A class is rare below this share of the reviewer's labels.
_RARE = 0.01
# The most that the rare classes may hold together, and that one may hold of a labeler's labels.
_SLIVER = 0.05
_SEVERAL_POINTS = 0.03
_MOST_SUGGESTED = 5


def warn_of_rare_classes(what_if: WhatIf, options: Options) -> None:
    """Warn of the labeler whose F1 the rare classes move most, if that is by several points."""
    cells = {counted.position: counted.cells for counted in what_if.counted}
    headline = Headline(what_if.axes, what_if.counts, cells, what_if.labelers)
    if not (is_sliver := _is_sliver(headline)).any():
        return
    f1 = metrics_of(headline.sums())["f1"]
    other_f1 = metrics_of(headline.sums(headline.is_class & ~is_sliver))["f1"]
    moves = abs(other_f1 - f1)
    if not (moved := np.count_nonzero(moves >= _SEVERAL_POINTS)):
        return

    most = int(moves.argmax())
    names: set[str] = set()
    reviewed: set[str] = set()
    for place, index in enumerate(headline.indexes):
        ids, shown = what_if.axes[index].classes(what_if.counts.matrices[index].found)
        own = headline.tallies.take(
            is_sliver & (headline.group == most) & (headline.place == place)
        )
        names.update(shown[code] or "(empty)" for code in own.classes.tolist())
        reviewed.update(
            ids[code] for code in own.classes[own.support > 0].tolist() if code != EMPTY
        )
    sentence = (
        f"{what_if.name_of(most)} has F1 {f1[most]:.1%}, and {other_f1[most]:.1%} without them."
    )
    if moved > 1:
        sentence += f" They move {moved:,} labelers by several points."
    sentence += " supported_f1, which ranks the labelers, leaves out those the reviewer never used."
    suggested = {}
    if 0 < len(reviewed) <= _MOST_SUGGESTED:
        flags = [part for name in sorted(reviewed) for part in ("--ignore-class", name)]
        sentence += f" To leave out the reviewer's too, use {printable(shlex.join(flags))}."
        suggested["ignore_class"] = [*options.ignore_class, *sorted(reviewed)]
    advice = Advice(sentence, suggested, changes_conclusion=True)
    what_if.counts.warnings.add(RARE_CLASS_WEIGHT, len(names), examples=names, advice=advice)


def _is_sliver(headline: Headline) -> Mask:
    """Which of the labelers' classes are rare for the reviewer, and seldom chosen by them."""
    tallies, is_class, place = headline.tallies, headline.is_class, headline.place

    def total(keys: Ints, values: Floats) -> Floats:
        """For each tally, the sum over the classes' tallies that have the same key."""
        return sum_by_slot(keys, values * is_class, 0).take(keys)

    support = total(place * headline.classes + tallies.classes, tallies.support)
    reviewed = total(place, tallies.support)
    is_rare = support < _RARE * reviewed
    # A long tail of classes is the task itself.
    is_long_tail = total(place, tallies.support * is_rare) > _SLIVER * reviewed
    is_seldom = tallies.predicted <= _SLIVER * total(tallies.group, tallies.predicted)
    is_sliver: Mask = is_class & is_seldom & np.where(is_long_tail, support == 0, is_rare)
    return is_sliver
