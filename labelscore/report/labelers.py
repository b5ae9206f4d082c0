"""A report's tables of labelers: who leads, and who stands out from a crowd."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from labelscore.errors import quote_some
from labelscore.models.findings import Outcome, Ranking
from labelscore.models.results import (
    AnyLabeler,
    LabelerScores,
    Result,
)
from labelscore.report import wording
from labelscore.report.columns import LABELER, LABELS, RANK, interval_column, metric_column
from labelscore.report.headline import Layout, is_about_positives
from labelscore.report.parts import Cell, Link, Paragraph, Part, Section, Table, TableColumn, Value

# With more labelers than this, only those who stand out are listed by default.
CROWD = 20
ALL_LABELERS = "--all-labelers lists everyone."
# The titles of a ranking. The second is for labelers who have too little in common to compare.
BEST_FIRST, BY_SCORE = "Labelers, best first", "Labelers, in order of score"

OUTCOMES: dict[Outcome | None, str] = {
    "a_better": "better",
    "b_better": "worse",
    "not_distinguishable": "too close to tell",
    "too_little_data": "too little in common",
}
OUTCOMES_NOTE = "Better or worse means beyond chance, on the items that both had."
_AGAINST_REST_NOTE = '"Against the rest" uses only the items that they share.'
# With this coverage for everyone, the labelers had much the same items.
_NEARLY_ALL = 0.95
_AGAINST_REST = {"better": Cell("better", tone="good"), "worse": Cell("worse", tone="bad")}


def labelers_section(result: Result, ranking: Ranking | None, layout: Layout) -> Section:
    """List the labelers by their main score or, in a crowd, those who stand out."""
    count = len(result.by_labeler)
    on = wording.on_pooled(result.matrices, [*result.multi_answer, *result.ratings])
    if count <= CROWD:
        links = {"Is the order real?": Link("labelers")} if count > 1 else {}
        title = ranking_title(result) if count > 1 else "Labeler"
        return Section(
            "labelers", title + on, [ranking_table(result, ranking, layout.ranked_by)], links
        )
    parts = standing_out(result, hint="" if layout.all_labelers else ALL_LABELERS)
    if layout.all_labelers:
        parts.append(
            replace(ranking_table(result, ranking, layout.ranked_by), title=ranking_title(result))
        )
    links = {f"All {count:,} labelers": Link("labelers")}
    return Section("labelers", f"Who stands out{on}", parts, links)


def ranking_title(result: Result) -> str:
    """Call the first labeler the best only if everybody can be compared with somebody."""
    is_verdict = not any(map(shares_little, result.by_labeler))
    return BEST_FIRST if is_verdict else BY_SCORE


def shares_little(labeler: AnyLabeler) -> bool:
    """Whether few or none of a labeler's labels are on items that anybody else had."""
    shared = labeler.shared if isinstance(labeler, LabelerScores) else None
    return (
        shared is not None and shared < wording.FEWEST_RANKED and 2 * shared < labeler.scores.total
    )


def different_items(labelers: Sequence[AnyLabeler]) -> list[str]:
    """Say that the order of labelers who had different items is no verdict on them."""
    scored = [one for one in labelers if one.scores.total]
    if len(scored) < 2 or all((one.coverage or 0) >= _NEARLY_ALL for one in scored):
        return []
    names = wording.distinct_names(labelers)
    sentences = ["The labelers had different items, so a higher score may only mean easier ones."]
    apart = [one for one in scored if isinstance(one, LabelerScores) and shares_little(one)]
    for amount, alike in (
        ("No item", [names[one.id] for one in apart if not one.shared]),
        ("Few items", [names[one.id] for one in apart if one.shared]),
    ):
        if alike:
            sentences.append(f"{amount} in common with the others: {quote_some(alike)}.")
    return sentences


def labelers_table(
    key: str,
    labelers: Sequence[AnyLabeler],
    metrics: Sequence[str],
    extra: Mapping[TableColumn, Mapping[str, Value | Cell]] = {},
    ranking: Ranking | None = None,
) -> Table:
    """List the labelers by the first metric. A column that would say nothing is left out.

    `extra` has further columns, each with its values by labeler.
    """
    first, *others = metrics
    ranked = wording.ranked(labelers, first)
    ordered = [labeler for _, labeler in ranked]
    columns: dict[TableColumn, Sequence[Value | Cell]] = {
        RANK: [rank for rank, _ in ranked],
        LABELER: _named(ordered),
        metric_column(first, metrics)._replace(is_plotted=True): [
            getattr(one.scores, first) for one in ordered
        ],
    }
    if outcomes := _against_leader(ranking):
        column = TableColumn("against_leader", "Against the leader")
        columns[column] = [outcomes.get(one.id) for one in ordered]
    if any(one.intervals for one in ordered):
        column = interval_column(first)._replace(is_plotted=True)
        columns[column] = [(one.intervals or {}).get(first) for one in ordered]
    if any(one.coverage != 1 for one in ordered):
        columns[metric_column("coverage")] = [one.coverage for one in ordered]
    columns[LABELS] = [one.scores.total for one in ordered]
    for column, by_id in extra.items():
        if any(by_id.values()):
            columns[column] = [by_id.get(one.id) for one in ordered]
    for metric in others:
        columns[metric_column(metric, metrics)] = [getattr(one.scores, metric) for one in ordered]
    return Table(key, "", list(columns), list(zip(*columns.values(), strict=True)))


