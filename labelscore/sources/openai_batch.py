"""The output of OpenAI's Batch API: a line for each request, which `custom_id` joins to its item.

A reply's text is the answer. It is cleaned later, as any model's answers are.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import msgspec
from msgspec import Struct

from labelscore.errors import InputError, errors_within, quote
from labelscore.labels.decoration import without_reasoning
from labelscore.labels.document import ONLY, Document
from labelscore.labels.joining.matching import ANY_DOCUMENT
from labelscore.labels.joining.placement import QuotingVersion
from labelscore.labels.names import whole_number
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.documents import Version
from labelscore.models.fields import plain_name
from labelscore.models.header import Header, LabelSet, Question
from labelscore.models.options import Options
from labelscore.sources.json_text import ANY_JSON, decode, decode_records, read_json
from labelscore.sources.members import list_members
from labelscore.sources.recognition import is_folder_or_zip
from labelscore.sources.span_shapes import read_spans

NO_REPLY = WarningKind(
    "failed_requests",
    "Requests of a batch that failed, were refused or got an empty reply count as no answer: "
    "{count} ({examples}).",
)
NO_SPANS = WarningKind(
    "replies_without_spans",
    "Replies that are no JSON list of spans count as marking none: {count} ({examples}).",
)

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class _Part(Struct, gc=False):
    """A piece of a message. Refusals and reasoning are pieces of other types."""

    type: str = "text"
    text: str | None = None


class _Function(Struct, gc=False):
    arguments: str | None = None


class _ToolCall(Struct, gc=False):
    function: _Function | None = None


class _Message(Struct, gc=False):
    """A chat completion's message, or one item of a response's output."""

    type: str = "message"
    content: str | list[_Part] | None = None
    tool_calls: list[_ToolCall] | None = None
    # These are what a response's item of the type `function_call` passes.
    arguments: Any = None

    def reply(self) -> str | None:
        """Give the arguments of the function that it calls, or else its text."""
        if self.type != "message":
            is_call = self.type == "function_call" and isinstance(self.arguments, str)
            return self.arguments if is_call else None
        if self.tool_calls and (function := self.tool_calls[0].function):
            return function.arguments
        if not isinstance(self.content, list):
            return self.content
        return "".join(
            one.text or "" for one in self.content if one.type in ("text", "output_text")
        )


class _Choice(Struct, gc=False):
    message: _Message | None = None
    # A legacy completion has this in place of a message.
    text: str | None = None


class _Body(Struct, gc=False):
    """What `/v1/chat/completions`, `/v1/completions` or `/v1/responses` answered."""

    choices: list[_Choice] | None = None
    output: list[_Message] | None = None

    def reply(self) -> str | None:
        """Give the first choice, or the last output, since earlier ones are the model's notes."""
        if self.choices:
            first = self.choices[0]
            return first.message.reply() if first.message else first.text
        return next(filter(None, map(_Message.reply, reversed(self.output or []))), None)


class _Response(Struct, gc=False):
    status_code: int = 200
    body: _Body | None = None


class _Line(Struct, gc=False):
    custom_id: str | int
    response: _Response | None = None
    error: Any = None
    # Only the lines of a batch's input file have this.
    method: str | None = None

    def reply(self) -> str | None:
        """Give the model's reply, or None if there is none."""
        response = self.response
        if self.error or not response or response.status_code != 200 or not response.body:
            return None
        return (response.body.reply() or "").strip() or None


_LINE = msgspec.json.Decoder(_Line, strict=False)


def open_project(data: Path | bytes, options: Options) -> NoReturn:
    """Refuse, since a batch holds no ground truth."""
    raise InputError(
        "it is a file of OpenAI's Batch API. Give the batch's output with --predictions, and "
        "the ground truth as the source."
    )


def read_predictions(
    data: Path | bytes, options: Options, warnings: Warnings, header: Header | None = None
) -> list[Document]:
    """Read the replies as answers, or as spans if the project has only label sets."""
    replies = _read_replies(data)
    failed = [id_ for id_, reply in replies.items() if reply is None]
    if len(failed) == len(replies):
        raise InputError(
            "none of its requests has a reply with text, as in a batch's input file or error "
            "file. Give the output file of a batch of chat completions, completions or responses."
        )
    warnings.add(NO_REPLY, len(failed), examples=failed)
    questions = [one for one in header.questions if one.section] if header else []
    if header and header.label_sets and not questions:
        return [
            Document(id_, _spans(id_, reply, header.label_sets, warnings))
            for id_, reply in replies.items()
        ]
    # These options are about the reply as it was written.
    is_taken_whole = options.answer_pattern is not None or options.clean_answers is False
    texts = list(replies.values())
    answers = {} if is_taken_whole and len(questions) == 1 else _by_question(texts, questions)
    return [Document(ANY_DOCUMENT, Version(answers or {ONLY: texts}), row_ids=list(replies))]


