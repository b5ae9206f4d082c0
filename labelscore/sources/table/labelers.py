"""Which of a wide table's columns are labelers."""

import re
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Literal, NamedTuple

from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some, suggest
from labelscore.labels.warnings import Decision, WarningKind, Warnings
from labelscore.models.fields import plain_name
from labelscore.models.header import Skipped
from labelscore.models.options import Options
from labelscore.sources.table import column_names
from labelscore.sources.table.cells import Kind, holds_spans
from labelscore.sources.table.column import Column
from labelscore.sources.table.following import follows
from labelscore.sources.table.table import ABOUT_ITEMS, Table
from labelscore.sources.table.vocabulary import Verdict, Vocabulary

DOUBTFUL_COLUMN = Decision(
    "doubtful_column",
    "Taken for labelers, although they also hold values that the reviewer never gave, or are in "
    "the predictions file too: {examples}.",
)
SKIPPED_MODEL = WarningKind(
    "skipped_model",
    "Columns that seem to be a model's are not scored, since they hold none of the reviewer's "
    "answers: {examples}. Rename their classes with --map, or settle it with --score-column or "
    "--ignore-column.",
)

_BY_NAME = Verdict(
    "The column's name says that it holds no answers. If it does, name it with --score-column."
)
# What a model's column holds when its calls failed, or its classes were never given names.
_MODEL_OUTPUT = re.compile(r"\s*(label_\d+\s*$|error\b)", re.IGNORECASE)
# So many columns are compared with each other, where no reviewer shows what answers look like.
_MOST_COMPARED = 30
# Fewer rows cannot show that a column does not follow the reviewer.
_TELLING_ROWS = 20


class Labelers(NamedTuple):
    names: list[str]
    # The columns that were guessed not to be labelers.
    skipped: list[Skipped]


def without_ignored(names: Sequence[str], options: Options) -> list[str]:
    ignored = set(map(plain_name, options.ignore_column))
    return [name for name in names if plain_name(name) not in ignored]


def require_column(table: Table, name: str, flag: str) -> str:
    """The column that a flag names."""
    if (found := table.find(name)) is None:
        raise InputError(
            f"it has no column {quote(name)} for {flag}. {suggest(name, table.columns)}"
        )
    return found


def likely_answers(table: Table, options: Options) -> list[str]:
    """The columns that may hold answers, going by the options and by names alone."""
    if options.score_column:
        return [require_column(table, name, "--score-column") for name in options.score_column]
    others = without_ignored(table.others(ABOUT_ITEMS), options)
    return [name for name in others if column_names.may_hold_answers(name)]


def choose_labelers(
    table: Table,
    candidates: list[str],
    truth: Collection[str] | None,
    kind: Kind,
    predicted: Collection[str],
    options: Options,
    warnings: Warnings,
) -> Labelers:
    """Take the columns that the options name, or else those whose values are like the truth's.

    `truth` has the reviewer's answers, if there are any. `predicted` has the plain names of the
    predictions' other columns, since a column that is in both files is seldom a labeler.
    """
    if options.score_column:
        named = [require_column(table, name, "--score-column") for name in options.score_column]
        for name in set(named) - set(candidates):
            raise InputError(f"the column {quote(name)} has another use, so it cannot be scored.")
        return Labelers(list(dict.fromkeys(named)), [])
    columns = {name: table.columns[name] for name in candidates}
    answers = truth if truth is not None else _commonest_answers(columns, kind, options)
    vocabulary = Vocabulary(answers, kind, options)
    verdicts = _judge(columns, vocabulary, answers, kind, options)
    names, guessed = _settle_doubts(table, verdicts, vocabulary, predicted, options)
    if not names and not predicted:
        names = _models_with_other_classes(columns, verdicts)
    skipped = [
        Skipped(id=name, name=name, reason=reason, column=_whose(name, columns[name], names))
        for name, (reason, *_) in verdicts.items()
        if reason and name not in names
    ]
    # A gate fails over a skipped column by itself, and its report says more than an error.
    if options.strict and skipped and not options.fail_under:
        unsure = [one.id for one in skipped]
        found = f"--strict does not guess whether these columns are labelers: {quote_some(unsure)}."
        raise _question(found, unsure, names, options)
    undo, confirm = {"ignore_column": [*options.ignore_column, *guessed]}, {"score_column": names}
    decision = replace(DOUBTFUL_COLUMN, undo=undo, confirm=confirm)
    warnings.decide(decision, len(guessed), examples=guessed)
    models = [one.id for one in skipped if one.column == "model"]
    warnings.add(SKIPPED_MODEL, len(models), examples=models)
    return Labelers(names, skipped)


