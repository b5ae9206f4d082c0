"""What each filter offers. A project may have 100,000 documents, so a menu holds the first few."""

from collections.abc import Iterable
from dataclasses import dataclass

from labelscore.models.results import Filters, Named
from labelscore.scoring.scored_run import ScoredRun
from worker.web.pages.paging import Search

_OFFERED = 50
_NOUNS = {
    "labeler": "labeler",
    "document": "document",
    "question": "question",
    "label_set": "label set",
}


@dataclass(frozen=True)
class FilterMenu:
    # A field of `Filters`.
    kind: str
    noun: str
    chosen: list[Named]
    offered: list[Named]
    # How many more fit the search.
    more: int


def filter_menus(scored_run: ScoredRun, filters: Filters) -> list[FilterMenu]:
    """The filters that apply to the project. `filters` holds ids."""
    menus = (filter_menu(scored_run, kind, getattr(filters, kind)) for kind in _NOUNS)
    return [menu for menu in menus if menu.chosen or menu.offered]


def filter_menu(scored_run: ScoredRun, kind: str, chosen: list[str], find: str = "") -> FilterMenu:
    names = dict(_choices(scored_run, kind))
    ticked = [Named(id=id_, name=names.pop(id_)) for id_ in chosen]
    search = Search(find)
    found = [id_ for id_, name in names.items() if search.finds(name, id_)] if find else [*names]
    offered = [Named(id=id_, name=names[id_]) for id_ in found[:_OFFERED]]
    return FilterMenu(kind, _NOUNS[kind], ticked, offered, len(found) - len(offered))


def _choices(scored_run: ScoredRun, kind: str) -> Iterable[tuple[str, str]]:
    counts = scored_run.counts
    if kind == "document":
        return zip(counts.documents, counts.names, strict=True)
    if kind == "labeler":
        return sorted(counts.labelers.items(), key=lambda labeler: labeler[1].casefold())
    return ((axis.id, axis.name) for axis in scored_run.axes if axis.kind == kind)
