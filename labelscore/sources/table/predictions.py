"""A table of predictions, or of ground truth that is kept in a file of its own."""

from collections.abc import Collection

from labelscore.errors import InputError, quote_some
from labelscore.labels.block import Block
from labelscore.labels.document import ONLY
from labelscore.labels.joining.matching import ANY_DOCUMENT
from labelscore.labels.model_names import is_prediction
from labelscore.labels.warnings import Warnings
from labelscore.models.fields import plain_name
from labelscore.models.header import Header, LabelSet, Question
from labelscore.models.options import Options
from labelscore.sources.table import long, wide
from labelscore.sources.table.blocks import AnswerCodes
from labelscore.sources.table.cells import Kind, holds_spans, kind_of
from labelscore.sources.table.column import Coded
from labelscore.sources.table.column_names import may_hold_answers
from labelscore.sources.table.confidences import lone_confidence, named_confidences
from labelscore.sources.table.files import choose_sheet, read_grids
from labelscore.sources.table.heading import Heading, find_predictions_heading
from labelscore.sources.table.labelers import without_ignored
from labelscore.sources.table.table import ABOUT_ITEMS, Table, describe, read_table
from labelscore.sources.table.vocabulary import Vocabulary
from labelscore.sources.table.wide import AnswerColumn

_NAMES_OF_TRUTH = ("truth", "reviewer", "gold", "ground_truth")


def find_heading(data: object, options: Options, warnings: Warnings) -> Heading:
    """The header of a table beside the project. A workbook need not have the project's sheet."""
    grids = choose_sheet(read_grids(data, options, warnings), options.sheet, required=False)
    return find_predictions_heading(grids, options)


def read_answers(
    data: object, header: Header | None, options: Options, warnings: Warnings, *, is_truth: bool
) -> tuple[Block, Kind]:
    """A table's answers. `header` is the project's, whose questions may name columns."""
    table = read_table(find_heading(data, options, warnings), options, warnings)
    if header and header.text_column and (text := table.find(header.text_column)):
        table.roles.setdefault("text", text)
    names = (options.answer_column or "", *_NAMES_OF_TRUTH) if is_truth else ()
    if own := next(filter(None, map(table.find, names)), None):
        options = options.model_copy(update={"answer_column": own})
        table.roles["answer"] = own
    if options.join == "text" and "text" in table.roles:
        # Its ids are then of another numbering, and need not even be unique.
        table.columns.pop(table.roles.pop("id", ""), None)
        if table.is_long or "question" in table.roles:
            table.roles["id"] = table.roles["text"]
    return _read_block(table, header, options, warnings)


def _read_block(
    table: Table, header: Header | None, options: Options, warnings: Warnings
) -> tuple[Block, Kind]:
    spare = without_ignored(table.others(table.roles), options)
    questions = {} if table.is_long else _question_columns(table, header, options)
    names = list(questions) or _answer_columns(table, options)
    kind = _kind(table, names, header, options)
    confidences = named_confidences(table, {*spare, *names})
    if len(names) == 1 and (lone := lone_confidence(table, set(spare) - {*names}, names[0])):
        confidences = {names[0]: lone}
    confidence_columns = [confidences[name] for name in names if name in confidences]

    if table.is_long or ("question" in table.roles and not questions):
        if len(names) > 1:
            raise InputError(
                f"its answers may be in {quote_some(names)}. Choose one with --answer-column."
            )
        block = _read_lines(table, names[0], confidences.get(names[0]), kind, options)
    else:
        _require_key(table, names, bool(questions), options)
        columns = [
            AnswerColumn(None, questions[name], name, confidences.get(name))
            if questions
            else AnswerColumn(name, ONLY, name, confidences.get(name))
            for name in names
        ]
        items = wide.predicted_items(table, ANY_DOCUMENT)
        block = wide.build_block(table, items, columns, kind, options)

    uses = {role: [table.roles[role]] for role in ABOUT_ITEMS if role in table.roles}
    how = "joined in" if uses.keys() - {"text"} or options.join == "text" else "joined in order"
    warnings.note(
        f"Columns {how}: {describe(uses | {'answers': names, 'confidence': confidence_columns})}."
    )
    return block, kind


