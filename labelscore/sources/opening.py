"""Opening a project and its predictions, wherever they are: at an address, or in memory."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from labelscore.addresses import scheme_of
from labelscore.errors import InputError, errors_within
from labelscore.labels.joining.predictions import AnyPredictions, LargePredictions, as_whole
from labelscore.labels.names import by_number
from labelscore.labels.pieces import NeedsWholeTableError
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.sources.batches import open_batch
from labelscore.sources.fetch import Fetch, fetch
from labelscore.sources.file_batches import open_as_batches
from labelscore.sources.formats import (
    formats_of,
    holds_versions,
    open_project,
    read_predictions,
    read_truth,
)
from labelscore.sources.named_files import (
    NamedFiles,
    files_with_labels,
    members_with_labels,
    name_of,
    unpacked,
)
from labelscore.sources.ranged import RemoteFiles, Sizes, on_disk
from labelscore.sources.recognition import recognise
from labelscore.sources.source import Source
from labelscore.sources.truth import with_truth
from labelscore.sources.versions import open_versions


class _Input(NamedTuple):
    # One or more files, or data in memory.
    data: object
    name: str | None
    # Whether other workers can read it too.
    shared: bool


@contextmanager
def open_source(
    given: object,
    options: Options,
    fetcher: Fetch = fetch,
    truth: object = None,
    predictions: Iterable[object] = (),
    labelers: Collection[str] = (),
    sizes: Sizes | None = None,
) -> Iterator[Source]:
    """Open a project, with its ground truth joined in if that is in another place.

    `given` is a path, an address, a list of those, or data in memory. `truth` stands in for
    `options.truth`. The `predictions` that will be joined later only help to tell how the source
    is laid out. Every address goes through `fetcher`, so whatever confines the source confines the
    others too. If the source is a batch, `labelers` are those of the project's other batches.
    A table that is large by the `sizes`, or by the usual ones, is left to be read in pieces.
    Blocks can be read until the context ends.
    """
    if truth is None:
        truth = options.truth
    with ExitStack() as downloads:
        data, name, shared = downloads.enter_context(_fetched_source(given, fetcher))
        hints = [_glimpse(one, fetcher, downloads) for one in predictions]
        apart = None if truth is None else downloads.enter_context(_fetched(truth, fetcher))

        def opened(sizes: Sizes | None) -> Source:
            if apart:
                return _open_with_truth(data, name, apart, options, hints, sizes)
            if options.batch:
                return open_batch(
                    partial(_open, data, name=name, predictions=hints), options, labelers
                )
            return _open(data, options, name, predictions=hints, sizes=sizes)

        source = opened(None if options.batch else sizes or Sizes.usual())
        # Any other source is opened again by each worker. That must not download it, and nothing
        # about a folder would show that its files have changed.
        files = [data, *([apart.data] if apart else [])]
        is_at_hand = source.plan or all(isinstance(one, Path) and one.is_file() for one in files)
        is_shared = shared and (apart is None or apart.shared)
        divisible = source.divisible and is_shared and bool(is_at_hand)
        yield replace(source, divisible=divisible, reopen_whole=partial(opened, None))


def _open_with_truth(
    data: object,
    name: str | None,
    apart: _Input,
    options: Options,
    hints: list[object],
    sizes: Sizes | None,
) -> Source:
    truth_name = apart.name or "the ground truth"
    # The reviewer option then names a column or a person of the truth's file.
    own = options.model_copy(update={"reviewer": None, "truth": truth_name})
    data = _without(data, apart.data)
    source = _open(data, own, name, truth=apart.data, predictions=hints, sizes=sizes)
    labels = read_truth(apart.data, options, truth_name, source.header, sizes)
    if source.pieces or isinstance(labels, LargePredictions):
        from labelscore.sources.table.large.truth import with_truth_in_pieces

        with suppress(NeedsWholeTableError):
            return with_truth_in_pieces(source, labels, truth_name, options)
        if source.pieces:
            return _open_with_truth(data, name, apart, options, hints, None)
    alone = options.model_copy(update={"truth": None, "agreement": False})
    as_it_is = partial(_open, data, alone, name, predictions=hints)
    return with_truth(source, as_whole(labels), truth_name, options, as_it_is)


def load_predictions(
    labeler: str,
    given: object,
    options: Options,
    fetcher: Fetch = fetch,
    header: Header | None = None,
    sizes: Sizes | None = None,
) -> AnyPredictions:
    """Read one labeler's predictions from a path, an address or data in memory.

    Give the project's `header` if it is known: a table's columns may be named after its questions.
    A table that is large by the `sizes`, or by the usual ones, is kept on disk in pieces.
    """
    with _fetched(given, fetcher) as (data, name, _):
        return read_predictions(labeler, data, options, name, header, sizes or Sizes.usual())


@contextmanager
def _fetched_source(given: object, fetcher: Fetch) -> Iterator[_Input]:
    """A source, which may be a list of several files."""
    each = [given]
    if isinstance(given, list | tuple) and given and isinstance(given[0], str | os.PathLike):
        each = list(given)
        # A shell lists `week*.csv` by letter, which is no order that the user chose.
        if (names := list(map(str, each))) == sorted(names):
            each.sort(key=lambda one: by_number(str(one)))
    with ExitStack() as stack:
        inputs = [stack.enter_context(_fetched(one, fetcher)) for one in each]
        data, name, shared = inputs[0]
        if len(inputs) > 1:
            saved = ((str(one.name), on_disk(one.data)) for one in inputs)
            paths = {name: path for name, path in saved if isinstance(path, Path)}
            if len({path.resolve() for path in paths.values()}) < len(inputs):
                raise InputError("Give each of the source's files once, by its path or address.")
            data, name = NamedFiles(paths), f"{name} and {len(inputs) - 1:,} more"
        yield _Input(data, name, shared and not isinstance(data, NamedFiles))


@contextmanager
def _fetched(given: object, fetcher: Fetch) -> Iterator[_Input]:
    if not isinstance(given, str | os.PathLike):
        yield _Input(given, None, shared=False)
        return
    with fetcher(os.fspath(given)) as fetched:
        stays = isinstance(fetched.data, Path) or _may_be_in_pieces(fetched.data)
        yield _Input(fetched.data if stays else fetched.path, fetched.name, fetched.shared)


def _may_be_in_pieces(remote: RemoteFiles) -> bool:
    """Whether remote files may be a table that need not be downloaded: no zip, and no mixed lot."""
    if remote.is_folder:
        labels = files_with_labels(remote.files)
        return bool(labels) and all(file.name.lower().endswith(".parquet") for file in labels)
    return remote.files[0].read(0, 2) != b"PK"


def _open(data: object, options: Options, name: str | None, **beside: Any) -> Source:
    if isinstance(data, Path) and holds_versions(data):
        with unpacked(data) as files:
            return replace(_open(files, options, name, **beside), stem=name_of(data))
    if isinstance(data, NamedFiles) and (formats := formats_of(data, options)) != {"table"}:
        with errors_within(name):
            name = name or "the files"
            batches = open_as_batches(data, options, name, beside.get("predictions", ()))
            return batches or open_versions(data, formats, options, name)
    return open_project(data, options, name, **beside)


def _without(data: object, truth: object) -> object:
    """The source without the file of ground truth, if that is one of its several files."""
    if not (isinstance(truth, Path) and truth.is_file()):
        return data
    is_inside = isinstance(data, Path) and data.resolve() in truth.resolve().parents
    if isinstance(data, Path) and is_inside and recognise(data) in ("table", "versions"):
        data = NamedFiles({name: data / name for name in members_with_labels(data)})
    if not isinstance(data, NamedFiles):
        return data
    others = {name: path for name, path in data.paths.items() if path.resolve() != truth.resolve()}
    return NamedFiles(others or data.paths)


def _glimpse(given: object, fetcher: Fetch, downloads: ExitStack) -> object:
    """Predictions to look at, or None. A labeling tool's project is not worth fetching twice."""
    is_project = isinstance(given, str) and scheme_of(given) in ("datasaur", "label-studio")
    # A look would use up an iterator.
    if not is_project and not isinstance(given, Iterator):
        with suppress(InputError):
            return downloads.enter_context(_fetched(given, fetcher)).data
    return None
