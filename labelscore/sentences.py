"""Sentences that name options, which each surface words in its own way.

A message names an option by its flag, as in "Name it with --id-column, or give --join text". That
is how the command prints it, and how JSON, logs and the store keep it. A `Sentence` is such a
message taken apart into text and options, so that Python can name keywords and the page its
controls. A user's text goes into a message through `quote`, and what is quoted stays text.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Self

from labelscore.choices import as_flags, as_keywords
from labelscore.options import OPTIONS

# Text, or options by name with the values that are advised. None stands for any value.
Part = str | Mapping[str, Any]

# These too are flags, keywords and controls, but they are not stored with a run.
OTHER_KEYWORDS = ("predictions", "labeler", "document", "question", "label_set", "where", "by")
# A text as `repr` writes it. An apostrophe follows a letter, and so begins none.
QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")

# A quoted text, a command in backticks, or a word that is a flag.
_TOKEN = re.compile(rf"{QUOTED.pattern}|`[^`]+`|(?<![^\s(])--(?P<flag>[a-z-]+)(?=[,.:;)]*(\s|$))")
_NEXT_WORD = re.compile(r" ([\w=-]+(?:\.\d[\w-]*)?)")


class Command(str):
    """A command in backticks. No surface has other words for it, or for its flags."""


class Sentence(str):
    """A message that may name options. As a string it names them by their flags.

    It is made of messages and of options with their values, in the order in which they are read.

    >>> sentence = Sentence("Give --id-column. To undo: ", {"trim": False})
    >>> sentence
    'Give --id-column. To undo: --no-trim'
    >>> sentence.parts
    ['Give ', {'id_column': None}, '. To undo: ', {'trim': False}]
    """

    parts: list[Part]

    def __new__(cls, *pieces: Part) -> Self:
        written = (piece if isinstance(piece, str) else as_flags(piece) for piece in pieces)
        sentence = super().__new__(cls, "".join(written))
        sentence.parts = [part for piece in pieces for part in _parts(piece)]
        return sentence


def in_python(text: str) -> str:
    """A `Sentence` with keywords in place of flags. Any other text stays as it is.

    >>> in_python(Sentence("Name it with --id-column, or give --join text."))
    "Name it with id_column=, or give join='text'."
    """
    parts = text.parts if isinstance(text, Sentence) else [text]
    return "".join(part if isinstance(part, str) else as_keywords(part) for part in parts)


def _parts(piece: Part) -> Iterator[Part]:
    if not isinstance(piece, str):
        yield piece
    elif isinstance(piece, Sentence):
        yield from piece.parts
    else:
        start = 0
        for token in _TOKEN.finditer(piece):
            if named := _named(token):
                yield from (piece[start : token.start()], named[0])
                start = named[1]
        yield piece[start:]


def _named(token: re.Match[str]) -> tuple[Part, int] | None:
    """The command or the option that a token names, with any value after it, and where it ends."""
    if token[0] == "`labelscore agreement`":
        # Elsewhere the option does what this command does.
        return {"agreement": True}, token.end()
    if token[0].startswith("`"):
        return Command(token[0]), token.end()
    name = (token["flag"] or "").replace("-", "_")
    option = OPTIONS.get(name.removeprefix("no_"))
    if option and option.value_type is bool:
        return {name.removeprefix("no_"): name in OPTIONS}, token.end()
    if name not in OPTIONS and name not in OTHER_KEYWORDS:
        return None
    if following := _NEXT_WORD.match(token.string, token.end()):
        word = following[1]
        if option and word in option.choices:
            return {name: word}, following.end()
        if option and option.value_type in (int, float):
            with suppress(ValueError):
                return {name: option.value_type(word)}, following.end()
        # A placeholder, such as NAME=FILE, only shows how the flag is typed.
        if word.isupper() and ("=" in word or (option and word == option.metavar)):
            return {name: None}, following.end()
    return {name: None}, token.end()
