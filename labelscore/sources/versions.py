"""Several files that are not tables as one project, in which each file is one labeler's version."""

import numpy as np
from msgspec import structs

from labelscore.errors import InputError, PredictionsError, quote
from labelscore.labels.block import REVIEWER, Block
from labelscore.labels.joining.matching import UNKNOWN_PREDICTIONS
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.formats import open_project, read_predictions
from labelscore.sources.named_files import NamedFiles
from labelscore.sources.reviewer_question import choose_reviewer
from labelscore.sources.source import Source


def open_versions(files: NamedFiles, options: Options) -> Source:
    """Open the reviewer's file, or with none the first, and join the others to it as labelers."""
    by_labeler = dict(zip(files.short_names(), files.paths.items(), strict=True))
    decided = Warnings()
    reviewer = choose_reviewer(list(by_labeler), "file", options, decided)
    first = reviewer or next(iter(by_labeler))
    options = options.model_copy(update={"reviewer": None})
    name, path = by_labeler.pop(first)
    # Where the file holds one version, this makes it the reviewer's in every format.
    plain = options.model_copy(update={"agreement": False, "majority": False, "truth": None})
    source = open_project(path, plain, name, predictions=list(files.paths.values()))
    try:
        others = [
            read_predictions(labeler, path, options, name, source.header).for_project(
                source.read_blocks(), options
            )
            for labeler, (name, path) in by_labeler.items()
        ]
    except PredictionsError as error:
        raise _about_file(error) from None

    def read(index: int, warnings: Warnings) -> Block:
        own = block = source.read_block(index)
        if reviewer is None:
            code = np.where(
                block.version_labeler == REVIEWER, len(block.labelers), block.version_labeler
            )
            block = structs.replace(
                block, labelers=block.labelers | {first: first}, version_labeler=code
            )
        for one in others:
            try:
                block = one.join(block, source.header)
            except PredictionsError as error:
                raise _about_file(error) from None
            if index == 0:
                warnings.update(one.block.warnings)
            if source.blocks == 1:
                unknown = len(one) - block.joined[one.labeler]
                warnings.add(UNKNOWN_PREDICTIONS, unknown, examples=[one.labeler])
        # Unlike a file of predictions, such a file need not be a model's.
        return structs.replace(block, models=own.models, joined={})

    return Source(source.name, source.header, source.blocks, read, decided, reviewer=reviewer)


def _about_file(error: PredictionsError) -> InputError:
    return InputError(f"the labels of {quote(error.labeler)}: {error.problem}", error.choices)
