"""The parts of Label Studio's JSON that scoring needs."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Raw, Struct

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
    # Of a region of an image.
    x: Any = None


class Item(Struct, gc=False):
    """One answer or one region."""

    type: str
    id: str | int | None = None
    from_name: str | None = None
    to_name: str | None = None
    value: Value | None = None
    # Of an audio track.
    original_length: Any = None
    # Of an answer about one of a task's several images.
    item_index: int | None = None


class User(Struct, frozen=True, gc=False):
    id: int | None = None
    email: str | None = None
    first_name: str | None = None
    last_name: str | None = None

    @property
    def name(self) -> str:
        return f"{self.first_name or ''} {self.last_name or ''}".strip()


class JobContext(Struct, kw_only=True, gc=False):
    """What annotations and predictions share."""

    result: list[Item] | None
    id: int | str | None = None
    # Seconds since 1970 before Label Studio 1.0.
    created_at: datetime | float | None = None
    updated_at: datetime | float | None = None

    def recency(self) -> tuple[float, int]:
        when = self.updated_at or self.created_at or 0.0
        if isinstance(when, datetime):
            when = when.replace(tzinfo=when.tzinfo or UTC).timestamp()
        return when, self.id if isinstance(self.id, int) else 0


class Annotation(JobContext, kw_only=True):
    completed_by: int | str | User | None = None
    was_cancelled: bool | None = None
    ground_truth: bool | None = None
    last_action: str | None = None


class Prediction(JobContext, kw_only=True):
    model_version: str | int | None = None


class Task(Struct, gc=False):
    id: int | str | None = None
    data: dict[str, Any] = {}
    annotations: list[Annotation] | None = None
    # What annotations were called before Label Studio 1.0.
    completions: list[Annotation] | None = None
    predictions: list[Prediction | int] | None = None
    # Only the JSON-MIN export has it.
    annotation_id: Any = None

    def submitted(self) -> list[Annotation]:
        """A skipped annotation may still hold labels, which nobody stands behind."""
        return [one for one in self.annotations or self.completions or () if not one.was_cancelled]

    def full_predictions(self) -> list[Prediction]:
        return [one for one in self.predictions or () if isinstance(one, Prediction)]


class Export(Struct, kw_only=True):
    """The tasks, with what the API knows about their project and an exported file does not."""

    # First, since the format is recognised by it.
    label_config: str | None = None
    title: str | None = None
    users: list[User] = []
    tasks: list[Raw]
