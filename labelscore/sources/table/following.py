"""Whether one column's answers follow another's, as a labeler's do and metadata does not."""

from collections import Counter
from statistics import correlation

import numpy as np

from labelscore.sources.table.cells import as_number
from labelscore.sources.table.column import Column
from labelscore.sources.table.vocabulary import Vocabulary, parts_of

_ROWS = 2000
# A kappa or a correlation of at least this is taken for following.
_LEAST = 0.2
_AS_NUMBERS = {"true": "1", "false": "0"}


def follows(column: Column, other: Column, vocabulary: Vocabulary) -> bool:
    """Whether the two agree beyond chance, as classes or as numbers, in rows from all over."""
    rows = np.arange(0, len(column), 1 + len(column) // _ROWS)
    cells = (one.take(rows).texts.to_pylist() for one in (column, other))
    pairs = [(own, theirs) for own, theirs in zip(*cells, strict=True) if own and theirs]

    def class_of(cell: str) -> str:
        # Several answers are the same in any order.
        class_ = ",".join(sorted(parts_of(vocabulary.class_in(cell) or cell)))
        return _AS_NUMBERS.get(class_, class_)

    classes = {cell: class_of(cell) for pair in set(pairs) for cell in pair}
    if _kappa([(classes[own], classes[theirs]) for own, theirs in pairs]) >= _LEAST:
        return True
    numbers = np.array([list(map(as_number, pair)) for pair in pairs], np.float64).reshape(-1, 2)
    numbers = numbers[~np.isnan(numbers).any(axis=1)]
    if len(numbers) < 2 or not numbers.std(axis=0).all():
        return False
    # A few rows correlate by luck.
    return bool(correlation(*numbers.T.tolist()) >= max(_LEAST, min(2 / len(numbers) ** 0.5, 0.8)))


def _kappa(pairs: list[tuple[str, str]]) -> float:
    own, theirs = (Counter(pair[side] for pair in pairs) for side in (0, 1))
    by_chance = sum(times * theirs[class_] for class_, times in own.items())
    agreed = len(pairs) * sum(one == other for one, other in pairs)
    return (agreed - by_chance) / max(len(pairs) ** 2 - by_chance, 1)
