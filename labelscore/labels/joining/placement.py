"""Records for predictions that ids and positions alone cannot place, such as quoted spans."""

from itertools import chain
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from labelscore.models.documents import Version

# Quotes that are not in their text are put here, past the end of any text.
NOWHERE = 2**30 + 2**29


class Quote(Struct, array_like=True):
    """The words of a span, as a language model or a pipeline gives them."""

    text: str
    label: str
    confidence: float | None = None
    # The span's start and end, if it came with them. Its words then only check these.
    position: tuple[int, int] | None = None


# By label set.
Quotes = dict[str, list[Quote]]
# The index of a span in its list, and the start and end of its words.
Move = tuple[int, int, int]


class Misplaced(Struct, array_like=True):
    """A span whose own words are elsewhere in its text than its positions say."""

    # None for the reviewer.
    labeler: str | None
    label_set: str
    # Its place among that labeler's spans of the label set in this document.
    index: int
    # Where its words are.
    start: int
    end: int


class QuotingVersion(Version):
    """A version with spans that quote their words."""

    # These wait for the project's text.
    quotes: Quotes = field(default_factory=dict)
    # By label set, what `find_misplaced` found where the text was at hand.
    moves: dict[str, list[Move]] = field(default_factory=dict)


class Placement(Struct):
    """What a block of predictions needs, besides its labels, to be joined to a project."""

    # Those that are "placed" have the project's own ids and positions already.
    by: Literal["id", "text", "order", "placed"] = "id"
    # By the index of their document. None if some were removed with the text, for storing.
    quotes: dict[int, Quotes] | None = {}
    # By label set, the first tokens of sentences whose tag would continue the span before it.
    continued: dict[str, list[int]] = {}
    # The label set that may be a copy of the ground truth, as in conlleval's input.
    copied: str | None = None
    # They came with texts, and no text of the project's was at hand to compare those with.
    unchecked_texts: bool = False
    # They are ground truth with ids and a column `reviewer`, as a filled-in sample has.
    is_review: bool = False

    @property
    def needs_whole_project(self) -> bool:
        """Whether they can only be placed with every item of the project in view."""
        return self.by in ("text", "order") or self.quotes != {}

    @property
    def has_unplaced_quotes(self) -> bool:
        """Whether some spans have no positions yet."""
        if self.quotes is None:
            return True
        lists = (quotes for document in self.quotes.values() for quotes in document.values())
        return any(quote.position is None for quote in chain.from_iterable(lists))

    def without_text(self) -> "Placement":
        """The same without the quotes, which are pieces of the text."""
        return replace(self, quotes=None if self.has_unplaced_quotes else {})
