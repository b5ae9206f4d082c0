"""The rows to review, as items and as a file to fill in."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from labelscore.analysis.covered import cover, reading_warnings
from labelscore.analysis.review.drawing import Frame
from labelscore.analysis.review.intervals import Z_95
from labelscore.analysis.review.review import (
    NOT_FOR_SPANS,
    Review,
    leading_questions,
    selected_questions,
)
from labelscore.analysis.review.scores import members_of
from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, Mask, starts_of
from labelscore.labels.item_ids import documents_of, row_ids
from labelscore.models.corrections import EMPTY_ANSWER
from labelscore.models.estimates import Sample, SampledItem
from labelscore.models.results import Filters, Named
from labelscore.report.data import DataTable, Menu
from labelscore.report.wording import counted, percent
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sentences import Sentence

DEFAULT_SIZE = 200
# A menu offers every answer if there are this few. Otherwise a labeler's rare answers, which are
# mostly a model's inventions, stay out.
_SHORT_MENU, _FEWEST_USES = 30, 5


class Request(NamedTuple):
    """How many rows are wanted: a number, or as many as a margin of error needs."""

    size: int | None
    margin: float | None
    seed: int


class _Line(NamedTuple):
    id: str
    document: int
    question: int
    text: str | None


class Draw:
    """One sample of a selection's unreviewed rows. The same request always gives the same rows."""

    def __init__(self, scored_run: ScoredRun, filters: Filters, request: Request) -> None:
        if request.size and request.margin:
            raise InputError("Give a size or a margin, and not both.")
        self._run, self._request = scored_run, request
        self._selection = scored_run.selector.select(filters)
        self._questions = selected_questions(scored_run, self._selection)
        self._review = review = Review(scored_run, self._selection)
        if not review.project.questions:
            raise InputError("The project has no rows to choose from.")
        asked = [review.project.questions[at] for at in self._questions]
        answered = review.project.selected & np.array(
            [one.answered_rows(self._selection.labelers) for one in asked]
        )
        # For each question and row, whether it waits for the reviewer.
        self._is_open: Mask = answered & ~np.array([one.is_reviewed for one in asked])
        rows = answered.any(axis=0).nonzero()[0]
        if not len(rows):
            raise InputError("No selected labeler answered any of the selected rows.")
        is_reviewed = ~self._is_open.any(axis=0)[rows]
        self._rows, self._reviewed = len(rows), int(is_reviewed.sum())
        self._notes: list[str] = []
        frame, size = Frame(review.signals, rows, is_reviewed), request.size or DEFAULT_SIZE
        if request.margin:
            size = frame.size_to_match(self._random_size(request.margin))
        self._drawn = frame.draw(size, request.seed)

    def as_sample(self, offset: int, limit: int) -> Sample:
        """Describe the sample, with one page of its items."""
        counts, targets, lines = self._run.counts, self._run.targets, self._lines()
        items = [
            SampledItem(
                id=id_,
                document=Named(id=counts.documents[document], name=counts.names[document]),
                question=Named(id=targets[question].id, name=targets[question].name),
                text=text,
            )
            for id_, document, question, text in lines[offset : offset + limit]
        ]
        return Sample(
            summary=self._summary(),
            notes=self._advice(lines),
            seed=self._request.seed,
            size=len(self._drawn),
            rows=self._rows,
            reviewed=self._reviewed,
            total=len(lines),
            offset=offset,
            items=items,
            warnings=reading_warnings(self._run),
            covered=cover(
                self._run,
                self._selection,
                matrices=self._questions,
                why_matrices=NOT_FOR_SPANS,
                reviewed_items=False,
            ),
        )

    def as_table(self) -> DataTable:
        """Make the file for the reviewer, with only the columns that it takes to name an item."""
        import pyarrow as pa

        run, lines = self._run, self._lines()
        columns: dict[str, list[str | None]] = {"id": [line.id for line in lines]}
        if len(run.counts.documents) > 1:
            documents = [run.counts.documents[line.document] for line in lines]
            if documents != columns["id"]:
                columns["document"] = list(documents)
        if len(run.targets) > 1:
            names = [target.name for target in run.targets]
            if len(set(names)) < len(names):
                names = [target.id for target in run.targets]
            columns["question"] = [names[line.question] for line in lines]
        if any(line.text for line in lines):
            columns["text"] = [line.text for line in lines]
        columns["reviewer"] = [None] * len(lines)
        questions = np.array([line.question for line in lines])
        menus = [
            Menu("reviewer", self._menu(at), (questions == at).nonzero()[0].tolist())
            for at in self._questions
        ]
        table = pa.table({name: pa.array(cells, pa.string()) for name, cells in columns.items()})
        warnings = [one.message for one in reading_warnings(run)]
        notes = [self._summary(), *self._advice(lines), *warnings]
        return DataTable(table, notes, menus, to_fill_in=True)

    def _random_size(self, margin: float) -> float:
        """The size of a random sample with this margin, at the least favourable accuracy."""
        accuracy, supposed = 0.5, "the worst case, 50%. After a first review it may take fewer"
        if self._reviewed:
            pooled = leading_questions(self._run, self._selection).matrices
            estimator = self._review.estimator(pooled)
            _, low, high = estimator.estimate("accuracy")
            nearest = np.clip(0.5, low, high)[estimator.extent.items > 0].tolist()
            accuracy = min(nearest, key=lambda one: abs(one - 0.5), default=0.5)
            supposed = f"{percent(accuracy)}, the least favourable that the review so far allows"
        self._notes.append(
            f"That is for a margin of {100 * margin:g} points on the accuracy of a labeler who had "
            f"every row. It supposes an accuracy of {supposed}."
        )
        # An interval is lopsided where errors are rare, and the second term is for its longer side.
        return Z_95**2 * (accuracy * (1 - accuracy) / margin**2 + abs(1 - 2 * accuracy) / margin)

    def _lines(self) -> list[_Line]:
        """A line for each open question of each drawn row, in the order of the draw."""
        described = dict(self._describe(np.sort(self._drawn)))
        places, questions = self._is_open[:, self._drawn].T.nonzero()
        documents = self._review.project.document
        return [
            _Line(described[row][0], int(documents[row]), self._questions[at], described[row][1])
            for row, at in zip(self._drawn[places].tolist(), questions.tolist(), strict=True)
        ]

    def _describe(self, rows: Ints) -> Iterator[tuple[int, tuple[str, str | None]]]:
        """Give each of these rows, which are in order, with its id and text."""
        document_ends = np.cumsum(self._run.counts.block_sizes)
        ends = self._review.project.document.searchsorted(document_ends).tolist()
        for index, (first, end) in enumerate(zip([0, *ends], ends, strict=False)):
            own = rows[(rows >= first) & (rows < end)] - first
            if not len(own):
                continue
            block = self._run.load_block(index)
            documents = documents_of(block, own)
            within = own - starts_of(block.rows)[documents]
            columns = (own.tolist(), documents.tolist(), within.tolist(), row_ids(block, own))
            for row, document, place, id_ in zip(*columns, strict=True):
                content = block.contents[document]
                # A question about a whole document has one row, and its text is the document's.
                whole = content.text if block.rows[document] == 1 else None
                yield first + row, (id_, (content.rows[place] if content.rows else None) or whole)

    def _menu(self, question: int) -> list[str]:
        """The classes in their own order, which shows nothing of who gave which."""
        target, own = self._run.targets[question], self._review.project.questions[question]
        members = members_of(target, self._run.counts.matrices[question].found)
        sets = np.bincount(own.predicted, minlength=len(members.counts))
        uses = np.bincount(members.classes, sets.repeat(members.counts), len(members.ids))
        if own.numbers is not None:
            is_short = len(own.numbers) <= _SHORT_MENU and not (own.numbers[1:] % 1).any()
            return members.ids[1:] if is_short else []
        is_offered = members.is_class
        if not target.vocabulary.ids:
            is_offered = is_offered | (uses >= _FEWEST_USES) | (len(uses) <= _SHORT_MENU)
        names = members.names if len(set(members.names)) == len(members.names) else members.ids
        classes = [names[code] for code in is_offered.nonzero()[0].tolist() if code]
        return [*classes, EMPTY_ANSWER] if target.empty_is_class else classes

    def _summary(self) -> str:
        size, free = len(self._drawn), self._rows - self._reviewed
        if not free:
            return f"There is nothing to draw, since all {counted(self._rows, 'row')} are reviewed."
        if not size:
            return "There is nothing to draw, since the review so far reaches that margin."
        beside = f", beside the {self._reviewed:,} that are reviewed" * bool(self._reviewed)
        if size == free:
            return f"Review all {counted(free, 'unreviewed row')}{beside}."
        return f"Review {size:,} of {counted(self._rows, 'row')}{beside}."

    def _advice(self, lines: list[_Line]) -> list[str]:
        if not lines:
            return self._notes
        notes = [
            f"They are drawn at random with the seed {self._request.seed}: more where errors are "
            "likelier, and some from every stratum.",
            *self._notes,
            Sentence(
                "Fill in the column `reviewer` from the top, without skipping hard rows. Then give "
                "the file to `labelscore estimate`, with --truth or --corrections."
            ),
        ]
        if not any(line.text for line in lines):
            notes.append("No text is stored for these rows, so the file has only their ids.")
        return notes
