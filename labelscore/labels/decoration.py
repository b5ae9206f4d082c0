"""Finding the answer inside what a language model wrote around it."""

import json
import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from labelscore.models.header import as_text

T = TypeVar("T")

_SPACE = " \t\r\n"
_MARKS = "\"'`*_“”‘’«»「」"  # noqa: RUF001
_END_PUNCTUATION = ".!,;:。！"  # noqa: RUF001
# Alone at the end, these are part of a name, as in the grade A*.
_ALSO_IN_NAMES = "*_'"
# A heading, a quotation or a bullet.
_LINE_MARK = re.compile(r"^\s*(#+|[>-]) ")
# At most three words and a colon, as in "Final answer:".
_LABELLED = re.compile(r"[^\W\d]+(?: [^\W\d]+){0,2}[*_\"']*\s*[:：]")  # noqa: RUF001
_STATED = re.compile(
    r"(?:(?:so|but|thus|therefore|overall),? )?(?:i (?:think|believe) (?:that )?)?"
    r"(?:(?:(?:the|my|this|its) (?:[\w']+ ){1,5}?|it |this |\w+ )(?:is|would be)|it's"
    r"|i(?: would|'d)? (?:say|choose|pick|(?:classify|label|rate) (?:it|this)(?: \w+)? as))\b:?",
    re.IGNORECASE,
)
# A verdict may also follow the reasoning, anywhere in the text.
_VERDICT = re.compile(
    r"(?:^|[\n.] ?)[\W_]{0,4}(?:the answer is|(?:final )?(?:answer|label)(?=[*_]{0,2}:))",
    re.IGNORECASE,
)
_FENCED = re.compile(r"```(?:\w*\n)?([^`]*)```")
# As in "B) Paris", where either half may be the class.
_LETTERED = re.compile(r"\(?([A-Z])\)\s+(.+)")
_NEGATION = re.compile(
    r"n['’]t\b|\b(?:not|never|nothing|neither|nor|wrong|incorrect|opposite|unlikely|least)\b",  # noqa: RUF001
    re.IGNORECASE,
)
_REASONING_END = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_WRAPPERS = [
    re.compile(r"```(?:\w*\n)?(.*)```", re.DOTALL),
    re.compile(r"<\w+>([^<]*)</\w+>"),
    re.compile(r"\$?\\(?:boxed|text|textbf)\{(.*)\}\$?"),
    re.compile(r"[\[(]{1,2}([^\[\]()]*)[\])]{1,2}\.?"),
]
_ANSWER_KEYS = ("final_answer", "answer", "label", "class", "prediction", "category", "rating")
_CONFIDENCE_KEY = re.compile("conf|prob|certain")
_BREAK = re.compile(r"[*_\"']{0,3}(?:[.!,;:] | [(–—-]|\n| (?=because |since ))", re.IGNORECASE)  # noqa: RUF001
_CAUSE = re.compile(r"\W{0,8}(?:because|since|as)\b", re.IGNORECASE)
_DENIAL = re.compile(r"\W{0,8}(?:no|not|none|false|\d)\b", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"\W{0,8}or\b", re.IGNORECASE)
# No class has a longer name, and a longer explanation is not searched for second thoughts.
_LONGEST_CLASS, _LONGEST_EXPLANATION = 200, 2000
_MOST_WORDS_IN_A_CLASS = 4
_DEEPEST_WRAPPER = 4


def without_marks(text: str) -> str:
    """The text without the quotes, Markdown and end punctuation around it."""
    bare = _LINE_MARK.sub("", text).lstrip(_SPACE + _MARKS)
    opened = text[: len(text) - len(bare)]
    paired = "".join(mark for mark in _MARKS if mark not in _ALSO_IN_NAMES or mark in opened)
    return bare.rstrip(_SPACE + _END_PUNCTUATION + paired).removesuffix("**")


def bare_answers(answer: str) -> list[str]:
    """Give the answer without its marks, and also without any lead-in such as "Label:"."""
    whole = without_marks(answer)
    lead_in = _LABELLED.match(whole)
    found = [whole, without_marks(whole[lead_in.end() :])] if lead_in else [whole]
    return [text for text in found if text]


def is_plain(answer: str) -> bool:
    """Whether it is a few words with nothing around them, as the name of a class is."""
    is_short = len(answer.split()) < _MOST_WORDS_IN_A_CLASS
    return is_short and answer[:1] not in "{<[" and bare_answers(answer) == [answer]


def find_class(answer: str, class_of: Callable[[str], T | None]) -> T | None:
    """The one class that an answer gives once its decoration is off, or None.

    That is quotes, Markdown, end punctuation, a lead-in, a wrapper such as JSON, reasoning in
    `<think>` tags, and an explanation after the answer. `class_of` gives the class that a bare
    text names, if any. "Not X" and "X or Y" give none.
    """
    found = {
        class_
        for text in _unwrapped(without_reasoning(answer), _DEEPEST_WRAPPER)
        for class_ in _classes_in(text, class_of)
    }
    return found.pop() if len(found) == 1 else None


