"""CoNLL and its kin: a token on each line with its tags, and a blank line after each sentence."""

import re
from pathlib import Path

import numpy as np

from labelscore.errors import InputError, quote_some
from labelscore.labels.block import Block
from labelscore.labels.document import ONLY
from labelscore.labels.joining.layers import UNNAMED_COLUMN
from labelscore.labels.sentence_contents import SentenceContents
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.conll.choice import ColumnChooser
from labelscore.sources.conll.columns import TagColumn
from labelscore.sources.conll.grid import Grid, opening_of
from labelscore.sources.conll.records import records_as_conll
from labelscore.sources.source import Source
from labelscore.sources.tagged_text import LABEL_SET, TaggedText, Versions
from labelscore.sources.tags import TaggedSpans
from labelscore.sources.text import read_utf8

# The labeler of a file's one column of predictions, where no header names it.
_PREDICTED = "predicted"
_RECORDS = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')


def open_project(data: Path | bytes, options: Options, *, is_alone: bool = True) -> Source:
    """Open a file of ground truth. If it `is_alone`, a last column may be a model's tags."""
    if options.reviewer:
        raise InputError(
            "a CoNLL file has no reviewer to name. Drop the reviewer option, and name the column "
            "of true tags with --tag-column if need be."
        )
    warnings = Warnings()
    grid = _grid(data, options, warnings)
    tags, predicted = ColumnChooser(grid, options, warnings).for_project(is_alone=is_alone)
    label_sets = _label_sets(options.tag_column or [one.flag for one in tags], LABEL_SET)
    versions: Versions = {}
    if tags:
        # Beside --truth, the file's own tags are a labeler's.
        labeler = data.stem if isinstance(data, Path) else _PREDICTED
        versions[labeler if options.truth else None] = _version(label_sets, tags, warnings)
    for first in range(0, len(predicted), len(label_sets)):
        columns = predicted[first : first + len(label_sets)]
        unnamed = _PREDICTED if columns == predicted else f"column {columns[0].index + 1}"
        versions[columns[0].name or unnamed] = _version(label_sets, columns, warnings)
    return _tagged_text(grid, versions).source(warnings)


def read_predictions(data: Path | bytes, options: Options, warnings: Warnings) -> Block:
    """Read one labeler's tags."""
    grid = _grid(data, options, warnings)
    chooser = ColumnChooser(grid, options, warnings)
    columns, are_named = chooser.for_predictions()
    if are_named:
        label_sets = _label_sets(options.tag_column, ONLY)
    else:
        label_sets = _label_sets([one.flag for one in columns], columns[0].name or ONLY)
    copy = chooser.copy_of_truth() if len(columns) > 1 else None
    copied = next((id_ for id_, one in zip(label_sets, columns, strict=True) if one is copy), None)
    version = _version(label_sets, columns, warnings)
    return _tagged_text(grid, {None: version}).predictions(warnings, copied)


def _grid(data: Path | bytes, options: Options, warnings: Warnings) -> Grid:
    """Parse CoNLL text, or JSON records of tokens and tags. Data in memory is always JSON."""
    if isinstance(data, bytes):
        return Grid(records_as_conll(data).encode())
    utf8 = read_utf8(data, options.encoding, warnings)
    return Grid(records_as_conll(utf8).encode() if _RECORDS.match(opening_of(utf8)) else utf8)


def _label_sets(flags: list[str], only: str) -> list[str]:
    """Name a label set after each column. If there is just one column, its name is `only`."""
    names = [typed.strip() for typed in flags]
    if len(set(names)) < len(names):
        raise InputError("--tag-column names one column twice. Name each once.")
    ids = [UNNAMED_COLUMN + name if name.isdecimal() else name for name in names]
    return ids if len(ids) > 1 else [only]


def _version(
    label_sets: list[str], columns: list[TagColumn], warnings: Warnings
) -> dict[str, TaggedSpans]:
    version = {id_: column.spans for id_, column in zip(label_sets, columns, strict=True)}
    if spaced := sorted({name for one in version.values() for name in one.classes if " " in name}):
        warnings.note(f"These classes were read with a space in them: {quote_some(spaced)}.")
    return version


def _tagged_text(grid: Grid, versions: Versions) -> TaggedText:
    if grid.word_column is None:
        words, token_bounds = None, 2 * np.arange(len(grid.lines) + 1)
    else:
        words, token_bounds = grid.words(grid.word_column)
    first_tokens = grid.opens_sentence.nonzero()[0]
    contents = SentenceContents(
        words,
        token_bounds,
        sentence_bounds=np.append(first_tokens, len(grid.lines)),
        document_bounds=np.append(grid.opens_document().nonzero()[0], len(first_tokens)),
        lines=grid.lines[first_tokens] + 1,
    )
    return TaggedText(contents, versions)
