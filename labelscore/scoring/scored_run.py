"""One run's counts and labels, from which every view of it is made."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from labelscore.errors import InputError, printable
from labelscore.labels.arrays import Ints, starts_of
from labelscore.labels.block import Block
from labelscore.models.header import Header, Skipped
from labelscore.models.options import Options
from labelscore.models.results import Filters, MetadataField, Named, Result, Run
from labelscore.scoring.checks import check_positive
from labelscore.scoring.counts import Counts
from labelscore.scoring.history import History
from labelscore.scoring.kinds import targets_of
from labelscore.scoring.kinds.rows import RowTarget
from labelscore.scoring.pairs import RowPairs
from labelscore.scoring.reading.models import find_models, models_of, require_named
from labelscore.scoring.result_fields import as_json, as_result, score_fields, slice_fields
from labelscore.scoring.run_labels import BlockAnswers, BlockLabels, BlockPairs, RunLabels
from labelscore.scoring.sections import Fields, TalliedTotals, class_fields, main_metric_of
from labelscore.scoring.selection import Selection, Selector
from labelscore.scoring.targets import Target
from labelscore.scoring.totals import add_up

# How many different `where` filters a run keeps the counts of.
_RECOUNTS_KEPT = 4


@dataclass(frozen=True)
class ScoredRun:
    """A counted project. Scores come from its counts, and only `by` and `where` load labels."""

    project: Named
    run: Run
    header: Header
    counts: Counts
    # Gives a block by its index, as `Scorer.join` makes it.
    load_block: Callable[[int], Block]
    # Runs with the same one were read from the same source. None if that is not known.
    labels_id: int | None = None
    # The versions of its models, if it is a stored project's.
    history: History | None = None
    # Gives the pieces of a large table's one block, if it was counted in them.
    load_pieces: Callable[[], Iterator[Block]] | None = None
    # What analyses have gathered from those pieces, so that the next need not read them again.
    gathered: dict[object, Any] = field(default_factory=dict, compare=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the run with all its labels, since their source may be closed or elsewhere."""
        blocks = [self.load_block(index) for index in range(len(self.counts.block_sizes))]
        own = (self.project, self.run, self.header, self.counts)
        return ScoredRun, (*own, blocks.__getitem__, self.labels_id)

    @cached_property
    def targets(self) -> list[Target]:
        """The questions and label sets, in the order of the counts' matrices."""
        targets = targets_of(self.header, self.run.options, self.counts.reading)
        # A run that was stored in format 1 counted only the first of them.
        return targets[: len(self.counts.matrices)]

    @cached_property
    def selector(self) -> Selector:
        """What turns filters into a selection."""
        recount = lru_cache(_RECOUNTS_KEPT)(self._labels.count_where)
        return Selector(self.counts, self.targets, self.skipped, recount)

    @cached_property
    def skipped(self) -> list[Skipped]:
        """The questions and columns that have no scores, each with the reason."""
        faults = {
            target.id: matrix.fault
            for target, matrix in zip(self.targets, self.counts.matrices, strict=True)
        }
        questions = []
        for question in self.header.questions:
            if question.section is None:
                reason = question.why_skipped
            else:
                fault = faults.get(question.id, "this run is from before its kind was scored.")
                reason = fault and f"It could not be scored: {fault}"
            if reason:
                name = question.name or question.id
                questions.append(Skipped(id=question.id, name=name, reason=reason))
        return questions + self.header.skipped

    @property
    def has_reviewer(self) -> bool:
        """Whether any document has ground truth. Without it there is only agreement."""
        return self.counts.has_reviewer

    @cached_property
    def models(self) -> set[str]:
        """The ids of the labelers that are models. All the others are people."""
        return models_of(self.counts, self.run.options)

    def with_roles(self, model: Sequence[str], person: Sequence[str]) -> "ScoredRun":
        """The same run, seen with these labelers as models and as people. No score changes."""
        if not model and not person:
            return self
        named = Options(model=list(model), person=list(person))
        require_named(self.counts.labelers, named)
        models = find_models(self.counts.labelers, self.models, named)
        if self.run.options.majority and models != self.models:
            raise InputError("That changes who votes. Score the project again with this option.")
        roles = {"model": sorted(models), "person": sorted(self.counts.labelers.keys() - models)}
        options = self.run.options.model_copy(update=roles)
        return replace(self, run=self.run.model_copy(update={"options": options}))

    def with_positive(self, positive: str | None) -> "ScoredRun":
        """The same run, seen with this class as the positive one. The counts do not change."""
        if positive is None:
            return self
        options = self.run.options.model_copy(update={"positive": positive})
        seen = replace(self, run=self.run.model_copy(update={"options": options}))
        if history := self.history:
            # Earlier versions are held to the same class.
            with_class = history._replace(
                load=lambda some: history.load(some).with_positive(positive)
            )
            seen = replace(seen, history=with_class)
        check_positive(seen.counts, seen.targets, options)
        return seen

    @property
    def metadata_fields(self) -> list[MetadataField]:
        """The fields that `by` and `Filters.where` can name. No label is loaded."""
        return self.selector.fields.listed

    def result(self, filters: Filters | None = None, *, by: Sequence[str] = ()) -> Result:
        """The scores under some filters, and for each value of the metadata fields in `by`."""
        return as_result(self._fields(filters, by))

    def result_json(self, filters: Filters | None = None, *, by: Sequence[str] = ()) -> bytes:
        """The same as JSON, without a model object for each document and cell on the way."""
        return as_json(self._fields(filters, by))

    def summary(self) -> Fields:
        """The unfiltered scores as plain dictionaries, with `class_scores` and with no cells.

        Each labeler has a `gap` too: their main score less the others', on the items they share.
        `main_metric` is always one of `scores`, even where there is no confusion matrix.
        """
        selection = self.selector.select(Filters())
        pooled = [index for index in selection.targets if self.targets[index].in_headline]
        main = {"main_metric": main_metric_of(self.targets, self.counts, pooled)}
        return score_fields(self._labels, selection, self.models, details=False) | main

    def main_metric(self, selection: Selection) -> str:
        """Name the main score of the questions and label sets that a selection's verdicts cover."""
        return main_metric_of(self.targets, self.counts, selection.matrices)

    def class_scores(self, filters: Filters | None = None) -> Iterator[Fields]:
        """Each used class's scores in each matrix: of all labelers together, then of each."""
        totals, _ = add_up(self.targets, self.selector.select(filters or Filters()))
        return class_fields(TalliedTotals(self.targets, self.counts, totals))

    def pairs(self, selection: Selection, options: Options | None = None) -> Iterator[BlockPairs]:
        """The pairs behind the counts, a block at a time. `options` may have another `match`."""
        targets = targets_of(self.header, options, self.counts.reading) if options else self.targets
        return self._labels.pairs(selection, targets)

    def labels(self, selection: Selection) -> Iterator[BlockLabels]:
        """Every version's labels, a block at a time, also where there is no reviewer."""
        return self._labels.labels(selection)

    def answers(
        self, selection: Selection, questions: Mapping[int, RowTarget]
    ) -> Iterator[BlockAnswers]:
        """Every answer to these questions, reviewed or not, in the blocks of selected documents."""
        return self._labels.answers(selection, questions)

    def answers_in_pieces(
        self, selection: Selection, questions: Mapping[int, RowTarget]
    ) -> Iterator[BlockAnswers]:
        """The same for each of a large table's pieces, whichever documents are selected."""
        return self._labels.answers_in_pieces(selection.where, questions)

    def metadata(self, part: BlockPairs, field: str) -> Ints:
        """Each pair's value in a field: 0 for none, else 1 plus its place in the field's values."""
        slices = self.selector.fields.slices(part.block, field)
        document = part.document - part.first_document
        if isinstance(part.pairs, RowPairs):
            codes = slices.rows[starts_of(part.block.rows)[document] + part.pairs.row]
        else:
            codes = slices.documents[document]
        return np.asarray(codes, np.int64)

    @cached_property
    def _labels(self) -> RunLabels:
        return RunLabels(self.targets, self.counts, self.load_block, self.load_pieces)

    def _fields(self, filters: Filters | None, by: Sequence[str]) -> Fields:
        selection = self.selector.select(filters or Filters())
        fields = score_fields(self._labels, selection, self.models, details=True) | {
            "project": self.project,
            "run": self.run,
            "filters": selection.filters,
            "main_metric": self.main_metric(selection),
            "skipped": self.skipped,
            "warnings": self.counts.warnings.for_result(),
            "reading": self.counts.warnings.reading(),
            "notes": list(map(printable, self.counts.warnings.reading_lines())),
        }
        if by:
            fields["by_slice"] = slice_fields(
                self._labels,
                selection,
                self.models,
                fields=self.selector.fields,
                by=by,
                batches=self.header.batches,
            )
        return {name: fields[name] for name in Result.model_fields if name in fields}
