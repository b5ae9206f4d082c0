"""The two kinds of failure, which differ in whether trying again can help."""

import re
import reprlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from labelscore.choices import Choice, as_flags, as_keywords
from labelscore.sentences import QUOTED, Sentence, in_python

_QUOTE_LENGTH = 80
_LISTED = 5
# Control characters, lone surrogates, and the marks that break or reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class InputError(Exception):
    """Bad input. The message says where, what was found and what to change.

    With `choices` it is a question: the input can be read in several ways, the scores depend on
    which, and each choice has the options that say so.
    """

    # Whether it names options as Python's keywords when it is printed, and not as flags.
    names_keywords = False

    def __init__(self, message: str, choices: Iterable[Choice] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.choices = list(choices)

    def __str__(self) -> str:
        if self.names_keywords:
            return self._with_choices(in_python(Sentence(self.message)), as_keywords)
        return self.with_flags()

    def with_flags(self) -> str:
        """The message and its choices as the command prints them, wherever it was raised."""
        return self._with_choices(self.message, as_flags)

    def within(self, place: object) -> "InputError":
        """The same error, with the place where it was found before its message."""
        return InputError(f"{place}: {self.message}", self.choices)

    def _with_choices(self, message: str, spell: Callable[[dict[str, Any]], str]) -> str:
        lines = (f"  {one.label}: {spell(one.options)}" for one in self.choices)
        return "\n".join([message, *map(printable, lines)])


class NoReviewerError(InputError):
    """The source has no ground truth at all, so it can be read for what needs none."""

    def within(self, place: object) -> InputError:
        return NoReviewerError(f"{place}: {self.message}", self.choices)


class PredictionsError(InputError):
    """One labeler's predictions do not fit the project, which may be sound without them."""

    def __init__(self, labeler: str, problem: str, choices: Iterable[Choice] = ()) -> None:
        super().__init__(f"The predictions of {quote(labeler)}: {problem}", choices)
        # Pickle makes the error again from these.
        self.args = (labeler, problem)
        self.labeler = labeler
        self.problem = problem


class OutageError(Exception):
    """Something that labelscore depends on is unavailable, and may be back later."""


@contextmanager
def errors_within(place: object) -> Iterator[None]:
    """Put a place, such as a file or a question, in front of any InputError about it."""
    try:
        yield
    except InputError as error:
        raise error.within(place) from None


@contextmanager
def naming_keywords() -> Iterator[None]:
    """Have an InputError name keywords. It decorates each function that Python's users call."""
    try:
        yield
    except InputError as error:
        error.names_keywords = True
        raise


class _Beginnings(reprlib.Repr):
    """Keeps the start of long text. The end of a link, shown alone, would escape redaction."""

    def repr_str(self, x: str, level: int) -> str:
        return repr(x[:_QUOTE_LENGTH])


def printable(text: str) -> str:
    """A user's text on one line, with what a terminal would act on written as an escape."""
    return _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text)


def encodable(text: str) -> str:
    """Replace the lone surrogates that stand for bytes that were not UTF-8. JSON cannot hold them.

    >>> encodable(b"caf\\xe9.csv".decode(errors="surrogateescape"))
    'caf?.csv'
    """
    return text.encode(errors="replace").decode()


def quote(found: object) -> str:
    """Show a user's value in a message: short, on one line, control characters escaped."""
    text = _Beginnings().repr(found)
    if len(text) <= _QUOTE_LENGTH:
        return text
    # A text that is cut is closed again, or what follows would seem to be part of it.
    cut = f"{text[: _QUOTE_LENGTH - 4]}..."
    unclosed = re.search("['\"]", QUOTED.sub("", cut))
    return cut + unclosed[0] if unclosed else cut


def quote_some(found: Iterable[object]) -> str:
    """Show the first few of many values."""
    values = list(found)
    shown = ", ".join(map(quote, values[:_LISTED]))
    return shown if len(values) <= _LISTED else f"{shown} and {len(values) - _LISTED:,} more"


def suggest(value: str, known: Iterable[str]) -> str:
    """A sentence that names the known values nearest to an unknown one."""
    spellings = {name.casefold(): name for name in known}
    if not spellings:
        return "There are none."
    if nearest := get_close_matches(value[:_QUOTE_LENGTH].casefold(), spellings, cutoff=0.5):
        return f"Did you mean {' or '.join(quote(spellings[name]) for name in nearest)}?"
    return f"Known: {quote_some(spellings.values())}."
