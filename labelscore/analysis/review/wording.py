"""What an estimate says in words: its verdict, what it rests on, and what it assumes."""

from collections.abc import Sequence
from math import log1p

import numpy as np

from labelscore.analysis.review.basis import Basis, Spread
from labelscore.analysis.review.review import NOT_FOR_SPANS
from labelscore.errors import quote, quote_some
from labelscore.models.estimates import Estimate, LabelerEstimate
from labelscore.models.metrics import Section
from labelscore.report.columns import metric_column
from labelscore.report.estimates import accuracy_column, accuracy_of, in_words, shown_metric
from labelscore.report.wording import counted, distinct_names, in_sentence, percent
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

TOP_UP = "`labelscore sample` draws more rows to review."
_ESTIMATED_APART = (
    "Ratings and questions with several answers are estimated apart. Select one to estimate it."
)
# A pattern in the review is remarked on if a random sample would show it less often than this.
_CHANCE = 1e-4


def verdict(labelers: Sequence[LabelerEstimate], metric: str, section: Section) -> str:
    """Give the first labeler's scores, and say who cannot be told from them."""
    if not labelers:
        return "There is no estimate, since no selected labeler had any of the selected rows."
    names, (leader, *others) = distinct_names(labelers), labelers
    metric = shown_metric(metric, labelers)
    name, main = quote(names[leader.id]), in_sentence(metric, [metric])
    figures = [f"{main} {in_words(leader.main, metric_column(metric))}"]
    if section != "ratings":
        column = accuracy_column(section)
        figures.insert(0, f"{column.title.lower()} {in_words(accuracy_of(leader), column)}")
    scores = f"{' and '.join(figures)} on all {counted(leader.items, 'item')}"
    if leader.main.value is None:
        unranked = " The labelers cannot be ranked." if others else ""
        return f"The review shows only that {name} has {scores}.{unranked}"
    has = "has" if leader.reviewed == leader.items else "has an estimated"
    if not others:
        return f"{name} {has} {scores}."
    alike = [names[one.id] for one in others if not _is_apart(one.against_leader)]
    rivals = f"Cannot be told from the leader: {quote_some(alike)}."
    return (
        f"{name} comes first, and {has} {scores}. "
        f"{rivals if alike else f'Its {main} is better than each of the others beyond chance.'}"
    )


def _is_apart(difference: Estimate | None) -> bool:
    return difference is not None and not difference.low <= 0 <= difference.high


def why_left_out(scored_run: ScoredRun, selection: Selection) -> str:
    """Say why the selected targets outside a selection's `matrices` were not estimated."""
    units = {scored_run.targets[at].unit for at in {*selection.targets} - {*selection.matrices}}
    reasons = {"document": NOT_FOR_SPANS, "row": _ESTIMATED_APART}
    return " ".join(reasons[unit] for unit in sorted(units))


def not_estimated(metric: str) -> str:
    """Say that a correlation cannot be had from an uneven review."""
    return (
        f"The reviewed rows are not like the rest, and {quote(metric)} cannot be estimated from "
        "them. Use mae or rmse."
    )


def _unevenness(followed: Sequence[str]) -> str:
    """Say how the reviewed rows differ from the others."""
    *first, last = followed
    signals = f"{', '.join(first)} and {last}" if first else last
    return f"The reviewed rows differ from the rest in their {signals}"


def grounds(
    labelers: Sequence[LabelerEstimate], basis: Basis, followed: Sequence[str]
) -> list[str]:
    """Say what an estimate rests on and what it assumes."""
    spread, strata, surplus, drawn = basis
    rows, reviewed = int(spread.rows.sum()), int(spread.reviewed.sum())
    if all(one.reviewed == one.items for one in labelers):
        return ["Every item is reviewed, so these are the scores themselves."]
    notes = [
        f"It rests on {reviewed:,} reviewed of {counted(rows, 'row')}, in "
        f"{counted(strata, 'stratum', 'strata')} by confidence, disagreement or predicted class. "
        "Each stratum weighs as much as it has rows, and the ranges are 95% intervals.",
        "It assumes that the reviewer is right, and that within a stratum the rows were chosen at "
        "random: not by their text, nor because they looked wrong.",
    ]
    if surplus:
        notes.insert(
            1,
            f"It leaves out {surplus:,} of those, which were drawn with a higher chance than the "
            "rest of their stratum. That can happen in a second round, or when a new model or "
            "version changes the labels after the draw.",
        )
    if drawn is not None:
        notes.insert(
            1,
            f"To save memory it uses {drawn:,} of those, which are drawn at random and weighted. "
            "The intervals allow for that, and each labeler's count of reviewed items is of these.",
        )
    if followed:
        notes.insert(0, f"{_unevenness(followed)}, so their own scores are not those of the whole.")
    if unknown := [one for one in labelers if one.unknown]:
        first = unknown[0]
        others = f" So do some of {quote_some(one.name for one in unknown[1:])}." * bool(
            unknown[1:]
        )
        notes.append(
            f"{percent(first.unknown / first.items)} of the items of {quote(first.name)} lie in "
            f"strata with no review, and could be all right or all wrong.{others} " + TOP_UP
        )
    return [*notes, *_clustering(spread)]


def _clustering(spread: Spread) -> list[str]:
    """Remark on a review that plainly went by position or by document, and so was not random."""
    rows, reviewed = int(spread.rows.sum()), int(spread.reviewed.sum())
    if reviewed == rows:
        return []
    sizes = np.trim_zeros(spread.rows, "b")
    missed = spread.rows[(spread.reviewed == 0) & (spread.rows > 0)]
    # The logarithm of the chance that a random sample misses one given row.
    log_chance, unlikely = log1p(-reviewed / rows), np.log(_CHANCE)
    consequence = (
        "If they differ in ways that the strata do not show, the intervals are too narrow."
    )
    if len(missed) and missed.max() * log_chance + np.log(len(sizes)) < unlikely:
        return [
            f"No row is reviewed in {counted(len(missed), 'document')}, whose "
            f"{counted(int(missed.sum()), 'row')} are taken to be like the others. {consequence}"
        ]
    longest = spread.longest_gap
    if longest * log_chance + np.log(reviewed + 1) < unlikely:
        return [
            f"None of {longest:,} rows in a run is reviewed, and they are taken to be like the "
            f"others. {consequence}"
        ]
    return []
