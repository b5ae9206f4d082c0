"""What an analysis gives to Python."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar

from labelscore.models.contract import Contract
from labelscore.report import markdown
from labelscore.report.parts import Report, Table

Found = TypeVar("Found", bound=Contract)


class Finding(Generic[Found]):
    """What an analysis found: typed fields, tables, and a report that a notebook shows.

    The fields are those of the command's JSON. They are on `result`, and for short on the
    finding itself.

    Example:
        >>> errors = labelscore.score_answers(["a", "b"], ["a", "a"]).errors()
        >>> errors.total, errors.result.items[0].row
        (1, 2)
        >>> errors.tables["errors"].to_records()[0]["predicted"]
        'a'
    """

    def __init__(self, result: Found, describe: Callable[[Found], Report]) -> None:
        self.result = result
        self._describe = describe

    def __getattr__(self, name: str) -> Any:
        if name == "result" or name not in type(self.result).model_fields:
            raise AttributeError(f"This finding has no field {name!r}.")
        return getattr(self.result, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *type(self.result).model_fields]

    def __bool__(self) -> bool:
        """A gate is true if it passed, so that `assert evaluation.gate(...)` can fail."""
        return bool(getattr(self.result, "passed", True))

    @cached_property
    def report(self) -> Report:
        """The finding in words and tables."""
        return self._describe(self.result)

    @property
    def tables(self) -> dict[str, Table]:
        """The tables by key. Each has `to_pandas()`, `to_polars()` and `to_records()`."""
        return self.report.tables

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON, as plain Python values."""
        return self.result.model_dump(mode="json")

    def to_markdown(self) -> str:
        """The report, as `--format markdown` writes it."""
        return markdown.render(self.report)

    def __repr__(self) -> str:
        return "\n".join([self.report.title, *self.report.sentences])

    def _repr_html_(self) -> str:
        from labelscore.report import html

        return html.for_notebook(self.report)
