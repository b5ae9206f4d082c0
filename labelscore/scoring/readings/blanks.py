"""Blanks that mean "not assigned" or "not reviewed", and are being scored as answers."""

from typing import Any

import numpy as np

from labelscore.labels.arrays import Floats, Ints, Mask, sum_by_slot
from labelscore.labels.block import EMPTY
from labelscore.labels.warnings import Advice, WarningKind
from labelscore.models.options import Options
from labelscore.scoring.readings.what_if import WhatIf
from labelscore.scoring.scores import Cells, ratio

BLANK_CELLS = WarningKind(
    "blank_cells",
    "Blanks that look like split work or a spot check are counted as wrong answers: {count} "
    "({share} of the labels).",
)

# Blanks are doubtful when they face an answer in this share of the rows.
_STRAY_SHARE = 0.1
# They are a real answer if the reviewer's makes a labeler's more likely by this much.
_RELATED = 0.25
# How many it takes among all the labelers, and for one alone, since a crowd has many chances.
_FEWEST, _FEWEST_OF_ONE = 2, 10


def warn_of_blanks(what_if: WhatIf, options: Options) -> None:
    """Warn where blanks, or a word such as NA, look like split work or a spot check."""
    questions = [
        (one, {code: one.axis.classes(one.found)[0][code] if code else "" for code in codes})
        for one in what_if.counted
        if (codes := one.axis.possible_blanks(one.found))
    ]
    doubtful = {
        text
        for question, blanks in questions
        for code, text in blanks.items()
        if _looks_unassigned(question.cells, code, what_if.labelers)
    }
    if not doubtful:
        return

    skipped, stray, total = {}, 0, 0
    for (position, axis, found, cells), blanks in questions:
        codes = [code for code, text in blanks.items() if code == EMPTY or text in doubtful]
        is_blank = np.bincount(codes, minlength=axis.size(found)) > 0
        truth, predicted = is_blank[cells.truth], is_blank[cells.predicted]
        if (truth | predicted).any():
            skipped[position] = cells.take(~(truth | predicted))
        stray += int(cells.number[truth != predicted].sum())
        total += int(cells.number.sum())
    flags = ["--blank", "skip"]
    suggested: dict[str, Any] = {"blank": "skip"}
    if words := sorted(doubtful - {""}):
        flags += [part for word in words for part in ("--missing", word)]
        suggested["missing"] = [*options.missing, *words]
    if options.majority:
        # The vote itself would change, so the counts cannot tell the figures.
        sentence = f"With {' '.join(flags)} they neither vote nor count."
        advice = Advice(sentence, suggested, changes_conclusion=True, urgency=1)
    else:
        advice = what_if.advice(skipped, flags, suggested)
    what_if.counts.warnings.add(BLANK_CELLS, stray, out_of=total, advice=advice)


def _looks_unassigned(cells: Cells, blank: int, labelers: int) -> bool:
    truth, predicted = cells.truth == blank, cells.predicted == blank
    if not (truth.any() or predicted.any()):
        return False
    slots = (2 * truth + predicted) * labelers + cells.group
    table = sum_by_slot(slots, cells.number, 4 * labelers).reshape(4, labelers)
    # The first column is of all the labelers together.
    table = np.column_stack([table.sum(axis=1), table])
    return bool(_are_stray(table, np.repeat([_FEWEST, _FEWEST_OF_ONE], [1, labelers])).any())


def _are_stray(table: Floats, fewest: Ints) -> Mask:
    """For each column of counts: whether many blanks face answers, and by chance alone."""
    neither, only_labeler, only_reviewer, both = table
    stray = only_reviewer + only_labeler
    related = ratio(both, both + only_reviewer) - ratio(only_labeler, only_labeler + neither)
    are_many = stray >= np.maximum(fewest, _STRAY_SHARE * table.sum(axis=0))
    are_stray: Mask = are_many & (related < _RELATED)
    return are_stray
