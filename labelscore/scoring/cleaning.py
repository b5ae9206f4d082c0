"""Cleaning answers: finding the class in one that fits none as it is, such as `**positive**`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from heapq import nsmallest
from typing import SupportsInt

from msgspec.structs import replace

from labelscore.answer_pattern import extract_answers
from labelscore.errors import InputError
from labelscore.labels.answer_sets import SEPARATOR
from labelscore.labels.decoration import find_class, is_plain, without_marks
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.options import Options
from labelscore.scoring.classes import CodeOrText, Spelling, Vocabulary

CLEANED_ANSWERS = Decision(
    "cleaned_answers",
    "Answers that fit no class are read as the one inside them: {count}, such as {examples}.",
    undo={"clean_answers": False},
    confirm={"clean_answers": True},
)
_EXAMPLES = 2
_ANY_SEPARATOR = re.compile(r"[,;|\n]| and ")

# This invisible character leads an answer whose labeler chose otherwise than the project about
# cleaning. It keeps that answer apart from the same one by another labeler.
_OWN_CLEANING = "\u2060"


def with_own_cleaning(answer: str) -> str:
    """Mark an answer whose labeler chose the opposite of the project about cleaning."""
    return answer if is_plain(answer) else _OWN_CLEANING + answer


def cleaning_of(answer: str, options: Options) -> tuple[str, bool]:
    """An answer as it was written, and whether it is to be cleaned."""
    written = answer.removeprefix(_OWN_CLEANING)
    return written, options.cleans_answers == (written == answer)


def record_cleaned(
    warnings: Warnings, count: SupportsInt, texts: Iterable[str], options: Options
) -> None:
    """Record in the reading how many answers were cleaned, with some of their texts."""
    # A pattern is an option that has said so already.
    decision = replace(CLEANED_ANSWERS, undo={}, confirm={}) if options.answer_pattern else None
    written = (cleaning_of(text, options)[0].replace(SEPARATOR, ", ") for text in texts)
    warnings.decide(decision or CLEANED_ANSWERS, count, examples=nsmallest(_EXAMPLES, written))


def cleaned_classes(
    vocabulary: Vocabulary, found: list[Spelling], options: Options
) -> dict[str, CodeOrText]:
    """Map each found answer that holds exactly one class, by its folded text, to that class."""
    if not found:
        return {}
    real = _real_classes(vocabulary, found, options)
    class_of = _finder(vocabulary, real)
    texts = [one.text for one in found if real.get(fold(one.text)) != one.text]
    cleaned = {}
    for text, part in zip(texts, extract_answers(texts, options.answer_pattern), strict=True):
        written, cleans = cleaning_of(text, options)
        class_ = class_of(part or written)
        if class_ is None and cleans:
            class_ = find_class(part or written, class_of)
        # What the pattern took out is the answer, even if it is no class.
        if class_ is None and part and fold(part) != fold(text):
            class_ = part
        if class_ is not None:
            cleaned[fold(text)] = class_
    return cleaned


def separated_classes(
    vocabulary: Vocabulary, found: list[Spelling], options: Options
) -> dict[str, list[CodeOrText]]:
    """Map each found answer that lists several classes, as in "a and b", to those."""
    real = _real_classes(vocabulary, found, options)
    class_of = _finder(vocabulary, real)
    separated = {}
    for text in (one.text for one in found if fold(one.text) not in real):
        written, cleans = cleaning_of(text, options)
        parts = [part for part in _ANY_SEPARATOR.split(written) if part.strip()] if cleans else []
        classes = [find_class(part, class_of) for part in parts]
        if len(classes) > 1 and None not in classes:
            separated[fold(text)] = [class_ for class_ in classes if class_ is not None]
    return separated


def _real_classes(
    vocabulary: Vocabulary, found: list[Spelling], options: Options
) -> dict[str, str]:
    """Choose the found classes that are not another one with decoration, by folded text.

    They are the reviewer's or, with no reviewer and no declared class, those given plainly.
    """
    texts = [spelling.text for spelling in found if not spelling.only_labelers]
    if not texts and not vocabulary.ids:
        bare = (without_marks(one.text) if options.cleans_answers else one.text for one in found)
        texts = list(filter(is_plain, bare))
        # A spelling that was found is kept over one that was made by taking marks off.
        texts += [spelling.text for spelling in found if is_plain(spelling.text)]
    real = {fold(text): text for text in texts}
    if not options.cleans_answers:
        return real
    declared = _finder(vocabulary, {})

    def is_decorated(text: str) -> bool:
        if vocabulary.ids and find_class(text, declared) is not None:
            return True
        # The reviewer's "Home, garden" is no "Home", so only marks come off an undeclared class.
        bare = without_marks(text)
        return bare != text and fold(bare) in real

    kept = {key: text for key, text in real.items() if not is_decorated(text)}
    # Where the reviewer always writes "Yes.", a labeler's "Yes" is that class.
    unmarked = [(fold(without_marks(text)), text) for text in kept.values()]
    uses = Counter(key for key, _ in unmarked)
    return {key: text for key, text in unmarked if key and uses[key] == 1} | kept


def _finder(vocabulary: Vocabulary, real: dict[str, str]) -> Callable[[str], CodeOrText | None]:
    def class_of(text: str) -> CodeOrText | None:
        # An answer that fits two options is an error, and here it is merely not cleaned.
        with suppress(InputError):
            class_ = vocabulary.read(text)
            return real.get(fold(class_)) if isinstance(class_, str) else class_
        return None

    return class_of
