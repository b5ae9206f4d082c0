"""The spans that stand in an unreviewed document, and that a first correction of it would drop."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator

import numpy as np

from labelscore.labels.block import FIRST_VALUE, Block
from labelscore.labels.joining.placement import NOWHERE
from labelscore.models.options import Options
from labelscore.scoring.corrections.applying import spans_as_counted
from labelscore.scoring.counts import Counts
from labelscore.scoring.reading.models import models_of


def agreed_spans(
    block: Block,
    documents: Collection[str],
    label_set: str,
    name_of: Callable[[str], str | None],
    counts: Counts,
    options: Options,
) -> Iterator[tuple[str, int, int]]:
    """Give the document, start and end of each span that `export` has as the consensus.

    Those are the spans of more than half of a document's people, or else of its models.
    """
    ids, models = list(block.labelers), models_of(counts, options)
    spans = spans_as_counted(block, label_set, options)
    names = list(map(name_of, spans.values))
    for index, document in enumerate(block.documents):
        if document not in documents:
            continue
        versions = np.flatnonzero(block.version_document == index).tolist()
        voters = [at for at in versions if ids[block.version_labeler[at]] in counts.active]
        voters = [at for at in voters if ids[block.version_labeler[at]] not in models] or voters
        own = spans.take(np.isin(spans.version, voters) & (spans.start < NOWHERE))
        classes = (names[code - FIRST_VALUE] for code in own.codes.tolist())
        votes = Counter(zip(own.start.tolist(), own.end.tolist(), classes, strict=True))
        for (start, end, class_), times in votes.items():
            if class_ and 2 * times > len(voters):
                yield document, start, end
