"""Reading a file, or data in memory, with the reader of its format."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from labelscore.errors import InputError, PredictionsError, errors_within
from labelscore.labels.joining.predictions import AnyPredictions, LargePredictions
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.sources.in_memory.objects import recognise_object
from labelscore.sources.named_files import NamedFiles, name_of
from labelscore.sources.one_version import take_version
from labelscore.sources.ranged import RemoteFiles, Sizes
from labelscore.sources.recognition import (
    HEAD_BYTES,
    Recognised,
    has_lone_answers,
    is_folder_or_zip,
    recognise,
)
from labelscore.sources.source import Source

# The formats in which the project's questions decide how predictions are read.
_READ_BY_HEADER = ("table", "label-studio", "outputs", "openai-batch", "webanno")


def open_project(
    data: object,
    options: Options,
    name: str | None = None,
    *,
    truth: object = None,
    predictions: Sequence[object] = (),
    sizes: Sizes | None = None,
) -> Source:
    """Open a file, given as a `Path`, or data in memory. `name` is what messages call it.

    `truth` and `predictions` are what will be joined to it. They are not read here, but they
    help a reader to tell which columns of the source are labelers. A table that is large by
    the `sizes` is left to be read in pieces.
    """
    name = name or _name_of(data)
    with _naming(name):
        format_, data = recognised(data, options, is_source=True)
        hints: dict[str, Any] = {}
        if format_ == "table":
            hints = {"truth": next(_tables([truth]), None), "predictions": [*_tables(predictions)]}
            hints["sizes"] = sizes
        elif format_ == "conll":
            hints = {"is_alone": not predictions}
        source: Source = _reader(format_).open_project(data, options, **hints)
    if isinstance(data, Path | RemoteFiles):
        source = replace(source, stem=name_of(data) if isinstance(data, Path) else data.stem)
    pieces = source.pieces and source.pieces.guarded(partial(_naming, name))
    return replace(source, name=name, pieces=pieces)


def read_predictions(
    labeler: str,
    data: object,
    options: Options,
    name: str | None = None,
    header: Header | None = None,
    sizes: Sizes | None = None,
) -> AnyPredictions:
    """Read the labeler's own version if the data has one, else the only version that it has.

    `header` is the project's, if it is known: a table's columns may be named after its questions.
    """
    # A table's column of the labeler's name holds the answers, whatever else it looks like.
    options = options.model_copy(update={"answer_column": options.answer_column or labeler})
    try:
        with _naming(name or _name_of(data)):
            return _read_version(labeler, data, options, header, sizes, is_truth=False)
    except InputError as error:
        raise PredictionsError(labeler, error.message, error.choices) from None


def read_truth(
    data: object, options: Options, name: str, header: Header, sizes: Sizes | None = None
) -> AnyPredictions:
    """Read ground truth that is kept apart. The reviewer option names its column or person."""
    reviewer = options.reviewer or "truth"
    column = options.reviewer or options.answer_column or reviewer
    changes: dict[str, Any] = {"answer_column": column, "reviewer": None, "predicted_column": []}
    with _naming(name):
        own = options.model_copy(update=changes)
        return _read_version(reviewer, data, own, header, sizes, is_truth=True)


def formats_of(files: NamedFiles, options: Options) -> set[str]:
    """The formats that these files are read in."""
    formats: set[str] = set()
    for name, path in files.paths.items():
        with _naming(name):
            formats.add("folder" if path.is_dir() else recognised(path, options, is_source=True)[0])
    return formats


def holds_versions(path: Path) -> bool:
    """Whether this is a folder or zip of files that are no tables, with a labeler's in each."""
    with suppress(InputError, OSError):
        return is_folder_or_zip(path) and recognise(path) == "versions"
    return False


def recognised(data: object, options: Options, *, is_source: bool) -> tuple[Recognised, object]:
    """Give the format that data is read in under these options, and the data for its reader."""
    named = options.source_format
    if isinstance(data, NamedFiles):
        return "table", data
    if isinstance(data, RemoteFiles):
        if _is_a_table(data, options, is_source=is_source):
            return "table", data
        data = data.save()
    if not isinstance(data, Path):
        return ("table", data) if named == "table" and is_source else recognise_object(data)
    if named and is_source:
        return named, data
    by_people = bool(options.reviewer or options.agreement or options.majority)
    columns = [*options.score_column, options.answer_column or ""]
    format_ = recognise(data, named or "table", by_people=by_people, columns=columns)
    if format_ == "versions":
        raise InputError("it holds a file for each labeler. Give the one file that is meant.")
    if format_ == "table" and (options.tag_column or options.predicted_column):
        is_text = data.suffix.lower() in (".tsv", ".txt", "")
        return "conll" if is_text else format_, data
    if format_ == "table" and not is_source and has_lone_answers(data):
        return "outputs", data
    # Label Studio's JSON-MIN is flat records, which can be read once their columns are named.
    if format_ == "label-studio" and named == "table" and _is_json_min(data):
        return "table", data
    return format_, data


def _is_a_table(remote: RemoteFiles, options: Options, *, is_source: bool) -> bool:
    """Tell from its start, so that a large table need not be downloaded."""
    if remote.is_folder:
        return True
    from labelscore.temporary import TemporaryFolder

    [file] = remote.files
    with TemporaryFolder() as folder:
        (start := folder / f"start{Path(file.name).suffix}").write_bytes(file.read(0, HEAD_BYTES))
        return recognised(start, options, is_source=is_source)[0] == "table"


def _is_json_min(path: Path) -> bool:
    with path.open("rb") as file:
        return b'"annotation_id"' in file.read(1 << 16)


def _tables(candidates: Iterable[object]) -> Iterator[object]:
    """Those that are tables. A fault in one is left for its own reading to report."""
    for data in candidates:
        with suppress(InputError, OSError):
            format_, table = recognised(data, Options(), is_source=False)
            if format_ == "table":
                yield table


def _reader(format_: Recognised) -> Any:
    """The format's module, which has `open_project` and `read_predictions`.

    It is imported on demand, so that one format does not pay for the libraries of the others.
    """
    return import_module(f"labelscore.sources.{format_.replace('-', '_')}")


def _name_of(data: object) -> str:
    return data.name if isinstance(data, Path) else "the data"


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        with errors_within(name):
            yield
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{name}: there is no such file. Check the path.") from None
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"{name}: it cannot be read: {error.strerror}.") from None


def _read_version(
    labeler: str,
    data: object,
    options: Options,
    header: Header | None,
    sizes: Sizes | None,
    *,
    is_truth: bool,
) -> AnyPredictions:
    warnings = Warnings()
    format_, data = recognised(data, options, is_source=False)
    reader = _reader(format_)
    hints: dict[str, Any] = {"header": header} if format_ in _READ_BY_HEADER else {}
    if format_ in ("table", "label-studio"):
        hints["is_truth"] = is_truth
    if format_ == "table":
        hints["labeler"] = labeler
        if sizes and (large := reader.read_large_predictions(data, options, sizes, **hints)):
            assert isinstance(large, LargePredictions)
            return large
    labels = reader.read_predictions(data, options, warnings, **hints)
    return take_version(labeler, labels, format_, options, warnings, is_truth=is_truth)
