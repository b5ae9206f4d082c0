"""Users' text in a form that no chat takes for markup, a link or a mention.

Escaping cannot do that. Each service has its own dialect, many render what Apprise sends them as
plain text, and titles are never escaped. So a character that could mean something is replaced by
one that looks like it.
"""

import re

# From an ASCII character to its full-width form.
_FULL_WIDTH_OFFSET = 0xFEE0
# Browsers take a full-width dot for a dot, and some services take a full-width @ for an @.
_LOOK_ALIKES = {".": "\N{ONE DOT LEADER}", "@": "@\N{ZERO WIDTH SPACE}"}

_ACTIVE = re.compile(
    r"""
    # Many labelers go by a plain e-mail address. It can link only to itself, and is kept.
    (?P<address> (?<![^ ']) (?!\S*www\.)
        [a-z0-9]+ (?:[._+-][a-z0-9]+)* @ (?!all\b|channel|everyone|here|\d)
        [a-z0-9]+ (?:[.-][a-z0-9]+)* \.[a-z]+ (?=[',.:;]* (?:\ |$)) )
    # Links, tags, emphasis, code, formulas, channels and people.
    | [][<>{}*~`|\\^$\#@]
    # An underscore inside a word is no emphasis.
    | (?<![^\W_])_ | _(?![^\W_])
    # A scheme or an emoji, an entity, and a command.
    | :(?=\S) | &(?=\w+;) | (?<!\w)/
    # A host's name or number.
    | \.(?=[^\W\d] | \d+\.\d+\.\d) | (?<=www)\.
    # A list or a rule at the start of a line.
    | ^[-+=] | ^\d+[.)](?=\ |$)
    """,
    re.VERBOSE | re.IGNORECASE,
)


def inert(text: str) -> str:
    """Put the text on one line, and replace any character that could be markup by a look-alike."""
    one_line = "".join(character if character.isprintable() else " " for character in text)
    return _ACTIVE.sub(_look_alike, one_line.strip())


def _look_alike(found: re.Match[str]) -> str:
    if found["address"]:
        return found[0]
    before, active = found[0][:-1], found[0][-1]
    return before + (_LOOK_ALIKES.get(active) or chr(ord(active) + _FULL_WIDTH_OFFSET))
