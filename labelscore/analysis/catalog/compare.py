"""Say whether labeler A is really better than labeler B."""

from collections.abc import Iterator

from pydantic import Field

from labelscore.analysis import examples
from labelscore.analysis.definition import Analysis, Limit, Offset, Parameters
from labelscore.analysis.scopes import other_average
from labelscore.analysis.verdicts.compare import compare
from labelscore.errors import InputError
from labelscore.models.findings import PairedComparison
from labelscore.models.metrics import METRICS, AnyMetric
from labelscore.models.results import Filters
from labelscore.report import wording
from labelscore.report.parts import Bullets, Column, Paragraph, Part, Report, Table, Unit, Value
from labelscore.scoring.scored_run import ScoredRun

_CLASSES_SHOWN = 10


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
    yield from examples.conclusion(found.verdict, found.warnings)
    yield Paragraph(f"A is {names[found.a.id]}, and B is {names[found.b.id]}.")
    yield Paragraph(f"Both had {wording.shared(found.rows, found.documents)}.", "note")
    yield _differences(found)
    if found.classes:
        yield _classes(found)
    for key, side in (("only_a_right", found.a), ("only_b_right", found.b)):
        title = f"Only {names[side.id]} was right: {examples.page_title(side.only_right, 'item')}"
        yield examples.item_examples(key, title, side.only_right)
    others = [warning.message for warning in found.warnings if not warning.changes_conclusion]
    yield Bullets("Warnings", others, "warning")


def _differences(found: PairedComparison) -> Table:
    is_share = METRICS[found.metric].unit == "percent"
    score: Unit = "percent" if is_share else "number"
    lead: Unit = "points" if is_share else "number"
    columns = [
        Column("metric", "Score"),
        Column("a", "A", score),
        Column("b", "B", score),
        Column("difference", "A - B", lead),
        Column("interval", "95% interval", lead, is_interval=True),
        Column("p_value", "p", "p_value"),
    ]
    rows = [
        [
            METRICS[metric].title,
            *(getattr(side.scores, metric) for side in (found.a, found.b)),
            difference.difference,
            difference.interval,
            difference.p_value,
        ]
        for metric, difference in found.differences.items()
        if metric == found.metric or _says_more(found, metric)
    ]
    return Table("differences", "Scores", columns, rows)


def _says_more(found: PairedComparison, metric: str) -> bool:
    """Whether a score tells more than the accuracy, or than its own plain average, does."""
    sides = (found.a.scores, found.b.scores)
    if metric.startswith("supported_"):
        return metric == "supported_f1" and any(other_average(side, metric) for side in sides)
    if metric.startswith("micro_") and "accuracy" in found.differences:
        return bool(found.documents) and found.only != "rows"
    return True


def _classes(found: PairedComparison) -> Table:
    columns = [
        Column("class", "Class"),
        Column("a", "A", "percent"),
        Column("b", "B", "percent"),
        Column("difference", "A - B", "points"),
        Column("support", "Support", "count"),
    ]
    rows: list[list[Value]] = [
        [
            f"{one.matrix.name}: {wording.class_name(one)}",
            one.a_f1,
            one.b_f1,
            one.difference,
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
