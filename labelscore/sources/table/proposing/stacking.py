"""Several files or sheets as one table, with a column for each row's file."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from labelscore.errors import quote
from labelscore.labels.arrays import ints, ranges, starts_of
from labelscore.labels.model_names import is_prediction
from labelscore.models.fields import plain_name
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.grid import check_columns
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.questions import may_be_a_question
from labelscore.sources.table.table import FILE, PLACE, Table

# The name of the column of answers, where each file has a name of its own for it.
_ANSWERS = "(answers)"


def stack(drafts: list[Draft]) -> Draft:
    """Put tables end to end. Their columns of one name, or of one role, become one."""
    answers = list(map(likely_answers, drafts))
    for draft, own in zip(drafts, answers, strict=True):
        draft.guess_item_columns(own, before=own)
    first, lone = drafts[0], _lone_answers(drafts, answers)
    spellings: dict[str, str] = {}
    roles: dict[str, str] = {}
    tables = []
    for place, draft in enumerate(drafts):
        names = {name: spellings.setdefault(plain_name(name), name) for name in draft.table.columns}
        for role, name in draft.roles.items():
            if name not in lone[place : place + 1]:
                names[name] = roles.setdefault(role, names[name])
        names |= {lone[place]: _ANSWERS} if lone else {}
        columns = {names[name]: column for name, column in draft.table.columns.items()}
        tables.append(replace(draft.table, columns=columns))
    # Among one labeler's columns, `answer` may as well be a copy of the ground truth.
    is_named = plain_name(first.options.answer_column or "") == plain_name(roles.get("answer", ""))
    if lone:
        roles["answer"] = _ANSWERS
    elif "labeler" not in roles and not is_named:
        roles.pop("answer", None)
    both = replace(first, table=_end_to_end(tables), roles=roles)
    both.settle(files=[table.name for table in tables])
    return both


def split_batches(table: Table) -> dict[str, Table]:
    """Take stacked tables apart again, each under its name and with the columns of all."""
    names, codes = table[FILE].coded
    return {
        name: replace(table.only(own), absent={n: rows[own] for n, rows in table.absent.items()})
        for code, name in sorted(enumerate(names), key=lambda one: (codes == one[0]).argmax())
        if (own := codes == code).any()
    }


def likely_answers(draft: Draft) -> list[str]:
    """The columns that could hold answers, going by each one's own name and cells."""
    names = [*draft.free(), *filter(None, map(draft.roles.get, ("answer", "reviewer")))]
    first = next(iter(draft.table.columns))
    names = [name for name in names if name != first or not draft.could_be_ids(name)] or names
    return [name for name in names if may_be_a_question(draft, name)]


def _lone_answers(drafts: list[Draft], answers: list[list[str]]) -> list[str]:
    """Each table's one column of answers, if they are alike in all but their names. Else none."""
    # Beside a prediction, or the column that an option names, any other may copy the ground truth.
    chosen = []
    for draft, own in zip(drafts, answers, strict=True):
        named = draft.table.find(draft.options.answer_column)
        chosen.append([named] if named else list(filter(is_prediction, own)) or own)
    tables = list(zip(drafts, chosen, strict=True))
    if not (clear := [draft.vocabulary(own[0]) for draft, own in tables if len(own) == 1]):
        return []
    if set.intersection(*({*map(plain_name, own)} for own in chosen)):
        return []
    alike = [[n for n in own if not clear[0].judge(draft[n]).why_not] for draft, own in tables]
    return [own[0] for own in alike] if all(len(own) == 1 for own in alike) else []


def _end_to_end(tables: list[Table]) -> Table:
    lengths = ints(map(len, tables))
    files, starts = np.arange(len(tables)).repeat(lengths), starts_of(lengths)
    names = dict.fromkeys(name for table in tables for name in table.columns)
    check_columns(len(names))
    columns, absent = {}, {}
    for name in names:
        own = [one[name] for one in tables if name in one.columns]
        # As texts, lists of one answer each would no longer show that they are lists.
        are_lists = all(one.holds_lists for one in own)
        cells = [one.portable() if are_lists else one.texts for one in own]
        given, type_ = iter(cells), cells[0].type
        parts = [
            next(given) if name in one.columns else pa.nulls(len(one), type_) for one in tables
        ]
        columns[name] = Column(pa.chunked_array(parts, type_))
        if any(lacking := [name not in table.columns for table in tables]):
            absent[name] = np.array(lacking)[files]
    columns[FILE] = Column(arrow.from_texts(table.name for table in tables)).take(files)
    columns[PLACE] = Column(arrow.from_numpy(ranges(np.ones_like(lengths), lengths)))

    def locate(row: int) -> str:
        table = tables[files[row]]
        return f"{table.locate(int(row - starts[files[row]]))} of {quote(table.name)}"

    numbers = np.concatenate([np.asarray(table.row_numbers, np.int32) for table in tables])
    is_short = any(table.has_short_rows for table in tables)
    return Table(tables[0].name, columns, locate, numbers, absent=absent, has_short_rows=is_short)
