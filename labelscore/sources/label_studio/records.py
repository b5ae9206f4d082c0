"""The parts of Label Studio's JSON that scoring needs."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import Raw, Struct

# How far nested data is followed, and how many items of a list in it are looked at.
_DEEPEST_FIELD = 6
_FIRST_LISTED = 10

# Values of `last_action`, which only Enterprise records.
ACCEPTED = "accepted"
FIXED = "fixed_and_accepted"
_UPDATED = "updated"
# One save sets an annotation's two times one after the other, no further apart than this.
_ONE_SAVE_SECONDS = 0.005

# A nested choice, like every choice of a taxonomy, is its path from the root.
Choice = str | int | bool | list[str | int]


class Value(Struct, gc=False):
    """Each type of control fills some of these, and positions differ in type between them."""

    start: int | float | str | None = None
    end: int | float | str | None = None
    text: Any = None
    labels: list[str | int] | None = None
    choices: list[Choice] | None = None
    taxonomy: list[Choice] | None = None
    # These three may hold anything, and only a number is read from them.
    rating: Any = None
    number: Any = None
    score: Any = None
    # Only a region of an image has this.
    x: Any = None


def text_position(position: float | str | None) -> int | None:
    """Read a position in text. Anything else, such as 1.5 seconds or an XPath, gives None."""
    if isinstance(position, int):
        return position
    try:
        number = float(position if position is not None else "")
    except ValueError:
        return None
    return int(number) if number.is_integer() else None


class ResultItem(Struct, gc=False):
    """One answer or one region."""

    type: str
    id: str | int | None = None
    from_name: str | None = None
    to_name: str | None = None
    value: Value | None = None
    score: Any = None
    # Only a region of an audio track has this.
    original_length: Any = None
    # Only an answer about one of a task's several images has this.
    item_index: int | None = None


class User(Struct, frozen=True, gc=False):
    id: int | None = None
    email: str | None = None
    first_name: str | None = None
    last_name: str | None = None

    @property
    def name(self) -> str:
        return f"{self.first_name or ''} {self.last_name or ''}".strip()


class Submission(Struct, kw_only=True, gc=False):
    """What annotations and predictions share."""

    result: list[ResultItem] | None
    id: int | str | None = None
    # These were seconds since 1970 before Label Studio 1.0.
    created_at: datetime | float | None = None
    updated_at: datetime | float | None = None

    def recency(self) -> tuple[float, int]:
        """Return a key that sorts submissions from the earliest to the latest."""
        when = _seconds(self.updated_at or self.created_at)
        return when, self.id if isinstance(self.id, int) else 0


def _seconds(when: datetime | float | None) -> float:
    if isinstance(when, datetime):
        return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
    return when or 0.0


class Review(Struct, gc=False):
    """A verdict on an annotation, in Enterprise. With a fix, it has the result before and after."""

    id: int | None = None
    previous_annotation_history_result: list[ResultItem] | None = None
    fixed_annotation_history_result: list[Raw] | None = None


class Annotation(Submission, kw_only=True):
    completed_by: int | str | User | None = None
    was_cancelled: bool | None = None
    ground_truth: bool | None = None
    # Whoever saved it last, for whatever reason.
    updated_by: int | str | User | None = None
    last_action: str | None = None
    # Who took the last action.
    last_created_by: int | str | User | None = None
    reviews: list[Review | int] | None = None

    def was_changed(self) -> bool:
        """Whether its result may have been changed after it was submitted."""
        if self.last_action is not None:
            return self.last_action in (_UPDATED, FIXED)
        # A script that uploads people's annotations is their `updated_by` from the start.
        # Equal times were rounded, and tell nothing.
        return not 0 < _seconds(self.updated_at) - _seconds(self.created_at) < _ONE_SAVE_SECONDS

    def result_before_fix(self) -> list[ResultItem] | None:
        """Return the result that its author submitted, if a review fixed it and kept that."""
        reviews = [one for one in self.reviews or () if isinstance(one, Review)]
        fixes = [one for one in reviews if one.fixed_annotation_history_result is not None]
        if self.last_action != FIXED or not fixes:
            return None
        return min(fixes, key=lambda one: one.id or 0).previous_annotation_history_result


class Prediction(Submission, kw_only=True):
    model_version: str | int | None = None
    score: Any = None


class Task(Struct, gc=False):
    id: int | str | None = None
    data: dict[str, Any] = {}
    annotations: list[Annotation] | None = None
    # What annotations were called before Label Studio 1.0.
    completions: list[Annotation] | None = None
    predictions: list[Prediction | int] | None = None
    # Only the JSON-MIN export has it.
    annotation_id: Any = None

    def fields(self) -> dict[str, Any]:
        """Flatten the task's data, with nested values under their paths, such as `doc.body`."""
        if {dict, list}.isdisjoint(map(type, self.data.values())):
            return self.data
        return dict(_flattened(self.data, "", _DEEPEST_FIELD))

    def submitted(self) -> list[Annotation]:
        """List the annotations except skips, which may hold labels that were never submitted."""
        return [one for one in self.annotations or self.completions or () if not one.was_cancelled]

    def full_predictions(self) -> list[Prediction]:
        """List the predictions, except those that the export gives only as ids."""
        return [one for one in self.predictions or () if isinstance(one, Prediction)]


def _flattened(data: dict[str, Any], above: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, list) and depth:
            listed = {f"{key}[{index}]": one for index, one in enumerate(value[:_FIRST_LISTED])}
            yield from _flattened(listed, above, depth - 1)
        elif isinstance(value, dict) and depth:
            yield from _flattened(value, f"{above}{key}.", depth - 1)
        else:
            yield above + key, value


class Export(Struct, kw_only=True):
    """The tasks, with what the API knows about their project and an exported file does not."""

    # This comes first, since the format is recognised by it.
    label_config: str | None = None
    title: str | None = None
    users: list[User] = []
    tasks: list[Raw]
