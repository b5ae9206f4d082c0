"""Warning where another reading of the same labels would lead to another conclusion.

Each warning gives the figures under that reading, and the options that ask for it.
"""

from labelscore.models.options import Options
from labelscore.scoring.axes import Axis
from labelscore.scoring.counts import Counts
from labelscore.scoring.readings.blanks import warn_of_blanks
from labelscore.scoring.readings.class_names import warn_of_near_misses, warn_of_other_vocabulary
from labelscore.scoring.readings.rare_classes import warn_of_rare_classes
from labelscore.scoring.readings.what_if import WhatIf
from labelscore.scoring.white_space import UNTRIMMED_SPAN


def warn_of_other_readings(counts: Counts, axes: list[Axis], options: Options) -> None:
    """Add these warnings to a whole project's counts."""
    what_if = WhatIf(counts, axes)
    _advise_trimming(what_if)
    warn_of_blanks(what_if, options)
    if not options.cleans_answers:
        warn_of_near_misses(what_if)
    warn_of_other_vocabulary(what_if, options)
    warn_of_rare_classes(what_if, options)


def _advise_trimming(what_if: WhatIf) -> None:
    trimmed = {
        index: what_if.by_labeler(index, matrix.trimmed)
        for index, matrix in enumerate(what_if.counts.matrices)
        if matrix.trimmed
    }
    if trimmed:
        advice = what_if.advice(trimmed, ["--trim"], {"trim": True})
        what_if.counts.warnings.advise(UNTRIMMED_SPAN, advice)
