"""Whether several files or sheets are labelers or batches, once they are stacked."""

from collections.abc import Collection

import numpy as np
from msgspec import structs

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.arrays import Ints
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.file_parts import Parts, find_parts, join_parts
from labelscore.sources.table.proposing.questions import agreement_of_labelers
from labelscore.sources.table.proposing.sample import FEWEST_ROWS, Pairs
from labelscore.sources.table.proposing.stacking import likely_answers
from labelscore.sources.table.table import FILE, PLACE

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
    parts = find_parts(draft, keys)
    files_are = draft.options.files_are or _what_files_are(draft, keys, shared, parts)
    if files_are is None:
        choices = [Choice(f"Read only {quote(name)}", {"sheet": name}) for name in sheets]
        choices += [Choice(f"They are {what}", {"files_are": what}) for what in SEVERAL_FILES]
        raise InputError(f"it is not clear how {quote_some(files)} belong together.", choices)
    if files_are == "batches":
        if "id" in roles and (repeated or key != roles["id"]):
            # Ids may recur, so until the batches are taken apart, each is a document.
            roles.setdefault("document", FILE)
    elif key is None or (key == PLACE and "text" not in roles and np.ptp(sizes)):
        raise InputError(
            f"the rows of {quote_some(files)} cannot be matched by their ids, texts or order. "
            "Give each item the same id in all of them, and name it with --id-column."
        )
    else:
        replaced = filter(None, map(roles.get, ("id", "labeler")))
        draft.settle(unused=[*draft.layout.unused, *replaced])
        roles |= {"id": key, "labeler": FILE}
        files = join_parts(draft, parts) if parts else files
    decision = structs.replace(SEVERAL_FILES[files_are], confirm={"files_are": files_are})
    draft.warnings.decide(decision, examples=files)
    draft.settle(files_are=files_are)


def _what_files_are(
    draft: Draft, keys: list[str | None], shared: float, parts: Parts | None
) -> str | None:
    """None where it is open. `shared` is the share of the rows whose item another file has too."""
    roles = draft.roles
    truth = draft.likely_truth()
    if fold(draft.options.reviewer or "reviewer") in map(fold, draft.layout.files):
        return "labelers"
    named = sum(_is_a_labelers_column(draft, name) for name in draft.free())
    # Parts with one ground truth may as well be translations, unless labelers' names are on them.
    are_named = parts and all(map(column_names.names_a_labeler, parts.labelers))
    if parts and parts.role and named < 2 and (are_named or not truth):
        return "labelers"
    if not (named or shared) and _are_named_for_people(draft, keys[0]):
        answers = [name for name in likely_answers(draft) if name != truth]
        if truth:
            answers = [n for n in answers if not draft.vocabulary(truth).judge(draft[n]).why_not]
        has_truth = truth or draft.options.truth or not draft.options.needs_reviewer
        if answers and has_truth:
            # Several columns may be questions, or else the labelers in each person's batch.
            return None if answers[1:] else "labelers"
    # Projects that stand alone may have a few items in common.
    is_few = shared <= 0.5
    if not shared or (is_few and (named > 1 or "labeler" in roles or (truth and named))):
        return "batches"
    pairs = draft.repeats(*keys)
    # Where one class is most of the items, ground truths are often equal by chance.
    if truth and (
        draft.share_equal(truth, pairs) < 0.9
        or agreement_of_labelers(draft, truth, pairs).is_unrelated
    ):
        # The same texts with another ground truth are another question.
        return "batches" if is_few or "text" not in roles else None
    common = [name for name in likely_answers(draft) if name not in draft.table.absent]
    # On the items that they share, two labelers differ and two batches do not.
    if truth and is_few and all(draft.share_equal(name, pairs) == 1 for name in common):
        return "batches"
    if named > 1 or not common or (common[1:] and _are_labelers(draft, common, pairs)):
        return None
    return "labelers"


def _are_named_for_people(draft: Draft, key: str | None) -> bool:
    """Whether the files have ids, and names such as `rater1`. A `worker` may be a process."""
    names = draft.layout.files
    are_people = (column_names.surely_names_a_person(n) and "worker" not in fold(n) for n in names)
    return key == draft.roles.get("id", "") and all(are_people)


def _is_a_labelers_column(draft: Draft, name: str) -> bool:
    """Whether a column is named like a labeler. `model` may only say whose file it is."""
    if column_names.names_models(name):
        return draft.count_distinct(FILE, name) > len(draft.layout.files)
    return column_names.names_a_labeler(name)


def _are_labelers(draft: Draft, names: list[str], pairs: Pairs) -> bool:
    """Whether the labelers seem to be these columns, which every file has, and not the files."""
    # A sheet of errors repeats some of another's rows.
    if np.ptp(_sizes(draft)) and all(draft.share_equal(name, pairs) == 1 for name in names):
        return True
    # In batches that count their ids from the start, columns agree and files do not.
    first, second, *_ = names
    columns_agree = draft.follows(second, first)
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
    if 1.1 * draft.count_distinct(text) <= draft.count_distinct(text, FILE):
        return text
    return None if len(pairs[0]) else key
