"""How results are put to people: the same in the terminal, on the page and in downloads."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import inf, isclose
from typing import NamedTuple, Protocol, TypeVar

from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.models.findings import Changes, Outcome, Place, SpanError
from labelscore.models.metrics import METRICS, RANKED_BY, Metric
from labelscore.models.results import (
    Agreement,
    Cell,
    Class,
    Matrix,
    MatrixKind,
    MultiAnswerScores,
    Named,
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
BOTH_F1S = (
    "The ranking is by supported F1, which averages over only the classes that the reviewer used. "
    "Plain F1 also counts each other class that a labeler gave, such as a refusal, as a zero."
)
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
    """An interval of shares, such as `81.0% to 86.5%`."""
    return NO_SCORE if bounds is None else " to ".join(map(percent, bounds))


def points_interval(bounds: tuple[float, float] | None) -> str:
    """An interval of differences, such as `-2.1 to +4.2`."""
    return NO_SCORE if bounds is None else " to ".join(map(points, bounds))


def p_value(value: float | None) -> str:
    """A p-value. The tests cannot tell apart those below 0.001."""
    return NO_SCORE if value is None else f"{max(value, 0.001):.3f}"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, such as `1 row` or `1,200 rows`."""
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


class _Scored(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def scores(self) -> object: ...


Scored = TypeVar("Scored", bound=_Scored)


def ranked(
    labelers: Iterable[Scored], metric: str = RANKED_BY["matrices"]
) -> list[tuple[int | None, Scored]]:
    """Best first, with ranks. Equal scores share a rank; nothing counted is last, with none."""
    sign = -1 if METRICS[metric].higher_is_better else 1

    def badness(labeler: Scored) -> float:
        value: float | None = getattr(labeler.scores, metric)
        # Equal means can differ in their last bit.
        return inf if value is None else sign * round(value, 12)

    ordered = sorted(labelers, key=lambda labeler: (badness(labeler), labeler.id))
    ranks: dict[float, int | None] = {inf: None}
    return [(ranks.setdefault(badness(one), place), one) for place, one in enumerate(ordered, 1)]


def shown_metrics(everyone: Iterable[Scores | MultiAnswerScores]) -> list[str]:
    """Which F1 to show: the supported one and then the plain one, or one where they are equal."""
    differ = any(
        scores.supported_f1 is not None and not isclose(scores.supported_f1, scores.f1 or 0)
        for scores in everyone
    )
    return ["supported_f1", "f1"] if differ else ["f1"]


class _HasName(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def name(self) -> str: ...


def distinct_names(things: Iterable[_HasName]) -> dict[str, str]:
    """Each thing's name by its id. Where two have the same name, their ids are added."""
    names = {thing.id: thing.name for thing in things}
    uses = Counter(names.values())
    return {
        id_: f"{name} (id {id_})" if uses[name] > 1 and id_ != name else name
        for id_, name in names.items()
    }


def is_one_table(documents: Sequence[Named]) -> bool:
    """Whether the only document is the one that a table with no document column is given."""
    return len(documents) == 1 and documents[0].id == MADE_UP_DOCUMENT


class Confusion(NamedTuple):
    """A cell off the diagonal, with its share of the reviewer's class."""

    truth: Class
    predicted: Class
    number: int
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
    """How far a score moved, or None if either run counted nothing."""
    if not (before and before.total and after and after.total):
        return None
    change: float = getattr(after, metric) - getattr(before, metric)
    return change


def what_happened(changes: Changes) -> list[str]:
    """A short phrase for each thing that changed. The list is empty if nothing did."""
    phrases = []
    if changes.documents_added:
        phrases.append(f"{counted(changes.documents_added, 'document')} added")
    if changes.documents_removed:
        phrases.append(f"{counted(changes.documents_removed, 'document')} removed")
    if changes.reviewer_labels_changed:
        phrases.append(f"{counted(changes.reviewer_labels_changed, 'reviewer label')} changed")
    phrases += [f"option {name} changed" for name in changes.options]
    for labeler in changes.labelers:
        if labeler.after is None:
            phrases.append(f"{labeler.name} removed")
        elif labeler.before is None:
            score = f", F1 {percent(labeler.after.f1)}" if labeler.after.total else ""
            phrases.append(f"{labeler.name} added{score}")
        else:
            before, after = percent(labeler.before.f1), percent(labeler.after.f1)
            phrases.append(f"{labeler.name}: F1 {before} to {after}")
    for change in changes.questions:
        shown = percent if METRICS[change.metric].unit == "percent" else coefficient
        scores = (shown(score) for score in (change.before, change.after) if score is not None)
        if change.after is not None:
            figures = f"{in_sentence(change.metric)} {' to '.join(scores)}"
            phrases.append(f"{change.name} on {change.question}: {figures}")
    return phrases
