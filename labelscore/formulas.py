"""The apostrophe that stops a spreadsheet from reading a CSV file's text as a formula."""

import re

# A spreadsheet that splits at semicolons ignores our quotes, so a cell can start inside a text.
# These patterns suit both Python and Arrow.
CELL_START = r"(^|[;\t\r\n])"
SIGN = '[ "]*[=+\\-@\uff1d\uff0b\uff0d\uff20]'
NEGATIVE_NUMBER = r"-[0-9]+(\.[0-9]+)?"

_FORMULA = re.compile(f"{CELL_START}(?={SIGN})")
_GUARDED = re.compile(f"{CELL_START}'(?={SIGN})")
_NEGATIVE_NUMBER = re.compile(NEGATIVE_NUMBER)


def guarded(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet would start a formula."""
    return text if _NEGATIVE_NUMBER.fullmatch(text) else _FORMULA.sub(r"\1'", text)


def unguarded(text: str) -> str:
    """Take those apostrophes off again."""
    return _GUARDED.sub(r"\1", text) if "'" in text else text
