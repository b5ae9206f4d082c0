"""Checking corrections against a project: their questions, classes and items, and each other."""

from collections.abc import Callable, Collection, Container, Iterator, Set
from functools import cache
from typing import NamedTuple

import numpy as np

from labelscore.errors import InputError, errors_within, quote, quote_some
from labelscore.labels.answer_sets import join_answers, split_answers
from labelscore.labels.block import Block
from labelscore.labels.names import Names
from labelscore.models.corrections import Correction, Line, Lines, Outcome
from labelscore.models.options import Options
from labelscore.scoring.corrections.classes import KnownLabels
from labelscore.scoring.corrections.finding import Found, ItemFinder, Wanted
from labelscore.scoring.corrections.item_names import ItemNames
from labelscore.scoring.counts import Counts
from labelscore.scoring.layout import BlockLayout
from labelscore.scoring.reading.models import models_of
from labelscore.scoring.reading.record import PlacedCorrection
from labelscore.scoring.span_votes import vote_on_spans
from labelscore.scoring.targets import Target

# Tells the places of corrections apart: whether it is a span, the target, document, start and end.
Key = tuple[bool, str, str, int, int]


class Resolved(NamedTuple):
    """A correction of one row, or of one place in a text, that fits the project."""

    placed: PlacedCorrection
    id: str
    item: Found
    # The names of the label without corrections, and with this one. None is the empty label.
    old: str | None
    new: str | None


class _Asked(NamedTuple):
    """What a line says of one item. A span with other edges is two of these."""

    line: Line
    wanted: Wanted
    label: str


