"""Measure how well the labelers agree with each other, with no reviewer."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from pydantic import Field

from labelscore.analysis import examples
from labelscore.analysis.agreement.measure import measure_agreement
from labelscore.analysis.definition import Analysis, Limit, Offset, Parameters
from labelscore.errors import quote_some
from labelscore.models.agreement import (
    LabelerAgreement,
    LabelSetAgreement,
    LabelSetPair,
    QuestionAgreement,
    QuestionPair,
    Vote,
)
from labelscore.models.findings import Page
from labelscore.models.results import Filters, Named
from labelscore.report.columns import CLASS, LABELER, MATRIX
from labelscore.report.parts import (
    Examples,
    Heading,
    Paragraph,
    Part,
    Report,
    ShownLabel,
    Table,
    TableColumn,
    Value,
)
from labelscore.report.wording import class_name, coefficient, counted, distinct_names, percent
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sentences import Sentence

_Pair = QuestionPair | LabelSetPair

_LABELERS_DRAWN = 12
_CLASSES_SHOWN = 10
_VOTERS_NAMED = 5
# Krippendorff's own guide to alpha, from the top down.
_ALPHA_GUIDE = [
    (0.8, "reliable"),
    (0.667, "enough only for tentative conclusions"),
    (float("-inf"), "too low to rely on"),
]
_PAIR_COLUMNS = [
    MATRIX,
    TableColumn("a", "A"),
    TableColumn("b", "B"),
    TableColumn("items", "Rows or documents", "count"),
]
_SCORE_COLUMNS = [
    TableColumn("agreement", "Equal answers", "percent"),
    TableColumn("kappa", "Kappa", "number"),
    TableColumn("f1", "Micro F1", "percent"),
    TableColumn("mae", "Mean distance", "number"),
    TableColumn("quadratic_kappa", "Quadratic kappa", "number"),
]
_ITEM_COLUMNS = [
    *examples.PLACE_COLUMNS,
    TableColumn("votes", "Who said what"),
    *examples.ID_COLUMNS,
]


class AgreementParameters(Parameters):
    with_reviewer: bool = Field(False, description="Count the reviewer as one more labeler.")
    limit: Limit = 3
    offset: Offset = 0


def _run(scored_run: ScoredRun, filters: Filters, asked: AgreementParameters) -> LabelerAgreement:
    return measure_agreement(scored_run, filters, **dict(asked))


def _report(found: LabelerAgreement) -> Report:
    names = distinct_names([*found.labelers, *found.models])
    parts: list[Part] = []
    if models := quote_some(names[one.id] for one in found.models):
        apart = f"Agreement is among the people, and the models stand beside them: {models}."
        parts.append(
            Paragraph(Sentence(apart, " To count one as a person, give --person."), "note")
        )
    parts.append(_all_pairs(found, names))
    for question in found.questions:
        parts += _section("Question", question, _of_question(question, names))
        parts += _models(question, found.models, names)
    for label_set in found.label_sets:
        parts += _section("Label set", label_set, _of_label_set(label_set, names))
        parts += _models(label_set, found.models, names)
    return Report("Agreement", parts, main="pairs")


def _section(
    kind: str, agreed: QuestionAgreement | LabelSetAgreement, summary: Iterator[Part]
) -> Iterator[Part]:
    yield Heading(f"{kind}: {agreed.name}")
    if not agreed.items:
        yield Paragraph("No item has labels from two labelers, so nothing was checked.", "verdict")
        return
    yield from summary
    if agreed.classes:
        yield _classes(agreed)
    if agreed.most_disputed:
        yield _disputed(agreed)


def _of_question(question: QuestionAgreement, names: Mapping[str, str]) -> Iterator[Part]:
    verdict = "Every answer is the same, so agreement beyond chance cannot be measured."
    if (alpha := question.alpha) is not None:
        reading = next(words for least, words in _ALPHA_GUIDE if alpha >= least)
        verdict = (
            f"Krippendorff's alpha is {coefficient(alpha)} on {counted(question.items, 'row')}, "
            f"which by his guide is {reading}."
        )
    yield Paragraph(verdict, "verdict")
    # Between ratings, plain kappa takes being off by one for as wrong as being off by ten.
    are_ratings = any(pair.mae is not None for pair in question.pairs)
    kappa = "Quadratic kappa" if are_ratings else "Cohen's kappa"
    score = "quadratic_kappa" if are_ratings else "kappa"
    yield _heat_map(TableColumn(score, kappa, "number"), question.pairs, names)


def _of_label_set(label_set: LabelSetAgreement, names: Mapping[str, str]) -> Iterator[Part]:
    yield Paragraph(
        f"Against each other the labelers reach a micro F1 of {percent(label_set.f1)}, where spans "
        "must have the same start, end and class.",
        "verdict",
    )
    yield _heat_map(TableColumn("f1", "Micro F1", "percent"), label_set.pairs, names)


def _models(
    agreed: QuestionAgreement | LabelSetAgreement, models: list[Named], names: Mapping[str, str]
) -> Iterator[Table]:
    """Tabulate each model's mean agreement with a person, under the people's with each other."""
    ids = {model.id for model in models}
    pairs: list[Sequence[_Pair]] = [agreed.pairs]
    pairs += [
        [pair for pair in agreed.model_pairs if ids & {pair.a, pair.b} == {model.id}]
        for model in models
    ]
    if not any(pairs[1:]):
        return
    shown = [
        column
        for column in _SCORE_COLUMNS
        if any(vars(pair).get(column.key) is not None for own in pairs for pair in own)
    ]
    who = ["The people", *(names[model.id] for model in models)]
    rows: list[list[Value]] = [
        [name, *(_mean(own, column.key) for column in shown)]
        for name, own in zip(who, pairs, strict=True)
    ]
    note = "Each figure is the mean over the pairs with a person."
    columns = [LABELER, *shown]
    yield Table(f"models_{agreed.id}", "The models beside the people", columns, rows, note)


def _mean(pairs: Sequence[_Pair], score: str) -> float | None:
    scores = [value for pair in pairs if (value := vars(pair).get(score)) is not None]
    return fmean(scores) if scores else None


def _heat_map(score: TableColumn, pairs: Sequence[_Pair], names: Mapping[str, str]) -> Table:
    """Tabulate a score for each pair of the labelers who share most items."""
    shared: Counter[str] = Counter()
    for pair in pairs:
        items = _shared_by(pair)
        shared[pair.a] += items
        shared[pair.b] += items
    drawn = sorted(id_ for id_, _ in shared.most_common(_LABELERS_DRAWN))
    scores = {
        frozenset((pair.a, pair.b)): getattr(pair, score.key)
        for pair in pairs
        if pair.a in drawn and pair.b in drawn
    }
    columns = [TableColumn("number", "#", "count"), LABELER]
    columns += [TableColumn(id_, str(number), score.unit) for number, id_ in enumerate(drawn, 1)]
    rows: list[list[Value]] = [
        [number, names[a], *(scores.get(frozenset((a, b))) for b in drawn)]
        for number, a in enumerate(drawn, 1)
    ]
    note = ""
    if len(drawn) < len(shared):
        note = f"These {len(drawn)} of {len(shared):,} share the most. The downloads hold all."
    title = f"{score.title} of each pair"
    return Table("heat_map", title, columns, rows, note, shaded=True, only_for="people")


def _shared_by(pair: _Pair) -> int:
    return pair.items if isinstance(pair, QuestionPair) else pair.documents


def _all_pairs(found: LabelerAgreement, names: Mapping[str, str]) -> Table:
    scores = [column.key for column in _SCORE_COLUMNS]
    rows: list[list[Value]] = [
        [one.name, names[pair.a], names[pair.b], _shared_by(pair), *map(vars(pair).get, scores)]
        for one in found.questions + found.label_sets
        for pair in one.pairs + one.model_pairs
    ]
    return Table("pairs", "Pairs", [*_PAIR_COLUMNS, *_SCORE_COLUMNS], rows, only_for="files")


def _classes(agreed: QuestionAgreement | LabelSetAgreement) -> Table:
    columns = [CLASS, TableColumn("agreement", "Matched", "percent")]
    rows = [(class_name(one), one.agreement, one.labels) for one in agreed.classes]
    return Table(
        f"classes_{agreed.id}",
        "Classes, least agreed first",
        [*columns, TableColumn("labels", "Labels", "count")],
        rows,
        "Matched is how often another labeler of the same item gave the class too.",
        _CLASSES_SHOWN,
    )


def _disputed(agreed: QuestionAgreement | LabelSetAgreement) -> Examples:
    def said(vote: Vote) -> ShownLabel:
        names, more = vote.labelers[:_VOTERS_NAMED], len(vote.labelers) - _VOTERS_NAMED
        who = ", ".join(names) + (f" and {more:,} more" if more > 0 else "")
        return ShownLabel(who, class_name(vote))

    items = agreed.most_disputed
    rows = [
        examples.item_row(
            item,
            "; ".join(f"{class_name(vote)}: {', '.join(vote.labelers)}" for vote in item.votes),
        )
        for item in items
    ]
    page = Page(total=agreed.disputed, offset=agreed.offset, items=items)
    title = f"Most disputed first: {examples.page_title(page, 'item')}"
    return Examples(
        Table(f"disputed_{agreed.id}", title, _ITEM_COLUMNS, rows, total=page.total),
        [examples.example(item, list(map(said, item.votes))) for item in items],
        examples.next_offset(page),
    )


ANALYSIS = Analysis(
    "Agreement",
    AgreementParameters,
    _run,
    _report,
    needs_reviewer=False,
    applies=lambda scored_run: len(scored_run.counts.labelers) > 1,
)
