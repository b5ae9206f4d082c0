"""A result as a pull request's comment."""

import re
from collections.abc import Iterable

from labelscore.models.findings import Gate, Ranking
from labelscore.models.results import Result
from labelscore.report import wording
from worker.terminal import summary
from worker.terminal.output import printable
from worker.terminal.summary import Grid

# GitHub takes 65,536 characters, and nobody reads that many.
_ROWS_SHOWN = 50
_MARKUP = re.compile(r"[\\`*_{}\[\]<>|~&$!#]")
# A host makes links and notifications of these even when they are escaped, but not across a joiner.
_LINK_MARKS = re.compile(r"(@|#|:(?=[\w/+-])|(?<=www)(?=\.)|(?<=GH)(?=-))", re.IGNORECASE)


def markdown(result: Result, ranking: Ranking | None, gate: Gate | None) -> str:
    about = [summary.extent(result), *summary.conditions(result.run, result.filters)]
    parts = [f"## Scores: {_escape(summary.title(result.project))}", _escape(" ".join(about))]
    if gate:
        asked = ", ".join(f"`{name}={value:g}`" for name, value in gate.thresholds.items())
        parts.append(f"**Gate {'passed' if gate.passed else 'failed'}** ({asked})")
        parts.append(_list(shortfall.message for shortfall in gate.shortfalls))
    if result.by_labeler:
        parts += [_table(summary.labelers(result, ranking)), _list(summary.ranking_key(ranking))]
    if len(result.by_labeler) != 1 or result.intervals:
        parts.append(_table(summary.headline(result)))
    if result.matrices:
        parts.append(_table(_matrices(result)))
    skipped = [f"Not scored: {one.name or one.id}. {one.reason}" for one in result.skipped]
    if notes := [*(warning.message for warning in result.warnings), *skipped]:
        parts += ["**Notes**", _list(notes)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _matrices(result: Result) -> Grid:
    rows = []
    for matrix in result.matrices:
        worst = [
            f"{wording.class_name(pair.truth)} as {wording.class_name(pair.predicted)} "
            f"({pair.number:,})"
            for pair in wording.most_confused(matrix, 3)
        ]
        scores = map(wording.percent, (matrix.scores.f1, matrix.scores.accuracy))
        rows.append([matrix.name, *scores, "; ".join(worst)])
    return Grid(["Question or label set", "F1", "Accuracy", "Most confused"], rows, (0, 3))


def _table(grid: Grid) -> str:
    rule = ["---" if place in grid.texts else "--:" for place in range(len(grid.headers))]
    rows = [list(map(_escape, row)) for row in grid.rows[:_ROWS_SHOWN]]
    lines = [f"| {' | '.join(row)} |" for row in [grid.headers, rule, *rows]]
    return "\n".join(lines) + _more(len(grid.rows))


def _list(lines: Iterable[str]) -> str:
    entries = [f"- {_escape(line)}" for line in lines]
    return "\n".join(entries[:_ROWS_SHOWN]) + _more(len(entries))


def _more(found: int) -> str:
    return f"\n\nAnd {found - _ROWS_SHOWN:,} more." if found > _ROWS_SHOWN else ""


def _escape(text: str) -> str:
    return _LINK_MARKS.sub(r"\1&#8288;", _MARKUP.sub(r"\\\g<0>", printable(text)))
