"""One run's counts and labels, from which every view of it is made."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import Any

import msgspec
import numpy as np
from pydantic import BaseModel, TypeAdapter

from labelscore.errors import InputError, errors_within, printable
from labelscore.labels.arrays import Ints, Mask, ints, look_up, narrow, starts_of
from labelscore.labels.block import REVIEWER, Block
from labelscore.labels.metadata import BATCH
from labelscore.models.header import Header, Skipped
from labelscore.models.options import Options
from labelscore.models.results import Filters, MetadataField, Named, Result, Run
from labelscore.scoring.checks import check_positive
from labelscore.scoring.classes import LEFT_OUT, NO_CLASS
from labelscore.scoring.counts import Counts
from labelscore.scoring.history import History
from labelscore.scoring.kinds import targets_of
from labelscore.scoring.kinds.rows import RowTarget
from labelscore.scoring.layout import BlockLayout, KeptItems
from labelscore.scoring.metadata import Conditions, ItemFilter, value_order, within_documents
from labelscore.scoring.pairs import EveryAnswer, Labels, Pairs, RowPairs
from labelscore.scoring.reading.models import find_models, models_of, require_named
from labelscore.scoring.sections import (
    Fields,
    class_fields,
    document_fields,
    main_metric_of,
    score_totals,
)
from labelscore.scoring.selection import Selection, Selector
from labelscore.scoring.slices import SliceCounter, add_missing_teams, count_where
from labelscore.scoring.targets import FoundClasses, Target
from labelscore.scoring.totals import add_up

# How many different `where` filters a run keeps the counts of.
_RECOUNTS_KEPT = 4
# These fields of a result can be large, so they are made complete and never pass through a model.
_BULK_FIELDS = {"matrices", "by_labeler", "by_document", "absent_labelers"}


@dataclass(frozen=True)
class BlockPairs:
    """One target's pairs in one block, with classes, documents and labelers as in the counts."""

    block: Block
    matrix: int
    pairs: Pairs
    # For each pair.
    document: Ints
    labeler: Ints
    selected: Mask
    # `document` less this is the document's index in the block.
    first_document: int


@dataclass(frozen=True)
class BlockLabels:
    """One target's labels in one block, with classes, documents and labelers as in the counts."""

    block: Block
    matrix: int
    labels: Labels
    # For each label. The reviewer is `REVIEWER`, and is selected wherever the document is.
    document: Ints
    labeler: Ints
    selected: Mask
    first_document: int
    # The same for each of the block's versions, since one with no span has no label to show it.
    version_document: Ints
    version_labeler: Ints
    version_selected: Mask


@dataclass(frozen=True)
class BlockAnswers:
    """Every answer in one block, with classes, documents and labelers as in the counts."""

    # By the question's index among the targets.
    answers: dict[int, EveryAnswer]
    # For each answer to any question: who gave it, and its row among the block's.
    labeler: Ints
    row: Ints
    # For each row: its document, and whether `where` keeps it.
    document: Ints
    kept: Mask


