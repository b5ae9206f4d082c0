"""Several files or sheets as one table, with a column that says whose or which batch each is."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
from msgspec import structs

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.arrays import Ints, ints, ranges, starts_of
from labelscore.labels.model_names import is_prediction, names_truth
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision
from labelscore.models.fields import plain_name
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.grid import check_columns
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import FILE, PLACE, Draft
from labelscore.sources.table.proposing.questions import agreement_of_labelers, may_be_a_question
from labelscore.sources.table.proposing.sample import FEWEST_ROWS, Pairs
from labelscore.sources.table.table import Table

SEVERAL_FILES = {
    "labelers": Decision(
        "several_files",
        "Each file or sheet is one labeler's: {examples}.",
        undo={"files_are": "batches"},
    ),
    "batches": Decision(
        "several_files",
        "Each file or sheet is a batch of items: {examples}.",
        undo={"files_are": "labelers"},
    ),
}
# The name of the column of answers, where each file has a name of its own for it.
_ANSWERS = "(answers)"


def stack(drafts: list[Draft]) -> Draft:
    """Put tables end to end. Their columns of one name, or of one role, become one."""
    answers = list(map(_likely_answers, drafts))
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


def decide_files(draft: Draft, sheets: Collection[str]) -> None:
    """Take stacked files for labelers if they have the same items, and otherwise for batches."""
    roles, files, key = draft.roles, draft.layout.files, _key_of_items(draft)
    keys = [key, *map(roles.get, ("document", "question"))]
    # A tool's export of one person's own project is that person's, whatever it calls them.
    is_own = draft.layout.tool and draft.count_distinct(FILE, roles.get("labeler")) == len(files)
    keys.append(None if is_own else roles.get("labeler"))
    sizes = _sizes(draft)
    repeated = len(draft.table) - draft.count_distinct(*keys) if key else 0
    shared = repeated / (sizes.sum() - sizes.max())
    files_are = draft.options.files_are or _what_files_are(draft, keys, shared)
    if files_are is None:
        choices = [Choice(f"Read only {quote(name)}", {"sheet": name}) for name in sheets]
        choices += [Choice(f"They are {what}", {"files_are": what}) for what in SEVERAL_FILES]
        raise InputError(f"it is not clear how {quote_some(files)} belong together.", choices)
    if files_are == "batches":
        if "id" in roles and (repeated or key != roles["id"]):
            # Each batch counts its ids from the start.
            roles.setdefault("document", FILE)
        draft.table.columns.setdefault(draft.table.find("batch") or "batch", draft.table[FILE])
    elif key is None or (key == PLACE and "text" not in roles and np.ptp(sizes)):
        raise InputError(
            f"the rows of {quote_some(files)} cannot be matched by their ids, texts or order. "
            "Give each item the same id in all of them, and name it with --id-column."
        )
    else:
        replaced = filter(None, map(roles.get, ("id", "labeler")))
        draft.settle(unused=[*draft.layout.unused, *replaced])
        roles |= {"id": key, "labeler": FILE}
    decision = structs.replace(SEVERAL_FILES[files_are], confirm={"files_are": files_are})
    draft.warnings.decide(decision, examples=files)
    draft.settle(files_are=files_are)


def _what_files_are(draft: Draft, keys: list[str | None], shared: float) -> str | None:
    """None where it is open. `shared` is the share of the rows whose item another file has too."""
    roles = draft.roles
    truth = roles.get("reviewer") or next(filter(names_truth, draft.free()), None)
    if fold(draft.options.reviewer or "reviewer") in map(fold, draft.layout.files):
        return "labelers"
    has_labelers = sum(map(column_names.names_a_labeler, draft.free())) > 1
    # Projects that stand alone may have a few items in common.
    if shared <= (0.5 if truth or has_labelers or "labeler" in roles else 0):
        return "batches"
    pairs = draft.repeats(*keys)
    if truth and draft.share_equal(truth, pairs) < 0.9:
        # The same texts with another ground truth are another question.
        return None if "text" in roles else "batches"
    common = [name for name in _likely_answers(draft) if name not in draft.table.absent]
    if has_labelers or not common or (common[1:] and _are_labelers(draft, common, pairs)):
        return None
    return "labelers"


def _are_labelers(draft: Draft, names: list[str], pairs: Pairs) -> bool:
    """Whether the labelers seem to be these columns, which every file has, and not the files."""
    # A sheet of errors repeats some of another's rows.
    if np.ptp(_sizes(draft)) and all(draft.share_equal(name, pairs) == 1 for name in names):
        return True
    # In batches that count their ids from the start, columns agree and files do not.
    first, second, *_ = names
    columns_agree = draft.vocabulary(first).agreement(draft[second], draft[first]).follows
    files_agree = any(agreement_of_labelers(draft, name, pairs).follows for name in names)
    return len(pairs[0]) >= FEWEST_ROWS and columns_agree and not files_agree


def _sizes(draft: Draft) -> Ints:
    """How many rows each file has."""
    return np.bincount(draft.table[FILE].numbered())


def _key_of_items(draft: Draft) -> str | None:
    """The column that is the same for an item in every file, unless the texts show none is."""
    key, text = draft.roles.get("id", PLACE), draft.roles.get("text")
    if text is None and key == PLACE and len(draft.free()) > 1:
        # Names of images, say, show as well as texts do whether the rows are in one order.
        unique = (n for n in draft.free() if draft.count_distinct(n, FILE) == len(draft.table))
        fewest, most = FEWEST_ROWS / 2, 1.1 * _sizes(draft).max()
        text = next((n for n in unique if fewest <= draft.count_distinct(n) <= most), None)
    if text is None or draft.options.id_column:
        return key
    pairs = draft.repeats(key, draft.roles.get("document"))
    # A few texts may have been edited. Without ids, one that differs may have shifted the rest.
    if len(pairs[0]) and draft.share_equal(text, pairs) >= (1 if key == PLACE else 0.5):
        return key
    if 1.2 * draft.count_distinct(text) <= draft.count_distinct(text, FILE):
        return text
    return None if len(pairs[0]) else key


def _likely_answers(draft: Draft) -> list[str]:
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
    columns, absent, text = {}, {}, pa.large_string()
    for name in names:
        parts = [
            one[name].texts if name in one.columns else pa.nulls(len(one), text) for one in tables
        ]
        columns[name] = Column(pa.chunked_array(parts, text))
        if any(lacking := [name not in table.columns for table in tables]):
            absent[name] = np.array(lacking)[files]
    columns[FILE] = Column(arrow.from_texts(table.name for table in tables)).take(files)
    columns[PLACE] = Column(arrow.from_numpy(ranges(np.ones_like(lengths), lengths)))

    def locate(row: int) -> str:
        table = tables[files[row]]
        return f"{table.locate(int(row - starts[files[row]]))} of {quote(table.name)}"

    return Table(tables[0].name, columns, locate, absent=absent)
