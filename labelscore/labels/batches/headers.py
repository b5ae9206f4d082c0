"""One header for all the batches, each of which may give the same things other ids."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.labels.answer_sets import SEPARATOR
from labelscore.labels.block import EMPTY, NOT_GIVEN, Answers, Block, Spans
from labelscore.labels.names import fold
from labelscore.models.header import DeclaredClass, Header, LabelSet, Question

_Declared = TypeVar("_Declared", Question, LabelSet, DeclaredClass)
_Labels = TypeVar("_Labels", Answers, Spans)
_KINDS = {"matrices": "one answer", "multi_answer": "several answers", "ratings": "ratings"}


class Renamed(NamedTuple):
    """The project's ids for one of a batch's questions or label sets, and for its classes."""

    id: str
    classes: dict[str, str]


class Renaming(NamedTuple):
    """What a batch's questions and label sets are called in the project, by their own ids."""

    questions: dict[str, Renamed]
    label_sets: dict[str, Renamed]


def merge_headers(headers: Mapping[str, Header]) -> tuple[Header, list[Renaming]]:
    """All that the batches declare, given by their names, and how each maps onto that.

    Raises:
        InputError: A question takes another kind of answer in one batch than in another.
    """
    questions: dict[str, Question] = {}
    label_sets: dict[str, LabelSet] = {}
    renamings = []
    for batch, header in headers.items():
        renaming = Renaming({}, {})
        for id_, question in _paired(batch, header.questions, questions).items():
            known = questions.get(id_)
            if known:
                _require_same_kind(batch, question, known, is_table=bool(header.table_layout))
            options, classes = _union(batch, question.options, known.options if known else None)
            multiple = question.multiple or bool(known and known.multiple)
            changes = {"id": id_, "options": options, "multiple": multiple}
            questions[id_] = (known or question).model_copy(update=changes)
            renaming.questions[question.id] = Renamed(id_, classes)
        for id_, label_set in _paired(batch, header.label_sets, label_sets).items():
            before = label_sets.get(id_)
            options, classes = _union(batch, label_set.classes, before.classes if before else None)
            changes = {"id": id_, "classes": options}
            label_sets[id_] = (before or label_set).model_copy(update=changes)
            renaming.label_sets[label_set.id] = Renamed(id_, classes)
        renamings.append(renaming)
    first = next(iter(headers.values()))
    changes = {
        "questions": list(questions.values()),
        "label_sets": list(label_sets.values()),
        "skipped": list({one.id: one for own in headers.values() for one in own.skipped}.values()),
    }
    if any((own.id, own.name) != (first.id, first.name) for own in headers.values()):
        changes |= {"id": None, "name": None}
    return first.model_copy(update=changes), renamings


def under_header(block: Block, renaming: Renaming, header: Header) -> Block:
    """A batch's block with the project's ids. What the batch does not ask was given to nobody."""
    cells = int(block.version_rows.sum())
    answers = _renamed(block.answers, renaming.questions)
    asked = {one.id for one in renaming.questions.values()}
    for question in header.questions:
        if question.section and question.id not in answers:
            code = EMPTY if question.id in asked else NOT_GIVEN
            answers[question.id] = Answers([], np.full(cells, code, np.int8))
    ids = {own: one.id for own, one in renaming.label_sets.items()}
    # The reviewer goes by a blank id here.
    lacking = {one.id: ["", *block.labelers] for one in header.label_sets}
    not_given = {id_: labelers for id_, labelers in lacking.items() if id_ not in ids.values()}
    not_given |= {ids.get(id_, id_): labelers for id_, labelers in block.not_given.items()}
    contents = block.contents
    if any(own != id_ for own, id_ in ids.items()):
        contents = [
            replace(
                one,
                unresolved=one.unresolved and {ids[k]: own for k, own in one.unresolved.items()},
                misplaced=one.misplaced
                and [replace(span, label_set=ids[span.label_set]) for span in one.misplaced],
            )
            for one in contents
        ]
    spans = _renamed(block.spans, renaming.label_sets)
    return replace(block, answers=answers, spans=spans, not_given=not_given, contents=contents)


def _paired(
    batch: str, own: Sequence[_Declared], known: Mapping[str, _Declared]
) -> dict[str, _Declared]:
    """Give each of a batch's entries its id in the project: by its name, or else by its id.

    Tools number these anew in each project, so the same id with another name is another thing.
    """
    names = [fold(one.name or one.id) for one in own]
    by_name: dict[str, list[str]] = {}
    for id_, one in known.items():
        by_name.setdefault(fold(one.name or one.id), []).append(id_)
    is_named_once = len(set(names)) == len(names)
    found: dict[str, str] = {}
    for one, name in zip(own, names, strict=True):
        if len(by_name.get(name, ())) == 1 and (is_named_once or names.count(name) == 1):
            found[one.id] = by_name[name][0]
    taken, paired = set(found.values()), {}
    for one in own:
        rival = known.get(one.id)
        is_other = rival and rival.name and one.name and fold(rival.name) != fold(one.name)
        new_id = f"{batch}/{one.id}" if is_other or one.id in taken else one.id
        entry = one if new_id == one.id else one.model_copy(update={"name": one.name or one.id})
        paired[found.get(one.id, new_id)] = entry
    return paired


def _union(
    batch: str, own: list[DeclaredClass], known: list[DeclaredClass] | None
) -> tuple[list[DeclaredClass], dict[str, str]]:
    """The classes of both, and the project's id for each of the batch's that has another."""
    if known is None or own == known:
        return own, {}
    # With no list, the classes are those that are found, and the other's list would hide some.
    if not (own and known):
        return [], {one.id: one.name for one in own if one.name}
    classes = {one.id: one for one in known}
    paired = _paired(batch, own, classes)
    ids = {one.id: id_ for id_, one in paired.items()}
    for id_, one in paired.items():
        parent = one.parent and ids[one.parent]
        classes.setdefault(id_, one.model_copy(update={"id": id_, "parent": parent}))
    # A label that is written as a name finds its class as it is.
    names = {one.name for one in own}
    return list(classes.values()), {k: id_ for k, id_ in ids.items() if k not in {id_, *names}}


def _require_same_kind(batch: str, own: Question, known: Question, *, is_table: bool) -> None:
    kinds = {own.section, known.section}
    # One table may happen to have no cell with several answers.
    if len(kinds) == 1 or (is_table and kinds == {"matrices", "multi_answer"}):
        return
    here, before = (_KINDS.get(one.section or "", "no scored answer") for one in (own, known))
    raise InputError(
        f"The question {quote(own.name or own.id)} takes {here} in the batch {quote(batch)}, and "
        f"{before} in an earlier one. Ask it alike in both, or give it another name.",
        [Choice("They are ratings", {"ratings": True})] if is_table and "ratings" in kinds else [],
    )


def _renamed(labels: dict[str, _Labels], renamed: dict[str, Renamed]) -> dict[str, _Labels]:
    found = {}
    for key, own in labels.items():
        id_, classes = renamed.get(key, Renamed(key, {}))
        values = (value.split(SEPARATOR) for value in (own.values if classes else ()))
        new = [SEPARATOR.join(classes.get(one, one) for one in value) for value in values]
        found[id_] = replace(own, values=new) if classes else own
    return found
