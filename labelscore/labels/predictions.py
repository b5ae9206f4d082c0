"""One labeler's predictions, and joining them into a project's blocks."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from labelscore import limits
from labelscore.errors import InputError, PredictionsError, quote
from labelscore.labels.arrays import Ints, concatenate, ints, ranges, starts_of
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, REVIEWER, Answers, Block, Spans
from labelscore.labels.keys import Keys
from labelscore.labels.sentences import SentenceAligner, has_sentences
from labelscore.labels.tokens import carry_spans
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.header import Header

# The id of the document in predictions that have row ids and name no document.
ANY_DOCUMENT = ""

REPLACED_LABELER = WarningKind(
    "replaced_labeler",
    "Predictions replace the labels that the source holds under the same name: {examples}.",
)
TEXT_DIFFERS = WarningKind(
    "text_differs",
    "A labeler's text or tokens differ from the reviewer's, and positions are compared as they "
    "are. Versions: {count}, in {examples}.",
)


class Predictions:
    """A block with one version of each document. It is all that a store needs to keep."""

    def __init__(self, labeler: str, block: Block) -> None:
        self.labeler = labeler
        self.block = block
        self._by_row = any(content.row_ids is not None for content in block.contents)
        self._first_rows = starts_of(block.rows)

    def __len__(self) -> int:
        """How many things there are to place: rows if they have ids, else documents."""
        return int(self.block.rows.sum()) if self._by_row else len(self.block.documents)

    def for_project(self, blocks: Iterable[Block]) -> "Predictions":
        """These predictions, ready to be joined to any one of a project's blocks."""
        return self

    def join(self, block: Block, header: Header) -> Block:
        """The block with these predictions as one more labeler."""
        return self._align_and_join(block, header, as_reviewer=False)

    def join_as_reviewer(self, block: Block, header: Header) -> Block:
        """The block with these labels as its ground truth."""
        joined = self._align_and_join(block, header, as_reviewer=True)
        return replace(joined, joined=block.joined)

    def _align_and_join(self, block: Block, header: Header, *, as_reviewer: bool) -> Block:
        try:
            if has_sentences(block) and has_sentences(self.block):
                aligned, placed = self._sentences.align(block)
                joined = Predictions(self.labeler, aligned)._join(block, Keys(header), as_reviewer)
                return replace(joined, joined=block.joined | {self.labeler: placed})
            return self._join(block, Keys(header), as_reviewer)
        except InputError as error:
            raise PredictionsError(self.labeler, str(error)) from None

    def _join(self, block: Block, keys: Keys, as_reviewer: bool) -> Block:
        warnings = Warnings()
        warnings.update(block.warnings)
        labelers = block.labelers | {self.labeler: block.labelers.get(self.labeler, self.labeler)}
        code = list(labelers).index(self.labeler)
        if as_reviewer:
            labelers, code = block.labelers, REVIEWER
        if (replaced := block.version_labeler == code).any():
            warnings.add(REPLACED_LABELER, int(replaced.sum()), examples=[self.labeler])
            block = block.keep_versions(~replaced)

        if self._by_row:
            (documents, rows), own_documents = self._place_rows(block), ints()
            placed, fill = int((rows >= 0).sum()), NOT_GIVEN
        else:
            found = ints(self._documents.get(id_, -1) for id_ in block.documents)
            documents = (found >= 0).nonzero()[0]
            own_documents = found[documents]
            if (rowless := (found >= 0) & (block.rows == 0)).any():
                block = block.with_rows(np.where(rowless, self.block.rows[found], block.rows))
            rows = self._place_documents(block, documents, own_documents, warnings)
            placed, fill = len(documents), EMPTY

        answers, spans = keys.by_question(self.block.answers), keys.by_label_set(self.block.spans)
        rows_before = int(block.version_rows.sum())
        return replace(
            block,
            labelers=labelers,
            version_document=concatenate([block.version_document, documents]),
            version_labeler=concatenate([block.version_labeler, np.full(len(documents), code)]),
            answers={
                key: _add_answers(block.answers.get(key), rows_before, answers.get(key), rows, fill)
                for key in block.answers | answers
            },
            spans=block.spans
            | {
                key: self._add_spans(block, block.spans.get(key), own, documents, own_documents)
                for key, own in spans.items()
            },
            warnings=warnings,
            joined=block.joined | {self.labeler: placed},
        )

    @cached_property
    def _sentences(self) -> SentenceAligner:
        return SentenceAligner(self.block)

    @cached_property
    def _documents(self) -> dict[str, int]:
        return {id_: index for index, id_ in enumerate(self.block.documents)}

    @cached_property
    def _rows(self) -> dict[tuple[str, str], int]:
        keys = (
            (document, row_id)
            for document, content in zip(self.block.documents, self.block.contents, strict=True)
            for row_id in content.row_ids or ()
        )
        return {key: index for index, key in enumerate(keys)}

    def _place_documents(
        self, block: Block, documents: Ints, own: Ints, warnings: Warnings
    ) -> Ints:
        """The index here of each row of the block's documents, which are `own` here."""
        rows, own_rows = block.rows[documents], self.block.rows[own]
        for wrong in ((own_rows != rows) & (own_rows > 0)).nonzero()[0][:1]:
            raise InputError(
                f"Document {quote(block.documents[documents[wrong]])} has {rows[wrong]:,} rows in "
                f"the project and {own_rows[wrong]:,} here. Give one answer for each row."
            )
        for document, index in zip(documents.tolist(), own.tolist(), strict=True):
            text, own_text = block.contents[document].text, self.block.contents[index].text
            if text != own_text and None not in (text, own_text):
                warnings.add(TEXT_DIFFERS, examples=[block.documents[document]])
        indexes = ranges(self._first_rows[own], rows)
        indexes[(own_rows == 0).repeat(rows)] = -1
        return indexes

    def _place_rows(self, block: Block) -> tuple[Ints, Ints]:
        """The block's documents with a predicted row, and the index here of each of their rows."""
        documents, rows = [], []
        for index, (id_, content) in enumerate(zip(block.documents, block.contents, strict=True)):
            count = int(block.rows[index])
            document = ANY_DOCUMENT if ANY_DOCUMENT in self._documents else id_
            row_ids = content.row_ids
            if row_ids is None:
                if count > 1 or document != ANY_DOCUMENT:
                    raise InputError(
                        f"the rows of document {quote(id_)} have no ids to join by. Give them "
                        "ids, or replace the id column with a document column, rows in order."
                    )
                # A lone row goes by its document's id.
                row_ids = [id_] * count
            found = [self._rows.get((document, row_id), -1) for row_id in row_ids]
            if max(found, default=-1) >= 0:
                documents.append(index)
                rows += found
        return ints(documents), ints(rows)

    def _add_spans(
        self, block: Block, before: Spans | None, own: Spans, documents: Ints, own_documents: Ints
    ) -> Spans:
        firsts = own.version.searchsorted(own_documents)
        counts = own.version.searchsorted(own_documents, "right") - firsts
        taken = ranges(firsts, counts)
        start, end = own.start[taken], own.end[taken]
        for document, index, first, count in zip(
            documents, own_documents, starts_of(counts), counts, strict=True
        ):
            tokens, own_tokens = block.contents[document].tokens, self.block.contents[index].tokens
            if count and tokens and own_tokens and tokens != own_tokens:
                here = slice(first, first + count)
                spans = list(zip(start[here].tolist(), end[here].tolist(), strict=True))
                start[here], end[here] = zip(*carry_spans(spans, own_tokens, tokens), strict=True)
        before = before or Spans([], ints(), ints(), ints(), ints())
        values, codes = _extend(before.values, own.values, own.codes[taken])
        versions = len(block.version_document) + np.arange(len(counts))
        return Spans(
            values,
            concatenate([before.codes, codes]),
            concatenate([before.version, versions.repeat(counts)]),
            concatenate([before.start, start]),
            concatenate([before.end, end]),
        )


def _add_answers(
    before: Answers | None, rows_before: int, own: Answers | None, rows: Ints, fill: int
) -> Answers:
    if own and own.fault:
        raise InputError(own.fault)
    before = before or Answers([], np.full(rows_before, EMPTY))
    codes = np.full(len(rows), fill)
    if own:
        codes[rows >= 0] = own.codes[rows[rows >= 0]]
    values, added = _extend(before.values, own.values if own else [], codes)
    return Answers(values, concatenate([before.codes, added]), before.fault)


def _extend(values: list[str], own_values: list[str], codes: Ints) -> tuple[list[str], Ints]:
    """Append the values that these codes use, and give the codes that they then have."""
    if len(own_values) > limits.CLASSES:
        raise InputError(f"they have more than the limit of {limits.CLASSES:,} classes.")
    used = np.bincount(codes, minlength=FIRST_VALUE)[FIRST_VALUE:].nonzero()[0]
    recode = np.arange(FIRST_VALUE + len(own_values))
    recode[FIRST_VALUE + used] = FIRST_VALUE + len(values) + np.arange(len(used))
    return values + [own_values[index] for index in used.tolist()], recode[codes]
