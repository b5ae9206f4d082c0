"""Proposing the layout of predictions, or of ground truth that is kept in a file of its own."""

from functools import partial

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.document import ONLY
from labelscore.labels.model_names import is_prediction, names_truth
from labelscore.labels.probabilities import split_name
from labelscore.models.fields import plain_name
from labelscore.models.header import Header, LabelSet, Question
from labelscore.models.layout import AnswerColumn, Kind, TableLayout
from labelscore.sources.table.cells import holds_spans
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.copies import ask_if_unrelated
from labelscore.sources.table.proposing.draft import Draft, Written
from labelscore.sources.table.proposing.join_keys import is_projects_key
from labelscore.sources.table.proposing.lines import answers_in_lines, find_lines
from labelscore.sources.table.proposing.probabilities import (
    lone_probability,
    refuse_scores_by_class,
    take_class_columns,
)
from labelscore.sources.table.proposing.questions import column_for
from labelscore.sources.table.proposing.unmatched import ask_if_unmatched


def propose_for_joining(draft: Draft, header: Header | None, *, is_truth: bool) -> TableLayout:
    """Say where a table's answers are, for the project that has this header, if that is known."""
    header = header or Header()
    roles, project = draft.roles, header.table_layout or TableLayout()
    named = _take_roles(draft, project, is_truth=is_truth)
    find_lines(draft, is_one_labelers=True, joins_by=partial(is_projects_key, draft, project))
    # A model's file may repeat the project's features.
    features = [*project.metadata, *project.unused]
    written: Written
    if not named and (questions := _question_columns(draft, header)):
        labeler = None if "labeler" in roles else draft.table.name
        written = {name: (labeler, question) for name, question in questions.items()}
        if header.table_layout:
            ask_if_unmatched(draft, written, features)
    elif "labeler" in roles:
        written = dict.fromkeys(answers_in_lines(draft, roles.get("reviewer")), (None, ONLY))
    else:
        derived = {} if is_truth else take_class_columns(draft, None, named)
        if not derived:
            names = (
                [named] if named else lone_probability(draft, features) or _answer_columns(draft)
            )
            derived = {name: name for name in names}
        written = {name: (labeler, ONLY) for name, labeler in derived.items()}
    if len(written) > len(set(written.values())):
        raise InputError(
            f"its answers may be in {quote_some(written)}. Choose one with --answer-column."
        )
    is_source = project.sheet_checksum and project.sheet_checksum == draft.layout.sheet_checksum
    if is_source and written.keys() <= {one.name for one in project.answers}:
        raise InputError(
            f"the sheet {quote(draft.table.name)} is the source itself. Name the labels after "
            "their own sheet, or give the workbook alone and name the ground truth's sheet with "
            "--reviewer."
        )
    answers = [_of_projects_kind(draft, one, header) for one in draft.answer_columns(written)]
    if len(answers) == 1 and answers[0].kind is Kind.ONE_ANSWER and not (is_truth or named):
        ask_if_unrelated(draft, answers[0].name, features)
    _require_key(draft, answers)
    draft.settle(columns_are="questions", unused=draft.free())
    return draft.finish(answers).model_copy(update={"metadata": [], "unused": []})


def _take_roles(draft: Draft, project: TableLayout, *, is_truth: bool) -> str | None:
    """Take the project's names for its ids and text. Gives the column named for the answers."""
    roles, table = draft.roles, draft.table
    if "id" in roles and table.find(project.id_column) in draft.free():
        # Beside the column that has the project's ids, `id` only numbers the lines.
        draft.settle(unused=[*draft.layout.unused, roles.pop("id")])
    for role, name in (("id", project.id_column), ("text", project.text_column)):
        own = table.find(name)
        if own and role not in roles and own in [*draft.free(), roles.get("question")]:
            roles[role] = roles.pop("question") if own == roles.get("question") else own
    if draft.options.join == "text" and "text" in roles:
        # Its ids are then of another numbering, and need not even be unique.
        draft.settle(unused=[*draft.layout.unused, roles.pop("id", "")])
        if roles.keys() & {"labeler", "question"}:
            roles["id"] = roles["text"]
    named = table.find(draft.options.answer_column)
    if is_truth and not named:
        named = next(filter(names_truth, table.columns), None)
    if named is None or named in map(roles.get, ("id", "labeler")):
        return None
    roles["answer"] = named
    return named


