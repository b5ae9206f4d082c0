"""Whether several files that are not tables are batches, and opening them if they are."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from labelscore.errors import InputError
from labelscore.labels.batches.items import BatchItems
from labelscore.labels.batches.repeats import count_shared
from labelscore.labels.block import Block
from labelscore.labels.joining.sentences import has_sentences
from labelscore.labels.model_names import names_truth
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.options import Options
from labelscore.sources.batches import Batch, combine, keeping_lone_block, open_batch
from labelscore.sources.formats import open_project
from labelscore.sources.named_files import NamedFiles
from labelscore.sources.source import Source

FILE_FOR_EACH_BATCH = Decision(
    "several_files",
    "Each file is a batch of items: {examples}.",
    undo={"files_are": "labelers"},
    confirm={"files_are": "batches"},
)


def open_as_batches(
    files: NamedFiles, options: Options, name: str, predictions: Sequence[object]
) -> Source | None:
    """Open the files as batches if each is a project of other items. Else they are labelers'."""
    names = files.short_names()
    is_said = options.files_are == "batches"
    has_reviewers_file = fold(options.reviewer or "reviewer") in map(fold, names)
    if not is_said and (options.files_are or has_reviewers_file or any(map(names_truth, names))):
        return None
    try:
        batches = _open_each(files, options, predictions)
        if not (is_said or _stand_alone(batches, options)):
            return None
    except InputError:
        if is_said:
            raise
        return None
    warnings = Warnings()
    warnings.decide(FILE_FOR_EACH_BATCH, examples=names)
    return combine(batches, options, name, warnings)


def _open_each(files: NamedFiles, options: Options, predictions: Sequence[object]) -> list[Batch]:
    batches: list[Batch] = []
    labelers: set[str] = set()
    for short_name, (name, path) in zip(files.short_names(), files.paths.items(), strict=True):
        opener = partial(open_project, path, name=name, predictions=predictions)
        source = open_batch(opener, options, labelers) if batches else opener(options)
        source = keeping_lone_block(source)
        labelers.update(source.read_block(0).labelers)
        batches.append(Batch(short_name, source))
    return batches


def _stand_alone(batches: list[Batch], options: Options) -> bool:
    """Whether the files are projects of their own, and not one labeler's work each."""
    blocks = [one.source.read_block(0) for one in batches]
    is_whole = any(map(_is_a_whole_project, blocks))
    # A file of tags may hold a copy of the ground truth beside one labeler's, and an export not.
    if is_whole and not any(map(has_sentences, blocks)):
        return True
    if not (is_whole or options.needs_reviewer):
        return False
    items = [BatchItems(one.name, one.source.read_blocks) for one in batches]
    sizes = list(map(len, items))
    return 2 * count_shared(items) <= sum(sizes) - max(sizes)


def _is_a_whole_project(block: Block) -> bool:
    """Whether a document has several people's labels, or most have the reviewer's and another's."""
    # `REVIEWER` indexes the last entry.
    is_person = np.array([*(id_ not in block.models for id_ in block.labelers), False])
    documents = len(block.documents)
    people = np.bincount(block.version_document, is_person[block.version_labeler], documents)
    is_compared = (block.reviewer_versions() >= 0) & (people > 0)
    return bool((people > 1).any() or 2 * is_compared.sum() > documents)
