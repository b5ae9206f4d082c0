"""Several files that are not tables as one project, in which each file is one labeler's version."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from labelscore.errors import InputError, PredictionsError, errors_within, quote
from labelscore.labels.block import REVIEWER, Block
from labelscore.labels.build import build_block
from labelscore.labels.joining.matching import UNKNOWN_PREDICTIONS
from labelscore.labels.joining.predictions import Predictions, as_whole
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.sources.formats import open_project, read_predictions
from labelscore.sources.named_files import NamedFiles
from labelscore.sources.one_version import take_version
from labelscore.sources.own_exports import MergedExports
from labelscore.sources.reviewer_question import choose_reviewer
from labelscore.sources.source import Source

FILE_FOR_EACH_LABELER = Decision("several_files", "Each file is one labeler's: {examples}.")

# The formats in which each item has an id, so that the files need not have the same items.
_EXPORTS = {"prodigy", "label-studio", "native"}

# The name and the path of each labeler's file.
_Files = dict[str, tuple[str, Path]]
# A project's header and items, and the versions that have yet to be joined to them.
_Parts = tuple[Header, list[Block], list[Predictions]]


def open_versions(files: NamedFiles, formats: set[str], options: Options, name: str) -> Source:
    """Open files of these formats as one project, with a labeler named after each file."""
    by_labeler = dict(zip(files.short_names(), files.paths.items(), strict=True))
    warnings = Warnings()
    warnings.decide(FILE_FOR_EACH_LABELER, examples=by_labeler)
    reviewer = choose_reviewer(list(by_labeler), "file", options, warnings)
    options = options.model_copy(update={"reviewer": None})
    with _blaming_the_file():
        if formats <= _EXPORTS:
            header, blocks, versions = _items_of_all(by_labeler, options, warnings)
        else:
            header, blocks, versions = _items_of_one(by_labeler, reviewer, options)
        for version in versions:
            warnings.update(version.block.warnings)
            if version.labeler == reviewer:
                blocks = [version.join_as_reviewer(block, header) for block in blocks]
            else:
                blocks = _with_labeler(blocks, header, version, warnings)
    if reviewer is None and warnings.count(UNKNOWN_PREDICTIONS):
        raise InputError("some files have items that the first lacks. Give the fullest one first.")
    return Source(name, header, len(blocks), lambda at, _: blocks[at], warnings, reviewer=reviewer)


def _items_of_all(files: _Files, options: Options, warnings: Warnings) -> _Parts:
    """Gather the items of exports, each of which may have some that the others lack."""
    merged, versions = MergedExports(options), []
    by_id = options.model_copy(update={"join": "id", "id_offset": None})
    for labeler, (name, path) in files.items():
        # No one file has to hold a ground truth, or two versions of anything.
        source = open_project(path, options.model_copy(update={"truth": name}), name)
        with errors_within(name):
            work = merged.add(labeler, source, warnings)
            versions += [take_version(labeler, work, "native", by_id, Warnings(), is_truth=True)]
    blocks = [build_block(merged.documents.values(), Warnings(), merged.header)]
    return merged.header, blocks, [version.for_project(blocks, by_id) for version in versions]


def _items_of_one(files: _Files, reviewer: str | None, options: Options) -> _Parts:
    """Take the items of the reviewer's file or, with no reviewer, of the first."""
    name, path = files[reviewer or next(iter(files))]
    # Where the file holds one version, this makes it the reviewer's in every format.
    changes = {"agreement": False, "majority": False, "truth": None, "columns_are": "questions"}
    plain = options.model_copy(update=changes)
    source = open_project(path, plain, name, predictions=[path for _, path in files.values()])
    blocks = list(source.read_blocks())
    read = (
        read_predictions(labeler, path, options, name, source.header)
        for labeler, (name, path) in files.items()
        if labeler != reviewer
    )
    versions = [as_whole(one).for_project(blocks, options) for one in read]
    if reviewer is None:
        blocks = [block.keep_versions(block.version_labeler != REVIEWER) for block in blocks]
    return source.header, blocks, versions


def _with_labeler(
    blocks: list[Block], header: Header, version: Predictions, warnings: Warnings
) -> list[Block]:
    joined = [version.join(block, header) for block in blocks]
    unknown = len(version) - sum(block.joined[version.labeler] for block in joined)
    warnings.add(UNKNOWN_PREDICTIONS, max(unknown, 0), examples=[version.labeler])
    # Unlike a file of predictions, such a file need not be a model's.
    return [
        replace(new, models=old.models, joined={}) for new, old in zip(joined, blocks, strict=True)
    ]


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    try:
        yield
    except PredictionsError as error:
        problem = f"the labels of {quote(error.labeler)}: {error.problem}"
        raise InputError(problem, error.choices) from None
