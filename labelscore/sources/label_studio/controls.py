"""Controls: Label Studio's word for questions and label sets."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Sequence

from labelscore.errors import quote
from labelscore.models.header import DeclaredClass, Header, LabelSet, Question, Skipped, as_text
from labelscore.sources.label_studio.records import ResultItem

NOT_TEXT = "It labels regions of audio, images or markup; only spans of plain text are scored."
PER_REGION = "It is asked of each region or item; only questions about a whole task are scored."
STRAY = 'Only predictions use it, so it has no ground truth. Is their "from_name" mistyped?'

RATING_TYPES = ("rating", "number")
QUESTION_TYPES = {"choices": "single_choice", "taxonomy": "hierarchical_dropdown"} | dict.fromkeys(
    RATING_TYPES, "rating"
)


@dataclasses.dataclass
class Control:
    """A question or label set, as the configuration declares it or the results show it."""

    name: str
    type: str
    options: list[DeclaredClass] = dataclasses.field(default_factory=list)
    multiple: bool = False
    required: bool = False
    # The key in a task's data of what it labels, as far as names tell.
    field: str | None = None
    # For each key, how well its text bears out what spans quote. None if they quote nothing.
    evidence: Counter[str] | None = None
    problem: str | None = None

    @property
    def why_skipped(self) -> str | None:
        """Why it cannot be scored at all, if that is so."""
        if self.type != "labels" and self.type not in QUESTION_TYPES:
            scored = ", ".join(QUESTION_TYPES)
            return f"Its type is {quote(self.type)}; only {scored} and labels are scored."
        return self.problem


def path_id(path: Sequence[str | int]) -> str:
    """Make the id of a nested option, which is its whole path."""
    return " > ".join(map(str, path))


def answers_in(item: ResultItem) -> list[str]:
    """Return the ids of the options that a result chose."""
    chosen = item.value and (item.value.choices or item.value.taxonomy)
    return [path_id(one) if isinstance(one, list) else str(as_text(one)) for one in chosen or ()]


def header_of(controls: Iterable[Control], title: str | None) -> Header:
    """Build the header of a project with these controls."""
    questions, label_sets, skipped = [], [], []
    for control in controls:
        if reason := control.why_skipped:
            skipped.append(Skipped(id=control.name, name=control.name, reason=reason))
        elif control.type == "labels":
            label_sets.append(LabelSet(id=control.name, classes=control.options))
        else:
            questions.append(
                Question(
                    id=control.name,
                    type=QUESTION_TYPES[control.type],
                    options=control.options,
                    multiple=control.multiple,
                    required=control.required,
                )
            )
    return Header(name=title, questions=questions, label_sets=label_sets, skipped=skipped)
