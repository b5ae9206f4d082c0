"""Labels that are wrong only by how their class is written."""

import numpy as np

from labelscore.labels.block import EMPTY
from labelscore.labels.names import fold
from labelscore.labels.warnings import Advice, WarningKind
from labelscore.models.options import Options
from labelscore.scoring.axes import FoundClasses
from labelscore.scoring.readings.what_if import CountedAxis, WhatIf
from labelscore.scoring.scores import Cells

NEAR_MISS = WarningKind(
    "near_miss",
    "Answers that are a class but for quotes, Markdown, punctuation or a lead-in are counted as "
    "other classes: {count} ({examples}).",
)
OTHER_VOCABULARY = WarningKind(
    "other_vocabulary",
    "Classes that look like the reviewer's under other names are counted as wrong: {count} "
    "({examples}).",
)

# The commonest classes that the reviewer never used are tried, up to this many.
_MOST_TRIED = 50
# A class stands for the reviewer's when it meets that one this often, and when it closes this
# much of the gap between meeting it by chance and meeting it always.
_FEWEST_MEETINGS, _LEAST_LIFT = 3, 0.3
_SHORTEST_ABBREVIATION = 3


def warn_of_near_misses(what_if: WhatIf) -> None:
    """Say how many answers `--clean-answers` would change."""
    warnings, cleaned = what_if.counts.warnings, {}
    for position, axis, found, cells in what_if.counted:
        if not (aliases := axis.aliases(found, clean=True)):
            continue
        other = FoundClasses(axis, found, aliases)
        first = 1 + len(axis.class_ids)
        changed = [code for code, one in enumerate(found, first) if axis.key(one.text) in aliases]
        is_changed = np.isin(cells.predicted, changed) | np.isin(cells.truth, changed)
        names = axis.classes(found)[1]
        count = int(cells.number[is_changed].sum())
        warnings.add(NEAR_MISS, count, examples=[names[code] for code in changed])
        # Cleaned sets of answers may be ones that nobody gave, which have no code to score by.
        codes = {spelling.text: code for code, spelling in enumerate(found, first)}
        if all(spelling.text in codes for spelling in other.spellings):
            back = np.array([*range(first), *(codes[one.text] for one in other.spellings)])
            cleaned[position] = cells.recoded(back[other.table_from(found)])
    if warnings.count(NEAR_MISS):
        options = {"clean_answers": True}
        advice = Advice("--clean-answers takes those off.", options)
        if cleaned:
            advice = what_if.advice(cleaned, ["--clean-answers"], options)
        warnings.advise(NEAR_MISS, advice)


def warn_of_other_vocabulary(what_if: WhatIf, options: Options) -> None:
    """Suggest a `--map` where some labelers plainly have other names for the reviewer's classes."""
    renames: dict[str, str] = {}
    renamed = {}
    for counted in what_if.counted:
        position, axis, found, cells = counted
        if axis.in_headline and (targets := _corresponding(counted, what_if.labelers)):
            ids, table = axis.classes(found)[0], np.arange(axis.size(found))
            table[list(targets)] = list(targets.values())
            renames |= {ids[old]: ids[new] for old, new in targets.items()}
            renamed[position] = cells.recoded(table)
    if renames:
        flags = [part for old in sorted(renames) for part in ("--map", f"{old}={renames[old]}")]
        advice = what_if.advice(renamed, flags, {"map": options.map | renames})
        what_if.counts.warnings.add(OTHER_VOCABULARY, len(renames), examples=renames, advice=advice)


def _corresponding(counted: CountedAxis, labelers: int) -> dict[int, int]:
    """Codes of classes that the reviewer never used, and of the classes that they stand for."""
    _, axis, found, cells = counted
    first = 1 + len(axis.class_ids)
    foreign = [code for code, one in enumerate(found, first) if one.only_labelers]
    if not foreign:
        return {}
    ids, names = axis.classes(found)
    decorated = axis.aliases(found, clean=True)
    uses = np.bincount(cells.predicted, cells.number, len(ids))
    tried = [code for code in foreign if uses[code] and axis.key(ids[code]) not in decorated]
    # A missed span says nothing of which class a labeler would have called it.
    labelled = cells.take(cells.predicted != EMPTY)

    # For each labeler and each of the reviewer's classes, one other name is enough.
    taken: set[tuple[int, int]] = set()
    targets = {}
    for code in sorted(tried, key=lambda code: -uses[code])[:_MOST_TRIED]:
        users = np.bincount(labelled.group[labelled.predicted == code], minlength=labelers) > 0
        theirs = labelled.take(users[labelled.group])
        target = _stands_for(code, theirs, names)
        claims = {(labeler, target) for labeler in users.nonzero()[0].tolist()}
        if target != EMPTY and taken.isdisjoint(claims):
            taken |= claims
            targets[code] = target
    return targets


def _stands_for(code: int, cells: Cells, names: list[str]) -> int:
    """The reviewer's class that this one stands for in these labelers' cells, or `EMPTY`.

    It is a class that they never give, and that has a like name or is mostly met by this one.
    """
    support = np.bincount(cells.truth, cells.number, len(names))
    support[EMPTY] = 0
    unused = support > 0
    unused[cells.predicted] = False
    if not unused.any():
        return EMPTY
    alike = [one for one in unused.nonzero()[0].tolist() if _abbreviates(names[code], names[one])]
    if len(alike) == 1:
        return int(alike[0])

    met = np.bincount(cells.truth, cells.number * (cells.predicted == code), len(names))
    met[EMPTY] = 0
    best = int(met.argmax())
    if not unused[best] or met[best] < _FEWEST_MEETINGS:
        return EMPTY
    by_chance = support[best] / support.sum()
    return best if met[best] / met.sum() - by_chance > _LEAST_LIFT * (1 - by_chance) else EMPTY


def _abbreviates(one: str, other: str) -> bool:
    """Whether one name starts the other in mid-word, as PER does person."""
    short, long = sorted((fold(one), fold(other)), key=len)
    rest = long.removeprefix(short)
    return len(short) >= _SHORTEST_ABBREVIATION and rest != long and rest.isalpha()
