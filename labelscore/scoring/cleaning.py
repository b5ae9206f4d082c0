"""Finding the class inside a decorated answer, such as `**positive**`."""

from contextlib import suppress

from labelscore.errors import InputError
from labelscore.labels.decoration import bare_answers
from labelscore.labels.names import fold
from labelscore.scoring.classes import CodeOrText, Spelling, Vocabulary


def cleaned_classes(vocabulary: Vocabulary, found: list[Spelling]) -> dict[str, CodeOrText]:
    """The found classes, folded, that fit exactly one real class without their decoration.

    The real classes are the declared ones or, where there are none, the reviewer's.
    """
    real = [] if vocabulary.ids else [one.text for one in found if not one.only_labelers]
    if not real and not vocabulary.ids:
        # With no reviewer either, they are the answers that somebody gave plainly.
        real = [one.text for one in found if bare_answers(one.text) == [one.text]]
    by_key = {fold(text): text for text in real}

    cleaned: dict[str, CodeOrText] = {}
    for text in {spelling.text for spelling in found}.difference(real):
        fitting: set[CodeOrText | None] = set()
        # An answer that fits two options is an error, and here it is merely not cleaned.
        with suppress(InputError):
            classes = list(map(vocabulary.read, bare_answers(text)))
            fitting = {by_key.get(fold(one)) if isinstance(one, str) else one for one in classes}
        if len(only := [class_ for class_ in fitting if class_ is not None]) == 1:
            cleaned[fold(text)] = only[0]
    return cleaned