def _answer_columns(table: Table, options: Options) -> list[str]:
    """The columns that may be the answers. Several are for the caller to choose from, or refuse."""
    own = table.roles.get("answer") or table.roles.get("reviewer")
    named = "answer" in table.roles and table.find(options.answer_column or "") == own
    if own is not None and (named or table.is_long):
        return [own]
    others = without_ignored(table.others([*ABOUT_ITEMS, "reviewer", "answer"]), options)
    names = [name for name in others if may_hold_answers(name) and plain_name(name) != "question"]
    if own is None:
        return _narrow_down(table, names, options)
    # Such a column may hold the predictions, or a copy of the ground truth.
    column = table.columns[own]
    vocabulary = Vocabulary(column.counts, kind_of([column], options), options)
    rivals = [
        name
        for name in names
        if table.columns[name].counts
        and (is_prediction(name) or not vocabulary.judge(table.columns[name]).why_not)
    ]
    if "answer" in table.roles:
        return [own, *rivals]
    return _narrow_down(table, names, options) if rivals else [own, *names]


def _narrow_down(table: Table, names: list[str], options: Options) -> list[str]:
    """Leave out confidences, and prefer a column of spans or one that is called a prediction."""
    if not names:
        raise InputError(
            f"none of its columns ({quote_some(table.columns)}) holds answers. Name the one that "
            "does with --answer-column."
        )
    confidences = {*named_confidences(table, names).values(), lone_confidence(table, names, "")}
    names = [name for name in names if name not in confidences] or names
    if options.strict:
        return names
    with_spans = [name for name in names if holds_spans(table.columns[name])]
    return with_spans or [name for name in names if is_prediction(name)] or names


def _question_columns(table: Table, header: Header | None, options: Options) -> dict[str, str]:
    """The columns that are named like the project's questions or label sets, with their ids."""
    if header is None or "question" in table.roles or table.find(options.answer_column or ""):
        return {}
    others = without_ignored(table.others([*ABOUT_ITEMS, "reviewer"]), options)
    declared: list[Question | LabelSet] = [one for one in header.questions if one.section]
    declared += header.label_sets
    ids = {plain_name(name): one.id for one in declared for name in (one.name or one.id, one.id)}
    found = {name: ids[plain_name(name)] for name in others if plain_name(name) in ids}
    # One such column beside others may be a copy of the ground truth.
    is_alone = list(found) == [name for name in others if may_hold_answers(name)]
    return found if len(found) > 1 or is_alone else {}


def _kind(table: Table, names: Collection[str], header: Header | None, options: Options) -> Kind:
    kind = kind_of((table.columns[name] for name in names), options)
    if kind is Kind.SPANS or header is None:
        return kind
    sections = {question.section for question in header.questions} - {None}
    if header.label_sets and not sections and all(_holds_only_lists(table, name) for name in names):
        return Kind.SPANS
    return Kind.SEVERAL_ANSWERS if sections == {"multi_answer"} else kind


def _holds_only_lists(table: Table, name: str) -> bool:
    """Whether a column holds only lists. They may be empty, and so show no shape of a span."""
    return all(cell.lstrip().startswith("[") for cell in table.columns[name].counts)


def _require_key(table: Table, names: list[str], are_questions: bool, options: Options) -> None:
    """Rows join in order only where no column could be their id under another name."""
    if table.roles.keys() & {"id", "document"} or (
        options.join == "text" and "text" in table.roles
    ):
        return
    confidences = {*named_confidences(table, table.columns).values()}
    confidences.add(lone_confidence(table, table.columns, "") or "")
    unexplained = set(table.others(["text", "reviewer"])) - {*names, *confidences}
    if unexplained or table.unnamed or options.strict or (len(names) > 1 and not are_questions):
        raise InputError(
            f"it has no id column among {quote_some(table.columns)}. Name it with --id-column, "
            "or join by the text with --join text."
        )


def _read_lines(
    table: Table, name: str, confidence: str | None, kind: Kind, options: Options
) -> Block:
    encoder = AnswerCodes(kind, options)
    codes = encoder.encode(table.columns[name])
    labelers = long.one_spelling(table, "labeler", "")
    labels = long.Labels(
        None,
        labelers if "labeler" in table.roles else long.with_reviewer(labelers, ""),
        long.one_spelling(table, "question", ONLY),
        Coded(encoder.values, codes),
        table.columns[confidence].numbers() if confidence else None,
    )
    if "id" not in table.roles and (documents := table.names("document")):
        items, item = long.items_in_order(documents, labels)
    else:
        items, item = long.items_by_id(table, ANY_DOCUMENT)
    return long.build_block(table, items, item, labels, sparse=False)
