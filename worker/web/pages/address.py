"""A view's URL. Everything that decides what a page shows is in it, so any view can be shared."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import quote, urlencode

from labelscore.models.results import Filters

Value = str | int | float | list[str] | None

# These parameters stay when one moves between a project's tabs.
_SHARED_BY_TABS = ("run", *Filters.model_fields, "by", "metric", "cells", "intervals")


def project_path(project: str, under: str = "/projects") -> str:
    """Return the path of a project's page, or of its route under another prefix."""
    return f"{under}/{quote(project, safe='')}"


def labeler_path(labeler: str) -> str:
    """Return the path of a labeler's page across projects."""
    return f"/labelers/{quote(labeler, safe='')}"


def _as_form_value(option: Value | Mapping[str, str]) -> Value:
    if isinstance(option, Mapping):
        return [f"{old}={new}" for old, new in option.items()]
    return str(option).lower() if isinstance(option, bool) else option


@dataclass(frozen=True)
class Address:
    """An immutable URL: a path and its query. Templates derive their links from it."""

    path: str
    query: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return f"{self.path}?{urlencode(self.query)}" if self.query else self.path

    def get(self, name: str, default: str = "") -> str:
        """Return a parameter's last value."""
        return dict(self.query).get(name, default)

    def all(self, name: str) -> list[str]:
        """Return every value of a parameter."""
        return [value for key, value in self.query if key == name]

    def at(self, path: str) -> Self:
        """Replace the path, and keep the query."""
        return type(self)(path, self.query)

    def only(self, names: Iterable[str]) -> Self:
        """Keep only these parameters."""
        kept = set(names)
        return type(self)(self.path, tuple(pair for pair in self.query if pair[0] in kept))

    def without(self, names: Iterable[str]) -> Self:
        """Remove these parameters, and go back to the first page."""
        return self.but(**dict.fromkeys(names))

    def but(self, /, **changes: Value) -> Self:
        """Replace these parameters, and go back to the first page. None removes a parameter."""
        query = [pair for pair in self.query if pair[0] not in {"page", *changes}]
        for name, value in changes.items():
            values = value if isinstance(value, list) else [value]
            query += [(name, str(each)) for each in values if each is not None]
        return type(self)(self.path, tuple(query))

    def under(self, prefix: str) -> Self:
        """Keep the parameters whose names begin with a prefix, and strip it from them."""
        own = (pair for pair in self.query if pair[0].startswith(prefix))
        return type(self)(self.path, tuple((name[len(prefix) :], value) for name, value in own))

    def with_options(self, options: Mapping[str, Any]) -> Self:
        """Set these options, written as a form's controls would send them."""
        return self.but(**{name: _as_form_value(value) for name, value in options.items()})

    def tab(self, tab: str | None, **parameters: Value) -> Self:
        """Link to another tab of the same run, under the same filters. None is the overview."""
        return self.only(_SHARED_BY_TABS).but(tab=tab, **parameters)

    def unfiltered(self) -> Self:
        """Remove every filter."""
        return self.without(Filters.model_fields)
