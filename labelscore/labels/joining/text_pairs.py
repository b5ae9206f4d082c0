"""Whether the items that a join pairs are the same items, as far as their texts tell."""

import re
from typing import NamedTuple

from labelscore.labels.arrays import Ints
from labelscore.labels.joining.lookup import NOT_FOUND, TextColumn, differing_rows

# Up to this share of the texts, those that differ were edited.
_FEW = 0.1
# How many differing texts are looked at closely, and how much of each.
_SAMPLED_TEXTS = 200
_COMPARED_LENGTH = 2000
_NO_LETTERS = re.compile(r"[\W_]+")


class TextPairs(NamedTuple):
    """The project's texts, each paired with a predicted one or with none."""

    texts: TextColumn
    own: TextColumn
    # For each of `texts`, an index into `own` or `NOT_FOUND`.
    found: Ints

    def differing(self) -> list[int]:
        """The project's items whose predicted text is not theirs, nor a part of it."""
        return differing_rows(self.texts, self.own, self.found)

    def has_any(self) -> bool:
        """Whether any pair has a text on both sides."""
        paired = (self.found != NOT_FOUND).nonzero()[0]
        sample = paired[:: len(paired) // _SAMPLED_TEXTS | 1].tolist()
        return any(all(self.pair(item)) for item in sample)

    def pair(self, item: int) -> tuple[str, str]:
        """An item's text, and the predicted one."""
        return self.texts[item], self.own[int(self.found[item])]

    def have_changed_places(self, differing: list[int]) -> bool:
        """Whether some of these items have each other's texts."""
        pairs = list(map(self.pair, differing))
        return len({text for text, _ in pairs} & {own for _, own in pairs}) > 1

    def are_other_items(self, differing: list[int], paired: int = 0) -> bool:
        """Whether more than a few of these are other texts, and not the same ones rewritten.

        `paired` is the number of all the pairs, if only some of them are here.
        """
        pairs = [self.pair(item) for item in differing[:: len(differing) // _SAMPLED_TEXTS | 1]]
        # Texts from one template are all alike, so a pair must also be closer than another pair.
        rivals = [own for _, own in pairs[1:] + pairs[:1]]
        others = sum(
            not _is_rewritten(*pair, rival) for pair, rival in zip(pairs, rivals, strict=True)
        )
        estimate = others * len(differing) / max(len(pairs), 1)
        paired = paired or int((self.found != NOT_FOUND).sum())
        return estimate > max(1, _FEW * paired) or 0 < paired <= 2 * estimate


def _is_rewritten(text: str, own: str, rival: str) -> bool:
    likeness = _likeness(text, own)
    return likeness >= 0.5 and (likeness == 1 or rival == own or likeness > _likeness(text, rival))


def _likeness(text: str, other: str) -> float:
    """Compute the overlap coefficient of two texts' character trigrams."""
    fewer, more = sorted(map(_trigrams, (text, other)), key=len)
    return len(fewer & more) / max(len(fewer), 1)


def _trigrams(text: str) -> set[str]:
    letters = _NO_LETTERS.sub(" ", f" {text[:_COMPARED_LENGTH].casefold()} ")
    return {letters[at : at + 3] for at in range(len(letters) - 2)}