def _unwrapped(text: str, depth: int) -> list[str]:
    """What is inside any wrappers. A JSON object may hold several candidates."""
    text = text.strip()
    if depth and text.startswith(("{", '["')) and (values := _json_values(text)):
        return [inner for value in values for inner in _unwrapped(value, depth - 1)]
    for wrapper in _WRAPPERS if depth and text[:1] in "`<$\\[(" else ():
        if found := wrapper.fullmatch(text):
            return _unwrapped(found[1], depth - 1)
    return [text]


def listed_answers(answer: str) -> list[str] | None:
    """The answers in a list that follows any reasoning, or is the one list in a JSON object."""
    text = without_reasoning(answer).strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1].strip()
    found = _parsed(text) if text.startswith(("[", "{")) else None
    if isinstance(found, dict):
        lists = [value for value in found.values() if isinstance(value, list)]
        found = lists[0] if len(lists) == 1 else None
    return [str(as_text(value)) for value in found] if isinstance(found, list) else None


def without_reasoning(answer: str) -> str:
    """What follows a language model's `<think>` tags, or all of an answer that has none."""
    return _REASONING_END.split(answer)[-1]


def _parsed(text: str) -> object:
    try:
        # Python prints lists and dicts with other quotation marks.
        return json.loads(text if '"' in text else text.replace("'", '"'))
    except (ValueError, RecursionError):
        return None


def _json_values(text: str) -> list[str]:
    """The value under the key for an answer, or else all the values but a confidence."""
    found = _parsed(text)
    if not isinstance(found, dict):
        return found if isinstance(found, list) and len(found) == 1 else []
    fields = {key.casefold(): value for key, value in found.items()}
    others = [value for key, value in fields.items() if not _CONFIDENCE_KEY.search(key)]
    values = next(([fields[key]] for key in _ANSWER_KEYS if key in fields), others)
    return [value for value in map(as_text, values) if isinstance(value, str)]


def _classes_in(text: str, class_of: Callable[[str], T | None]) -> Iterator[T]:
    """The classes that the text opens with, with or without a lead-in, or states at its end."""
    if (whole := class_of(without_marks(text))) is not None:
        yield whole
        return
    starts = [text, *_after_lead_in(text, class_of), *_FENCED.findall(text)[-1:]]
    if verdicts := list(_VERDICT.finditer(text)):
        starts.append(text[verdicts[-1].end() :].lstrip(_SPACE + _MARKS + ":"))
    last_clause = re.split(r"[.!,;] |\n", text[-_LONGEST_CLASS:].rstrip())[-1]
    if _STATED.match(last_clause.lstrip(_SPACE + _MARKS)):
        starts += _after_lead_in(last_clause, class_of)
    if lettered := _LETTERED.fullmatch(text):
        starts += lettered.groups()
    for start in starts:
        for inner in _unwrapped(start, _DEEPEST_WRAPPER):
            if (class_ := _opening_class(inner, class_of)) is not None:
                yield class_


def _after_lead_in(text: str, class_of: Callable[[str], object]) -> Iterator[str]:
    bare = _LINE_MARK.sub("", text).lstrip(_SPACE + _MARKS)
    for pattern in (_LABELLED, _STATED):
        lead_in = pattern.match(bare)
        # In "Billing: Other" the first word is a class, and no lead-in.
        if lead_in and not _NEGATION.search(lead_in[0]) and class_of(lead_in[0][:-1]) is None:
            yield bare[lead_in.end() :].lstrip(_SPACE)


def _opening_class(text: str, class_of: Callable[[str], T | None]) -> T | None:
    """The class that is the whole text, or that an explanation follows."""
    if len(text) <= _LONGEST_CLASS and (whole := class_of(without_marks(text))) is not None:
        return whole
    # The longest name is tried first, since a class may have a comma in it.
    for break_ in reversed(list(_BREAK.finditer(text, 0, _LONGEST_CLASS))):
        if (class_ := class_of(without_marks(text[: break_.start()]))) is not None:
            rest = text[break_.end() :][:_LONGEST_EXPLANATION]
            # In "Spam: no" the class is the question, and the rest is the answer.
            is_denied = ":" in break_[0] and _DENIAL.match(rest)
            return class_ if not is_denied and _explains(rest, class_, class_of) else None
    return None


def _explains(rest: str, class_: T, class_of: Callable[[str], T | None]) -> bool:
    """Whether what follows an answer is about it, and is neither a subclass nor another answer."""
    is_remark = len(rest.split()) > 1 or re.search(r"\d|ly\W*$", rest)
    if _ALTERNATIVE.match(rest) or not is_remark:
        return False
    for clause in _BREAK.split(rest):
        if _CAUSE.match(clause) or _NEGATION.search(clause):
            continue
        words = clause.split()[-_MOST_WORDS_IN_A_CLASS:]
        endings = (without_marks(" ".join(words[first:])) for first in range(len(words)))
        if any(class_of(ending) not in (None, class_) for ending in endings):
            return False
    return True
