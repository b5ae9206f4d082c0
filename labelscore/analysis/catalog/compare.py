"""Say whether labeler A is really better than labeler B."""

from collections.abc import Iterator

from pydantic import Field

from labelscore.analysis import examples
from labelscore.analysis.definition import Analysis, Limit, Offset, Parameters
from labelscore.analysis.scopes import other_average
from labelscore.analysis.verdicts.compare import compare
from labelscore.errors import InputError
from labelscore.models.findings import Outcome, PairedComparison
from labelscore.models.metrics import METRICS, AnyMetric
from labelscore.models.results import Filters
from labelscore.report import wording
from labelscore.report.columns import CLASS, SUPPORT
from labelscore.report.parts import (
    Cell,
    Paragraph,
    Part,
    Report,
    Table,
    TableColumn,
    Tone,
    Unit,
    Value,
)
from labelscore.scoring.scored_run import ScoredRun

_CLASSES_SHOWN = 10
# A longer name would make its column too wide, so the two are then called A and B.
_LONGEST_TITLE = 20
_TONES: dict[Outcome, Tone] = {"a_better": "good", "b_better": "good", "too_little_data": "warning"}
_CLEARLY_BETTER: dict[str | None, Tone] = {"a": "good", "b": "bad"}


class CompareParameters(Parameters):
    a: str = Field(description="A labeler.")
    b: str = Field(description="Another labeler.")
    metric: AnyMetric | None = Field(
        None, description="The score that the verdict is about, such as accuracy or micro_f1."
    )
    limit: Limit = 3
    offset: Offset = 0


def _run(scored_run: ScoredRun, filters: Filters, asked: CompareParameters) -> PairedComparison:
    if filters.labeler:
        raise InputError("A and B are the labelers. Leave out the labeler filter (--labeler).")
    return compare(scored_run, filters, **dict(asked))


def _report(found: PairedComparison) -> Report:
    return Report("Comparison", list(_parts(found)))


def _parts(found: PairedComparison) -> Iterator[Part]:
    names = wording.distinct_names([found.a, found.b])
    yield Paragraph(found.verdict, "verdict", tone=_TONES.get(found.outcome, ""))
    titles = names[found.a.id], names[found.b.id]
    if max(map(len, titles)) > _LONGEST_TITLE:
        yield Paragraph(f"A is {titles[0]}, and B is {titles[1]}.")
        titles = "A", "B"
    if found.rows or found.documents:
        yield Paragraph(f"Both had {wording.shared(found.rows, found.documents)}.", "note")
    yield _differences(found, titles)
    if found.classes:
        yield _classes(found, titles)
    for key, side in (("only_a_right", found.a), ("only_b_right", found.b)):
        title = f"Only {names[side.id]} was right: {examples.page_title(side.only_right, 'item')}"
        yield examples.item_examples(key, title, side.only_right)


def _differences(found: PairedComparison, titles: tuple[str, str]) -> Table:
    is_share = METRICS[found.metric].unit == "percent"
    score: Unit = "percent" if is_share else "number"
    lead: Unit = "points" if is_share else "number"
    columns = [
        TableColumn("metric", "Score"),
        TableColumn("a", titles[0], score),
        TableColumn("b", titles[1], score),
        TableColumn("difference", "Difference", lead),
        TableColumn("interval", "95% interval", lead, is_interval=True, is_plotted=True),
        TableColumn("p_value", "p", "p_value"),
    ]
    shown = [one for one in found.differences if one == found.metric or _says_more(found, one)]
    rows: list[list[Value | Cell]] = [
        [
            Cell(
                wording.metric_title(metric, shown),
                badge="Decides" if metric == found.metric else "",
            ),
            *(getattr(side.scores, metric) for side in (found.a, found.b)),
            difference.difference,
            difference.interval,
            difference.p_value,
        ]
        for metric, difference in found.differences.items()
        if metric in shown
    ]
    return Table("differences", "Scores", columns, rows)


def _says_more(found: PairedComparison, metric: str) -> bool:
    """Tell whether a score deserves a row.

    A supported average mostly equals the plain one, and on rows a micro score equals the accuracy.
    """
    sides = (found.a.scores, found.b.scores)
    if metric.startswith("supported_"):
        return metric == "supported_f1" and any(other_average(side, metric) for side in sides)
    if metric.startswith("micro_") and "accuracy" in found.differences:
        return bool(found.documents) and found.only != "rows"
    return True


def _classes(found: PairedComparison, titles: tuple[str, str]) -> Table:
    columns = [
        CLASS,
        TableColumn("a", titles[0], "percent"),
        TableColumn("b", titles[1], "percent"),
        TableColumn("difference", "Difference", "points"),
        SUPPORT,
    ]
    rows: list[list[Value | Cell]] = [
        [
            f"{one.matrix.name}: {wording.class_name(one)}",
            one.a_f1,
            one.b_f1,
            Cell(one.difference, tone=_CLEARLY_BETTER.get(one.clearly_better, "")),
            one.support,
        ]
        for one in found.classes
    ]
    return Table("classes", "Classes whose F1 moved most", columns, rows, shown=_CLASSES_SHOWN)


ANALYSIS = Analysis(
    "Compare",
    CompareParameters,
    _run,
    _report,
    arguments=("a", "b"),
    labeler_parameters=("a", "b"),
    applies=lambda scored_run: len(scored_run.counts.labelers) > 1,
)
