"""What each filter offers. A project may have 100,000 documents, so a menu holds the first few."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from labelscore.errors import InputError
from labelscore.labels.metadata import BATCH
from labelscore.models.results import Filters, MetadataField
from labelscore.report.wording import distinct_names
from labelscore.scoring.metadata import value_order
from labelscore.scoring.scored_run import ScoredRun
from worker.web.paging import Search

# These are the fields of `Filters`.
FilterKind = Literal["labeler", "document", "question", "label_set", "where"]

_OFFERED = 50
_NOUNS: dict[FilterKind, str] = {
    "labeler": "labeler",
    "document": "document",
    "question": "question",
    "label_set": "label set",
    "where": "slice",
}


class Choice(NamedTuple):
    """One value that a filter can take."""

    id: str
    name: str


@dataclass(frozen=True)
class FilterMenu:
    """One filter's ticked choices, and some of the others."""

    kind: FilterKind
    noun: str
    chosen: list[Choice]
    offered: list[Choice]
    # How many more choices fit the search.
    more: int
    # Naming only questions leaves out all label sets, and the other way round.
    is_left_out: bool


def filter_menus(
    scored_run: ScoredRun, filters: Filters, hidden: Collection[str] = ()
) -> list[FilterMenu]:
    """Make a menu for each filter that is in use or offers a choice. `filters` must hold ids."""
    menus = [filter_menu(scored_run, filters, kind) for kind in _NOUNS if kind not in hidden]
    has_several_matrices = len(scored_run.targets) > 1

    def offers_a_choice(menu: FilterMenu) -> bool:
        if menu.kind in ("question", "label_set"):
            return has_several_matrices and bool(menu.offered)
        return len(menu.offered) > 1

    return [menu for menu in menus if menu.chosen or offers_a_choice(menu)]


def filter_menu(
    scored_run: ScoredRun, filters: Filters, kind: FilterKind, find: str = ""
) -> FilterMenu:
    """Make one filter's menu, with the choices that match a search."""
    names = choices(scored_run, kind)
    chosen = [Choice(id_, names.pop(id_, id_)) for id_ in getattr(filters, kind)]
    search = Search(find)
    found = [id_ for id_, name in names.items() if search.finds(name, id_)]
    offered = [Choice(id_, names[id_]) for id_ in found[:_OFFERED]]
    names_matrices = bool(filters.question or filters.label_set)
    is_left_out = kind in ("question", "label_set") and names_matrices and not chosen
    return FilterMenu(kind, _NOUNS[kind], chosen, offered, len(found) - len(offered), is_left_out)


def _in_order(scored_run: ScoredRun, field: MetadataField) -> list[str]:
    """A field's values, the commonest first. Batches keep their own order."""
    values = list(field.values or ())
    if field.name == BATCH:
        values.sort(key=lambda value: value_order(value, scored_run.header.batches))
    return values


def choices(scored_run: ScoredRun, kind: FilterKind) -> dict[str, str]:
    """Map the id of each value that a filter can take to its name."""
    counts = scored_run.counts
    if kind == "where":
        return {
            f"{field.name}={value}": f"{field.name}: {value}"
            for field in scored_run.metadata_fields
            for value in _in_order(scored_run, field)
        }
    if kind == "document":
        pairs = list(zip(counts.documents, counts.names, strict=True))
    elif kind == "labeler":
        pairs = sorted(counts.labelers.items(), key=lambda labeler: labeler[1].casefold())
    else:
        pairs = [(target.id, target.name) for target in scored_run.targets if target.kind == kind]
    return distinct_names(map(Choice._make, pairs))


def with_ids(scored_run: ScoredRun, filters: Filters) -> Filters:
    """Replace each name in the filters by its id, without loading any labels."""
    selector = scored_run.selector
    conditions = selector.fields.conditions(filters.where)
    where = [f"{name}={value}" for name, values in conditions for value in values]
    others = selector.select(filters.model_copy(update={"where": []})).filters
    return others.model_copy(update={"where": where})


def split_unknown(scored_run: ScoredRun, filters: Filters) -> tuple[Filters, list[str]]:
    """Split filters into the values that this run has, and descriptions of those it lacks."""
    known: dict[str, list[str]] = {kind: [] for kind in _NOUNS}
    unknown = []
    for kind, noun in _NOUNS.items():
        for value in getattr(filters, kind):
            try:
                with_ids(scored_run, Filters(**{kind: [value]}))
            except InputError:
                unknown.append(f"{noun} “{value}”")
            else:
                known[kind].append(value)
    return Filters(**known), unknown
