"""Deciding how predictions join, where no option says: by id, by text, or only after a question."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, concatenate
from labelscore.labels.block import Block, Content
from labelscore.labels.joining.label_overlap import CLEAR_LEAD, LabelOverlap
from labelscore.labels.joining.locating import find_by_text, places_in_file, texts_to_join
from labelscore.labels.joining.lookup import (
    NOT_FOUND,
    count_found,
    count_texts,
    end_to_end,
    has_row_texts,
)
from labelscore.labels.joining.matching import BY_ID, BY_TEXT, Matcher, other_items
from labelscore.labels.joining.project import Project
from labelscore.labels.joining.text_pairs import TextPairs
from labelscore.models.options import Options

# The project's first blocks are read until this many of their items have predictions. Of thinly
# spread predictions, fewer will do.
_ENOUGH_ITEMS = 200
_FEWEST_ITEMS = 30
_LONGEST_SEARCH = 10_000
# How many items' texts are compared at first sight.
_SAMPLED_TEXTS = 20_000
# Texts pair off if this share of the smaller side's are in the other.
_PAIRED = 0.9
# A lead in standard deviations that only supports what the ids suggest.
_SLIGHT_LEAD = 1.5
# A shift must also better this share of the items.
_LEAST_GAIN = 0.1


class Join(NamedTuple):
    """How predictions join."""

    by_text: bool = False
    # What is added to their ids.
    offset: int = 0
    # Whether the texts of the whole project were weighed, so that no block need doubt them.
    is_final: bool = False


def decide_join(matcher: Matcher, project: Project, options: Options) -> Join:
    """How predictions with ids join. Most are settled by the project's first block.

    Raises:
        InputError: A question, if the ids pair the wrong items and the texts do not pair off.
    """
    given = options.id_offset or 0
    head = _first_blocks(matcher, project, given)
    if matcher.has_texts:
        # The option may be meant for another file, so ids that are right as written stay so.
        for offset in dict.fromkeys([0, given]):
            if _texts_agree(_pairs(matcher, head, offset)):
                return Join(offset=offset)
        pairs = _pairs(matcher, head, given)
        if pairs.has_any() or (count_texts(pairs.texts) and (pairs.found == NOT_FOUND).all()):
            blocks = project.items()
            shifts = {step: _pairs(matcher, blocks, step).found for step in _steps(matcher, given)}
            if _pair_off_by_text(matcher.own, blocks, _pairs(matcher, blocks, given), shifts):
                return Join(by_text=True)
            if pairs.has_any():
                return Join(offset=given, is_final=True)
    return Join(offset=_offset_by_labels(matcher, head, project, options))


def decide_order(matcher: Matcher, project: Project) -> Join:
    """How predictions without ids join: in order, unless their texts are in another."""
    if not matcher.has_texts:
        return Join()
    own, texts = texts_to_join(matcher.own, project.items())
    found = np.arange(len(own)) if len(own) == len(texts) else np.full(len(texts), NOT_FOUND)
    if len(own) == len(texts) and has_row_texts(matcher.own):
        found = places_in_file(project.items())
    pairs = TextPairs(texts, own, found)
    if _texts_agree(pairs) or not count_texts(texts):
        return Join()
    return Join(_pair_off_by_text(matcher.own, project.items(), pairs, {}), is_final=True)


def ask_if_unrelated(matcher: Matcher, project: Project, offset: int, options: Options) -> None:
    """Ask about a join that texts cannot confirm, unless the labels agree beyond chance."""
    head = _first_blocks(matcher, project, offset)
    if matcher.own.answers and not (matcher.by_row or matcher.own.spans or offset):
        # A table is one document, so it is its rows that have to be compared.
        matcher, head = Matcher(_rows_numbered(matcher.own)), list(map(_rows_numbered, head))
    overlap = LabelOverlap(matcher, head, offset, options)
    if len(overlap) >= _FEWEST_ITEMS and overlap.lead_over_chance() < CLEAR_LEAD:
        raise InputError(
            "their labels do not clearly agree with the project's better than chance, and their "
            "texts cannot be compared, since LABELSCORE_STORE_TEXT is false. If they are in "
            "another order or have other ids, send them again with the project's ids, or with "
            "its completion.",
            [BY_ID],
        )


def _rows_numbered(block: Block) -> Block:
    numbers = (list(map(str, range(rows))) for rows in block.rows.tolist())
    return replace(block, contents=[Content(row_ids=ids) for ids in numbers])


def _first_blocks(matcher: Matcher, project: Project, offset: int) -> list[Block]:
    head, matched, seen = [], 0, 0
    for block in project:
        head.append(block)
        found = matcher.find(block, offset)
        matched, seen = matched + int((found != NOT_FOUND).sum()), seen + len(found)
        enough = _FEWEST_ITEMS if seen >= _LONGEST_SEARCH else _ENOUGH_ITEMS
        if matched >= min(enough, matcher.size):
            break
    return head


def _steps(matcher: Matcher, given: int) -> list[int]:
    return [step for step in (0, 1, -1) if step != given and matcher.numbering.is_numbered]


def _pairs(matcher: Matcher, blocks: list[Block], offset: int) -> TextPairs:
    parts = [matcher.text_pairs(block, matcher.find(block, offset)) for block in blocks]
    texts = end_to_end([part.texts for part in parts])
    return TextPairs(texts, parts[0].own, concatenate([part.found for part in parts]))


def _texts_agree(pairs: TextPairs) -> bool:
    """Whether the texts show that these are the same items, though a few may have been edited."""
    if not pairs.has_any():
        return False
    step = len(pairs.found) // _SAMPLED_TEXTS | 1
    sample = np.full(len(pairs.found), NOT_FOUND)
    sample[::step] = pairs.found[::step]
    if (sample != NOT_FOUND).any() and not pairs._replace(found=sample).differing():
        return True
    differing = pairs.differing()
    return not (pairs.have_changed_places(differing) or pairs.are_other_items(differing))


def _pair_off_by_text(
    own: Block, blocks: list[Block], pairs: TextPairs, shifts: dict[int, Ints]
) -> bool:
    """Whether to join by text. `shifts` has the pairs that other offsets of the ids would give."""
    own_texts, texts = texts_to_join(own, blocks)
    paired = count_found(find_by_text(own_texts, texts))
    differing = pairs.differing()
    is_better = paired > (pairs.found != NOT_FOUND).sum() - len(differing)
    if is_better and paired == len(own_texts) == len(texts):
        return True
    for step, found in shifts.items():
        if step and _texts_agree(pairs._replace(found=found)):
            raise _off_by_one(step, "their texts show", [BY_TEXT] if paired else [])
    if is_better and paired >= _PAIRED * min(count_texts(own_texts), count_texts(texts)):
        return True
    if pairs.are_other_items(differing):
        raise other_items(pairs, differing, can_join_by_text=paired > 0)
    return False


def _offset_by_labels(
    matcher: Matcher, head: list[Block], project: Project, options: Options
) -> int:
    """Choose the offset of ids where there are no texts, or ask if they look off by one."""
    given = options.id_offset or 0
    if not matcher.numbering.is_numbered:
        return given
    as_written = concatenate([matcher.find(block, 0) for block in head])
    is_as_many = len(as_written) == matcher.size
    pair_off = is_as_many and NOT_FOUND not in as_written
    # A project's first blocks may hold only the first of the items.
    starts_alike = NOT_FOUND not in as_written and start_apart(matcher, head, 0)
    if (pair_off or starts_alike) and not given:
        return 0
    overlap = LabelOverlap(matcher, head, given, options)
    if (pair_off or starts_alike) and overlap.lead(0) >= 0:
        return 0
    # Rows that are sorted by class agree well under a shift too, so the ids have the last word.
    may_be_shifted = is_as_many or any(start_apart(matcher, head, step) for step in (1, -1))
    if not (given or may_be_shifted) and overlap.is_high():
        return 0
    leads = {step: overlap.lead(step) for step in _steps(matcher, given)}
    for step, lead in sorted(leads.items(), key=lambda one: -one[1]):
        if lead >= CLEAR_LEAD and overlap.gain(step) >= _LEAST_GAIN:
            if step:
                raise _off_by_one(step, "their labels show")
            return 0
    for step, lead in () if given else leads.items():
        if lead > -_SLIGHT_LEAD and _fit_only_if_shifted(matcher, head, project, step, lead):
            raise _off_by_one(step, "the range of their numbers shows")
    return given


def _fit_only_if_shifted(
    matcher: Matcher, head: list[Block], project: Project, step: int, lead: float
) -> bool:
    """Whether the ids all match once shifted by `step`, and not as they are written.

    If the two sides differ in size, the labels must also agree better under the shift.
    """
    if matcher.size == 1:
        return False
    # The rest of a project is read only where both files start one apart.
    blocks = project.items() if start_apart(matcher, head, step) else head
    written = concatenate([matcher.find(block, 0) for block in blocks])
    smaller = min(matcher.size, len(written))
    if count_found(written) == smaller or (matcher.size != len(written) and lead < _SLIGHT_LEAD):
        return False
    return count_found(concatenate([matcher.find(block, step) for block in blocks])) == smaller


def start_apart(matcher: Matcher, head: list[Block], step: int) -> bool:
    """Whether the project's first id is the first predicted one with `step` added."""
    ids = matcher.ids_of(head[0])
    return bool(len(ids)) and matcher.numbering.shifted([ids[0]], -step) == [matcher.ids[0]]


def _off_by_one(step: int, evidence: str, others: Iterable[Choice] = ()) -> InputError:
    verb = "Add 1 to" if step > 0 else "Take 1 from"
    return InputError(
        f"their ids look off by one from the project's, as when one file counts from 0 and the "
        f"other from 1: {evidence} it. Which item is each about?",
        [Choice(f"{verb} their ids", {"id_offset": step}), *others, BY_ID],
    )
