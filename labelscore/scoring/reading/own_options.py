"""Options that come with one labeler's predictions, and act on that labeler's labels alone."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from labelscore.answer_pattern import extract_answers
from labelscore.labels.answer_sets import SEPARATOR
from labelscore.labels.arrays import Floats, Mask, ints
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, Answers, Block, Spans
from labelscore.labels.decoration import find_class
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.options import Options
from labelscore.scoring.block_counter import LOW_CONFIDENCE
from labelscore.scoring.cleaning import with_own_cleaning

OWN_OPTIONS = Decision(
    "own_options", "Options that came with the predictions of {examples} act on those alone."
)

LabelColumn = TypeVar("LabelColumn", Answers, Spans)


def renames_for(labeler: str, options: Options) -> dict[str, str]:
    """The entries of the project's map that are for one labeler, as `NAME:FROM=TO` is."""
    prefix = f"{labeler}:"
    return {k.removeprefix(prefix): new for k, new in options.map.items() if k.startswith(prefix)}


def with_own_options(
    block: Block, options: Options, own: Mapping[str, Options], warnings: Warnings
) -> Block:
    """The block with each labeler's labels rewritten as their own options say."""
    if not own and not options.map:
        return block
    for code, labeler in enumerate(block.labelers):
        rewriter = Rewriter(labeler, options, own.get(labeler))
        if not rewriter.has_effect:
            continue
        warnings.decide(OWN_OPTIONS, labeler in own, examples=[labeler])
        versions = block.version_labeler == code
        cells = versions.repeat(block.version_rows)
        block = replace(
            block,
            answers={key: rewriter.rewrite(one, cells) for key, one in block.answers.items()},
            spans={k: rewriter.rewrite(s, versions[s.version]) for k, s in block.spans.items()},
        )
    return block


def with_own_min_confidence(block: Block, own: Mapping[str, Options], warnings: Warnings) -> Block:
    """The block without the labels that lie below their labeler's own `min_confidence`."""
    for code, labeler in enumerate(block.labelers if own else ()):
        if labeler in own and (least := own[labeler].min_confidence) is not None:
            block = _without_unsure(block, block.version_labeler == code, least, warnings)
            warnings.decide(OWN_OPTIONS, examples=[labeler])
    return block


def _without_unsure(block: Block, versions: Mask, least: float, warnings: Warnings) -> Block:
    """The block with these versions' labels below a confidence as not given."""

    def unsure(confidence: Floats, is_own: Mask) -> Mask:
        is_low: Mask = is_own & (confidence < least)
        known = np.count_nonzero(is_own & ~np.isnan(confidence))
        warnings.add(LOW_CONFIDENCE, np.count_nonzero(is_low), out_of=known)
        return is_low

    answers, spans = dict(block.answers), dict(block.spans)
    for key, given in block.answers.items():
        if given.confidence is not None:
            is_low = unsure(given.confidence, versions.repeat(block.version_rows))
            answers[key] = replace(given, codes=np.where(is_low, NOT_GIVEN, given.codes))
    for key, marked in block.spans.items():
        if marked.confidence is not None:
            spans[key] = marked.take(~unsure(marked.confidence, versions[marked.version]))
    return replace(block, answers=answers, spans=spans)


class Rewriter:
    """Changes one labeler's labels. The project's options then act on the outcome."""

    def __init__(self, labeler: str, project: Options, own: Options | None) -> None:
        own, renames = own or Options(), renames_for(labeler, project)
        self._renamed_for_all = set(map(fold, project.map))
        self._renames = {fold(old): new for old, new in (renames | own.map).items()}
        self._missing = set(map(fold, own.missing))
        self._pattern = own.answer_pattern or (project.answer_pattern if self._renames else None)
        self._separator = project.multi_answer or SEPARATOR
        self._cleans = project.cleans_answers if own.clean_answers is None else own.clean_answers
        self._cleans_otherwise = self._cleans != project.cleans_answers
        self.has_effect = any([self._renames, self._missing, self._pattern, self._cleans_otherwise])

    def renames(self, answer: str) -> bool:
        """Whether this labeler's map, or the project's, has another name for an answer."""
        return fold(answer) in self._renames or fold(answer) in self._renamed_for_all

    def rewrite_all(self, answers: Answers) -> Answers:
        """Rewrite answers that are all this labeler's."""
        if not self.has_effect:
            return answers
        return self.rewrite(answers, np.ones(len(answers.codes), np.bool_))

    def rewrite(self, column: LabelColumn, is_own: Mask) -> LabelColumn:
        """The column with new values for the labels in `is_own`, which others may share."""
        own = (is_own & (column.codes >= FIRST_VALUE)).nonzero()[0]
        used, place = np.unique(column.codes[own], return_inverse=True)
        values: list[str] = [column.values[code - FIRST_VALUE] for code in used.tolist()]
        if isinstance(column, Spans):
            values = [self._renames.get(fold(value), value) for value in values]
        else:
            found = extract_answers(values, self._pattern)
            values = [self._answer(one or value) for one, value in zip(found, values, strict=True)]
        first = FIRST_VALUE + len(column.values)
        new_codes = np.where(ints(map(len, values)), first + np.arange(len(values)), EMPTY)
        codes = column.codes.astype(np.int32)
        codes[own] = new_codes[place]
        return replace(column, values=[*column.values, *values], codes=codes)

    def _answer(self, value: str) -> str:
        if fold(value) in self._missing:
            return ""
        if (renamed := self._renamed(value)) is not None:
            return renamed
        separator = SEPARATOR if SEPARATOR in value else self._separator
        return separator.join(
            self._renamed(one) or self._kept(one) for one in value.split(separator)
        )

    def _renamed(self, answer: str) -> str | None:
        def new_name(text: str) -> str | None:
            return self._renames.get(fold(text))

        return new_name(answer) or (find_class(answer, new_name) if self._cleans else None)

    def _kept(self, answer: str) -> str:
        return with_own_cleaning(answer) if self._cleans_otherwise else answer
