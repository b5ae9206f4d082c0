"""Noticing that cells which are scored as classes look like several answers, or like ratings."""

import math
from collections import Counter

import numpy as np

from labelscore.errors import quote
from labelscore.labels.arrays import Floats, Ints, ranges, starts_of, sum_by_key
from labelscore.labels.block import FIRST_VALUE, REVIEWER, Answers, Block
from labelscore.labels.names import fold
from labelscore.labels.warnings import Advice, WarningKind, Warnings
from labelscore.sources.table.cells import as_number, split_cell

LOOKS_MULTI_ANSWER = WarningKind(
    "looks_multi_answer",
    "Cells such as {examples} look like several answers, but each is scored as one class, so "
    "their order matters and a partly right cell is wrong.",
)
LOOKS_LIKE_RATINGS = WarningKind(
    "looks_like_ratings",
    "The answers look like ratings, but each number is scored as a class, so being off by one is "
    "as wrong as being off by ten. Give --ratings to score them by their error.",
)

# The first rows of each version show enough.
_ROWS_LOOKED_AT = 2000
_SEPARATORS = ",;|"
_LEAST_SHARE_OF_LISTS = 0.05
_LEAST_SHARE_OF_NUMBERS = 0.9
# Numbered classes cannot be told from a shorter scale: neighbours are often confused too.
_SHORTEST_SCALE = 5


def hint_at_kind(block: Block, warnings: Warnings) -> None:
    """Warn if the answers to any question seem to be of another kind."""
    counts = np.minimum(block.version_rows, _ROWS_LOOKED_AT)
    looked_at = ranges(starts_of(block.version_rows), counts)
    by_reviewer = (block.version_labeler == REVIEWER).repeat(counts)
    rows = block.assigned.rows[looked_at] if block.assigned else ranges(0 * counts, counts)
    items = starts_of(block.rows)[block.version_document].repeat(counts) + rows
    for answers in block.answers.values():
        codes = answers.codes[looked_at]
        # A labeler's odd answers say little, where there is a reviewer to go by.
        telling = _count(answers, codes[by_reviewer] if by_reviewer.any() else codes)
        if _is_scale(telling, answers, codes, items):
            advice = Advice(options={"ratings": True}, changes_conclusion=True)
            warnings.add(LOOKS_LIKE_RATINGS, advice=advice)
            continue
        for separator in _SEPARATORS:
            if lists := _lists(telling, _count(answers, codes), separator):
                sentence = f"Give --multi-answer {quote(separator)} to score them as sets."
                advice = Advice(sentence, {"multi_answer": separator}, changes_conclusion=True)
                warnings.add(LOOKS_MULTI_ANSWER, examples=lists[:1], advice=advice)
                break


def _count(answers: Answers, codes: Ints) -> Counter[str]:
    found, times = sum_by_key(codes[codes >= FIRST_VALUE], FIRST_VALUE + len(answers.values))
    values = (answers.values[code - FIRST_VALUE] for code in found.tolist())
    return Counter(dict(zip(values, times.tolist(), strict=True)))


def _lists(telling: Counter[str], cells: Counter[str], separator: str) -> list[str]:
    """The cells that are lists: a part also stands alone, or the parts come in another order."""
    if not any(separator in cell for cell in telling):
        return []
    parts = {cell: tuple(map(fold, split_cell(cell, separator))) for cell in cells}
    alone = {own[0] for own in parts.values() if len(own) == 1}
    orders = Counter(map(frozenset, set(parts.values())))
    sharing = Counter(part for own in orders for part in own)
    lists = [
        cell
        for cell in telling
        if len(own := parts[cell]) > 1
        and (
            orders[frozenset(own)] > 1
            or (not alone.isdisjoint(own) and all(sharing[part] > 1 for part in own))
        )
    ]
    is_common = sum(telling[cell] for cell in lists) >= _LEAST_SHARE_OF_LISTS * telling.total()
    return lists if is_common else []


def _is_scale(telling: Counter[str], answers: Answers, codes: Ints, items: Ints) -> bool:
    numeric = {cell: number for cell in telling if (number := as_number(cell)) is not None}
    share = sum(telling[cell] for cell in numeric) / max(telling.total(), 1)
    if share < _LEAST_SHARE_OF_NUMBERS:
        return False
    scale = np.array([np.nan] * FIRST_VALUE + list(map(as_number, answers.values)), np.float64)
    known = ~np.isnan(scale[codes])
    numbers, items = scale[codes][known], items[known]
    distinct = set(numbers.tolist())
    if len(distinct) < 3 or max(len(distinct), np.ptp(numbers) + 1) < _SHORTEST_SCALE:
        return False
    # Each answer is compared with the first one to its item, which is the reviewer's if any is.
    _, firsts, places = np.unique(items, return_index=True, return_inverse=True)
    return _errs_nearby(numbers[firsts][places], numbers)


def _errs_nearby(truth: Floats, given: Floats) -> bool:
    """Whether wrong answers lie clearly nearer to the right one than they would by chance."""
    wrong = truth != given
    errors = np.abs(truth - given)[wrong]
    if len(errors) < _SHORTEST_SCALE:
        return False
    # Pairing each truth with answers from all over their range shows the errors of chance.
    spread = np.quantile(given, np.linspace(0.01, 0.99, 50), method="nearest")
    chance = np.abs(truth[wrong][:_ROWS_LOOKED_AT, None] - spread)
    if not len(chance := chance[chance > 0]):
        return False
    # The gap has to be a tenth of the error, and beyond what so few errors would show by luck.
    margin = max(0.1 * chance.mean(), 3 * chance.std() / math.sqrt(len(errors)))
    return bool(errors.mean() < chance.mean() - margin)
