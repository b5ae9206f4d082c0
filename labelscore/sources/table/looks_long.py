"""Noticing that a table which is read as wide seems to have a line for each label."""

from labelscore.choices import Choice
from labelscore.errors import InputError, quote
from labelscore.sources.table.column_names import names_items, names_labelers
from labelscore.sources.table.table import Table, number_pairs


def ask_if_long(table: Table, answers: str) -> None:
    """Ask if items come again, each time with another labeler. `answers` is the scored column."""
    others = [name for name in table.others(["reviewer", "text"]) if name != answers]
    who = next((name for name in others if names_labelers(name) or name == table.find("model")), "")
    if not who or "id" in table.roles:
        return
    texts = [table.roles["text"]] if "text" in table.roles else []
    for name in [*(name for name in others if name != who and names_items(name)), *texts]:
        items = table.columns[name].numbered()
        labels = number_pairs(items, table.columns[who].numbered())
        # A few texts may repeat by chance, and so may a few lines.
        if 1.5 * (items.max() + 1) <= len(table) <= 1.1 * (labels.max() + 1):
            options = {"id_column": name, "labeler_column": who, "answer_column": answers}
            raise InputError(
                f"it seems to have a line for each label: the same {quote(name)} comes again "
                f"with another {quote(who)}.",
                [
                    Choice(f"Score each {quote(who)} apart", options),
                    Choice("Score all the lines as one labeler", {"score_column": [answers]}),
                ],
            )
