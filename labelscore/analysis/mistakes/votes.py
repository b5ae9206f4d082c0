"""The labelers' votes on each item, and the majorities among them that oppose the reviewer."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, get_args

import numpy as np

from labelscore.analysis.chunks import block_rows
from labelscore.analysis.overlaps import SpanRanges, same_edges
from labelscore.labels.arrays import Floats, Ints, Mask, run_starts
from labelscore.labels.block import EMPTY
from labelscore.models.findings import SuspectKind
from labelscore.options import Match
from labelscore.scoring.pairs import NO_SPAN, SpanPairs
from labelscore.scoring.run_labels import BlockPairs

# A kind's code is its place here.
KINDS: tuple[SuspectKind, ...] = get_args(SuspectKind)
# Labelers who are no majority raise a doubt if the consensus gives their answer this probability.
_CONVINCING = 0.9

# Gives the consensus's probability of a class on each of some of a block's rows.
Weigh = Callable[[Ints, Ints], Floats]


class Majorities(NamedTuple):
    """The suspects of one matrix in one block. The arrays after `votes` have an entry for each."""

    part: BlockPairs
    # How many items had at least two labelers, or one with a confidence.
    checked: int
    # Indexes of pairs. A suspect's agreeing ones are `votes[first : first + agreeing]`.
    votes: Ints
    first: Ints
    agreeing: Ints
    labelers: Ints
    with_reviewer: Ints
    kind: Ints
    # Suspects are listed by this first, and only then by their strength.
    precedence: Ints
    # That the reviewer's label is wrong, by the labelers alone.
    probability: Floats

    def take(self, suspects: Mask) -> "Majorities":
        """Only these suspects."""
        part, checked, votes, *columns = self
        return Majorities(part, checked, votes, *(np.asarray(one)[suspects] for one in columns))


def row_majorities(part: BlockPairs, weigh: Weigh, is_class: Mask) -> Majorities:
    """Find the suspects among rows. Every labeler who was given a row votes with their answer."""
    row, against = block_rows(part), part.selected & (part.pairs.truth != part.pairs.predicted)
    labelers = np.bincount(row[part.selected], minlength=int(part.block.rows.sum()))
    with_reviewer = labelers - np.bincount(row[against], minlength=len(labelers))
    # Most rows are settled by that, which spares sorting their votes.
    is_alone = part.selected & (labelers == 1)[row]
    may_doubt = (labelers - with_reviewer > 1)[row] | (is_alone & is_class[part.pairs.predicted])
    at = np.flatnonzero(against & may_doubt)
    found = _count_votes(part, at, row[at], [], labelers, with_reviewer, weigh)
    checked = found.checked + _count_confident(part, is_alone)
    return found._replace(checked=checked, precedence=np.zeros_like(found.kind))


def span_majorities(part: BlockPairs, given_to: Ints, match: Match) -> Majorities:
    """Find the suspects among spans. Whoever was given a document votes on each place in it.

    A place is one of the reviewer's spans, or overlapping spans that only labelers marked. `part`
    must be paired by overlap, and `given_to` says how many labelers had each document.
    """
    part, added = _pair_leftovers(part)
    pairs = part.pairs
    assert isinstance(pairs, SpanPairs)
    marked = np.flatnonzero(part.selected & (pairs.truth_span != NO_SPAN))
    clusters = SpanRanges.of(pairs, pairs.predicted_span[added], part.document[added]).clusters()
    at = np.concatenate([marked, added])
    place = np.concatenate([pairs.truth_span[marked], len(pairs.start) + clusters])
    labelers = np.zeros(int(place.max(initial=0)) + 1, np.int64)
    labelers[place] = given_to[part.document[at]]

    same_class = pairs.truth[at] == pairs.predicted[at]
    moved = same_class & ~same_edges(pairs)[at] & (match == "exact")
    against = ~same_class | moved
    with_reviewer = np.bincount(place[~against], minlength=len(labelers))
    # Where the reviewer has no span, whoever has none sides with them.
    marking = np.unique(np.stack([place[len(marked) :], part.labeler[added]]), axis=1)[0]
    places, marks = np.unique(marking, return_counts=True)
    with_reviewer[places] = labelers[places] - marks

    # Those who dispute only the boundary must agree on another one.
    edges = [(side[pairs.predicted_span[at]] * moved)[against] for side in (pairs.start, pairs.end)]
    found = _count_votes(part, at[against], place[against], edges, labelers, with_reviewer)
    # Another class is stronger evidence where the majority also has the reviewer's own edges.
    exact = np.append(0, same_edges(pairs)[found.votes].cumsum())
    is_loose = 2 * (exact[found.first + found.agreeing] - exact[found.first]) <= found.labelers
    checked = found.checked + _count_confident(part, at[labelers[place] == 1])
    found = found._replace(checked=checked, precedence=2 * found.kind + is_loose)
    return _once_for_each_span(found, pairs)


def _count_confident(part: BlockPairs, at: Ints | Mask) -> int:
    confidence = part.pairs.confidence
    return 0 if confidence is None else int(np.count_nonzero(~np.isnan(confidence[at])))


def _pair_leftovers(part: BlockPairs) -> tuple[BlockPairs, Ints]:
    """Mend what pairing one to one gets wrong, where a labeler merged two spans or split one.

    A reviewer's span that is left over meets any span of the labeler's that overlaps it. A
    labeler's span that is left over was added only if it overlaps none of the reviewer's. Spans
    with the same edges on both sides stay out of this, so that nested spans keep their own votes.
    """
    pairs = part.pairs
    assert isinstance(pairs, SpanPairs)
    unsettled = part.selected & ~same_edges(pairs)
    has_truth, has_predicted = pairs.truth_span != NO_SPAN, pairs.predicted_span != NO_SPAN

    def overlapping(spans: Ints, asking: Mask, others: Ints, offering: Mask) -> tuple[Ints, Ints]:
        askers, offers = np.flatnonzero(unsettled & asking), np.flatnonzero(unsettled & offering)
        found = SpanRanges.of(pairs, spans[askers], pairs.version[askers]).find_overlapping(
            SpanRanges.of(pairs, others[offers], pairs.version[offers])
        )
        return askers, np.append(offers, NO_SPAN)[found]

    missed, met = overlapping(pairs.truth_span, ~has_predicted, pairs.predicted_span, has_predicted)
    extra, meets = overlapping(pairs.predicted_span, ~has_truth, pairs.truth_span, has_truth)
    source = np.arange(len(unsettled))
    source[missed[met != NO_SPAN]] = met[met != NO_SPAN]
    mended = replace(
        pairs, predicted=pairs.predicted[source], predicted_span=pairs.predicted_span[source]
    )
    return replace(part, pairs=mended), extra[meets == NO_SPAN]


def _count_votes(
    part: BlockPairs,
    at: Ints,
    item: Ints,
    edges: list[Ints],
    labelers: Ints,
    with_reviewer: Ints,
    weigh: Weigh | None = None,
) -> Majorities:
    """Find the majorities among the votes `at`, which all oppose the reviewer on their `item`.

    Votes agree if their class and `edges` do. `labelers` and `with_reviewer` are by item.
    Without `weigh`, a suspect's probability is the majority's share of the votes.
    """
    pairs = part.pairs
    keys = np.stack([item, pairs.predicted[at], *edges, part.labeler[at]])
    order = np.lexsort(keys[::-1])
    differs = np.diff(keys[:, order], axis=1, prepend=-1) != 0
    # A labeler with two spans in one place still has one vote.
    counted = differs.any(axis=0)
    votes, item = at[order[counted]], item[order[counted]]
    first = np.flatnonzero(differs[:-1].any(axis=0)[counted])
    agreeing = np.diff(first, append=len(votes))
    had = labelers[item[first]]
    backing = probability = agreeing / had
    if weigh:
        backing = weigh(item[first], pairs.predicted[votes[first]])
        # How unlikely the reviewer's class is tells more than which other class is the likeliest.
        # An answer that is no class has no backing, and is no evidence.
        probability = (1 - weigh(item[first], pairs.truth[votes[first]])) * (backing > 0)
    own = np.nan if pairs.confidence is None else pairs.confidence[votes[first]]
    probability = np.where(had == 1, own, probability)
    wins = (agreeing >= 2) & ((2 * agreeing > had) | (backing >= _CONVINCING))
    wins |= (had == 1) & (probability > 0.5)
    first, agreeing = first[wins], agreeing[wins]

    truth, suggested = pairs.truth[votes[first]], pairs.predicted[votes[first]]
    conditions = {
        "left_out": suggested == EMPTY,
        "added": truth == EMPTY,
        "other_boundary": truth == suggested,
    }
    codes = [code for name in conditions for code, kind in enumerate(KINDS) if kind == name]
    kind = np.select(list(conditions.values()), codes, KINDS.index("other_class"))
    tallies = labelers[item[first]], with_reviewer[item[first]]
    checked = int((labelers >= 2).sum())
    return Majorities(
        part, checked, votes, first, agreeing, *tallies, kind, kind, probability[wins]
    )


def _once_for_each_span(found: Majorities, pairs: SpanPairs) -> Majorities:
    """Keep one suspect where the labelers lay one span over several of the reviewer's."""
    span = pairs.predicted_span[found.votes[found.first]]
    order = np.lexsort((found.kind, span))
    keep = span == NO_SPAN
    keep[order[run_starts(span[order])]] = True
    return found.take(keep)
