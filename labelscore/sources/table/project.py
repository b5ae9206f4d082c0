"""A table as a project: what each column is taken for, in each of the layouts."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from labelscore.errors import InputError, quote, quote_some, suggest
from labelscore.labels.block import Block
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.fields import plain_name
from labelscore.models.header import Skipped
from labelscore.models.options import Options
from labelscore.sources.source import no_reviewer
from labelscore.sources.table import long, wide
from labelscore.sources.table.blocks import AnswerCodes
from labelscore.sources.table.cells import Kind, commonest_kind, kind_of
from labelscore.sources.table.column import Coded
from labelscore.sources.table.column_names import names_labelers, names_texts
from labelscore.sources.table.confidences import lone_confidence, named_confidences
from labelscore.sources.table.labelers import choose_labelers, likely_answers, without_ignored
from labelscore.sources.table.looks_long import ask_if_long
from labelscore.sources.table.table import ABOUT_ITEMS, Table, describe
from labelscore.sources.table.wide import AnswerColumn

# The id of the question in a table that names none.
QUESTION = "answer"

COLUMNS_AS_QUESTIONS = Decision(
    "columns_as_questions", "The two files have the same columns, so each is a question."
)


class Project(NamedTuple):
    block: Block
    kind: Kind
    skipped: list[Skipped]
    # The column or the labeler that is the ground truth.
    reviewer: str | None
    # The columns that served each purpose, apart from the items' ids and text.
    uses: dict[str, list[str]]
    # The column of texts, if its name alone did not say so.
    text: str | None = None


def note_columns(table: Table, project: Project, warnings: Warnings) -> None:
    """Say in one line how the columns were read."""
    uses = {role: [table.roles[role]] for role in ABOUT_ITEMS if role in table.roles}
    uses |= project.uses | {"metadata": list(project.block.row_meta)}
    used = {name for names in uses.values() for name in names}
    unused = [name for name in table.columns if name not in used]
    warnings.note(f"Columns: {describe(uses | {'not used': unused})}.")


def read_wide(
    table: Table,
    truth: Collection[str] | None,
    predicted: Collection[str],
    options: Options,
    warnings: Warnings,
) -> Project:
    """Read a column for each labeler. `truth` has the answers of a reviewer in another file."""
    others = table.others([*ABOUT_ITEMS, "reviewer"])
    candidates = without_ignored(others, options)
    confidences = named_confidences(table, candidates)
    named = set(map(table.find, options.score_column))
    taken = set(confidences.values()) - named
    candidates = [name for name in candidates if name not in taken]
    if (reviewer := table.roles.get("reviewer")) is not None:
        kind = kind_of([gold := table.columns[reviewer]], options)
        # Every class counts, however rare. Of ratings and spans, a sample shows enough.
        truth = gold.counts if kind in (Kind.RATING, Kind.SPANS) else gold.coded.values
    else:
        likely = likely_answers(table, options)
        kind = commonest_kind([table.columns[name] for name in likely], options)
        # A lone column is the labeler, even if it calls the classes by other names.
        truth = truth if len(likely) > 1 else None
    labelers, skipped = choose_labelers(
        table, candidates, truth, kind, predicted, options, warnings
    )
    if len(labelers) == 1 and labelers[0] not in confidences:
        # A bare `confidence` column can only be that of the one labeler.
        lone = lone_confidence(table, [one.id for one in skipped], labelers[0])
        confidences |= {labelers[0]: lone} if lone else {}
        skipped = [one for one in skipped if one.id != lone]
    if len(labelers) == 1 and not options.score_column:
        ask_if_long(table, labelers[0])
    if reviewer is None and not options.score_column:
        _require_labelers(table, labelers, 1 if options.truth or predicted else 2)

    if text := None if "text" in table.roles else _text_column(table, skipped, predicted):
        table.roles["text"] = text
        skipped = [one for one in skipped if one.id != text]
        others.remove(text)

    columns = [AnswerColumn(None, QUESTION, reviewer)] if reviewer is not None else []
    columns += [AnswerColumn(name, QUESTION, name, confidences.get(name)) for name in labelers]
    confidence_columns = [own.confidence for own in columns if own.confidence]
    metadata = [name for name in others if name not in {*labelers, *confidence_columns}]
    items = wide.project_items(table, MADE_UP_DOCUMENT, metadata, options, warnings)
    uses = {
        "ground truth": [reviewer] if reviewer else [],
        "labelers": labelers,
        "confidence": confidence_columns,
    }
    block = wide.build_block(table, items, columns, kind, options)
    return Project(block, kind, _unnamed(table) + skipped, reviewer, uses, text)


def read_questions(
    table: Table, questions: list[str], labeler: str | None, options: Options, warnings: Warnings
) -> Project:
    """Read a column for each question, all answered by one labeler, or by the reviewer."""
    if not options.score_column and len(questions) > 1:
        warnings.decide(replace(COLUMNS_AS_QUESTIONS, confirm={"score_column": questions}))
    kind = kind_of((table.columns[name] for name in questions), options)
    metadata = [name for name in table.others(ABOUT_ITEMS) if name not in questions]
    items = wide.project_items(table, MADE_UP_DOCUMENT, metadata, options, warnings)
    confidences = named_confidences(table, table.columns)
    columns = [AnswerColumn(labeler, name, name, confidences.get(name)) for name in questions]
    block = wide.build_block(table, items, columns, kind, options)
    purpose = "questions" if labeler else "ground truth for the questions"
    return Project(block, kind, _unnamed(table), None, {purpose: questions})


def read_long(table: Table, options: Options) -> Project:
    """Read a line for each label. The ground truth has lines of its own, or a column."""
    labelers = long.one_spelling(table, "labeler", "")
    wanted = options.reviewer or "reviewer"
    person = next((name for name in labelers.values if fold(name) == fold(wanted)), None)
    gold = table.roles.get("reviewer") if person is None else None
    used = [role for role in table.roles if role != "reviewer" or gold]
    others = table.others(used)
    if person is None and gold is None and (options.needs_reviewer or options.reviewer):
        raise no_reviewer(
            f"no line has the labeler {quote(wanted)}, and no column has that name. "
            f"{suggest(wanted, [*labelers.values, *others])}",
            "Name the ground truth with --reviewer, or its file with --truth.",
        )
    answers = table.columns[table.roles["answer"]]
    kind = kind_of([answers], options)
    encoder = AnswerCodes(kind, options)
    codes = encoder.encode(answers)
    truth = encoder.encode(table.columns[gold]) if gold else None
    candidates = without_ignored(others, options)
    confidence = lone_confidence(table, candidates, table.roles["answer"])
    labels = long.Labels(
        None,
        labelers if person is None else long.with_reviewer(labelers, person),
        long.one_spelling(table, "question", QUESTION),
        Coded(encoder.values, codes),
        table.columns[confidence].numbers() if confidence else None,
    )
    if truth is not None:
        labels = long.with_truth_column(labels, truth)
    items, item = long.items_by_id(table, MADE_UP_DOCUMENT, (n for n in others if n != confidence))
    block = long.build_block(table, items, item, labels, sparse=True)
    # A blank in a file of ground truth is a cell like those of a wide table.
    block.table = "wide" if options.truth else "long"
    reason = "A long table's other columns are not scored."
    skipped = [
        Skipped(id=name, name=name, reason=reason, column="other")
        for name in candidates
        if name != confidence
    ]
    uses = {
        role: [table.roles[role]] for role in ("labeler", "question", "answer") if role in used
    } | {"ground truth": [gold] if gold else [], "confidence": [confidence] if confidence else []}
    return Project(block, kind, skipped, person or gold, uses)


def _text_column(table: Table, skipped: list[Skipped], predicted: Collection[str]) -> str | None:
    """A column of sentences that is named like a text, or that the predictions have too."""
    for name in (one.id for one in skipped if one.column == "other"):
        cells = table.columns[name].sample
        are_sentences = 2 * sum(" " in cell.strip() for cell in cells) > cells.total()
        if are_sentences and (names_texts(name) or plain_name(name) in predicted):
            return name
    return None


def _require_labelers(table: Table, labelers: list[str], fewest: int) -> None:
    if len(labelers) < fewest or any(map(names_labelers, labelers)):
        raise InputError(
            f"it is not clear which of {quote_some(table.columns)} are labelers. Name them with "
            "--score-column or, for a table with a line for each label, give --id-column, "
            "--labeler-column and --answer-column."
        )


def _unnamed(table: Table) -> list[Skipped]:
    return [
        Skipped(id=f"column {place + 1}", reason="The column has no name.", column="other")
        for place in table.unnamed
    ]