def standing_out(result: Result, shown: int = CROWD, hint: str = "") -> list[Part]:
    """List those who are clearly worse than the rest of a crowd, and then those clearly better.

    The ends of a crowd's ranking are mostly people with a handful of labels, so it is not used.
    """
    parts: list[Part] = []
    main = wording.shown_metric(result.main_metric, [one.scores for one in result.by_labeler])
    columns = [
        LABELER,
        metric_column(main)._replace(is_plotted=True),
        metric_column("accuracy"),
        LABELS,
    ]
    for side, sign in (("worse", 1), ("better", -1)):
        found = [one for one in result.by_labeler if one.versus_pool == side]
        found.sort(key=lambda one: sign * getattr(one.scores, main))
        rows = [
            (name, getattr(one.scores, main), one.scores.accuracy, one.scores.total)
            for name, one in zip(_named(found), found, strict=True)
        ]
        if rows:
            title = f"Labelers who are clearly {side} than the rest"
            parts.append(Table(side, title, columns, rows, shown=shown, only_for="people"))
    unclear = sum(one.versus_pool == "unclear" for one in result.by_labeler)
    note = (
        f"{unclear:,} of the {len(result.by_labeler):,} labelers cannot be told from the rest: "
        "they are close to it, or have too few labels. Better or worse means beyond chance, on the "
        "items that others had too."
    )
    if alone := sum(one.shared == 0 < one.scores.total for one in result.by_labeler):
        note += f" Labelers with no item in common with anybody else: {alone:,}."
    return [*parts, Paragraph(note, "note", hint)]


def ranking_table(result: Result, ranking: Ranking | None, ranked_by: str | None = None) -> Table:
    """List the labelers by the main score or another, with the outcomes of any tested ranking."""
    labelers = result.by_labeler
    main = wording.shown_metric(result.main_metric, [one.scores for one in labelers])
    # Precision and recall are averaged as the main score is, so that the three can be compared.
    average = main.removesuffix("f1")
    metrics = [ranked_by or main, main, "accuracy", f"{average}precision", f"{average}recall"]
    if is_about_positives(result):
        metrics[2:] = ["positive_f1", "positive_precision", "positive_recall", "accuracy"]
    extra: dict[TableColumn, Mapping[str, Value | Cell]] = {
        TableColumn("unrecognized", "No class", "count"): {
            one.id: one.unrecognized for one in labelers
        },
    }
    caveats = different_items(labelers)
    if not ranking and (len(labelers) > 2 or caveats):
        against_rest = {one.id: _against_rest(one) for one in labelers}
        extra[TableColumn("versus_pool", "Against the rest")] = against_rest
        if caveats and any(one.versus_pool != "unclear" for one in labelers):
            caveats.append(_AGAINST_REST_NOTE)
    table = labelers_table("labelers", labelers, list(dict.fromkeys(metrics)), extra, ranking)
    notes = [wording.BOTH_F1S] if metrics[0] == "supported_f1" else []
    notes += caveats
    if ranking and len(labelers) > 1:
        notes.append(OUTCOMES_NOTE)
    return replace(table, note=" ".join(notes), only_for="people")


def _against_rest(labeler: LabelerScores) -> Cell | None:
    if labeler.versus_pool == "unclear" and shares_little(labeler):
        return Cell(OUTCOMES["too_little_data"] if labeler.shared else "nothing in common")
    return _AGAINST_REST.get(labeler.versus_pool)


def _against_leader(ranking: Ranking | None) -> dict[str, Cell]:
    """Give each labeler's outcome against the leader, with a link to that comparison."""
    labelers = ranking.labelers if ranking else []
    return {
        one.id: Cell(
            OUTCOMES[one.against_leader], Link("compare", {"a": labelers[0].id, "b": one.id})
        )
        for one in labelers
        if one.against_leader
    }


def _named(labelers: Sequence[AnyLabeler]) -> list[Cell]:
    """Name each labeler, with a link to their own scores."""
    names = wording.distinct_names(labelers)
    return [
        Cell(
            names[one.id],
            Link("overview", {"labeler": one.id}),
            badge="Model" if isinstance(one, LabelerScores) and one.is_model else "",
        )
        for one in labelers
    ]
