"""Classes that hold a sliver of the labels, and yet move a macro score."""

import shlex

import numpy as np

from labelscore.errors import printable
from labelscore.labels.arrays import Mask
from labelscore.labels.block import EMPTY
from labelscore.labels.warnings import Advice, WarningKind
from labelscore.models.options import Options
from labelscore.scoring.readings.what_if import WhatIf
from labelscore.scoring.scores import Tallies, metrics_of, no_sums, scored_classes, sums_of, tally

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
    labelers = what_if.labelers
    with_all, without_rare = no_sums(labelers), no_sums(labelers)
    slivers = []
    for _, axis, found, cells in what_if.counted:
        if axis.in_headline:
            tallies = scored_classes(tally(cells, labelers, axis.size(found)), axis.kind)
            is_sliver = _is_sliver(tallies, labelers)
            with_all += sums_of(tallies, labelers, axis.kind)
            without_rare += sums_of(tallies.take(~is_sliver), labelers, axis.kind)
            slivers.append((axis, found, tallies.take(is_sliver)))
    f1, other_f1 = metrics_of(with_all)["f1"], metrics_of(without_rare)["f1"]
    moves = abs(other_f1 - f1)
    if not (moved := np.count_nonzero(moves >= _SEVERAL_POINTS)):
        return

    most = int(moves.argmax())
    names: set[str] = set()
    reviewed: set[str] = set()
    for axis, found, tallies in slivers:
        ids, shown = axis.classes(found)
        own = tallies.take(tallies.group == most)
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


def _is_sliver(tallies: Tallies, labelers: int) -> Mask:
    """Which of the labelers' classes are rare for the reviewer, and seldom chosen by them."""
    support = np.bincount(tallies.classes, tallies.support)
    is_rare = support < _RARE * support.sum()
    if support[is_rare].sum() > _SLIVER * support.sum():
        # A long tail of classes is the task itself.
        is_rare = support == 0
    chosen = np.bincount(tallies.group, tallies.predicted, labelers)[tallies.group]
    is_sliver: Mask = is_rare[tallies.classes] & (tallies.predicted <= _SLIVER * chosen)
    return is_sliver
