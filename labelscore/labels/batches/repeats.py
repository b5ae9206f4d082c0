"""Telling an item that is sent again from another item that has its id."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints, Mask, concatenate, ints, run_starts, starts_of
from labelscore.labels.batches.items import DISTINCTIVE_LENGTH, BatchItems
from labelscore.labels.batches.texts import number_texts, text_lengths

# If this share of the texts under the same ids is equal, the rest were edited.
_MOSTLY = 0.9
# Labels are a copy if this share is equal, and related if they agree by this many standard
# deviations more than chance.
_A_COPY, _LEAST_DEVIATIONS = 0.98, 3
# Fewer labels than this cannot show that two sources have nothing in common.
_FEWEST_TO_TELL = 20
_NONE = -1


class Repeats(Struct):
    """How the batches of a project overlap. It is stored with the run."""

    # For each batch, the items that a later batch has again.
    dropped: list[Ints]
    # Whether an id alone does not tell an item, so that documents are named for their batch.
    ids_restart: bool = False
    # How many items count although a later batch has their text.
    alike: int = 0
    # For each batch, how many items each of its blocks has.
    block_sizes: list[list[int]] = []
    # Tables make one block together, and other batches keep their own.
    is_table: bool = False


class _Pairs(NamedTuple):
    """Items of two batches that have the same id or text, by their places in the project."""

    first: int
    second: int
    earlier: Ints
    later: Ints


def find_repeats(batches: Sequence[BatchItems], said: Sequence[str | None]) -> Repeats:
    """Find the items that a later batch has again. `said` has each one's `--repeated-items`.

    Raises:
        InputError: A question, if ids recur and neither texts nor labels show what that means.
    """
    if len(batches) < 2:
        return Repeats([ints() for _ in batches])
    project = _Project(batches)
    is_dropped = np.zeros(len(project.keys), np.bool_)
    for pairs in project.sharing(project.keys):
        is_said = said[pairs.second] == "other" or (said[pairs.second] and project.have_ids(pairs))
        is_same = None if is_said else project.are_same(pairs)
        if is_same is None:
            # The answer comes with the batch that was sent last, which may be the earlier one.
            if (answer := said[pairs.second] or said[pairs.first]) is None:
                raise project.question(pairs)
            is_same = np.bool_(answer == "same")
        is_dropped[pairs.earlier] |= is_same
    has_ids = all(batch.has_ids for batch in batches)
    ids_restart = not has_ids or np.bincount(project.keys[~is_dropped]).max(initial=0) > 1
    is_alike = np.zeros_like(is_dropped)
    for pairs, is_resent in project.with_same_text() if ids_restart else ():
        if said[pairs.second] != "other":
            is_dropped[pairs.earlier] |= is_resent | (said[pairs.second] == "same")
            is_alike[pairs.earlier] = True
    dropped = [own.nonzero()[0] for own in np.split(is_dropped, project.starts[1:])]
    return Repeats(dropped, bool(ids_restart), int((is_alike & ~is_dropped).sum()))


def count_shared(batches: Sequence[BatchItems]) -> int:
    """Count the items that a later source has too, or may have for all that the data shows."""
    project = _Project(batches)
    is_shared = np.zeros(len(project.keys), np.bool_)
    for pairs in project.sharing(project.keys):
        is_same = project.are_same(pairs)
        is_unclear = len(pairs.later) < _FEWEST_TO_TELL and not project.have_texts(pairs).any()
        if not (project.have_ids(pairs) or project.have_texts(pairs).any()):
            is_unclear = is_unclear or project.compare_labels(pairs).are_related
        is_shared[pairs.earlier] |= True if is_same is None or is_unclear else is_same
    for pairs, is_resent in project.with_same_text():
        is_shared[pairs.earlier] |= is_resent
    return int(is_shared.sum())


class _Evidence(NamedTuple):
    """What the labels of paired items show."""

    # The share that is equal, for the labeler and question where it is least. None with no labels.
    least_equal: float | None
    are_related: bool


class _Project:
    """The items of all the batches, end to end, with their ids and texts as numbers."""

    def __init__(self, batches: Sequence[BatchItems]) -> None:
        self._batches = batches
        sizes = ints(map(len, batches))
        self.starts, self._ends = starts_of(sizes), sizes.cumsum()
        self._batch = np.arange(len(batches)).repeat(sizes)
        self.keys = _keys(batches)
        self._texts: Ints | None = None
        self._lengths = concatenate([text_lengths(batch.texts) for batch in batches])

    @property
    def texts(self) -> Ints:
        """A number for each item's text, or `_NONE`. It is worked out only if ids recur."""
        if self._texts is None:
            self._texts = number_texts([batch.texts for batch in self._batches])
            self._texts[self._lengths == 0] = _NONE
        return self._texts

    def sharing(self, numbers: Ints) -> Iterator[_Pairs]:
        """For each two batches, the items that have the same number. `_NONE` pairs with none."""
        if np.bincount(numbers[numbers != _NONE]).max(initial=0) < 2:
            return
        for second, (start, end) in enumerate(zip(self.starts, self._ends, strict=True)):
            # The last slot is that of `_NONE`.
            slots = np.full(numbers.max() + 2, _NONE)
            slots[numbers[start:end]], slots[_NONE] = np.arange(start, end), _NONE
            later = slots[numbers[:start]]
            earlier = (later != _NONE).nonzero()[0]
            for own in np.split(earlier, run_starts(self._batch[earlier])[1:]):
                if len(own):
                    yield _Pairs(int(self._batch[own[0]]), second, own, later[own])

    def have_ids(self, pairs: _Pairs) -> bool:
        return self._batches[pairs.first].has_ids and self._batches[pairs.second].has_ids

    def have_texts(self, pairs: _Pairs) -> Mask:
        both: Mask = (self._lengths[pairs.earlier] > 0) & (self._lengths[pairs.later] > 0)
        return both

    def are_same(self, pairs: _Pairs) -> Mask | np.bool_ | None:
        """Which of the items with the same id or place are the same item. None if that is open."""
        if (known := self.have_texts(pairs)).any():
            is_equal: Mask = known & (self.texts[pairs.earlier] == self.texts[pairs.later])
            share = is_equal.sum() / known.sum()
            if share >= _MOSTLY and self.have_ids(pairs):
                return np.True_
            is_long = self._lengths[pairs.later] >= DISTINCTIVE_LENGTH
            return self._with_more_rows(pairs, is_equal if share > 0.5 else is_equal & is_long)
        least_equal, are_related = self.compare_labels(pairs)
        if not self.have_ids(pairs):
            return np.bool_(are_related and least_equal == 1)
        if are_related and least_equal is not None and least_equal >= _A_COPY:
            return np.True_
        return None if are_related or least_equal in (None, 1) else np.False_

    def compare_labels(self, pairs: _Pairs) -> _Evidence:
        """Compare the labels that one labeler gave to one question in both batches."""
        first, second = self._batches[pairs.first].labels, self._batches[pairs.second].labels
        shares, are_related = [], False
        for key in first.keys() & second.keys():
            one = first[key][pairs.earlier - self.starts[pairs.first]]
            other = second[key][pairs.later - self.starts[pairs.second]]
            if (known := (one != 0) & (other != 0)).any():
                shares.append(float((one == other)[known].mean()))
                are_related = are_related or _agree_beyond_chance(one[known], other[known])
        return _Evidence(min(shares, default=None), are_related)

    def with_same_text(self) -> Iterator[tuple[_Pairs, Mask]]:
        """For each two batches, the items that share a telling text, and which were sent again.

        A lone text recurs in real data, as a retweet does. Neighbours that recur together do not.
        """
        texts = self.texts.copy()
        for start, end in zip(self.starts, self._ends, strict=True):
            # A text that recurs within a batch does not tell one item.
            own = texts[start:end]
            own[np.bincount(own + 1)[own + 1] > 1] = _NONE
        for pairs in self.sharing(texts):
            smaller = min(len(self._batches[pairs.first]), len(self._batches[pairs.second]))
            is_most = 2 * len(pairs.earlier) > smaller
            tells = is_most | (self._lengths[pairs.later] >= DISTINCTIVE_LENGTH)
            earlier, later = pairs.earlier[tells], pairs.later[tells]
            is_resent = np.full(len(earlier), is_most)
            are_neighbours = (np.diff(earlier) == 1) & (np.abs(np.diff(later)) == 1)
            is_resent[1:] |= are_neighbours
            is_resent[:-1] |= are_neighbours
            yield pairs._replace(earlier=earlier, later=later), is_resent

    def _with_more_rows(self, pairs: _Pairs, is_same: Mask) -> Mask | None:
        """Add the documents that came again with more rows. None if any came again in part."""
        first, second = self._batches[pairs.first], self._batches[pairs.second]
        if first.rows is not None or second.rows is not None:
            return is_same
        for at in (~is_same).nonzero()[0].tolist():
            old = first.telling_rows.get(pairs.earlier[at] - self.starts[pairs.first], set())
            new = second.telling_rows.get(pairs.later[at] - self.starts[pairs.second], set())
            if old & new and not old <= new:
                return None
            is_same[at] = bool(old & new)
        return is_same

    def question(self, pairs: _Pairs) -> InputError:
        first, second = self._batches[pairs.first], self._batches[pairs.second]
        example = second.id_of(int(pairs.later[0] - self.starts[pairs.second]))
        return InputError(
            f"The batches {quote(first.name)} and {quote(second.name)} have "
            f"{len(pairs.later):,} of their ids in common, such as {quote(example)}, and it is not "
            "clear whether those are the same items.",
            [
                Choice("They are other items, so all count", {"repeated_items": "other"}),
                Choice("They are the same, so the later ones count", {"repeated_items": "same"}),
            ],
        )


