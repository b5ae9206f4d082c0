"""Opening a project and its predictions, wherever they are: at an address, or in memory."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from labelscore.errors import InputError, PredictionsError
from labelscore.labels.block import Block
from labelscore.labels.predictions import Predictions
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.fetch import Fetch, fetch
from labelscore.sources.formats import open_project, read_predictions, read_truth
from labelscore.sources.source import Source


@contextmanager
def open_source(
    given: object, options: Options, fetcher: Fetch = fetch, truth: object = None
) -> Iterator[Source]:
    """Open a project, with its ground truth joined in if that is in another place.

    `given` is a path, an address or data in memory. So is `truth`, which stands in for
    `options.truth`. Every address goes through `fetcher`, so whatever confines the source
    confines the truth too. Blocks can be read until the context ends.
    """
    if truth is None:
        truth = options.truth
    with ExitStack() as downloads:
        data, name, shared = downloads.enter_context(_fetched(given, fetcher))
        if truth is None:
            source = open_project(data, options, name)
        else:
            truth_data, truth_name, truth_shared = downloads.enter_context(_fetched(truth, fetcher))
            truth_name = truth_name or "the ground truth"
            shared = shared and truth_shared
            # The reviewer option then names a column or a person of the truth's file.
            own = options.model_copy(update={"reviewer": None, "truth": truth_name})
            source = open_project(data, own, name)
            source = _with_truth(source, read_truth(truth_data, options, truth_name), truth_name)
        yield replace(source, divisible=source.divisible and shared)


def load_predictions(
    labeler: str, given: object, options: Options, fetcher: Fetch = fetch
) -> Predictions:
    """Read one labeler's predictions from a path, an address or data in memory."""
    with _fetched(given, fetcher) as (data, name, _):
        return read_predictions(labeler, data, options, name)


@contextmanager
def _fetched(given: object, fetcher: Fetch) -> Iterator[tuple[object, str | None, bool]]:
    """The file or the data, what messages call it, and whether other workers can open it too."""
    if not isinstance(given, str | os.PathLike):
        yield given, None, False
        return
    with fetcher(os.fspath(given)) as fetched:
        # Nothing about a folder would show another worker that its files have changed.
        yield fetched.path, fetched.name, fetched.shared and fetched.path.is_file()


def _with_truth(source: Source, truth: Predictions, name: str) -> Source:
    def read(index: int, _: Warnings) -> Block:
        try:
            return truth.join_as_reviewer(source.read_block(index), source.header)
        except PredictionsError as error:
            raise InputError(f"the ground truth in {name}: {error.problem}") from None

    return replace(source, read=read, warnings=truth.block.warnings)