def _settle_doubts(
    table: Table,
    verdicts: dict[str, Verdict],
    vocabulary: Vocabulary,
    predicted: Collection[str],
    options: Options,
) -> tuple[list[str], list[str]]:
    """The labelers' columns, and those of them that were in doubt and are not named like one.

    Such a column is a labeler's if it follows the answers of another. If it does not, numbers
    that might have been ratings are skipped, and anything else is asked about.
    """
    fitting = [name for name, verdict in verdicts.items() if not verdict.why_not]
    doubtful = [n for n in fitting if verdicts[n].is_doubtful or plain_name(n) in predicted]
    numbers = [name for name, verdict in verdicts.items() if verdict.may_hold_ratings]
    sure = [name for name in fitting if name not in doubtful]
    guessed = [n for n in doubtful + numbers if not column_names.names_one_labeler(n, sure)]
    if not guessed:
        return [name for name in verdicts if name in fitting + numbers], []

    other = table.column("reviewer") or table.columns[(sure + doubtful + numbers)[0]]
    astray = {name for name in guessed if not follows(table.columns[name], other, vocabulary)}
    names = [n for n in verdicts if n in fitting or (n in numbers and n not in astray)]
    if (unsure := [name for name in doubtful if name in astray]) and len(table) >= _TELLING_ROWS:
        found = f"it is not clear whether these columns are labelers: {quote_some(unsure)}."
        raise _question(found, unsure, names, options)
    return names, [name for name in guessed if name in doubtful]


def _judge(
    columns: dict[str, Column],
    vocabulary: Vocabulary,
    answers: Collection[str],
    kind: Kind,
    options: Options,
) -> dict[str, Verdict]:
    possible = {name: own for name, own in columns.items() if column_names.may_hold_answers(name)}
    verdicts = {name: vocabulary.judge(column) for name, column in possible.items()}
    if kind is Kind.SPANS or not any(verdict.why_not for verdict in verdicts.values()):
        return {name: verdicts.get(name, _BY_NAME) for name in columns}
    # A model that is always wrong gives none of the reviewer's answers, but those of others.
    others = (possible[name].counts for name, verdict in verdicts.items() if not verdict.why_not)
    given = Vocabulary(chain(answers, *others), kind, options)
    for name, column in possible.items():
        if verdicts[name].why_not and all(map(given.knows, column.counts)):
            verdicts[name] = Verdict(is_doubtful=True)
    return {name: verdicts.get(name, _BY_NAME) for name in columns}


def _commonest_answers(columns: dict[str, Column], kind: Kind, options: Options) -> Collection[str]:
    """With no reviewer, the values of the column that the most others are like."""
    filled = [
        own for name, own in columns.items() if column_names.may_hold_answers(name) and own.counts
    ]
    if kind is Kind.SPANS:
        return next((column.counts for column in filled if holds_spans(column)), ())
    compared = sorted(filled, key=lambda column: column.is_varied)[:_MOST_COMPARED]

    def likeness(column: Column) -> tuple[int, int, int]:
        vocabulary = Vocabulary(column.counts, kind, options)
        alike = [verdict for verdict in map(vocabulary.judge, compared) if not verdict.why_not]
        # Row numbers include every small class, and must not win by that.
        is_few = len(column.sample) * 2 <= column.sample.total()
        return is_few and len(alike) > 1, len(alike), -sum(one.is_doubtful for one in alike)

    return max(compared, key=likeness).counts if compared else ()


def _whose(name: str, column: Column, labelers: list[str]) -> Literal["model", "other"]:
    by_values = column_names.may_hold_answers(name) and all(map(_MODEL_OUTPUT.match, column.counts))
    return "model" if by_values or column_names.is_a_model(name, labelers) else "other"


def _models_with_other_classes(
    columns: dict[str, Column], verdicts: dict[str, Verdict]
) -> list[str]:
    """With nobody else to score, these are kept, so that their classes are asked about."""
    return [
        name
        for name, column in columns.items()
        if verdicts[name] is not _BY_NAME
        and _whose(name, column, []) == "model"
        and len(column.counts) > 1
    ]


def _question(found: str, unsure: list[str], names: list[str], options: Options) -> InputError:
    return InputError(
        found,
        [
            Choice("Score them", {"score_column": list(dict.fromkeys([*names, *unsure]))}),
            Choice("Leave them out", {"ignore_column": [*options.ignore_column, *unsure]}),
        ],
    )
