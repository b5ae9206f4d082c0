"""Looking at the tables of predictions and ground truth that come with a source."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from labelscore.errors import InputError
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.ranged import Sizes
from labelscore.sources.table.column import Column
from labelscore.sources.table.dividing import divide
from labelscore.sources.table.loading import Found, Loader
from labelscore.sources.table.proposing.column_names import may_name_people, names_labelers
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.predictions import propose_for_joining
from labelscore.sources.table.proposing.proposal import Beside
from labelscore.sources.table.proposing.repeated_items import has_line_ids, repeated_item

if TYPE_CHECKING:
    from labelscore.sources.table.large.rows import LargeTable


class OtherTable(NamedTuple):
    """A table that will be joined to the source. Its faults are reported only then."""

    data: object
    is_truth: bool
    # Set if it is too large to be read whole.
    large: "LargeTable | None"


def other_table(data: object, is_truth: bool, options: Options, sizes: Sizes | None) -> OtherTable:
    """Divide the table if it is large."""
    with suppress(InputError, OSError):
        return OtherTable(data, is_truth, sizes and divide(data, options, sizes, is_source=False))
    return OtherTable(data, is_truth, None)


def look_at(others: Iterable[OtherTable], source: Draft, loader: Loader) -> list[Beside]:
    """Find the columns of these tables. They stay open as long as the source's `loader` does."""
    found = []
    for other in others:
        with suppress(InputError, OSError):
            own = loader.enter_context(Loader(source.options, Warnings(), ""))
            found.append(_look_at(other, source, own))
    return found


def may_have_line_ids(draft: Draft) -> bool:
    """Whether each line has an id and items come again. No sample shows which of the two joins."""
    names = (n for n in draft.table.columns if may_name_people(n) or names_labelers(n))
    return has_line_ids(draft) and any(repeated_item(draft, who, None) for who in names)


def _look_at(other: OtherTable, source: Draft, loader: Loader) -> Beside:
    if other.large and not may_have_line_ids(source):
        names, find = (
            other.large.division.names,
            cache(partial(_sample, other.large, source, loader)),
        )
    else:
        found = loader.find(other.data)
        names, find = found[0].heading.names, cache(lambda: found)

    def answers() -> Column | None:
        with suppress(InputError):
            draft = loader.read(find())
            return draft[propose_for_joining(draft, None, is_truth=other.is_truth).answers[0].name]
        return None

    return Beside(
        list(filter(None, names)), other.is_truth, lambda: loader.read(find()[:1]), answers
    )


def _sample(large: "LargeTable", source: Draft, loader: Loader) -> list[Found]:
    """Some rows of a large table: if possible, those about the items that the source shows."""
    from labelscore.sources.table.large.sampling import rows_with_ids

    ids, own_ids = source.roles.get("id"), large.division.roles.get("id")
    if ids and own_ids and len(rows := rows_with_ids(large, own_ids, source[ids])):
        return [large.as_found(rows)]
    return loader.find_sample(large, in_order=True)
