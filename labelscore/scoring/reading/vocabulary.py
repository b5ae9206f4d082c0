"""Asking about labelers who plainly have other names for the classes, or answer in prose."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np

from labelscore.choices import Choice
from labelscore.errors import InputError, PredictionsError, quote, quote_some
from labelscore.labels.arrays import Floats, Mask, sum_by_slot
from labelscore.labels.block import EMPTY
from labelscore.labels.decoration import find_class
from labelscore.labels.names import fold
from labelscore.models.options import Options
from labelscore.scoring.counts import Counts, MatrixCounts
from labelscore.scoring.scores import Cells
from labelscore.scoring.targets import Target
from labelscore.scoring.totals import cells_by_labeler

# With fewer labels than these, a foreign name may be a slip, and no class at all may be bad luck.
_FEWEST_PAIRS, _FEWEST_LABELS = 3, 5
# A labeler with more foreign names than this for each class has no vocabulary, but writes freely.
_NAMES_PER_CLASS = 2
_FEWEST_FREE_TEXTS = 10
_SHORTEST_ABBREVIATION = 3
_NUMBER = re.compile("-?[0-9]{1,9}")
# Those with the most foreign labels are looked at, and their commonest foreign names.
_MOST_LABELERS, _MOST_NAMES = 50, 200


class _Mismatch(NamedTuple):
    """A labeler who has other names than the reviewer for one target's classes."""

    labeler: str
    # Their commonest names that are none of the reviewer's, and the reviewer's classes.
    names: list[str]
    classes: list[str]
    # What those names seem to stand for. It is empty if the labeler writes freely.
    renames: dict[str, str]


def ask_about_vocabulary(
    counts: Counts,
    targets: list[Target],
    options: Options,
    own: Mapping[str, Options],
    *,
    others_may_join: bool,
) -> None:
    """Raise a question, with a map as a choice, about any labeler with another vocabulary.

    `own` has the options that came with some labelers' predictions. If `others_may_join`
    later, the map names its labelers, since the next model may mean the opposite by `LABEL_0`.
    """
    mismatches = [
        mismatch
        for target, matrix in zip(targets, counts.matrices, strict=True)
        if counts.has_reviewer and not options.as_classes
        for mismatch in _mismatches(target, matrix, counts)
        if not _is_settled(mismatch, options, own.get(mismatch.labeler, options))
    ]
    for mismatch in mismatches:
        # An agent's question is its own job's, and the answer must not touch the others.
        if mismatch.labeler in counts.reading.agents and mismatch.labeler in counts.joined:
            alone = [one for one in mismatches if one.labeler == mismatch.labeler]
            question = _question(alone, own[mismatch.labeler], "They have", is_own=True)
            raise PredictionsError(mismatch.labeler, question.message, question.choices)
    if mismatches:
        names = dict.fromkeys(counts.labelers[one.labeler] for one in mismatches)
        verb = "has" if len(names) == 1 else "have"
        raise _question(mismatches, options, f"{quote_some(names)} {verb}", by_name=others_may_join)


def _is_settled(mismatch: _Mismatch, *given: Options) -> bool:
    if any(options.as_classes for options in given):
        return True
    known = set(map(fold, mismatch.classes))
    inside = (find_class(name, lambda text: fold(text) in known or None) for name in mismatch.names)
    is_uncleaned = not mismatch.renames or any(islice(inside, _MOST_NAMES))
    return is_uncleaned and any(options.clean_answers is False for options in given)


def _question(
    mismatches: list[_Mismatch],
    options: Options,
    who_has: str,
    *,
    is_own: bool = False,
    by_name: bool = False,
) -> InputError:
    first = mismatches[0]
    found = (
        f"{who_has} labels that are none of the reviewer's classes: {quote_some(first.names)}, "
        f"against {quote_some(first.classes)}."
    )
    as_written = Choice("They are wrong as they stand", {"as_classes": True})
    if not (renames := _one_map(mismatches, is_own=is_own)):
        advice = (
            "If the class is inside them, give --answer-pattern, whose first group is the answer. "
            "If they are other names for the classes, rename each with --map FROM=TO."
        )
        return InputError(f"{found} {advice}", [as_written])
    maps = [renames]
    if len(renames) == 2 == len(first.renames) == len(first.classes) == len(first.names):
        maps.append(dict(zip(renames, reversed(renames.values()), strict=True)))
    choices = [
        Choice(_in_words(one), {"map": options.map | (_named(one, mismatches) if by_name else one)})
        for one in maps
    ]
    return InputError(f"{found} Say what they stand for.", [*choices, as_written])


def _one_map(mismatches: list[_Mismatch], *, is_own: bool) -> dict[str, str]:
    """Merge the renames. One that means something else to another side names its labeler.

    `is_own` says that the whole map is for one labeler anyway.
    """
    meanings: dict[str, set[str]] = {}
    for mismatch in mismatches:
        for old, new in [*mismatch.renames.items(), *((one, one) for one in mismatch.classes)]:
            meanings.setdefault(old, set()).add(new)
    return {
        old if is_own or len(meanings[old]) == 1 else f"{mismatch.labeler}:{old}": new
        for mismatch in mismatches
        for old, new in sorted(mismatch.renames.items())
    }


