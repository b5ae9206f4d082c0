"""A table's layout: where its items, labelers, questions and answers are written."""

from enum import StrEnum

from labelscore.errors import quote, quote_some
from labelscore.models.contract import Contract
from labelscore.options import ColumnsAre, FilesAre

# Whole numbers within this range are classes, since numbered neighbours are often confused too.
SHORT_SCALE = 10


class Kind(StrEnum):
    """What the form of a column's cells shows them to be."""

    ONE_ANSWER = "one_answer"
    SEVERAL_ANSWERS = "several_answers"
    # Several answers, written as a 0 or 1 for each class.
    VECTOR = "vector"
    RATING = "rating"
    SPANS = "spans"


class AnswerColumn(Contract):
    """A column of answers: whose they are, and to which question."""

    name: str
    # None where the layout's labeler column says it line by line, and for ground truth.
    labeler: str | None = None
    # None where the layout's question column says it line by line.
    question: str | None = None
    is_truth: bool = False
    kind: Kind = Kind.ONE_ANSWER
    # The column that holds the confidence of these answers.
    confidence: str | None = None
    # The columns that hold each class's probability, with their classes. If `name` is one of them,
    # the likeliest class is the answer. A lone one has them all in a list, and names no class.
    probabilities: dict[str, str] = {}

    @property
    def is_derived(self) -> bool:
        """Whether no column holds the answers, which follow from the probabilities."""
        return self.name in self.probabilities


class TableLayout(Contract):
    """Every answer is (item, labeler, question, value). This says where each part is written."""

    id_column: str | None = None
    document_column: str | None = None
    text_column: str | None = None
    labeler_column: str | None = None
    question_column: str | None = None
    answers: list[AnswerColumn] = []
    columns_are: ColumnsAre = "labelers"
    # The column or the labeler that is the ground truth.
    reviewer: str | None = None
    # The columns that slice the items, and those that serve for nothing.
    metadata: list[str] = []
    unused: list[str] = []
    # Set where several files or sheets were put end to end, with a column of their names.
    files_are: FilesAre | None = None
    files: list[str] = []
    # The tool whose export this is, if its header shows that.
    tool: str | None = None
    # Identifies a sheet and its workbook, so that it is not read again as predictions.
    sheet_checksum: int | None = None
    # How many pieces a large table is read and stored in.
    pieces: int = 0

    def describe(self) -> str:
        """Say what each column is for, as in "id 'item'; labelers 'ann', 'bo'"."""
        truth = [column.name for column in self.answers if column.is_truth]
        others = [column for column in self.answers if column.name not in truth]
        labelers = list(dict.fromkeys(column.labeler for column in others))
        questions = list(dict.fromkeys(column.question for column in self.answers))
        is_by_labeler = self.columns_are != "questions"
        answers = "questions" if len(questions) > 1 else "answer"
        uses: dict[str, list[str | None]] = {
            "id": [self.id_column],
            "document": [self.document_column],
            "text": [self.text_column],
            "labeler": [None if self.files_are == "labelers" else self.labeler_column],
            "question": [self.question_column],
            answers: [] if is_by_labeler else [one.name for one in others if not one.is_derived],
            "ground truth": [*truth],
            "labelers": labelers if is_by_labeler else [],
            "for the questions": questions if is_by_labeler and len(questions) > 1 else [],
            "confidence": [column.confidence for column in others],
            "probabilities": [name for column in others for name in column.probabilities],
            "metadata": [*self.metadata],
            "not used": [*self.unused],
        }
        named = {use: list(filter(None, names)) for use, names in uses.items()}
        parts = [f"{use} {quote_some(names)}" for use, names in named.items() if names]
        if self.tool:
            parts.insert(0, f"{self.tool}'s export")
        if self.reviewer and not truth:
            parts.append(f"the reviewer is {quote(self.reviewer)}")
        return "; ".join(parts)
