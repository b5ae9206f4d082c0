"""From the ids in a file, which a person or a spreadsheet may have altered, to single items."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from labelscore.errors import InputError, quote, quote_some, suggest
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.labels.item_ids import loosely
from labelscore.labels.names import Names
from labelscore.scoring.corrections.finding import Found, ItemFinder, Wanted
from labelscore.scoring.counts import Counts

# Looking for the nearest of more ids than this would take long.
_MOST_COMPARED = 5000


class ItemNames:
    """Finds the one document or item that a name stands for, or says why there is none."""

    def __init__(self, counts: Counts, finder: ItemFinder, stored_id: Callable[[str], str]) -> None:
        self._documents = Names("document", counts.documents, counts.names)
        self._finder, self._stored_id = finder, stored_id

    def document(self, name: str | None) -> str | None:
        """Find a document's id. None stands for any document."""
        if name is None:
            return None
        documents = self._documents
        for spelling in (name, self._stored_id(name)):
            if (index := documents.find(spelling)) is not None:
                return documents.ids[index]
        # A table's one document is named after its batch once there are others.
        if name == MADE_UP_DOCUMENT:
            return None
        if len(alike := self._loose_documents.get(loosely(name), [])) != 1:
            raise InputError(f"Unknown document {quote(name)}. {_nearest(name, documents.ids)}")
        return alike[0]

    def find(self, asked: Sequence[tuple[str, Wanted]]) -> Iterator[tuple[Wanted, Found]]:
        """Find each item, with its id as the project spells it. Each comes with its line."""
        wanted = [one for _, one in asked]
        found = self._finder.find(wanted)
        if lost := [at for at, items in enumerate(found) if not items]:
            spellings = self._spellings({wanted[at].id for at in lost})
            for at in lost:
                wanted[at] = wanted[at]._replace(id=spellings.get(wanted[at].id, wanted[at].id))
            for at, items in zip(lost, self._finder.find([wanted[at] for at in lost]), strict=True):
                found[at] = items
        for (where, _), one, items in zip(asked, wanted, found, strict=True):
            if len(items) != 1:
                raise InputError(f"{where}: {self._why_not_one(one, items)}")
            yield one, items[0]

    @cached_property
    def _loose_documents(self) -> dict[str, list[str]]:
        documents = defaultdict(list)
        for id_ in self._documents.ids:
            documents[loosely(id_)].append(id_)
        return documents

    def _spellings(self, ids: set[str]) -> dict[str, str]:
        """Find the project's own spelling of these ids, where only one fits."""
        forms = {id_: {loosely(id_), loosely(self._stored_id(id_))} for id_ in ids}
        alike: dict[str, set[str]] = {form: set() for own in forms.values() for form in own}
        for own_id in self._finder.row_ids():
            if (form := loosely(own_id)) in alike:
                alike[form].add(own_id)
        fitting = {id_: {one for form in own for one in alike[form]} for id_, own in forms.items()}
        return {id_: own.pop() for id_, own in fitting.items() if len(own) == 1}

    def _why_not_one(self, wanted: Wanted, items: list[Found]) -> str:
        if items:
            documents = quote_some(dict.fromkeys(one.document for one in items))
            return (
                f"{len(items):,} items have the id {quote(wanted.id)}, in {documents}. Say which "
                "in a column 'document'."
            )
        if wanted.document and self._finder.find([wanted._replace(document=None)])[0]:
            return f"document {quote(wanted.document)} has no id {quote(wanted.id)}."
        nearest = _nearest(wanted.id, self._finder.row_ids())
        return f"no item has the id {quote(wanted.id)}. {nearest}"


def _nearest(id_: str, known: Iterable[str]) -> str:
    """Suggest ids, from among the first ones and those that begin or end like this one."""
    others, half = iter(known), (len(id_) + 1) // 2
    first = list(islice(others, _MOST_COMPARED))
    alike = (one for one in others if one[:half] == id_[:half] or one[-half:] == id_[-half:])
    return suggest(id_, [*first, *islice(alike, _MOST_COMPARED)])
