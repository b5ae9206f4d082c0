"""Tables: CSV, xlsx, Parquet, flat JSON records and frames in memory, all read by column.

A format gives a `Grid`, in which `heading` finds the header. `table` reads the rows under it, and
`layout` and `project`, or `predictions`, decide what each column is for. `wide` or `long` then
makes the block.
"""

from collections.abc import Iterable
from pathlib import Path

from labelscore.labels.build import build_block
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.header import Header, LabelSet, Question
from labelscore.models.options import Options
from labelscore.sources.source import Labels, Source
from labelscore.sources.table.arrow import release_memory
from labelscore.sources.table.cells import Kind
from labelscore.sources.table.layout import read_project
from labelscore.sources.table.predictions import read_answers
from labelscore.sources.table.preview import first_rows
from labelscore.sources.table.spans import span_documents

__all__ = ["first_rows", "open_project", "read_predictions"]

LISTS = Decision("several_answers", "The cells are lists, so they are scored as sets of answers.")


def open_project(
    data: object, options: Options, *, truth: object = None, predictions: Iterable[object] = ()
) -> Source:
    """Read a table, which is a `Path` or a frame in memory, as a project of one block.

    The tables of `truth` and `predictions` are only looked at, to tell what this one's columns
    are. The caller reads them with `read_predictions`, and joins them in.
    """
    warnings = Warnings()
    name = data.name if isinstance(data, Path) else "the data"
    found = read_project(data, truth, list(predictions), options, warnings)
    release_memory()
    block, keys = found.block, list(found.block.answers)
    if found.kind is Kind.SPANS:
        header = Header(label_sets=[LabelSet(id=key) for key in keys], skipped=found.skipped)
        block = build_block(span_documents(block, warnings, predicted=False), Warnings(), header)
    else:
        type_ = "rating" if found.kind is Kind.RATING else "single_choice"
        multiple = found.kind is Kind.SEVERAL_ANSWERS
        questions = [Question(id=key, type=type_, multiple=multiple) for key in keys]
        header = Header(questions=questions, skipped=found.skipped, text_column=found.text)
        if multiple and not options.multi_answer:
            warnings.decide(LISTS)
    return Source(name, header, 1, lambda *_: block, warnings, reviewer=found.reviewer)


def read_predictions(
    data: object,
    options: Options,
    warnings: Warnings,
    header: Header | None = None,
    *,
    is_truth: bool = False,
) -> Labels:
    """Read predictions or ground truth for the project that has this header, if that is known."""
    block, kind = read_answers(data, header, options, warnings, is_truth=is_truth)
    return span_documents(block, warnings, predicted=True) if kind is Kind.SPANS else block
