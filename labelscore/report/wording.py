"""The formatting of numbers and names, which the terminal, the page and the files share."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from math import inf, isclose
from typing import Protocol, TypeVar

from labelscore.errors import quote_some
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.models.findings import AnyScores, Place, SpanError
from labelscore.models.metrics import METRICS, Metric
from labelscore.models.results import Class, Named

HEADLINE: tuple[Metric, ...] = ("accuracy", "precision", "recall", "f1")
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
BOTH_F1S = (
    "The ranking is by supported F1, which averages over only the classes that the reviewer used. "
    "Plain F1 also counts each other class that a labeler gave, such as a refusal, as a zero."
)
# A score on fewer labels than this is mostly luck.
FEWEST_RANKED = 20
EMPTY_CLASS = "(empty)"
NO_SCORE = "n/a"
_PROPER_NAMES = ("Cohen", "Jaccard", "Krippendorff", "Pearson", "Spearman")


def percent(score: float | None, decimals: int = 1) -> str:
    """Format a share as a percentage. Rounding never makes a flawed score look perfect."""
    if score is None:
        return NO_SCORE
    return f"{score if score >= 1 else min(score, 1 - 0.01 / 10**decimals):.{decimals}%}"


def points(difference: float | None) -> str:
    """A difference of two scores in percentage points, with its sign."""
    return NO_SCORE if difference is None else f"{100 * difference:+z.1f}"


def coefficient(value: float | None) -> str:
    """A number that is not a share, such as kappa or an error in rating points."""
    return NO_SCORE if value is None else f"{value:z.3f}"


def points_interval(bounds: tuple[float, float] | None) -> str:
    """An interval of differences, such as `-2.1 to +4.2`."""
    return NO_SCORE if bounds is None else " to ".join(map(points, bounds))


def p_value(value: float | None, equals: str = "") -> str:
    """A p-value, after `equals` unless it is only a bound: the tests stop at 0.001."""
    return "< 0.001" if value is not None and value < 0.001 else equals + coefficient(value)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun, such as `1 row` or `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shared(rows: int, documents: int) -> str:
    """Name what two labelers both had, such as `40 rows and 3 documents with spans`."""
    parts = [counted(rows, "row")] if rows else []
    if documents:
        parts.append(f"{counted(documents, 'document')} with spans")
    return " and ".join(parts) or "nothing"


def metric_title(metric: str, beside: Collection[str] = ()) -> str:
    """Name a score. `beside` holds the selection's main score, or all the scores that are shown.

    Where the micro F1 is among those, the plain averages over classes are called macro.
    """
    title = METRICS[metric].title
    is_macro = metric in ("precision", "recall", "f1") and "micro_f1" in beside
    return f"Macro {_lowered(title)}" if is_macro else title


def in_sentence(metric: str, beside: Collection[str] = ()) -> str:
    """Name a score as `metric_title` does, where it does not start the sentence."""
    return _lowered(metric_title(metric, beside))


def _lowered(title: str) -> str:
    first = title.split()[0]
    is_proper = first.isupper() or first.removesuffix("'s") in _PROPER_NAMES
    return title if is_proper else title[0].lower() + title[1:]


def class_name(class_: Class) -> str:
    """Return the name to show for a class. A real class called "(empty)" is put in quotes."""
    if class_.name is None:
        return EMPTY_CLASS
    return f'"{class_.name}"' if class_.name == EMPTY_CLASS else class_.name


def where(place: Place) -> str:
    """An item's place within its document."""
    if place.position:
        return f"{place.position.start}-{place.position.end}"
    return row_name(place.file_row or place.row, place.row_id)


def row_name(number: int | None, id_: str | None) -> str:
    """Name a row by the source's id for it, or else by its number."""
    return f"row {number}" if id_ is None else f"id {id_}"


class _Scored(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def coverage(self) -> float | None: ...

    @property
    def scores(self) -> AnyScores: ...


Scored = TypeVar("Scored", bound=_Scored)


def ranked(labelers: Iterable[Scored], metric: str) -> list[tuple[int | None, Scored]]:
    """Sort labelers, best first, and give each a rank. Equal scores share one.

    Labelers with nothing counted come last, with no rank. So do those with a few labels on under
    half as many items as someone else had, since one lucky label would lead a crowd.
    """
    labelers, sign = list(labelers), -1 if METRICS[metric].higher_is_better else 1
    widest = max((labeler.coverage or 0 for labeler in labelers), default=0)

    def badness(labeler: Scored) -> float:
        value: float | None = getattr(labeler.scores, metric)
        has_few = labeler.scores.total < FEWEST_RANKED and 2 * (labeler.coverage or 0) < widest
        # Equal means can differ in their last bit.
        return inf if value is None or has_few else sign * round(value, 12)

    ordered = sorted(labelers, key=lambda labeler: (badness(labeler), labeler.id))
    ranks: dict[float, int | None] = {inf: None}
    return [(ranks.setdefault(badness(one), place), one) for place, one in enumerate(ordered, 1)]


def shown_metric(metric: str, everyone: Iterable[AnyScores]) -> str:
    """Return the name under which a metric is shown.

    The supported F1 nearly always equals the plain F1 for everyone, and is then just called F1.
    """
    plain = metric.removeprefix("supported_")
    pairs = ((getattr(scores, metric), getattr(scores, plain)) for scores in everyone)
    return plain if all(isclose(one or 0, other or 0) for one, other in pairs) else metric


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


def on_pooled(
    questions: Iterable[Named], apart: Iterable[Named | None], lead: str = ", on "
) -> str:
    """Name the questions and label sets of a pooled score, after `lead`.

    Ratings and questions with several answers are scored `apart`. Where there are none, the score
    is of everything, and the phrase is empty.
    """
    others = {(one.id, one.name) for one in apart if one}
    pooled = [one.name for one in questions if (one.id, one.name) not in others]
    return lead + quote_some(pooled) if others and pooled else ""


def is_one_table(documents: Sequence[Named]) -> bool:
    """Whether the only document is the one that a table with no document column is given."""
    return len(documents) == 1 and documents[0].id == MADE_UP_DOCUMENT
