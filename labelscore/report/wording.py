"""How results are put to people: the same in the terminal, on the page and in downloads."""

from collections.abc import Iterable
from typing import NamedTuple

from labelscore.models.findings import Changes, Outcome, Place, SpanError
from labelscore.models.metrics import METRICS, Metric
from labelscore.models.results import (
    Agreement,
    Cell,
    Class,
    LabelerScores,
    Matrix,
    MatrixKind,
    Scores,
)

SCORE_NAMES = {name: metric.title for name, metric in METRICS.items()}
EXPLANATIONS = {name: metric.meaning for name, metric in METRICS.items()}
AGREEMENT_NAMES = {name: SCORE_NAMES[name] for name in Agreement.model_fields}
HEADLINE: tuple[Metric, ...] = ("accuracy", "precision", "recall", "f1")
MATRIX_KINDS: dict[MatrixKind, str] = {"question": "Question", "label_set": "Label set"}
SPAN_ERROR_NAMES: dict[SpanError, str] = {
    "wrong_class": "Wrong class",
    "wrong_boundary": "Wrong boundary",
    "both": "Both wrong",
    "missed": "Missed",
    "spurious": "Spurious",
}
SPAN_ERROR_EXPLANATIONS: dict[SpanError, str] = {
    "wrong_class": "The reviewer's start and end, with another class.",
    "wrong_boundary": "The reviewer's class, with another start or end.",
    "both": "Overlaps a reviewer's span, with another class and boundary.",
    "missed": "A reviewer's span that none of the labeler's meets.",
    "spurious": "A labeler's span that none of the reviewer's meets.",
}
AGAINST_NEXT: dict[Outcome, str] = {
    "a_better": "better than the next",
    "b_better": "worse than the next on shared items",
    "not_distinguishable": "cannot be told from the next",
    "too_little_data": "too little in common with the next",
}
EMPTY_CLASS = "(empty)"
NO_SCORE = "n/a"
_PROPER_NAMES = ("Cohen", "Jaccard", "Krippendorff", "Pearson", "Spearman")


def percent(score: float | None, decimals: int = 1) -> str:
    """Rounding never makes a flawed score look perfect."""
    if score is None:
        return NO_SCORE
    return f"{score if score >= 1 else min(score, 1 - 0.01 / 10**decimals):.{decimals}%}"


def points(difference: float | None) -> str:
    """A difference of two scores in percentage points, with its sign."""
    return NO_SCORE if difference is None else f"{100 * difference:+z.1f}"


def coefficient(value: float | None) -> str:
    """A number that is not a share, such as kappa or an error in rating points."""
    return NO_SCORE if value is None else f"{value:z.3f}"


def interval(bounds: tuple[float, float] | None) -> str:
    return NO_SCORE if bounds is None else " to ".join(map(percent, bounds))


def points_interval(bounds: tuple[float, float] | None) -> str:
    return NO_SCORE if bounds is None else " to ".join(map(points, bounds))


def p_value(value: float | None) -> str:
    return NO_SCORE if value is None else f"{max(value, 0.001):.3f}"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shared(rows: int, documents: int) -> str:
    """Name what two labelers both had, such as `40 rows and 3 documents with spans`."""
    parts = [counted(rows, "row")] * bool(rows)
    parts += [f"{counted(documents, 'document')} with spans"] * bool(documents)
    return " and ".join(parts) or "nothing"


def in_sentence(metric: str) -> str:
    """A score's name where it does not start the sentence."""
    title = SCORE_NAMES[metric]
    first = title.split()[0]
    is_proper = first.isupper() or first.removesuffix("'s") in _PROPER_NAMES
    return title if is_proper else title[0].lower() + title[1:]


def class_name(class_: Class) -> str:
    """A real class that is called like the empty one is shown in quotes."""
    if class_.name is None:
        return EMPTY_CLASS
    return f'"{class_.name}"' if class_.name == EMPTY_CLASS else class_.name


def where(place: Place) -> str:
    """An item's place within its document."""
    if place.position:
        return f"{place.position.start}-{place.position.end}"
    return f"row {place.row}" if place.row_id is None else f"id {place.row_id}"


def ranked(
    labelers: Iterable[LabelerScores], metric: Metric = "f1"
) -> list[tuple[int | None, LabelerScores]]:
    """Best first, with ranks. Equal scores share a rank; nothing counted is last, with none."""

    def score(labeler: LabelerScores) -> float:
        value: float | None = getattr(labeler.scores, metric)
        # Rounded, since equal means can differ in their last bit.
        return -1 if value is None else round(value, 12)

    ordered = sorted(labelers, key=lambda labeler: (-score(labeler), labeler.id))
    ranks: dict[float, int | None] = {-1: None}
    return [(ranks.setdefault(score(one), place), one) for place, one in enumerate(ordered, 1)]


class Confusion(NamedTuple):
    truth: Class
    predicted: Class
    number: int
    # Of the truth's row.
    share: float


def most_confused(matrix: Matrix, limit: int) -> list[Confusion]:
    """The largest cells off the diagonal."""
    classes = {class_.id: class_ for class_ in matrix.classes}
    rows = dict.fromkeys(classes, 0)
    wrong: list[Cell] = []
    for cell in matrix.cells:
        rows[cell.truth] += cell.count
        if cell.truth != cell.predicted:
            wrong.append(cell)
    return [
        Confusion(
            classes[cell.truth], classes[cell.predicted], cell.count, cell.count / rows[cell.truth]
        )
        for cell in sorted(wrong, key=lambda cell: -cell.count)[:limit]
    ]


def change_in(metric: Metric, before: Scores | None, after: Scores | None) -> float | None:
    if not (before and before.total and after and after.total):
        return None
    change: float = getattr(after, metric) - getattr(before, metric)
    return change


def what_happened(changes: Changes) -> list[str]:
    """A short phrase for each thing that changed. None means that no score did."""
    phrases = []
    if changes.documents_added:
        phrases.append(f"{counted(changes.documents_added, 'document')} added")
    if changes.documents_removed:
        phrases.append(f"{counted(changes.documents_removed, 'document')} removed")
    phrases += [f"option {name} changed" for name in changes.options]
    for labeler in changes.labelers:
        if labeler.after is None:
            phrases.append(f"{labeler.name} removed")
        elif labeler.before is None:
            phrases.append(f"{labeler.name} added, F1 {percent(labeler.after.f1)}")
        else:
            before, after = percent(labeler.before.f1), percent(labeler.after.f1)
            phrases.append(f"{labeler.name}: F1 {before} to {after}")
    return phrases
