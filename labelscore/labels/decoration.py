"""What language models put around an answer: quotes, Markdown, a full stop, a leading "Label:"."""

import re

_MARKS = " \t\r\n\"'`*_“”‘’«»「」"  # noqa: RUF001
_END_PUNCTUATION = ".!,;:。！"  # noqa: RUF001
# A heading, a quotation or a bullet.
_LINE_MARK = re.compile(r"^\s*(#+|[>-]) ")
# At most three words and a colon, as in "Final answer:".
_LEAD_IN = re.compile(r"[^\W\d]+(?: [^\W\d]+){0,2}[*_\"']*\s*[:：]")  # noqa: RUF001


def bare_answers(answer: str) -> list[str]:
    """What the answer may be without its decoration: with any lead-in, and then without it."""
    whole = _without_marks(answer)
    lead_in = _LEAD_IN.match(whole)
    found = [whole, _without_marks(whole[lead_in.end() :])] if lead_in else [whole]
    return [text for text in found if text]


def _without_marks(text: str) -> str:
    return _LINE_MARK.sub("", text).lstrip(_MARKS).rstrip(_MARKS + _END_PUNCTUATION)
