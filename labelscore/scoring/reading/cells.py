"""Whether a table's cells are classes, several answers or ratings."""

import math
from collections import Counter

import numpy as np
from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.labels.answer_sets import WRITTEN_SEPARATORS
from labelscore.labels.arrays import Floats, Ints, count_codes
from labelscore.labels.block import FIRST_VALUE, Answers, Block
from labelscore.labels.missing_values import is_missing_value
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.header import Header
from labelscore.models.layout import SHORT_SCALE
from labelscore.models.options import Options
from labelscore.scoring.kinds.ratings import parse_rating
from labelscore.scoring.layout import BlockLayout
from labelscore.scoring.reading.record import Reading

RATINGS = Decision(
    "ratings",
    "The answers are numbers on a scale, so they are scored as ratings, by how far they miss.",
    undo={"as_classes": True},
    confirm={"ratings": True},
)
SEVERAL_ANSWERS = Decision(
    "several_answers",
    "Cells such as {examples} hold several answers, so they are scored as sets.",
    undo={"as_classes": True},
)

# The commonest values show enough, and so do this many pairs of answers.
_VALUES_LOOKED_AT = 2000
_PAIRS_LOOKED_AT = 20_000
# This share of the cells has to be lists, or decimals between the reviewer's steps.
_LEAST_SHARE = 0.05
_LEAST_SHARE_OF_NUMBERS = 0.9
_FEWEST_STEPS = 6
_FEWEST_MISSES = 5


def decide_kinds(
    block: Block, header: Header, options: Options, reading: Reading, warnings: Warnings
) -> Reading:
    """Add to the reading each question whose cells are not single classes."""
    if not block.table or options.as_classes:
        return reading
    if block.piece and block.piece.sample:
        reading = decide_kinds(block.piece.sample, header, options, reading, warnings)
    for question in reading.applied_to(header).questions:
        answers = block.answers.get(question.id)
        if question.section != "matrices" or answers is None or _are_plain(answers.values):
            continue
        layout = BlockLayout(block)
        cells = _count(answers, answers.codes, options)
        # A labeler's odd answers say little, where there is a reviewer to go by.
        by_reviewer = _count(answers, layout.rows.reviewer.take(answers.codes), options)
        evidence = by_reviewer or cells
        separator, lists = _find_lists(evidence, cells)
        if _are_ratings(evidence, cells, lists, answers, layout):
            reading = replace(reading, ratings=[*reading.ratings, question.id])
            warnings.decide(RATINGS)
        elif lists:
            reading = replace(reading, separators=reading.separators | {question.id: separator})
            decision = replace(SEVERAL_ANSWERS, confirm={"multi_answer": separator})
            warnings.decide(decision, examples=lists[:1])
    return reading


def _are_plain(values: list[str]) -> bool:
    """Whether no value has a separator, and none is a number off a short scale of whole ones."""
    if len(values) > _VALUES_LOOKED_AT or not set(WRITTEN_SEPARATORS).isdisjoint("".join(values)):
        return False
    numbers = [number for value in values if (number := parse_rating(value)) is not None]
    return all(number.is_integer() for number in numbers) and not _is_wide(numbers)


def _is_wide(numbers: list[float]) -> bool:
    return len(set(numbers)) >= _FEWEST_STEPS and max(numbers) - min(numbers) > SHORT_SCALE


def _count(answers: Answers, codes: Ints, options: Options) -> Counter[str]:
    """How often each of the commonest values occurs among these codes."""
    times = count_codes(codes, FIRST_VALUE + len(answers.values))[FIRST_VALUE:]
    commonest = (-times).argsort(kind="stable")[: min(np.count_nonzero(times), _VALUES_LOOKED_AT)]
    counted = {answers.values[index]: int(times[index]) for index in commonest.tolist()}
    return Counter({cell: n for cell, n in counted.items() if not is_missing_value(cell, options)})


def _find_lists(evidence: Counter[str], cells: Counter[str]) -> tuple[str, list[str]]:
    """Find the separator that splits the most cells into recurring answers, and those cells."""
    found = {separator: _lists(evidence, cells, separator) for separator in WRITTEN_SEPARATORS}
    shares = {key: sum(evidence[cell] for cell in found[key]) for key in found}
    separator = max(shares, key=shares.__getitem__)
    is_common = shares[separator] >= _LEAST_SHARE * evidence.total()
    return separator, found[separator] if is_common else []


