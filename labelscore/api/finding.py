"""What an analysis gives to Python."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from labelscore.analysis import catalog
from labelscore.analysis.definition import NO_LIMIT, Parameters
from labelscore.api.reported import Reported
from labelscore.errors import naming_keywords
from labelscore.models.contract import Contract
from labelscore.models.results import Filters
from labelscore.report import formats
from labelscore.report.data import DataFormat
from labelscore.report.parts import Report, Table
from labelscore.scoring.scored_run import ScoredRun

if TYPE_CHECKING:
    import pandas
    import polars

Found = TypeVar("Found", bound=Contract)


class Finding(Reported, Generic[Found]):
    """What an analysis found: typed fields, tables, and a report that a notebook shows.

    The fields are those of the command's JSON. They are on `result`, and for short on the
    finding itself. A finding can be pickled, which takes its project's labels along.

    Example:
        >>> errors = labelscore.score_answers(["a", "b"], ["a", "a"]).errors()
        >>> errors.total, errors.result.items[0].row
        (1, 2)
        >>> errors.tables["errors"].to_records()[0]["predicted"]
        'a'
    """

    def __init__(
        self, name: str, scored_run: ScoredRun, filters: Filters, asked: Parameters
    ) -> None:
        self._name = name
        self._scored_run = scored_run
        self._filters = filters
        self._asked = asked
        self._found: Found | None = None
        if not (analysis := catalog.load(name)).is_lazy:
            self._found = analysis.run(scored_run, filters, asked)

    @property
    @naming_keywords()
    def result(self) -> Found:
        """The fields of the command's JSON, as typed objects."""
        if self._found is None:
            self._found = catalog.load(self._name).run(self._scored_run, self._filters, self._asked)
        return self._found

    def __getattr__(self, name: str) -> Any:
        if name == "result" or name.startswith("_") or name not in type(self.result).model_fields:
            raise AttributeError(f"This finding has no field {name!r}.")
        return getattr(self.result, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *type(self.result).model_fields]

    def __bool__(self) -> bool:
        """A gate is true if it passed, so that `assert evaluation.gate(...)` can fail."""
        return bool(getattr(self.result, "passed", True))

    @cached_property
    def report(self) -> Report:
        """The finding in words and tables. Its lists of items are cut at `limit`."""
        return catalog.load(self._name).describe(self.result, self._scored_run, self._filters)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """The tables by key. Each has `to_pandas()`, `to_polars()` and `to_records()`.

        A table is whole, whatever `limit` and `offset` were.
        """
        return self._whole.report.tables

    @naming_keywords()
    def to_arrow(self) -> Any:
        """Return all the rows of the main table as a `pyarrow.Table`.

        Example:
            >>> labelscore.score_answers(["a", "b"], ["a", "a"]).errors().to_arrow().num_rows
            1
        """
        import pyarrow

        if table := catalog.load(self._name).table:
            return table(self._scored_run, self._filters, self._asked).rows
        tables = self._whole.report.main_tables
        keys = [column.key for table in tables[:1] for column in table.flat_columns()]
        rows = [row for table in tables for row in table.flat_rows()]
        return pyarrow.table({key: [row[at] for row in rows] for at, key in enumerate(keys)})

    def to_pandas(self) -> "pandas.DataFrame":
        """Return all the rows of the main table as a pandas DataFrame.

        Example:
            >>> list(labelscore.score_answers(["a", "b"], ["a", "a"]).errors().to_pandas().truth)
            ['b']
        """
        frame: pandas.DataFrame = self.to_arrow().to_pandas()
        return frame

    def to_polars(self) -> "polars.DataFrame":
        """Return all the rows of the main table as a Polars DataFrame.

        Example:
            >>> labelscore.score_answers(["a", "b"], ["a", "a"]).errors().to_polars().height
            1
        """
        import polars

        return polars.DataFrame(self.to_arrow())

    @cached_property
    def _whole(self) -> "Finding[Found]":
        """The same finding with all its items, which can take much longer to make."""
        whole = {"limit": NO_LIMIT, "offset": 0}
        paging = {name: whole[name] for name in whole if name in type(self._asked).model_fields}
        if not paging:
            return self
        asked = self._asked.model_copy(update=paging)
        return Finding(self._name, self._scored_run, self._filters, asked)

    @property
    def _data_formats(self) -> tuple[DataFormat, ...]:
        return catalog.load(self._name).data_formats

    @naming_keywords()
    def _render(self, format_: formats.AnyFormat) -> bytes:
        analysis = catalog.load(self._name)
        if formats.is_data(format_, analysis.data_formats):
            return analysis.data_file(self._scored_run, self._filters, self._asked, format_).content
        is_whole = format_ in formats.OF_TABLES or (analysis.table and format_ == "json")
        finding = self._whole if is_whole else self
        return formats.render(finding.report, format_, finding.result)

    def __repr__(self) -> str:
        return "\n".join([self.report.title, *self._in_python.sentences])