class Resolver:
    """Checks corrections against a project that has been counted without any."""

    def __init__(
        self,
        counts: Counts,
        targets: list[Target],
        options: Options,
        load_block: Callable[[int], Block],
        stored_id: Callable[[str], str] = str,
    ) -> None:
        """`stored_id` gives the form in which an id is kept, if that may be another."""
        self.counts, self._options = counts, options
        self.finder = ItemFinder(counts, options, load_block)
        matrices = dict(zip(targets, counts.matrices, strict=False))
        self.targets = [target for target, matrix in matrices.items() if not matrix.fault]
        self.labels = cache(lambda target: KnownLabels(target, matrices[target]))
        self._names = ItemNames(counts, self.finder, stored_id)

    def resolve(self, given: Lines, earlier: Collection[Key] = ()) -> list[Resolved]:
        """Find the item and the label of each correction. Lines that agree count once.

        `earlier` are the places of the corrections that are in force already.

        Raises:
            InputError: A line does not fit the project or another line. The message names it.
        """
        with errors_within(given.name):
            asked: list[_Asked] = []
            for line in given.lines:
                with errors_within(line.where):
                    asked += self._read(line)
            resolved: dict[Key, tuple[Line, Resolved]] = {}
            found = self._names.find([(one.line.where, one.wanted) for one in asked])
            for one, (wanted, item) in zip(asked, found, strict=True):
                with errors_within(one.line.where):
                    label = self._final_label(one, item, earlier)
                if label is not None:
                    new = self.resolved(wanted, item, label)
                    first = resolved.setdefault(new.placed.key, (one.line, new))
                    self._refuse_conflict(one.wanted.target, first, (one.line, new))
            self._refuse_partial_reviews(resolved.values(), earlier)
            self._refuse_undecided_spans(resolved, earlier)
        return [one for _, one in resolved.values()]

    def resolved(self, wanted: Wanted, item: Found, label: str) -> Resolved:
        """Set a label against the one that an item has."""
        target, labels = wanted.target, self.labels(wanted.target)
        is_span = target.unit == "document"
        has_label = bool(item.label) or (item.label == "" and target.empty_is_class)
        outcome: Outcome = "changed"
        if not (has_label or (is_span and item.is_reviewed and not label)):
            outcome = "added" if label or target.empty_is_class or is_span else "confirmed"
        elif labels.are_same(item.label or "", label):
            # The source's own spelling stays, which a map may merge with others.
            outcome, label = "confirmed", item.label or ""
        elif not label and not target.empty_is_class:
            outcome = "removed"
        place = is_span, target.id, item.document, item.start, item.end
        names = labels.name(item.label or ""), labels.name(label)
        return Resolved(PlacedCorrection(*place, label, outcome), wanted.id, item, *names)

    def _read(self, line: Line) -> list[_Asked]:
        correction = line.correction
        target = self._target(correction)
        label = self.labels(target).label(correction.answer)
        if target.unit == "row":
            if not (label or line.is_copy or target.empty_is_class or target.section == "ratings"):
                raise InputError(
                    f"{target} has no empty answer. Give a class or, in a table whose blanks are "
                    "answers, --blank empty."
                )
            document = self._names.document(correction.document)
            return [_Asked(line, Wanted(target, document, correction.id), label)]
        if correction.start is None and (label or correction.truth_start is not None):
            raise InputError("a span needs its 'start' and its 'end'.")
        document = self._names.document(correction.id)
        if document is None:
            raise InputError(f"Unknown document {quote(correction.id)}.")
        new = Wanted(target, document, document, correction.start or 0, correction.end or 0)
        old = new._replace(start=correction.truth_start, end=correction.truth_end)
        if old.start is None or old == new:
            return [_Asked(line, new, label)]
        return [_Asked(line, old, ""), *([_Asked(line, new, label)] if label else [])]

    def _shown(self, line: Line, target: Target) -> str | None:
        """The reviewer's label that a file showed, if it says so and that class still exists."""
        try:
            return None if line.shown is None else self.labels(target).label(line.shown)
        except InputError:
            return None

    def _target(self, correction: Correction) -> Target:
        unit = "row" if correction.start is None else "document"
        fitting = [one for one in self.targets if one.unit == unit]
        if correction.question is None:
            if len(fitting or self.targets) == 1 and (fitting or unit == "row"):
                return (fitting or self.targets)[0]
            if len(fitting or self.targets) > 1 and (fitting or unit == "row"):
                raise InputError(
                    f"it may be about {quote_some(one.name for one in fitting or self.targets)}. "
                    "Say which in a column 'question'."
                )
            raise InputError("the project has no labels of this kind.")
        # A question and a label set may have one name.
        for some in (fitting, self.targets):
            names = Names("question or label set", [t.id for t in some], (t.name for t in some))
            if (index := names.find(correction.question)) is not None:
                if some[index].unit == "row" and unit != "row":
                    raise InputError(f"{some[index]} has no spans. Leave 'start' and 'end' blank.")
                return some[index]
        return self.targets[names.require(correction.question)]

    def _final_label(self, asked: _Asked, item: Found, earlier: Collection[Key]) -> str | None:
        """The label that the item is to have, or None if the line turns out to say nothing."""
        line, target, label = asked.line, asked.wanted.target, asked.label
        labels, had = self.labels(target), item.label or ""
        if line.is_copy and labels.are_same(label, had):
            return None
        key = target.unit == "document", target.id, item.document, item.start, item.end
        if target.unit == "row":
            return label
        place = f"{item.start}-{item.end}"
        if item.length is not None and item.end > item.length:
            raise InputError(f"the span {place} ends after the text, which ends at {item.length}.")
        if item.start == item.end:
            if had:
                raise InputError("the reviewer has spans here. Give the 'start' and 'end' of one.")
            return label
        is_moved_away = asked.wanted.start == line.correction.truth_start and not label
        if is_moved_away and line.shown and line.correction.answer and not (had or key in earlier):
            raise InputError(
                f"the reviewer no longer has a span at {place}. If it has been moved already, "
                "remove the line."
            )
        if not (label or item.is_marked or key in earlier):
            raise InputError(f"nobody has a span at {place}, so none can be removed there.")
        return self._among_stacked(asked, had, place)

    def _among_stacked(self, asked: _Asked, had: str, place: str) -> str:
        """Of spans that are stacked at one place, a line is about the one that it showed."""
        line, target, label = asked.line, asked.wanted.target, asked.label
        labels = self.labels(target)
        stacked = split_answers(had)
        if (shown := self._shown(line, target)) == "" and not label:
            return had
        if len(stacked) < 2 or len(split_answers(label)) > 1:
            return label
        meant = split_answers(shown or label)
        others = [one for one in stacked if not any(labels.are_same(one, it) for it in meant)]
        if line.overwrites or (len(others) == len(stacked) and label):
            raise InputError(
                f"the reviewer has {len(stacked)} spans at {place}. List the classes that are to "
                "be there, or remove them all with (empty), under 'correction'."
            )
        return join_answers([*others, label]) if shown or label else ""

    def _refuse_conflict(
        self, target: Target, first: tuple[Line, Resolved], second: tuple[Line, Resolved]
    ) -> None:
        (line, one), (other_line, other) = first, second
        if self.labels(target).are_same(one.placed.value, other.placed.value):
            return
        item = f"id {quote(one.id)}"
        if one.placed.is_span:
            item = f"the span {one.item.start}-{one.item.end} of {quote(one.id)}"
        who = f"{line.where} and {other_line.where} give"
        if line.where == other_line.where:
            who = f"{line.where} gives"
        labels = " and ".join(quote(each.new or "(empty)") for each in (one, other))
        raise InputError(f"{who} {item} two labels, {labels}. Keep one.")

    def _refuse_partial_reviews(
        self, resolved: Collection[tuple[Line, Resolved]], earlier: Collection[Key]
    ) -> None:
        keys = [*earlier, *(one.placed.key for _, one in resolved)]
        lacking = self.unmentioned_label_sets(keys)
        for line, one in resolved:
            if not one.item.is_reviewed and (label_set := lacking.get(one.item.document)):
                raise InputError(
                    f"{line.where}: document {quote(one.item.document)} is not reviewed, and this "
                    f"would make it count as having no span of {quote(label_set.name)}. Add its "
                    "spans, or a line for that label set with the answer (empty)."
                )

    def _refuse_undecided_spans(
        self, resolved: dict[Key, tuple[Line, Resolved]], earlier: Collection[Key]
    ) -> None:
        """A first correction makes a document reviewed, so it must leave no span undecided."""
        reviewed = {document for _, _, document, *_ in earlier}
        first_lines = {
            one.item.document: line
            for line, one in reversed(resolved.values())
            if one.placed.is_span and not (one.item.is_reviewed or one.item.document in reviewed)
        }
        for document, spans in self.undecided_spans(first_lines.keys(), resolved):
            raise InputError(
                f"{first_lines[document].where}: document {quote(document)} is not reviewed, and "
                f"this would drop {spans}. Add a line for each, with its class to keep it or with "
                "(empty) to drop it."
            )

    def undecided_spans(
        self, unreviewed: Set[str], keys: Container[Key]
    ) -> Iterator[tuple[str, str]]:
        """Find the labelers' agreed spans that no correction at these `keys` is about.

        It yields some of the `unreviewed` documents that have any, each with those spans in words.
        """
        label_sets = [target for target in self.targets if target.unit == "document"]
        blocks = self.finder.blocks(unreviewed)
        for block, target in ((block, one) for block in blocks for one in label_sets):
            # A line with no positions says that the document has no other span.
            documents = {id_ for id_ in unreviewed if (True, target.id, id_, 0, 0) not in keys}
            agreed = (at for at in self._agreed_spans(block, target) if at[0] in documents)
            if undecided := sorted({at for at in agreed if (True, target.id, *at) not in keys}):
                document = undecided[0][0]
                places = quote_some(f"{a}-{b}" for id_, a, b in undecided if id_ == document)
                yield document, f"the labelers' spans of {quote(target.name)} at {places}"

    def _agreed_spans(self, block: Block, target: Target) -> Iterator[tuple[str, int, int]]:
        """Give the document, start and end of each span that `export` has as the consensus."""
        models, active = models_of(self.counts, self._options), self.counts.active
        # The reviewer indexes the last entry.
        roles = [*((id_ in active, id_ in models) for id_ in block.labelers), (False, False)]
        is_active, is_model = np.array(roles)[block.version_labeler].T
        had = is_active & block.was_given(target.id)
        labels = target.labels(BlockLayout(block))
        own = had[labels.version]
        version, start, end = labels.version[own], labels.start[own], labels.end[own]
        spans = block.version_document[version], start, end, labels.classes[own]
        voters = block.version_document[had], is_model[had]
        votes = vote_on_spans(spans, is_model[version], *voters, len(block.documents))
        for at in votes.span[votes.is_agreed]:
            yield block.documents[spans[0][at]], int(start[at]), int(end[at])

    def unmentioned_label_sets(self, keys: Collection[Key]) -> dict[str, Target]:
        """For each document of these corrections, a label set that none of them is about."""
        mentioned = {(target, document) for is_span, target, document, *_ in keys if is_span}
        return {
            document: target
            for target in self.targets
            if target.unit == "document"
            for _, _, document, *_ in keys
            if (target.id, document) not in mentioned
        }