def _lists(evidence: Counter[str], cells: Counter[str], separator: str) -> list[str]:
    """Find the cells whose parts also occur in another order, in another place, or alone."""
    if not any(separator in cell for cell in evidence):
        return []
    parts = {cell: tuple(map(fold, cell.split(separator))) for cell in cells | evidence}
    alone = {own[0] for own in parts.values() if len(own) == 1}
    orders = Counter(map(frozenset, set(parts.values())))
    # A qualifier, as in "Yes, partly", never comes first.
    firsts = {own[0] for own in parts.values()}
    later = {part for own in parts.values() for part in own[1:]}
    recurring = alone | (firsts & later)
    return [
        cell
        for cell in evidence
        if len(own := parts[cell]) > 1 and (orders[frozenset(own)] > 1 or recurring.issuperset(own))
    ]


def _are_ratings(
    evidence: Counter[str],
    cells: Counter[str],
    lists: list[str],
    answers: Answers,
    layout: BlockLayout,
) -> bool:
    numbers = {cell: number for cell in evidence if (number := parse_rating(cell)) is not None}
    if sum(evidence[cell] for cell in numbers) < _LEAST_SHARE_OF_NUMBERS * max(evidence.total(), 1):
        return False
    if lists:
        return all(cell in numbers for cell in lists) and _have_decimal_commas(lists, evidence)
    if decimals := {fold(cell): n for cell, n in numbers.items() if not n.is_integer()}:
        # Where 1.1 stands beside 1.10, they may be the entries of a code book.
        is_a_code_book = len(set(decimals.values())) < len(decimals)
        return not is_a_code_book or _misses_fall_near(*_pairs(answers, layout))
    if len(set(numbers.values())) > 2 and _fall_between(cells - evidence, list(numbers.values())):
        return True
    return _is_wide(list(numbers.values())) and _misses_fall_near(*_pairs(answers, layout))


def _fall_between(cells: Counter[str], steps: list[float]) -> bool:
    """Whether labelers often give decimals, on a scale where the reviewer keeps to whole steps."""
    rated = {cell: number for cell in cells if (number := parse_rating(cell)) is not None}
    between = [cell for cell, one in rated.items() if one % 1 and min(steps) < one < max(steps)]
    # Probabilities fall between the classes 0 and 1 alone.
    is_spread = len({math.floor(rated[cell]) for cell in between}) > 1
    return is_spread and sum(map(cells.__getitem__, between)) >= _LEAST_SHARE * cells.total()


def _have_decimal_commas(cells: list[str], evidence: Counter[str]) -> bool:
    """Whether cells such as `1,5` are decimals, although they would also pass for two answers."""
    pairs = [cell.strip().split(",") for cell in cells]
    if all(last == "5" for _, last in pairs) or any(first == last for first, last in pairs):
        return True
    if any(cell.count(",") > 1 for cell in evidence):
        return False
    raise InputError(
        f"Cells such as {quote(cells[0])} may be two answers, or a number with a decimal comma.",
        [
            Choice("They are several answers", {"multi_answer": ","}),
            Choice("They are ratings", {"ratings": True}),
        ],
    )


def _pairs(answers: Answers, layout: BlockLayout) -> tuple[Floats, Floats]:
    """Numbers that were given to the same row: the reviewer's or the first, and another."""
    scale = np.array([None] * FIRST_VALUE + list(map(parse_rating, answers.values)), np.float64)
    rows = layout.rows
    if len(layout.compared):
        first, other = (scale[side.take(answers.codes)] for side in (rows.truth, rows.predicted))
    else:
        given = (~np.isnan(scale))[answers.codes].nonzero()[0]
        _, firsts, row = np.unique(rows.block_row[given], return_index=True, return_inverse=True)
        numbers = scale[answers.codes[given]]
        first, other = np.delete(numbers[firsts][row], firsts), np.delete(numbers, firsts)
    known = (~np.isnan(first + other)).nonzero()[0]
    known = known[:: 1 + len(known) // _PAIRS_LOOKED_AT]
    return first[known], other[known]


def _misses_fall_near(truth: Floats, given: Floats) -> bool:
    """Whether wrong answers lie clearly nearer to the right one than they would by chance."""
    is_wrong = truth != given
    misses = np.abs(truth - given)[is_wrong]
    if len(misses) < _FEWEST_MISSES:
        return False
    # Pairing each truth with answers from all over their range shows the misses of chance.
    spread = np.quantile(given, np.linspace(0.01, 0.99, 50), method="nearest")
    by_chance = np.abs(truth[is_wrong, None] - spread)
    if not len(by_chance := by_chance[by_chance > 0]):
        return False
    # Many numbered classes are mostly hit exactly, and like ones have neighbouring numbers. So
    # answers that are mostly exact need far nearer misses.
    gap = (0.1 if is_wrong.mean() > 0.5 else 0.65) * by_chance.mean()
    luck = 3 * by_chance.std() / math.sqrt(len(misses))
    return bool(misses.mean() < by_chance.mean() - max(gap, luck))