def _read_replies(data: Path | bytes) -> dict[str, str | None]:
    """Give each request's reply by its id. A request that failed may be there again, retried."""
    replies: dict[str, str | None] = {}
    for line in _lines(data):
        id_, reply = whole_number(str(line.custom_id).strip()), line.reply()
        if reply and replies.get(id_) not in (None, reply):
            raise InputError(
                f"the request {quote(id_)} has two different replies. Keep one, or give each "
                "batch as the predictions of another labeler."
            )
        replies[id_] = reply or replies.get(id_)
    return replies


def _lines(data: Path | bytes) -> Iterator[_Line]:
    """Give the lines of one file, or of each file in a folder or zip."""
    if isinstance(data, bytes) or not is_folder_or_zip(data):
        yield from _decode_lines(data)
        return
    for member in list_members(data):
        if member.suffix in (".jsonl", ".json", ".ndjson"):
            with errors_within(member):
                yield from _decode_lines(member.read())


def _decode_lines(data: Path | bytes) -> Iterator[_Line]:
    for number, raw in enumerate(decode_records(read_json(data)), 1):
        try:
            line = decode(_LINE, raw)
        except msgspec.ValidationError as error:
            raise InputError(
                f"record {number:,}: {error}. Give the batch's output file as it was downloaded."
            ) from None
        if line.method is None:
            yield line


def _structured(reply: str | None) -> Any:
    """Parse a reply that is JSON, with or without a code fence. Give None for any other."""
    text = without_reasoning(reply or "").strip()
    with suppress(ValueError, RecursionError):
        return ANY_JSON.decode(fenced[1] if (fenced := _FENCED.fullmatch(text)) else text)
    return None


def _named_fields(found: Any, declared: list[Question] | list[LabelSet]) -> dict[str, Any]:
    """Give the fields of a JSON object that are named after these questions or label sets."""
    if not isinstance(found, dict):
        return {}
    ids = {plain_name(name): one.id for one in declared for name in (one.name, one.id) if name}
    return {ids[plain_name(key)]: value for key, value in found.items() if plain_name(key) in ids}


def _by_question(replies: list[str | None], questions: list[Question]) -> dict[str, list[Any]]:
    """Give the answers to each question that structured replies name."""
    fields = [_named_fields(_structured(reply), questions) for reply in replies]
    # With one question, a reply that does not name it may still answer it.
    fallbacks = replies if len(questions) == 1 else [None] * len(replies)
    return {
        question.id: [
            _as_answer(own.get(question.id, fallback), question)
            for own, fallback in zip(fields, fallbacks, strict=True)
        ]
        for question in questions
        if any(question.id in own for own in fields)
    }


def _as_answer(value: Any, question: Question) -> Any:
    """Turn a value of the wrong shape into text, so that it is a wrong answer and no error."""
    is_nested = isinstance(value, list) and any(isinstance(one, list | dict) for one in value)
    if isinstance(value, dict) or is_nested or (isinstance(value, list) and not question.multiple):
        return msgspec.json.encode(value).decode()
    return value


def _spans(
    id_: str, reply: str | None, label_sets: list[LabelSet], warnings: Warnings
) -> QuotingVersion:
    """Read a list of spans, which may be the one list in an object, or one for each label set."""
    found = _structured(reply)
    values = found.values() if isinstance(found, dict) else [found]
    lists = [value for value in values if isinstance(value, list)]
    nothing: dict[str, Any] = {one.id: [] for one in label_sets}
    by_label_set = _named_fields(found, label_sets)
    if not by_label_set and len(lists) == len(label_sets) == 1:
        by_label_set = dict.fromkeys(nothing, lists[0])
    with suppress(InputError):
        if by_label_set:
            return read_spans(nothing | by_label_set, None, warnings, predicted=True)
    warnings.add(NO_SPANS, reply is not None, examples=[id_])
    return QuotingVersion(spans=nothing)