def _answer_columns(draft: Draft) -> list[str]:
    """The columns that may be the answers. Several are for the caller to choose from, or refuse."""
    own = draft.roles.get("answer") or draft.roles.get("reviewer")
    names = [name for name in draft.free() if plain_name(name) != "question"]
    names = list(filter(column_names.may_hold_answers, names)) or ([] if own else names)
    if own is not None:
        # Such a column may hold the predictions, or a copy of the ground truth.
        vocabulary, filled = draft.vocabulary(own), [name for name in names if draft[name].counts]
        rivals = [n for n in filled if is_prediction(n) or not vocabulary.judge(draft[n]).why_not]
        if "answer" in draft.roles:
            return [own, *rivals]
        if not rivals:
            return [own, *(name for name in filled if not draft.holds_sentences(name))]
    if not names:
        raise InputError(
            f"none of its columns ({quote_some(draft.table.columns)}) holds answers. Name the one "
            "that does with --answer-column."
        )
    confidences = {*draft.confidences(names).values(), *draft.confidences([""]).values()}
    names = [name for name in names if name not in confidences] or names
    refuse_scores_by_class(draft, names)
    if draft.options.strict:
        return names
    with_spans = [name for name in names if holds_spans(draft[name])]
    return with_spans or list(filter(is_prediction, names)) or names


def _question_columns(draft: Draft, header: Header) -> dict[str, str]:
    """The columns that are named after the project's questions or label sets, with their ids."""
    if "question" in draft.roles:
        return {}
    project = header.table_layout or TableLayout()
    others = [*draft.free(), *filter(None, [draft.roles.get("answer")])]
    declared: list[Question | LabelSet] = [one for one in header.questions if one.section]
    chances = [n for n in others if split_name(n).says_probability] if declared[1:] else []
    others = [name for name in others if name in chances or not column_names.is_remark(name)]
    ids = {n: one.id for one in declared + header.label_sets for n in (one.name or one.id, one.id)}
    if project.tool:
        ids |= {
            one.name: one.question for one in project.answers if one.question and not one.is_truth
        }
    found = {column: id_ for name, id_ in ids.items() if (column := column_for(name, others))}
    # One such column beside others may be a copy of the ground truth.
    known = {
        *map(plain_name, [*found, *project.metadata, *project.unused, project.text_column or ""])
    }
    rivals = [n for n in others if plain_name(n) not in known and column_names.may_hold_answers(n)]
    return found if len(found) > 1 or not rivals else {}


def _of_projects_kind(draft: Draft, column: AnswerColumn, header: Header) -> AnswerColumn:
    """The same column, of the kind that its question has where its own cells do not show one."""
    asked = [one for one in header.questions if column.question in (None, ONLY, one.id)]
    sections = {one.section for one in asked} - {None}
    # Lists may be empty, and so show no shape of a span.
    holds_lists = all(cell.lstrip().startswith("[") for cell in draft[column.name].counts)
    if header.label_sets and not sections and holds_lists:
        return column.model_copy(update={"kind": Kind.SPANS})
    if sections == {"multi_answer"} and column.kind not in (Kind.SPANS, Kind.VECTOR):
        return column.model_copy(update={"kind": Kind.SEVERAL_ANSWERS})
    return column


def _require_key(draft: Draft, answers: list[AnswerColumn]) -> None:
    """Rows join in order only where no column could be their id under another name."""
    roles, options = draft.roles, draft.options
    if roles.keys() & {"id", "document"} or (options.join == "text" and "text" in roles):
        return
    used = {name for one in answers for name in (one.name, one.confidence, *one.probabilities)}
    spare = [name for name in draft.free() if name not in used]
    ids = [name for name in spare if draft.could_be_ids(name) or column_names.names_items(name)]
    if ids or draft.table.unnamed or options.strict or len({one.labeler for one in answers}) > 1:
        raise InputError(
            f"it has no id column among {quote_some(draft.table.columns)}. Name it with "
            "--id-column, or join by the text with --join text.",
            [Choice(f"The ids are in {quote(name)}", {"id_column": name}) for name in ids],
        )
