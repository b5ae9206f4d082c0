"""Is the ground truth wrong? Items where the labelers agree against the reviewer."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from labelscore.analysis.consensus.project_labels import active_labelers
from labelscore.analysis.consensus.row_weights import RowWeights
from labelscore.analysis.covered import cover, decisive_warnings
from labelscore.analysis.describer import Describer, extent
from labelscore.analysis.mistakes.votes import KINDS, Majorities, row_majorities, span_majorities
from labelscore.analysis.overlaps import overlap_options
from labelscore.labels.arrays import Ints, Mask, concatenate, ints
from labelscore.labels.block import EMPTY
from labelscore.models.findings import Suspect, SuspectKind, Suspects
from labelscore.models.results import Filters
from labelscore.report.wording import counted
from labelscore.scoring.pairs import SpanPairs
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

_PROBABILITY_STEPS = 10**12


def list_suspects(
    scored_run: ScoredRun,
    filters: Filters,
    *,
    kind: SuspectKind | None = None,
    offset: int = 0,
    limit: int = 50,
) -> Suspects:
    """List the items on which the labelers doubt the reviewer, and that no correction has settled.

    A doubt takes two labelers who agree and are a majority, or else convince the consensus. Where
    one labeler had the item, it takes a confidence of more than a half.

    Several answers agree if they are the same set, and ratings if they are the same number. Ratings
    come last, since a near miss is common. Spans come in the order of `SuspectKind`, since weak
    labelers miss the same spans. After that, the likeliest error comes first.
    """
    selected = scored_run.selector.select(filters)
    selection = active_labelers(scored_run, replace(selected, matrices=selected.targets))
    finder = _Finder(scored_run, selection)
    checked, settled, by_kind, keys = 0, 0, np.zeros(len(KINDS), np.int64), []
    for found, more_settled in finder.majorities(selection):
        checked, settled = checked + found.checked, settled + more_settled
        by_kind += np.bincount(found.kind, minlength=len(KINDS))
        listed = found.kind == KINDS.index(kind) if kind else slice(None)
        keys.append([column[listed] for column in _sort_keys(scored_run, found)])
    total = int(by_kind[KINDS.index(kind)] if kind else by_kind.sum())
    items = []
    if total:
        columns = [concatenate(column) for column in zip(*keys, strict=True)]
        page = np.lexsort(columns[::-1])[offset : offset + limit]
        *_, document, matrix, _, _, index = (column[page] for column in columns)
        items = _describe_page(scored_run, finder, selection, document, matrix, index)
    is_alone = np.count_nonzero(selection.labelers) == 1
    return Suspects(
        total=total,
        offset=offset,
        items=items,
        by_kind=dict(zip(KINDS, by_kind.tolist(), strict=True)),
        checked=checked,
        settled=settled,
        summary=_summary(int(by_kind.sum()), checked, settled, is_alone=is_alone),
        warnings=decisive_warnings(scored_run),
        covered=cover(
            scored_run,
            selected,
            matrices=selection.matrices,
            labelers=set(compress(scored_run.counts.labelers, selection.labelers)),
            why_labelers="A labeler who gave no label at all has no vote.",
        ),
    )


def _summary(suspects: int, checked: int, settled: int, *, is_alone: bool) -> str:
    if not checked:
        return (
            "Nothing was checked: it takes two labelers on the same item, or one with a "
            "confidence, to doubt the reviewer, and the selection has no such item."
        )
    among = (
        f"the {counted(checked, 'item')} that two or more labelers had, or one with a confidence"
    )
    found = f"The labelers agree against the reviewer on {suspects:,} of {among}."
    none = f"No majority disagrees with the reviewer on {among}."
    if is_alone:
        among = f"the {counted(checked, 'item')} that have a confidence"
        found = f"The labeler is more than 50% sure of another label on {suspects:,} of {among}."
        none = f"The labeler is not sure of another label on any of {among}."
    if not settled:
        return found if suspects else none
    if not suspects:
        return f"No suspect is left: corrections have settled {settled:,}."
    return f"{found} Corrections have settled {settled:,} more."


class _Finder:
    """Finds the suspects of each block. The labelers are weighed once, on the whole project."""

    def __init__(self, scored_run: ScoredRun, selection: Selection) -> None:
        self._run = scored_run
        self._weights = RowWeights(scored_run, selection)

    def majorities(self, selection: Selection) -> Iterator[tuple[Majorities, int]]:
        """Yield the open suspects of each block and matrix, and how many more are settled."""
        run, counts = self._run, self._run.counts
        documents = counts.version_document[selection.versions]
        given_to = np.bincount(documents, None, len(counts.documents))
        for part in run.pairs(selection, overlap_options(run)):
            target = run.targets[part.matrix]
            if isinstance(part.pairs, SpanPairs):
                found = span_majorities(part, given_to, run.run.options.match)
            else:
                is_class = ~target.unrecognized(part.pairs.found)
                found = row_majorities(part, partial(self._weights.probability, part), is_class)
            is_settled = _is_settled(found, target.id)
            yield found.take(~is_settled), int(is_settled.sum())


def _is_settled(found: Majorities, target: str) -> Mask:
    """Mark the suspects on which a correction has changed or kept the ground truth."""
    part, at = found.part, found.votes[found.first]
    if not (places := part.block.corrected.get(target)):
        return np.zeros(len(at), np.bool_)
    places = places.settled()
    decides = places.overlaps if isinstance(part.pairs, SpanPairs) else places.holds
    return decides(part.document[at] - part.first_document, *extent(part, at))


def _sort_keys(scored_run: ScoredRun, found: Majorities) -> list[Ints]:
    """Build the keys that order suspects. At an equal lead, a label comes before an empty one."""
    part, at = found.part, found.votes[found.first]
    return [
        np.full(len(at), scored_run.targets[part.matrix].section == "ratings", np.int8),
        found.precedence,
        # Rounding keeps the order of the sums from deciding between equals.
        -(found.probability * _PROBABILITY_STEPS).round().astype(np.int64),
        found.labelers - 2 * found.agreeing,
        found.with_reviewer,
        (part.pairs.predicted[at] == EMPTY).astype(np.int8),
        part.document[at],
        np.full(len(at), part.matrix),
        *extent(part, at),
        np.arange(len(at)),
    ]


def _describe_page(
    scored_run: ScoredRun,
    finder: _Finder,
    selection: Selection,
    document: Ints,
    matrix: Ints,
    index: Ints,
) -> list[Suspect]:
    """Describe a page of suspects. Its blocks are read again, so that memory stays small."""
    describer, suspects = Describer(scored_run), {}
    sizes = scored_run.counts.block_sizes
    block_of = np.arange(len(sizes)).repeat(sizes)
    on_page = selection.documents & np.isin(block_of, block_of[document])
    for found, _ in finder.majorities(replace(selection, documents=on_page)):
        part = found.part
        within = document - part.first_document
        here = (within >= 0) & (within < len(part.block.documents)) & (matrix == part.matrix)
        at = ints(_typical_vote(found, one) for one in index[here].tolist())
        columns = (here.nonzero()[0], index[here], at, *extent(part, at))
        for place, one, *pair in zip(*(column.tolist() for column in columns), strict=True):
            fields = describer.pair(part, *pair)
            agreeing = part.labeler[_agreeing_votes(found, one)].tolist()
            suspects[place] = Suspect(
                kind=KINDS[found.kind[one]],
                suggested=fields.pop("predicted"),
                suggested_span=fields.pop("predicted_span"),
                agreeing=[describer.labelers[code] for code in agreeing],
                labelers=int(found.labelers[one]),
                with_reviewer=int(found.with_reviewer[one]),
                probability=float(found.probability[one]),
                **fields,
            )
    return [suspects[place] for place in sorted(suspects)]


def _agreeing_votes(found: Majorities, index: int) -> Ints:
    return found.votes[found.first[index] :][: found.agreeing[index]]


def _typical_vote(found: Majorities, index: int) -> int:
    """Pick the agreeing vote with the commonest edges, since agreeing spans may differ in them."""
    votes, pairs = _agreeing_votes(found, index), found.part.pairs
    if not isinstance(pairs, SpanPairs):
        return int(votes[0])
    spans = pairs.predicted_span[votes]
    edges = list(zip(pairs.start[spans].tolist(), pairs.end[spans].tolist(), strict=True))
    return int(votes[edges.index(Counter(edges).most_common(1)[0][0])])