def _named(renames: dict[str, str], mismatches: list[_Mismatch]) -> dict[str, str]:
    """The same map, with each entry only for the labelers whose labels it was made for."""
    return {
        (key := f"{mismatch.labeler}:{old}"): renames.get(key) or renames[old]
        for mismatch in mismatches
        for old in sorted(mismatch.renames)
    }


def _in_words(renames: dict[str, str]) -> str:
    said = [f"{quote(old)} is {quote(new)}" for old, new in renames.items()]
    return ", ".join(said[:3]) + (f" and {len(said) - 3:,} more" if len(said) > 3 else "")


def _mismatches(target: Target, matrix: MatrixCounts, counts: Counts) -> Iterator[_Mismatch]:
    if not any(spelling.only_labelers for spelling in matrix.found) or not len(matrix.count):
        return
    everything = np.ones(len(counts.version_labeler), np.bool_)
    cells = cells_by_labeler(target, counts, matrix, everything)
    if (by_class := target.by_class(matrix.found, cells)) is None:
        return
    cells, ids, is_foreign = by_class
    foreign = np.bincount(cells.group, cells.number * is_foreign[cells.predicted])
    labelers = list(counts.labelers)
    for code in (-foreign).argsort(kind="stable")[:_MOST_LABELERS].tolist():
        # A missed span says nothing of what a labeler would have called it.
        own = cells.take((cells.group == code) & (cells.predicted != EMPTY))
        if foreign[code] and (found := _judge(own, ids, is_foreign)):
            yield _Mismatch(labelers[code], *found)


def _judge(
    cells: Cells, ids: list[str], is_foreign: Mask
) -> tuple[list[str], list[str], dict[str, str]] | None:
    """Work out the fields of a `_Mismatch` from one labeler's cells, or None if there is none."""
    uses = sum_by_slot(cells.predicted, cells.number, len(ids))
    support = sum_by_slot(cells.truth, cells.number, len(ids))
    support[EMPTY] = 0
    foreign = sorted((is_foreign & (uses > 0)).nonzero()[0].tolist(), key=lambda code: -uses[code])
    classes = support.nonzero()[0].tolist()
    names, class_names = [ids[code] for code in foreign], [ids[code] for code in classes]
    share = uses[foreign].sum() / uses.sum()
    has_no_class = share == 1 and len(foreign) > 1 and uses.sum() >= _FEWEST_LABELS
    if not classes:
        return None
    if len(foreign) > max(_NAMES_PER_CLASS * len(classes), _FEWEST_FREE_TEXTS):
        # Refusals are simply wrong, but texts that mostly name a class were meant as answers.
        naming = [name for name in names[:_MOST_NAMES] if _names_a_class(name, class_names)]
        is_prose = share > 0.5 and 2 * len(naming) > len(names[:_MOST_NAMES])
        if has_no_class or is_prose:
            return names, class_names, {}

    if renumbered := _renumbered(cells, ids, uses):
        return names, class_names, renumbered
    # Otherwise a class can have another name only if the labeler never calls it by its own.
    unused = [code for code in classes if not uses[code]]
    renames = {}
    for code in foreign[:_MOST_NAMES] if unused else ():
        met = sum_by_slot(cells.truth, cells.number * (cells.predicted == code), len(ids))
        alike = [one for one in unused if _abbreviates(ids[code], ids[one])]
        best = alike[0] if len(alike) == 1 else max(unused, key=lambda one: met[one] / support[one])
        if len(alike) == 1 or (has_no_class and met[best]) or _stands_for(met, support, best):
            renames[ids[code]] = ids[best]
    return (list(renames) or names, class_names, renames) if renames or has_no_class else None


def _renumbered(cells: Cells, ids: list[str], uses: Floats) -> dict[str, str]:
    """The renames for a labeler who counts the classes from 1 and not from 0, or the reverse."""
    numbers = np.array([int(id_) if _NUMBER.fullmatch(id_) else np.nan for id_ in ids])
    steps = numbers[cells.truth] - numbers[cells.predicted]
    equal, total = (cells.number[steps == 0].sum(), cells.number.sum())
    for step in (-1, 1):
        shifted = cells.number[steps == step].sum()
        if shifted >= max(total / 2, 3 * equal, _FEWEST_LABELS):
            used = ((uses > 0) & ~np.isnan(numbers)).nonzero()[0]
            return {ids[code]: str(int(numbers[code]) + step) for code in used}
    return {}


def _stands_for(met: Floats, support: Floats, code: int) -> bool:
    """Whether a name is given to most of one class, and mostly to that one, beyond chance."""
    met_any, by_chance = met[1:].sum(), support[code] / support.sum()
    is_usual = met[code] >= max(_FEWEST_PAIRS, support[code] / 2)
    return bool(is_usual and met[code] / met_any > by_chance + (1 - by_chance) / 3)


def _names_a_class(text: str, classes: list[str]) -> bool:
    return any(fold(name) in text.casefold() for name in classes[:_MOST_NAMES])


def _abbreviates(one: str, other: str) -> bool:
    """Whether one name starts the other in mid-word, as PER does person."""
    short, long = sorted((fold(one), fold(other)), key=len)
    rest = long.removeprefix(short)
    return len(short) >= _SHORTEST_ABBREVIATION and rest != long and rest.isalpha()
