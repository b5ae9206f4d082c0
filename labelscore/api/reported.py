"""The ways in which an evaluation and a finding are shown and saved."""

import json
from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from labelscore.report import formats
from labelscore.report.data import DataFormat
from labelscore.report.parts import Report
from labelscore.sentences import in_python

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Reported(ABC):
    """Something with a report. Printed it is plain text, and a notebook draws it as HTML."""

    @property
    @abstractmethod
    def report(self) -> Report:
        """The report as typed parts."""

    def to_dict(self) -> dict[str, Any]:
        """Return the command's JSON, as plain Python values.

        Example:
            >>> labelscore.score_answers(["a", "b"], ["a", "a"]).to_dict()["scores"]["correct"]
            1
        """
        fields: dict[str, Any] = json.loads(self._render("json"))
        return fields

    def to_markdown(self) -> str:
        """Return the report that `--format markdown` writes, which suits a pull request.

        Example:
            >>> labelscore.score_answers(["a"], ["a"], name="Pets").to_markdown().splitlines()[0]
            '## Scores: Pets (id answers)'
        """
        return self._render("markdown").decode()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file that the command's `--output` would.

        Args:
            path: Its ending chooses the format: .txt, .md, .html, .xlsx, .csv or .json, and .svg
                or .png for the matrices and plots. An analysis whose product is data also takes
                .parquet and .jsonl, and `export` .conll.

        Raises:
            InputError: The ending is unknown, a picture is asked of a report that has none, or a
                PNG file is asked for without Matplotlib.

        Example:
            >>> labelscore.score_answers(["a"], ["a"]).save("matrix.svg")  # doctest: +SKIP
        """
        format_ = formats.choose_format(Path(path).suffix, data_formats=self._data_formats)
        Path(path).write_bytes(self._render(format_))

    def figures(self) -> list["Figure"]:
        """Draw each confusion matrix and plot as a Matplotlib figure, in the report's order.

        Raises:
            InputError: Matplotlib is not installed, or the report has no matrix and no plot.

        Example:
            >>> [figure] = labelscore.score_answers(["a", "b"], ["a", "a"]).figures()
            >>> figure.axes[0].get_ylabel()
            'Reviewer'
        """
        formats.require_matplotlib()
        from labelscore.report.png import figures

        return figures(self.report)

    @abstractmethod
    def _render(self, format_: formats.AnyFormat) -> bytes:
        """Write the report in a format."""

    @property
    def _data_formats(self) -> tuple[DataFormat, ...]:
        """The formats in which it is saved as a data file, and not as a report."""
        return ()

    @property
    def _in_python(self) -> Report:
        """The report with each option named by its keyword, and not by its flag."""
        return self.report.reworded(in_python)

    def __str__(self) -> str:
        return formats.render(self._in_python, "text").decode().rstrip()

    def _repr_html_(self) -> str:
        from labelscore.report import html

        return html.for_notebook(self._in_python)
