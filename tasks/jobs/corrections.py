"""Corrections in a new run: finding the stored ones their items again, and adding a job's own."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from labelscore.errors import InputError, quote
from labelscore.labels.block import Block
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.labels.warnings import WarningKind
from labelscore.models.corrections import Lines, Outcome
from labelscore.report.wording import counted
from labelscore.scoring.corrections.counting import Corrector, summarise
from labelscore.scoring.corrections.finding import Found, Wanted
from labelscore.scoring.corrections.resolving import Key, Resolved
from labelscore.scoring.counts import Counts
from labelscore.scoring.scorer import Scorer
from schemas.corrections import CorrectionState
from tasks.jobs.context import JobContext
from tasks.jobs.fingerprints import Fingerprints
from tasks.jobs.reading import fetching
from tasks.store.corrections import KeptCorrection
from tasks.store.snapshots import Assignment
from tasks.store.text_ids import kept_id

OVERRULED = WarningKind(
    "correction_overruled",
    "Corrections that no longer hold, since the source has changed that same label: {count} "
    "({examples}). The source's newer label is used.",
)
ITEM_GONE = WarningKind(
    "corrected_item_gone",
    "Corrections that are not applied, since their item has gone or is no longer the same: "
    "{count} ({examples}).",
)


class Edits(NamedTuple):
    """What one job asks of the project's corrections."""

    job_id: int = 0
    made_at: float = 0
    added: Lines | None = None
    withdrawn: Collection[int] | Literal["all"] = ()


class Corrected(NamedTuple):
    """A project's counts with its corrections applied, and what is to be stored of those."""

    counts: Counts
    # The new corrections, and the stored ones that have changed.
    changed: Sequence[KeptCorrection] = ()
    # What the job's own edits did.
    note: str | None = None


def read_edits(context: JobContext, job: Assignment) -> Edits:
    """Read the corrections that a job's event brings, and note those that it withdraws."""
    added = None
    if job.corrections:
        # A worker that reads no table need not load Arrow.
        from labelscore.sources.corrections import load_corrections

        with fetching(context) as fetcher, context.timing("fetch"):
            added = load_corrections(job.corrections, job.event.options, fetcher)
    # A date in the future is taken for a mistake.
    made_at = min(job.order.occurred_at, job.arrived_at)
    return Edits(job.order.job_id, made_at, added, getattr(job.event, "withdraw", ()))


def merge_with_corrections(
    scorer: Scorer,
    blocks: Sequence[Counts],
    read_block: Callable[[int], Block],
    *,
    stored: Sequence[KeptCorrection] = (),
    edits: Edits | None = None,
    is_new_source: bool = False,
) -> Corrected:
    """Merge the blocks' counts, with the project's corrections and the job's edits to those."""
    edits = edits or Edits()
    if not (stored or edits.added or edits.withdrawn):
        return Corrected(scorer.merge(blocks))
    corrector = Corrector(scorer, blocks, read_block, kept_id)
    book = _Book(corrector, scorer, stored, Fingerprints(blocks, read_block))
    notes = []
    if edits.withdrawn:
        notes.append(f"Withdrew {counted(book.withdraw(edits.withdrawn), 'correction')}.")
    book.place_stored(is_new_source=is_new_source)
    if edits.added:
        added = corrector.resolver.resolve(edits.added, book.applied)
        notes.append(summarise([book.add(one, edits) for one in added]))
    book.refuse_partial_withdrawal()
    placed = [one.placed for _, one in book.applied.values()]
    counts = corrector.merge(placed) if placed else corrector.uncorrected
    for kind, state in ((OVERRULED, "overruled"), (ITEM_GONE, "item_gone")):
        ids = [one.item_id for one in book.rows if one.state == state]
        counts.warnings.add(kind, len(ids), examples=ids)
    changed = [one for at, one in enumerate(book.rows) if not one.number or one != stored[at]]
    return Corrected(counts, changed, " ".join(notes) or None)


