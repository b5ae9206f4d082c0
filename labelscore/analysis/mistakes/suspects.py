"""Is the ground truth wrong? Items where most labelers agree against the reviewer."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from labelscore.analysis.covered import cover, decisive_warnings
from labelscore.analysis.describer import Describer, extent
from labelscore.analysis.mistakes.votes import KINDS, Majorities, row_majorities, span_majorities
from labelscore.analysis.overlaps import overlap_options
from labelscore.labels.arrays import Ints, concatenate, ints
from labelscore.labels.block import EMPTY
from labelscore.models.findings import Suspect, SuspectKind, Suspects
from labelscore.models.results import Filters
from labelscore.report.wording import counted
from labelscore.scoring.pairs import SpanPairs
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection


def list_suspects(
    scored_run: ScoredRun,
    filters: Filters,
    *,
    kind: SuspectKind | None = None,
    offset: int = 0,
    limit: int = 50,
) -> Suspects:
    """List the items where at least two labelers, and more than half, agree against the reviewer.

    Several answers agree if they are the same set, and ratings if they are the same number. Ratings
    come last, since a near miss is common. Spans come in the order of `SuspectKind`, since weak
    labelers miss the same spans. After that, the majority with the largest lead comes first.
    """
    selected = scored_run.selector.select(filters)
    selection = _voters(scored_run, replace(selected, matrices=selected.targets))
    checked, by_kind, keys = 0, np.zeros(len(KINDS), np.int64), []
    for found in _majorities(scored_run, selection):
        checked += found.checked
        by_kind += np.bincount(found.kind, minlength=len(KINDS))
        listed = found.kind == KINDS.index(kind) if kind else slice(None)
        keys.append([column[listed] for column in _sort_keys(scored_run, found)])
    total = int(by_kind[KINDS.index(kind)] if kind else by_kind.sum())
    items = []
    if total:
        columns = [concatenate(column) for column in zip(*keys, strict=True)]
        page = np.lexsort(columns[::-1])[offset : offset + limit]
        *_, document, matrix, _, _, index = (column[page] for column in columns)
        items = _describe_page(scored_run, selection, document, matrix, index)
    return Suspects(
        total=total,
        offset=offset,
        items=items,
        by_kind=dict(zip(KINDS, by_kind.tolist(), strict=True)),
        checked=checked,
        summary=_summary(int(by_kind.sum()), checked),
        warnings=decisive_warnings(scored_run),
        covered=cover(
            scored_run,
            selected,
            matrices=selection.matrices,
            labelers=set(compress(scored_run.counts.labelers, selection.labelers)),
            why_labelers="A labeler who gave no label at all has no vote.",
        ),
    )


def _summary(suspects: int, checked: int) -> str:
    if not checked:
        return (
            "Nothing was checked: it takes two labelers on the same item to doubt the reviewer, "
            "and the selection has no such item."
        )
    among = f"the {counted(checked, 'item')} that two or more labelers had"
    if not suspects:
        return f"No majority disagrees with the reviewer on {among}."
    return f"Most labelers agree against the reviewer on {suspects:,} of {among}."


def _voters(scored_run: ScoredRun, selection: Selection) -> Selection:
    """Leave out labelers with no label at all, who would agree that everything is empty."""
    counts = scored_run.counts
    active = ints(id_ in counts.active for id_ in counts.labelers).astype(np.bool_)
    return replace(
        selection,
        labelers=selection.labelers & active,
        versions=selection.versions & active[counts.version_labeler],
    )


def _majorities(scored_run: ScoredRun, selection: Selection) -> Iterator[Majorities]:
    """Yield the suspects of each block and matrix."""
    counts = scored_run.counts
    given_to = np.bincount(counts.version_document[selection.versions], None, len(counts.documents))
    for part in scored_run.pairs(selection, overlap_options(scored_run)):
        if isinstance(part.pairs, SpanPairs):
            yield span_majorities(part, given_to, scored_run.run.options.match)
        else:
            yield row_majorities(part)


def _sort_keys(scored_run: ScoredRun, found: Majorities) -> list[Ints]:
    """Build the keys that order suspects. At an equal lead, a label comes before an empty one."""
    part, at = found.part, found.votes[found.first]
    return [
        np.full(len(at), scored_run.targets[part.matrix].section == "ratings", np.int8),
        found.precedence,
        found.labelers - 2 * found.agreeing,
        found.with_reviewer,
        (part.pairs.predicted[at] == EMPTY).astype(np.int8),
        part.document[at],
        np.full(len(at), part.matrix),
        *extent(part, at),
        np.arange(len(at)),
    ]


def _describe_page(
    scored_run: ScoredRun, selection: Selection, document: Ints, matrix: Ints, index: Ints
) -> list[Suspect]:
    """Describe a page of suspects. Its blocks are read again, so that memory stays small."""
    describer, suspects = Describer(scored_run), {}
    sizes = scored_run.counts.block_sizes
    block_of = np.arange(len(sizes)).repeat(sizes)
    on_page = selection.documents & np.isin(block_of, block_of[document])
    for found in _majorities(scored_run, replace(selection, documents=on_page)):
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
