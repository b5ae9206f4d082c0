"""Reading a file, or data in memory, with the reader of its format."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from labelscore.errors import InputError, PredictionsError, quote, quote_some
from labelscore.labels.arrays import starts_of
from labelscore.labels.block import REVIEWER, Block
from labelscore.labels.document import Document
from labelscore.labels.lookup import NOT_FOUND
from labelscore.labels.matching import ANY_DOCUMENT
from labelscore.labels.placement import Placement, Quotes, QuotingVersion
from labelscore.labels.placing import answers_at
from labelscore.labels.predictions import Predictions
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.sources.memory import recognise_object
from labelscore.sources.recognition import Recognised, has_lone_answers, recognise
from labelscore.sources.source import Source, as_block

# The quotes of each version, by its labeler (None for the reviewer) and its document's index.
_QuotesByVersion = dict[tuple[str | None, int], Quotes]
# The formats in which the project's questions decide how predictions are read.
_READ_BY_HEADER = ("table", "label-studio", "outputs")


def open_project(
    data: object,
    options: Options,
    name: str | None = None,
    *,
    truth: object = None,
    predictions: Sequence[object] = (),
) -> Source:
    """Open a file, given as a `Path`, or data in memory. `name` is what messages call it.

    `truth` and `predictions` are what will be joined to it. They are not read here, but they
    help a reader to tell which columns of the source are labelers.
    """
    name = name or _name_of(data)
    with _naming(name):
        format_, data = _recognised(data, options, is_source=True)
        hints: dict[str, Any] = {}
        if format_ == "table":
            hints = {"truth": next(_tables([truth]), None), "predictions": [*_tables(predictions)]}
        elif format_ == "conll":
            hints = {"is_alone": not predictions}
        source: Source = _reader(format_).open_project(data, options, **hints)
    if isinstance(data, Path):
        source = replace(source, stem=data.stem.encode(errors="replace").decode())
    return replace(source, name=name)


def read_predictions(
    labeler: str,
    data: object,
    options: Options,
    name: str | None = None,
    header: Header | None = None,
) -> Predictions:
    """Read the labeler's own version if the data has one, else the only version that it has.

    `header` is the project's, if it is known: a table's columns may be named after its questions.
    """
    # A table's column of the labeler's name holds the answers, whatever else it looks like.
    options = options.model_copy(update={"answer_column": options.answer_column or labeler})
    try:
        with _naming(name or _name_of(data)):
            return _read_version(labeler, data, options, header, is_truth=False)
    except InputError as error:
        raise PredictionsError(labeler, str(error)) from None


def read_truth(data: object, options: Options, name: str, header: Header) -> Predictions:
    """Read ground truth that is kept apart. The reviewer option names its column or person."""
    reviewer = options.reviewer or "truth"
    column = options.reviewer or options.answer_column or reviewer
    changes: dict[str, Any] = {"answer_column": column, "reviewer": None, "predicted_column": []}
    with _naming(name):
        own = options.model_copy(update=changes)
        return _read_version(reviewer, data, own, header, is_truth=True)


def _recognised(data: object, options: Options, *, is_source: bool) -> tuple[Recognised, object]:
    named = options.source_format
    if not isinstance(data, Path):
        return ("table", data) if named == "table" and is_source else recognise_object(data)
    if named and is_source:
        return named, data
    by_people = bool(options.reviewer or options.agreement or options.majority)
    format_ = recognise(data, named or "table", by_people=by_people)
    if format_ == "table" and (options.tag_column or options.predicted_column):
        is_text = data.suffix.lower() in (".tsv", ".txt", "")
        return "conll" if is_text else format_, data
    if format_ == "table" and not is_source and has_lone_answers(data):
        return "outputs", data
    # Label Studio's JSON-MIN is flat records, which can be read once their columns are named.
    if format_ == "label-studio" and named == "table" and _is_json_min(data):
        return "table", data
    return format_, data


def _is_json_min(path: Path) -> bool:
    with path.open("rb") as file:
        return b'"annotation_id"' in file.read(1 << 16)


def _tables(candidates: Iterable[object]) -> Iterator[object]:
    """Those that are tables. A fault in one is left for its own reading to report."""
    for data in candidates:
        with suppress(InputError, OSError):
            format_, table = _recognised(data, Options(), is_source=False)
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
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{name}: there is no such file. Check the path.") from None
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"{name}: it cannot be read: {error.strerror}.") from None


def _read_version(
    labeler: str, data: object, options: Options, header: Header | None, *, is_truth: bool
) -> Predictions:
    warnings = Warnings()
    quotes: _QuotesByVersion = {}
    format_, data = _recognised(data, options, is_source=False)
    hints: dict[str, Any] = {"header": header} if format_ in _READ_BY_HEADER else {}
    if format_ == "table":
        hints["is_truth"] = is_truth
    labels = _reader(format_).read_predictions(data, options, warnings, **hints)
    block = as_block(labels if isinstance(labels, Block) else _noting(labels, quotes), warnings)
    chosen = _choose_version(block, labeler, format_, is_truth=is_truth)
    code = REVIEWER if chosen is None else list(block.labelers).index(chosen)
    kept = block.version_document[block.version_labeler == code].tolist()
    own_quotes = {
        new: quotes[chosen, old] for new, old in enumerate(kept if quotes else ())
        if (chosen, old) in quotes
    }  # fmt: skip
    block = _only_version(block, code, labeler)
    block.placement = _placement(block, options, own_quotes)
    return Predictions(labeler, block)


def _noting(documents: Iterable[Document], quotes: _QuotesByVersion) -> Iterator[Document]:
    """Pass the documents on, and keep their quotes, for which a block has no column."""
    for index, document in enumerate(documents):
        for labeler, version in [(None, document.reviewer), *document.labelers.items()]:
            if isinstance(version, QuotingVersion) and version.quotes:
                quotes[labeler, index] = version.quotes
        yield document


def _choose_version(
    block: Block, labeler: str, format_: Recognised, *, is_truth: bool
) -> str | None:
    """The id of the labeler whose labels to take, or None for the reviewer's."""
    ids = list(block.labelers)
    codes = np.unique(block.version_labeler).tolist()
    present = [None if code == REVIEWER else ids[code] for code in codes]
    if not present:
        raise InputError("it holds no documents.")
    if labeler in present:
        return labeler
    if len(present) == 1 or (is_truth and present[0] is None):
        return present[0]
    if is_truth:
        advice = "Name the one that is the ground truth with --reviewer"
    else:
        column = "name its column with --answer-column, " if format_ == "table" else ""
        advice = f"Name the predictions after the labeler to take, {column}or leave only one"
        advice += " in the file"
    versions = quote_some(id_ or "reviewer" for id_ in present)
    raise InputError(f"it holds the labels of {versions}. {advice}.")


