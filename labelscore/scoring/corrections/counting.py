"""Counting a project with its corrections, once it has been counted without them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from labelscore.labels.block import Block
from labelscore.labels.warnings import Decision
from labelscore.models.corrections import Outcome
from labelscore.scoring.corrections.resolving import Resolver
from labelscore.scoring.counts import Counts
from labelscore.scoring.kinds import targets_of
from labelscore.scoring.merge import merge_counts
from labelscore.scoring.reading.record import PlacedCorrection
from labelscore.scoring.scorer import Scorer

ONLY_TRUTH = Decision(
    "corrections_only",
    "The source has no reviewer, so the corrections are the only ground truth. If a labeler is "
    "the reviewer, name them with --reviewer.",
)


class Corrector:
    """Takes the place of `Scorer.merge` in a project that has corrections."""

    def __init__(
        self,
        scorer: Scorer,
        counted: Sequence[Counts],
        read_block: Callable[[int], Block],
        stored_id: Callable[[str], str] = str,
    ) -> None:
        """`counted` has the counts that the scorer made of each block that `read_block` gives."""
        self._scorer, self._counted = scorer, counted
        # Any question about the reading is raised as it would be without corrections.
        self.uncorrected = scorer.merge(counted)
        self._read_block = lru_cache(1)(read_block)
        reading, options = counted[0].reading, scorer.options
        targets = targets_of(scorer.header, options, reading)
        load_block = lru_cache(1)(lambda index: scorer.join(self._read_block(index), reading))
        # These counts still have the questions that the reviewer has answered on no row.
        counts = merge_counts(counted, targets)
        self.resolver = Resolver(counts, targets, options, load_block, stored_id)

    def merge(self, corrections: list[PlacedCorrection]) -> Counts:
        """Count the blocks that these corrections touch again, and merge all the counts."""
        has_reviewer = self.resolver.counts.has_reviewer
        scorer = self._scorer.with_corrections(corrections)
        documents = {one.document for one in corrections}
        counted = [
            counts if documents.isdisjoint(counts.documents) else scorer.count(self._read_block(at))
            for at, counts in enumerate(self._counted)
        ]
        # The run keeps the reading of its first block.
        reading = replace(counted[0].reading, corrections=corrections)
        merged = scorer.merge([replace(counted[0], reading=reading), *counted[1:]])
        summary = summarise(one.outcome for one in corrections)
        merged.warnings.decide(Decision("corrections", summary))
        merged.warnings.decide(ONLY_TRUTH, bool(corrections) and not has_reviewer)
        return merged


def summarise(outcomes: Iterable[Outcome]) -> str:
    """Say in one sentence what some corrections did."""
    times = Counter(outcomes)
    removed = f", {times['removed']:,} removed" if times["removed"] else ""
    changed = f"{times['changed']:,} label{'' if times['changed'] == 1 else 's'} changed"
    return (
        f"Corrections: {changed}, {times['added']:,} added{removed} and "
        f"{times['confirmed']:,} confirmed."
    )