def _keys(batches: Sequence[BatchItems]) -> Ints:
    """A number for each item, which is the same for the same document and id, or else place."""
    documents = number_texts([batch.documents for batch in batches])
    if all(batch.rows is None for batch in batches):
        return documents
    rows = [np.ones(len(one), np.int64) if one.rows is None else one.rows for one in batches]
    within = concatenate([batch.places() for batch in batches]).astype(np.int64)
    has_id = np.array([one.row_ids is not None for one in batches]).repeat([*map(len, batches)])
    if has_id.any():
        ids = number_texts([batch.row_ids for batch in batches if batch.row_ids is not None])
        within[has_id] = ids + within.max() + 1
    if not documents.any():
        return within
    keys = documents.repeat(concatenate(rows)) * (within.max(initial=0) + 1) + within
    return np.unique(keys, return_inverse=True)[1]


def _agree_beyond_chance(one: Ints, other: Ints) -> bool:
    classes, codes = np.unique(np.append(one, other), return_inverse=True)
    counts = [np.bincount(own, minlength=len(classes)) for own in np.split(codes, 2)]
    shares, other_shares = (own / len(one) for own in counts)
    chance = float(shares @ other_shares)
    # This is the variance of the agreement if the two are unrelated (Fleiss, Cohen and Everitt).
    variance = chance + chance**2 - float((shares * other_shares) @ (shares + other_shares))
    lead = float((one == other).mean()) - chance
    return lead > 0 and lead >= _LEAST_DEVIATIONS * math.sqrt(max(variance, 0) / len(one))