def _only_version(block: Block, code: int, labeler: str) -> Block:
    """A block with one whole version of each document that this labeler has, and nothing else."""
    block = block.keep_versions(block.version_labeler == code)
    kept = block.version_document.tolist()
    rows, answers = block.rows[kept], block.answers
    if block.assigned:
        given = starts_of(rows).repeat(block.version_rows) + block.answer_rows()
        indexes = np.full(int(rows.sum()), NOT_FOUND)
        indexes[given] = np.arange(len(given))
        answers = {key: answers_at(column, indexes) for key, column in answers.items()}
    return Block(
        documents=[block.documents[index] for index in kept],
        names=[block.names[index] for index in kept],
        rows=rows,
        contents=[block.contents[index] for index in kept],
        labelers={labeler: labeler},
        version_document=np.arange(len(kept)),
        version_labeler=np.zeros(len(kept), np.int64),
        answers=answers,
        spans=block.spans,
        warnings=block.warnings,
    )


def _placement(block: Block, options: Options, quotes: dict[int, Quotes]) -> Placement | None:
    """None for predictions that need only their ids."""
    if options.join == "text":
        return Placement("text", quotes)
    ids = Counter(block.documents)
    if ids.keys() == {ANY_DOCUMENT} and block.contents[0].row_ids is None:
        return Placement("order", quotes)
    [(id_, times)] = ids.most_common(1)
    if times > 1:
        raise InputError(f"{times} documents have the id {quote(id_)}. Keep one.")
    return Placement("id", quotes) if quotes else None