@dataclass(frozen=True)
class _LoadedBlock:
    block: Block
    first_document: int
    # The run's code for each of the block's labelers, and last that of the reviewer.
    labelers: Ints
    # The items that `where` keeps, or None if there is no such filter.
    kept: KeptItems | None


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
        recount = lru_cache(_RECOUNTS_KEPT)(self._count_where)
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
        return Result(**self._fields(filters, by))

    def result_json(self, filters: Filters | None = None, *, by: Sequence[str] = ()) -> bytes:
        """The same as JSON, without a model object for each document and cell on the way."""
        fields = self._fields(filters, by)
        for name in fields.keys() - _BULK_FIELDS:
            if isinstance(entries := fields[name], list) and entries:
                fields[name] = _adapter(name).validate_python(entries)
        return msgspec.json.encode(fields, enc_hook=BaseModel.model_dump)

    def summary(self) -> Fields:
        """The unfiltered scores as plain dictionaries, with `class_scores` and with no cells.

        Each labeler has a `gap` too: their main score less the others', on the items they share.
        `main_metric` is always one of `scores`, even where there is no confusion matrix.
        """
        selection = self.selector.select(Filters())
        pooled = [index for index in selection.targets if self.targets[index].in_headline]
        main = {"main_metric": main_metric_of(self.targets, self.counts, pooled)}
        return self._scores(selection, details=False) | main

    def main_metric(self, selection: Selection) -> str:
        """Name the main score of the questions and label sets that a selection's verdicts cover."""
        return main_metric_of(self.targets, self.counts, selection.matrices)

    def class_scores(self, filters: Filters | None = None) -> Iterator[Fields]:
        """Each used class's scores in each matrix: of all labelers together, then of each."""
        totals, _ = add_up(self.targets, self.selector.select(filters or Filters()))
        return class_fields(self.targets, self.counts, totals)

    def pairs(self, selection: Selection, options: Options | None = None) -> Iterator[BlockPairs]:
        """The pairs behind the counts, a block at a time. `options` may have another `match`."""
        targets = targets_of(self.header, options, self.counts.reading) if options else self.targets
        for loaded in self._load(selection):
            block, first = loaded.block, loaded.first_document
            layout = BlockLayout(block, loaded.kept)
            document, labeler, selected = _versions(loaded, selection)
            for matrix in selection.matrices:
                with errors_within(targets[matrix]):
                    pairs = targets[matrix].pair(layout)
                found = self._found[matrix]
                table = found.table_from(pairs.found)
                truth, predicted = table[pairs.truth], table[pairs.predicted]
                pairs = replace(pairs, found=found.spellings, truth=truth, predicted=predicted)
                at = pairs.version
                yield BlockPairs(
                    block, matrix, pairs, document[at], labeler[at], selected[at], first
                )

    def labels(self, selection: Selection) -> Iterator[BlockLabels]:
        """Every version's labels, a block at a time, also where there is no reviewer."""
        for loaded in self._load(selection):
            layout = BlockLayout(loaded.block, loaded.kept)
            document, labeler, selected = _versions(loaded, selection)
            for matrix in selection.matrices:
                labels, found = self.targets[matrix].labels(layout), self._found[matrix]
                classes = look_up(narrow(found.table_from(labels.found)), labels.classes)
                labels = replace(labels, found=found.spellings, classes=classes)
                at, given = labels.version, selected
                if self.targets[matrix].kind == "label_set":
                    given = selected & loaded.block.was_given(self.targets[matrix].id)
                yield BlockLabels(
                    block=loaded.block,
                    matrix=matrix,
                    labels=labels,
                    document=narrow(document).take(at),
                    labeler=narrow(labeler).take(at),
                    selected=selected.take(at),
                    first_document=loaded.first_document,
                    version_document=document,
                    version_labeler=labeler,
                    version_selected=given,
                )

    def answers(
        self, selection: Selection, questions: Mapping[int, RowTarget]
    ) -> Iterator[BlockAnswers]:
        """Every answer to these questions, reviewed or not, in the blocks of selected documents."""
        for loaded in self._load(selection):
            block, layout, answers = loaded.block, BlockLayout(loaded.block), {}
            for index, question in questions.items():
                own, found = question.every_answer(layout), self._found[index]
                # The negative codes index the last entries, and so stay as they are.
                table = narrow(np.append(found.table_from(own.found), [LEFT_OUT, NO_CLASS]))
                answers[index] = replace(own, found=found.spellings, classes=table[own.classes])
            labeler = narrow(loaded.labelers[block.version_labeler]).repeat(block.version_rows)
            document = loaded.first_document + np.arange(len(block.rows)).repeat(block.rows)
            kept = loaded.kept.rows if loaded.kept else np.ones(len(document), np.bool_)
            yield BlockAnswers(answers, labeler, layout.rows.block_row, document, kept)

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
    def _found(self) -> list[FoundClasses]:
        return [
            FoundClasses(target, matrix.found, matrix.aliases)
            for target, matrix in zip(self.targets, self.counts.matrices, strict=True)
        ]

    @cached_property
    def _count_missing_teams(self) -> Callable[[], None]:
        """Completes an earlier release's counts from the labels, the first time it is called."""
        return cache(
            lambda: add_missing_teams(self._blocks(), self.targets, self.counts, self._found)
        )

    def _blocks(self) -> Iterator[Block]:
        return map(self.load_block, range(len(self.counts.block_sizes)))

    def _fields(self, filters: Filters | None, by: Sequence[str]) -> Fields:
        selection = self.selector.select(filters or Filters())
        fields = self._scores(selection, details=True) | {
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
            fields["by_slice"] = self._slices(selection, by)
        return {name: fields[name] for name in Result.model_fields if name in fields}

    def _scores(self, selection: Selection, *, details: bool) -> Fields:
        self._count_missing_teams()
        totals, by_document = add_up(self.targets, selection)
        [fields] = score_totals(
            self.targets, self.counts, totals, self.models, details=details, gaps=not details
        )
        if not details:
            fields["class_scores"] = list(class_fields(self.targets, self.counts, totals))
        is_absent = (selection.labelers & ~totals.listed).tolist()
        labelers = zip(self.counts.labelers.items(), is_absent, strict=True)
        return fields | {
            "by_document": document_fields(selection, by_document),
            "absent_labelers": [{"id": id_, "name": name} for (id_, name), out in labelers if out],
        }

    def _slices(self, selection: Selection, by: Sequence[str]) -> list[Fields]:
        """The fields of `SliceScores` for each value that a selected item has."""
        fields = self.selector.fields
        values = {fields.find(name).name: [None, *fields.values_of(name)] for name in by}
        counters = {
            name: SliceCounter(self.targets, self._found, selection, len(own))
            for name, own in values.items()
        }
        for loaded in self._load(selection):
            documents = selection.documents[loaded.first_document :][: len(loaded.block.documents)]
            kept = within_documents(loaded.block, loaded.kept, documents)
            for name, counter in counters.items():
                slices = fields.slices(loaded.block, name)
                counter.add(loaded.block, loaded.labelers, kept, slices)
        entries = []
        for name, counter in counters.items():
            totals = counter.finish()
            scored = score_totals(self.targets, self.counts, totals, self.models, details=False)
            own = [
                {"id": f"{name}={value or ''}", "field": name, "value": value} | scores
                for value, scores in zip(values[name], scored, strict=True)
                if scores["by_labeler"]
            ]
            listed = self.header.batches if name == BATCH else []
            entries += sorted(own, key=lambda entry: value_order(entry["value"], listed))
        return entries

    def _count_where(self, where: Conditions) -> tuple[Counts, Mask]:
        return count_where(self._blocks(), self.targets, self.counts, self._found, where)

    def _load(self, selection: Selection) -> Iterator[_LoadedBlock]:
        """The blocks that hold a selected document."""
        sizes, item_filter = self.counts.block_sizes, ItemFilter(selection.where)
        codes = {id_: code for code, id_ in enumerate(self.counts.labelers)}
        for index, (size, end) in enumerate(zip(sizes, accumulate(sizes), strict=True)):
            if selection.documents[end - size : end].any():
                block = self.load_block(index)
                labelers = ints([*(codes[id_] for id_ in block.labelers), REVIEWER])
                yield _LoadedBlock(block, end - size, labelers, item_filter.kept(block))


def _versions(loaded: _LoadedBlock, selection: Selection) -> tuple[Ints, Ints, Mask]:
    """For each of a block's versions: its document and labeler, and whether it is selected."""
    document = loaded.first_document + loaded.block.version_document.astype(np.int64)
    labeler = loaded.labelers[loaded.block.version_labeler]
    selected = selection.documents[document] & np.append(selection.labelers, True)[labeler]
    return document, labeler, selected


@cache
def _adapter(field: str) -> TypeAdapter[Any]:
    return TypeAdapter(Result.model_fields[field].rebuild_annotation())
