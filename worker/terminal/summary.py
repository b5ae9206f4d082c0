"""The words and tables of a result that the terminal report and Markdown share."""

from datetime import UTC
from typing import NamedTuple

from labelscore.errors import quote_some
from labelscore.models.findings import Ranking
from labelscore.models.metrics import Metric
from labelscore.models.results import Filters, Matrix, Named, Result, Run
from labelscore.report import wording
from labelscore.report.wording import SCORE_NAMES, counted, percent

_MARKS = {
    "a_better": ">",
    "b_better": "<",
    "not_distinguishable": "~",
    "too_little_data": "?",
    None: "",
}


class Grid(NamedTuple):
    """The columns that matter most come first: a narrow terminal drops the last ones."""

    headers: list[str]
    rows: list[list[str]]
    # The places of the columns of text. The others hold numbers.
    texts: tuple[int, ...] = (0,)


def title(named: Named) -> str:
    """With the id, where it is not plain from the name."""
    plain = named.id.casefold() in named.name.casefold().split()
    return named.name if plain or named.id == named.name else f"{named.name} (id {named.id})"


def run_name(run: Run) -> str:
    return f"Run {run.id}, {run.created_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def conditions(run: Run, filters: Filters) -> list[str]:
    """What a reader must know about how the numbers came about, a sentence each."""
    lines = []
    if run.id is not None:
        lines.append(f"{run_name(run)}.")
    if run.options.match == "overlap":
        lines.append("Spans meet when they overlap.")
    if run.options.trim:
        lines.append("Spans are trimmed.")
    for name, values in filters:
        if values:
            kind = name.replace("_", " ") + "s" * (len(values) > 1)
            lines.append(f"Only the {kind} {quote_some(values)}.")
    return lines


def extent(result: Result) -> str:
    return (
        f"{counted(len(result.by_labeler), 'labeler')}, "
        f"{counted(len(result.by_document), 'document')}, "
        f"{counted(result.scores.total, 'label')} compared."
    )


def headline(result: Result) -> Grid:
    # For questions, the micro scores all equal the accuracy.
    metrics = [*wording.HEADLINE, *_micro_f1(result)]
    intervals = result.intervals
    rows = [
        [SCORE_NAMES[metric], percent(getattr(result.scores, metric))]
        + ([wording.interval(intervals[metric])] if intervals else [])
        + [wording.EXPLANATIONS[metric]]
        for metric in metrics
    ]
    headers = ["Score", "All", *["95% interval"] * bool(intervals), "Meaning"]
    return Grid(headers, rows, (0, len(headers) - 1))


def labelers(result: Result, ranking: Ranking | None) -> Grid:
    order = wording.ranked(result.by_labeler)
    people = [labeler for _, labeler in order]
    columns = {
        "#": [str(rank or "") for rank, _ in order],
        "Labeler": [labeler.name for labeler in people],
        "F1": [percent(labeler.scores.f1) for labeler in people],
    }
    if result.intervals:
        columns["95% interval"] = [wording.interval((one.intervals or {})["f1"]) for one in people]
    if ranking and len(people) > 1:
        columns["Next"] = [_MARKS[one.against_next] for one in ranking.labelers]
    if any(labeler.coverage != 1 for labeler in people):
        columns["Coverage"] = [percent(labeler.coverage) for labeler in people]
    others: list[Metric] = [*_micro_f1(result), "accuracy", "precision", "recall"]
    for metric in others:
        columns[SCORE_NAMES[metric]] = [percent(getattr(one.scores, metric)) for one in people]
    columns["Labels"] = [f"{labeler.scores.total:,}" for labeler in people]
    return Grid(list(columns), [list(row) for row in zip(*columns.values(), strict=True)], (1,))


def ranking_key(ranking: Ranking | None) -> list[str]:
    outcomes = {labeler.against_next for labeler in ranking.labelers} if ranking else set()
    return [
        f"{_MARKS[outcome]} {meaning}"
        for outcome, meaning in wording.AGAINST_NEXT.items()
        if outcome in outcomes
    ]


def confusions(matrix: Matrix, limit: int) -> Grid:
    rows = [
        [*map(wording.class_name, pair[:2]), f"{pair.number:,}", percent(pair.share)]
        for pair in wording.most_confused(matrix, limit)
    ]
    return Grid(["Reviewer", "Labeler", "Count", "Of its row"], rows, (0, 1))


def _micro_f1(result: Result) -> list[Metric]:
    return ["micro_f1"] if any(one.kind == "label_set" for one in result.matrices) else []
