"""The label sets and questions that a Schema file declares."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec
import pydantic

from labelscore.errors import InputError, quote_some
from labelscore.labels.names import fold
from labelscore.models.contract import explain
from labelscore.models.fields import plain_name
from labelscore.models.header import DeclaredClass, Header, Question, Skipped, as_text
from labelscore.models.metrics import Section
from labelscore.sources.datasaur.schema import (
    Id,
    LabelItem,
    Named,
    SchemaData,
    SchemaObject,
    decode_part,
)

_TYPES = {
    "CHECKBOX": "true_false",
    "SLIDER": "rating",
    **dict.fromkeys(["RADIO", "RADIO_BUTTON", "MULTIPLE_CHOICE"], "single_choice"),
}
_BOXES = Skipped(id="bounding_boxes", name="Bounding boxes", reason="Boxes are not scored.")


class _Option(SchemaObject):
    id: Id
    label: Id | None = None
    parent_id: Id | None = None


class _Config(SchemaObject):
    options: list[_Option] | None = None
    multiple: bool | None = None


class _Question(SchemaObject):
    id: Id
    type: str
    label: str | None = None
    required: bool | None = None
    config: _Config | None = None


class _LabelSet(SchemaObject):
    index: int | None = None
    name: str | None = None
    label_items: list[LabelItem] | None = None


_QUESTIONS = msgspec.json.Decoder(list[_Question] | None, strict=False)
_LABEL_SETS = msgspec.json.Decoder(list[_LabelSet] | None, strict=False)


class AnswerMapping(NamedTuple):
    """Where the answers to one question go, and which class each of them is."""

    key: str
    # The class for each answer as Datasaur writes it. None if the question is not scored.
    classes: dict[str, str] | None
    section: Section | None = "matrices"


class Definitions:
    """One file's questions and label sets, and how its labels map onto them.

    A label is passed on by its name where that is unique, and else by its id. It then finds its
    class even if it comes from a file that has other ids.
    """

    def __init__(self, label_sets: bytes, row_questions: bytes, document_questions: bytes) -> None:
        by_row = decode_part(_QUESTIONS, row_questions, "rowQuestions") or []
        by_document = decode_part(_QUESTIONS, document_questions, "documentQuestions") or []
        sets = decode_part(_LABEL_SETS, label_sets, "labelSets") or []
        # Each kind of question is numbered from 0.
        prefix = "document-" if by_row else ""
        questions = [_question(one, "") for one in by_row]
        questions += [_question(one, prefix) for one in by_document]
        try:
            self._header = Header.model_validate(
                {
                    "questions": questions,
                    "label_sets": list(map(_label_set, sets, range(len(sets)))),
                }
            )
        except pydantic.ValidationError as error:
            raise InputError(f"{explain(error)}.") from None

        keys = _unique_names(self._header.questions)
        mappings = [
            AnswerMapping(keys[one.id], _classes(one), one.section)
            for one in self._header.questions
        ]
        self.by_row = _by_answer_key(by_row, mappings[: len(by_row)])
        self.by_document = _by_answer_key(by_document, mappings[len(by_row) :])
        self.span_classes = {one.id: _unique_names(one.classes) for one in self._header.label_sets}

    def header(self, data: SchemaData) -> Header:
        """Build the header of the project that this file belongs to."""
        project, kinds = data.project or Named(), data.kinds or ["TOKEN_BASED"]
        label_sets = self._header.label_sets if "TOKEN_BASED" in kinds else []
        if "ROW_BASED" in kinds and not self.by_row:
            raise InputError(
                'it is of a row project, and has no "rowQuestions". See docs/sources/datasaur.md.'
            )
        if not self._header.questions and not label_sets:
            raise InputError(
                "it declares no questions and no label sets for spans; its kinds are "
                f"{quote_some(data.kinds or []) or 'not given'}. If these are predictions, give "
                "them with --predictions."
            )
        return self._header.model_copy(
            update={
                "id": as_text(project.id),
                "name": project.name,
                "label_sets": label_sets,
                "skipped": [_BOXES] if "BBOX_BASED" in kinds else [],
            }
        )


def definitions_of(data: SchemaData) -> Definitions:
    """Decode a file's definitions. They repeat from file to file, so they are cached."""
    return _cached(
        bytes(data.label_sets), bytes(data.row_questions), bytes(data.document_questions)
    )


_cached = lru_cache(maxsize=4)(Definitions)


def _question(found: _Question, prefix: str) -> dict[str, object]:
    config, type_ = found.config or _Config(), plain_name(found.type).upper()
    return {
        "id": f"{prefix}{found.id}",
        "name": found.label,
        "type": _TYPES.get(type_, found.type),
        "options": [_option(one.id, one.label, one.parent_id) for one in config.options or ()],
        "multiple": bool(config.multiple) or type_ == "MULTIPLE_CHOICE",
        "required": bool(found.required),
        "blank_is_false": type_ == "CHECKBOX",
    }


def _label_set(found: _LabelSet, place: int) -> dict[str, object]:
    items = found.label_items or ()
    return {
        "id": place if found.index is None else found.index,
        "name": found.name,
        "classes": [_option(item.id, item.label_name, item.parent_id) for item in items],
    }


def _option(id_: Id | None, name: Id | None, parent: Id | None) -> dict[str, object]:
    return {
        "id": name if id_ is None else id_,
        "name": name,
        "parent": parent if parent != "" else None,
    }


def _unique_names(declared: Sequence[DeclaredClass | Question]) -> dict[str, str]:
    """Map each id to its name if no other has that name or id, and else to itself."""
    uses = Counter(key for one in declared for key in {fold(one.id), fold(one.name or one.id)})
    return {
        one.id: one.name if one.name and one.name.strip() and uses[fold(one.name)] == 1 else one.id
        for one in declared
    }


def _classes(question: Question) -> dict[str, str] | None:
    """Map each way of writing an answer to its class.

    Where a text is one option's id and another's label, a hierarchical dropdown means the id,
    and any other question means the label.
    """
    if not question.section:
        return None
    if question.type == "true_false":
        return {}
    by_id = _unique_names(question.options)
    uses = Counter(one.name for one in question.options)
    by_label = {
        one.name: by_id[one.id] for one in question.options if one.name and uses[one.name] == 1
    }
    return by_label | by_id if question.type == "hierarchical_dropdown" else by_id | by_label


def _by_answer_key(
    questions: list[_Question], mappings: list[AnswerMapping]
) -> dict[str, AnswerMapping]:
    """Index the questions by both keys: an export writes `0`, and the API writes `Q0`."""
    pairs = list(zip(questions, mappings, strict=True))
    return {f"{mark}{question.id}": one for mark in ("Q", "") for question, one in pairs}