class _Book:
    """The project's corrections, as one run leaves them."""

    def __init__(
        self,
        corrector: Corrector,
        scorer: Scorer,
        stored: Sequence[KeptCorrection],
        fingerprints: Fingerprints,
    ) -> None:
        self._fingerprints = fingerprints
        self._resolver = corrector.resolver
        self._batches = scorer.header.batches
        self._documents = set(corrector.resolver.counts.documents)
        self._is_vote = scorer.options.majority
        self.rows = list(stored)
        # For each label that is corrected: the index of its row, and the correction in its place.
        self.applied: dict[Key, tuple[int, Resolved]] = {}

    def withdraw(self, numbers: Collection[int] | Literal["all"]) -> int:
        """Withdraw those of these corrections that still stand, and count them."""
        wanted = {one.number for one in self.rows} if numbers == "all" else set(numbers)
        chosen = [at for at, one in enumerate(self.rows) if one.number in wanted]
        for at in chosen:
            self._set(at, "withdrawn")
        return len(chosen)

    def refuse_partial_withdrawal(self) -> None:
        """Keep a document whose only review is its corrections from losing a span unasked."""
        touched = {one.document for one in self.rows if one.state == "withdrawn"}
        items = (one.item for _, one in self.applied.values() if one.placed.is_span)
        unreviewed = touched & {item.document for item in items if not item.is_reviewed}
        for document, spans in self._resolver.undecided_spans(unreviewed, self.applied):
            raise InputError(
                f"Corrections are the only review of document {quote(document)}, so this would "
                f"drop {spans}. Withdraw all of that document's corrections, or correct those "
                "spans again."
            )

    def place_stored(self, *, is_new_source: bool) -> None:
        """Apply each stored correction whose item is still there, unless its label has changed."""
        standing = [at for at, one in enumerate(self.rows) if one.state != "withdrawn"]
        sought = [(at, wanted) for at in standing if (wanted := self._wanted(self.rows[at]))]
        # The rows of a stored source stay in place, even if its batches get other predictions.
        unmoved = {at for at in standing if not is_new_source and self.rows[at].state == "applied"}
        for at in standing:
            self._set(at, "item_gone")
        found = self._resolver.finder.find([wanted for _, wanted in sought])
        for (at, wanted), items in zip(sought, found, strict=True):
            row = self.rows[at]
            if len(items) != 1 or not _is_same_batch(row, wanted, items[0]):
                continue
            [item] = items
            is_span = row.span_start is not None
            fingerprint = self._fingerprints.of(item, row.question, is_span=is_span)
            if fingerprint != row.fingerprint and at not in unmoved:
                continue
            row = self.rows[at] = row._replace(fingerprint=fingerprint)
            if is_new_source and self._is_overruled(row, wanted, item):
                self._set(at, "overruled")
                continue
            if not self._is_vote and (item.label is not None or row.source_label is None):
                self.rows[at] = row._replace(source_label=item.label or "")
            self._apply(at, self._resolver.resolved(wanted, item, row.label))
        # In a document that has no reviewer, they would make all its spans count as wrong.
        lacking = self._resolver.unmentioned_label_sets(self.applied)
        for key, (at, one) in list(self.applied.items()):
            if not one.item.is_reviewed and one.item.document in lacking:
                self._set(at, "item_gone")
                del self.applied[key]

    def add(self, one: Resolved, edits: Edits) -> Outcome:
        """Add one of a job's corrections, and say what it does."""
        placed, item = one.placed, one.item
        row = KeptCorrection(
            number=0,
            job_id=edits.job_id,
            created_at=edits.made_at,
            state="applied",
            question=placed.target,
            document=placed.document,
            item_id=one.id,
            batch=item.batch,
            span_start=placed.start if placed.is_span else None,
            span_end=placed.end if placed.is_span else None,
            fingerprint=self._fingerprints.of(item, placed.target, is_span=placed.is_span),
            label=placed.value,
            source_label=None if self._is_vote else item.label or "",
            old_name=one.old,
            new_name=one.new,
            outcome=placed.outcome,
        )
        if earlier := self.applied.get(placed.key):
            at, kept = earlier[0], self.rows[earlier[0]]
            # A sample that is sent again, with more of it filled in, is still the first review.
            if not (edits.added and edits.added.is_review):
                row = row._replace(old_name=earlier[1].new, outcome=_outcome(earlier[1], one))
            # To confirm a first review is a decision of its own. Any other repeat keeps its number.
            if one.new == earlier[1].new and (kept.outcome != "added" or row.outcome == "added"):
                self.rows[at] = kept._replace(created_at=max(kept.created_at, edits.made_at))
                return "confirmed"
        self.rows.append(row)
        self._apply(len(self.rows) - 1, one)
        return row.outcome

    def _apply(self, at: int, resolved: Resolved) -> None:
        """Apply a correction. Of two for one label, the one that was made later holds."""
        key = resolved.placed.key
        if key in self.applied:
            rival = self.applied[key][0]
            is_older = self.rows[at].created_at < self.rows[rival].created_at
            self._set(at if is_older else rival, "replaced")
            if is_older:
                return
        self._set(at, "applied")
        placed = replace(resolved.placed, is_revision=self.rows[at].outcome != "added")
        self.applied[key] = at, resolved._replace(placed=placed)

    def _set(self, at: int, state: CorrectionState) -> None:
        self.rows[at] = self.rows[at]._replace(state=state)

    def _is_overruled(self, row: KeptCorrection, wanted: Wanted, item: Found) -> bool:
        """Whether the source now has a third label. One that it has merely lost is no decision."""
        target = wanted.target
        is_blank = item.label == "" and target.unit == "row" and not target.empty_is_class
        if self._is_vote or row.source_label is None or item.label is None or is_blank:
            return False
        labels = self._resolver.labels(target)
        return not any(labels.are_same(item.label, one) for one in (row.source_label, row.label))

    def _wanted(self, row: KeptCorrection) -> Wanted | None:
        """What to look for, unless the correction's question or document has gone."""
        unit = "row" if row.span_start is None else "document"
        targets = (one for one in self._resolver.targets if one.unit == unit)
        target = next((one for one in targets if one.id == row.question), None)
        document = next((one for one in self._names_of(row) if one in self._documents), None)
        if target is None or document is None:
            return None
        id_ = document if row.item_id == row.document else row.item_id
        return Wanted(target, document, id_, row.span_start, row.span_end)

    def _names_of(self, row: KeptCorrection) -> Iterator[str]:
        """The ids that its document may have now. Once ids recur, they begin with the batch."""
        yield row.document
        if batch := row.batch or next(iter(self._batches), None):
            yield batch if row.document == MADE_UP_DOCUMENT else f"{batch}/{row.document}"
            yield (
                MADE_UP_DOCUMENT
                if row.document == batch
                else row.document.removeprefix(f"{batch}/")
            )


def _outcome(earlier: Resolved, later: Resolved) -> Outcome:
    """What a correction does to the label that an earlier one gave."""
    if later.new == earlier.new:
        return "confirmed"
    if later.placed.is_span and None in (earlier.new, later.new):
        return "added" if later.new else "removed"
    return "changed"


def _is_same_batch(row: KeptCorrection, wanted: Wanted, item: Found) -> bool:
    """Whether a document that goes by another id now is still of the correction's batch."""
    return wanted.document == row.document or not row.batch or item.batch == row.batch
