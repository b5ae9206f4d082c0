"""Several answers to one question, held as one value so that a block codes them like any other."""

from collections.abc import Iterable

# These are control characters of ASCII, which no class name holds.
SEPARATOR = "\x1f"
# The value of something that is no answer at all, such as a JSON object.
UNREADABLE = "\x1a"
# The value of a list with no answers. In a table, a mere blank may mean something else.
EMPTY_LIST = "\x15"
# What files may have between several answers. doccano writes the last of these.
WRITTEN_SEPARATORS = ",;|#"


def join_answers(answers: Iterable[str]) -> str:
    """One text for a set of answers, whatever their order. An empty set gives a blank."""
    return SEPARATOR.join(sorted({answer.strip() for answer in answers} - {""}))


def split_answers(value: str) -> list[str]:
    """The answers that `join_answers` joined."""
    return value.split(SEPARATOR) if value else []
