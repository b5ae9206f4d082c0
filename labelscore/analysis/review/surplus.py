"""The reviewed rows that were drawn with a higher chance than the rest of their stratum.

`sample` leans towards the rows that the project's labels make doubtful. Once a new version of the
model has replaced those labels, or another model has joined them, the strata are no longer those
of the draw. Each then holds too many hard rows, and a good model would seem worse than it is.

The tickets show this without the old labels. In order of ticket, every row of a stratum is
reviewed at first, whatever its chance was. Then only those of the doubtful strata of the draw are,
ever more rarely. The first stretch is a plain random sample, and the rest is the surplus.
"""

from math import log

import numpy as np

from labelscore.analysis.review.cuts import split_by_review
from labelscore.analysis.review.lottery import tickets
from labelscore.analysis.review.signals import Signal
from labelscore.labels.arrays import Ints, Mask

# A stratum of the draw has two steps: its lowest tickets, and those that were not drawn.
_STEPS_OF_ONE_DRAW = 2
# The first stretch ends where the share reviewed is likelier to have fallen to this part of itself.
_FALL = 0.7
# A reviewer may skip a row, so one gap is not taken for proof.
_HIGHEST_SHARE = 0.995


def find_surplus(keys: Ints, is_reviewed: Mask, stratum: Ints, lottery: int, fewest: int) -> Mask:
    """Mark the surplus among rows that this lottery drew from. Each stratum keeps `fewest` rows.

    There is none if the strata explain the draw.
    """
    ticket = tickets(keys, lottery)
    by_ticket, signal = ticket.argsort(), Signal("ticket", ticket)

    def steps_of(members: Ints) -> Ints:
        return split_by_review([signal], members, is_reviewed[members])[0]

    def first_share(members: Ints, steps: Ints) -> float:
        return float(is_reviewed[members[steps == steps[0]]].mean())

    strata = [by_ticket[stratum[by_ticket] == code] for code in np.unique(stratum)]
    stepped = [(members, steps) for members in strata if (steps := steps_of(members)).any()]
    is_surplus = np.zeros_like(is_reviewed)
    if all(steps.max() < _STEPS_OF_ONE_DRAW for _, steps in stepped):
        return is_surplus
    # The reviewer may have stopped early. All the strata together show best how far they got.
    finished = first_share(by_ticket, steps_of(by_ticket))
    for members, steps in stepped:
        own = is_reviewed[members]
        end = _end_of_stretch(own, max(finished, first_share(members, steps)))
        end = max(end, int(own.cumsum().searchsorted(fewest)) + 1)
        is_surplus[members[end:]] = own[end:]
    return is_surplus


def _end_of_stretch(is_reviewed: Mask, share: float) -> int:
    """Find the likeliest place after which less than this share of the rows is reviewed."""
    share = min(share, _HIGHEST_SHARE)
    evidence = np.where(is_reviewed, -log(_FALL), log((1 - share) / (1 - _FALL * share)))
    return int(evidence.cumsum().argmax()) + 1
