"""The reading: what was decided about a project's labels before they were counted.

It is stored with the counts, so a new field needs a default that is right for earlier runs.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from labelscore.models.corrections import Outcome
from labelscore.models.header import Header, Question
from labelscore.models.options import Options

# A first row and the one after the last, counted in the order of the file.
RowRange = tuple[int, int]


class Blanks(Struct, frozen=True):
    """What the blanks of one of a table's questions mean. Any other blank is no answer."""

    # Whether the empty answer is a class. If not, the reviewer's blanks are unreviewed rows.
    is_optional: bool = False
    # Texts, such as NA, that stand for a blank.
    marks: list[str] = []
    # The rows that nobody reached.
    unreached: list[RowRange] = []
    # The rows that the reviewer did not reach, although the labelers did.
    unreviewed: list[RowRange] = []
    # The people whose every blank is a row that they were not assigned.
    sharing: list[str] = []
    # For other people, the rows that they were not assigned.
    unassigned: dict[str, list[RowRange]] = {}

    def within(self, first: int, rows: int) -> "Blanks":
        """The same for a piece of the table that has so many rows from `first` on."""
        unassigned = {id_: ranges_within(own, first, rows) for id_, own in self.unassigned.items()}
        return replace(
            self,
            unreached=ranges_within(self.unreached, first, rows),
            unreviewed=ranges_within(self.unreviewed, first, rows),
            unassigned={id_: own for id_, own in unassigned.items() if own},
        )


def ranges_within(ranges: Iterable[RowRange], first: int, rows: int) -> list[RowRange]:
    """What lies of these ranges in so many rows from `first` on, counted from that row."""
    cut = ((max(start - first, 0), min(end - first, rows)) for start, end in ranges)
    return [(start, end) for start, end in cut if start < end]


class PlacedCorrection(Struct, frozen=True, array_like=True):
    """A correction that has found its place: a row, or a stretch of a document's text."""

    is_span: bool
    # The ids of the question or label set, and of the document.
    target: str
    document: str
    # For a row, both are its index in its document.
    start: int
    end: int
    # The label as a block holds it. For spans, it is the set of the classes at this place.
    value: str
    outcome: Outcome
    # Whether it is a second look at a label that an earlier correction gave.
    is_revision: bool = False

    @property
    def is_first_review(self) -> bool:
        """Whether it gave a row its first ground truth, which may be doubted like any other."""
        return self.outcome == "added" and not (self.is_span or self.is_revision)

    @property
    def key(self) -> tuple[bool, str, str, int, int]:
        """What two corrections of one label have in common."""
        return self.is_span, self.target, self.document, self.start, self.end


class Reading(Struct, frozen=True):
    """What the data decided. Which class an answer stands for is kept with each target's counts."""

    # The questions of a table whose cells are ratings, and those whose cells have a separator.
    ratings: list[str] = []
    separators: dict[str, str] = {}
    blanks: dict[str, Blanks] = {}
    # The labelers that an agent's event reported, each with their own options as JSON.
    agents: dict[str, str] = {}
    # True of a run that was stored in format 1 or 2, for which nothing was decided.
    as_written: bool = False
    # They are applied last, so they have no part in any of the decisions above.
    corrections: list[PlacedCorrection] = []
    # False of a run that was stored before numbers were ever taken for probabilities.
    reads_probabilities: bool = False

    def with_agents(self, agents: Mapping[str, Options]) -> "Reading":
        """The reading with these agents too, and the options that act on their labels alone."""
        added = {id_: own.model_dump_json(exclude_defaults=True) for id_, own in agents.items()}
        return replace(self, agents=self.agents | added)

    def within(self, first: int, rows: int) -> "Reading":
        """The same for a piece of a table that has so many rows from `first` on."""
        blanks = {id_: own.within(first, rows) for id_, own in self.blanks.items()}
        return replace(self, blanks=blanks)

    def own_options(self) -> dict[str, Options]:
        """Each agent's own options."""
        return {id_: Options.model_validate_json(own) for id_, own in self.agents.items()}

    def applied_to(self, header: Header) -> Header:
        """The header with each question of the kind that its cells showed."""

        def of_its_kind(question: Question) -> Question:
            if question.id in self.ratings:
                return question.model_copy(update={"type": "rating"})
            if question.id in self.separators:
                return question.model_copy(update={"multiple": True})
            return question

        if not (self.ratings or self.separators):
            return header
        return header.model_copy(update={"questions": list(map(of_its_kind, header.questions))})

    def has_empty_class(self, question: Question) -> bool:
        """Whether leaving the question empty is an answer like any other."""
        if question.id in self.blanks:
            return self.blanks[question.id].is_optional
        return self.as_written or not question.required


class BlankRows(NamedTuple):
    """How many rows were left wholly blank, out of how many. Those of blocks add up."""

    by_reviewer: int = 0
    reviewed: int = 0
    by_labelers: int = 0
    labeled: int = 0
