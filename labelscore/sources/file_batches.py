"""Whether several files that are not tables are batches, and opening them if they are."""

from collections.abc import Sequence
from functools import partial

from labelscore.errors import InputError
from labelscore.labels.batches.items import BatchItems
from labelscore.labels.batches.repeats import count_shared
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
    """Whether the files have mostly other items, and are not just one person's share each."""
    owners = (set(one.source.read_block(0).version_labeler.tolist()) for one in batches)
    has_several = any(len(own) > 1 for own in owners)
    if not (has_several or options.needs_reviewer):
        return False
    items = [BatchItems(one.name, one.source.read_blocks) for one in batches]
    sizes = list(map(len, items))
    # Whole projects are no labeler's file, whatever they have in common.
    return has_several or 2 * count_shared(items) <= sum(sizes) - max(sizes)
