"""Did it get worse? Labelers against another labeler, or against their own previous version."""

from collections.abc import Iterator, Sequence

from labelscore.analysis.scopes import scopes_of, scopes_with
from labelscore.analysis.verdicts.compare import compare
from labelscore.errors import InputError, quote
from labelscore.models.findings import Check, PairedComparison
from labelscore.models.results import Filters, Named
from labelscore.report.columns import metric_column
from labelscore.report.wording import class_name, counted, in_sentence, percent
from labelscore.scoring.scored_run import ScoredRun

# A model's previous version is one more labeler, whose id is the model's with this ending.
PREVIOUS = "previous"
_ENDING = f"@{PREVIOUS}"
_CLASSES_NAMED = 5


def find_baselines(scored_run: ScoredRun, labelers: Sequence[Named], asked: str) -> dict[str, str]:
    """Map each labeler's id to their baseline's. Those who have none, or are one, are left out."""
    names = scored_run.selector.labelers
    if asked.casefold() != PREVIOUS or names.find(asked) is not None:
        baseline = names.ids[names.require(asked)]
        return {labeler.id: baseline for labeler in labelers if labeler.id != baseline}
    known = scored_run.counts.labelers
    baselines = {one.id: one.id + _ENDING for one in labelers if one.id + _ENDING in known}
    if not baselines:
        raise InputError(
            "No selected labeler has a previous version. Versions are kept for a stored project "
            "whose predictions were sent with a version. Otherwise name the other labeler."
        )
    return baselines


def compare_with_baseline(
    scored_run: ScoredRun, filters: Filters, labeler: str, baseline: str
) -> list[PairedComparison]:
    """Compare a labeler, as A, with its baseline on each scope that a gate is about."""
    scopes = scopes_of(scored_run, scored_run.selector.select(filters))
    return [
        compare(scored_run, scope.filters, labeler, baseline, limit=0)
        for scope in scopes_with(scopes, None)
    ]


def check_of(found: PairedComparison) -> Check:
    """Turn a comparison into a check, which fails if the baseline is better or was not testable."""
    a, b = quote(found.a.name), quote(found.b.name)
    claims = {
        "a_better": f"{a} is not worse than {b}.",
        "not_distinguishable": f"{a} was not found to be worse than {b}.",
        "b_better": f"{a} is worse than {b}.",
        "too_little_data": f"{a} could not be tested against {b}.",
    }
    return Check(
        labeler=Named(id=found.a.id, name=found.a.name),
        metric=found.metric,
        found=getattr(found.a.scores, found.metric),
        required=getattr(found.b.scores, found.metric),
        message=f"{claims[found.outcome]} {found.verdict}",
        passed=found.outcome in ("a_better", "not_distinguishable"),
    )


def regressions_of(found: PairedComparison) -> Iterator[str]:
    """Say what got worse beyond chance. A class can, although the whole did not."""
    a, b = quote(found.a.name), quote(found.b.name)
    if found.outcome == "b_better":
        name, column = in_sentence(found.metric, [found.main_metric]), metric_column(found.metric)
        new, old = (column.show(getattr(side.scores, found.metric)) for side in (found.a, found.b))
        yield (
            f"{a} has {name} {new}, where {b} has {old}. It gets "
            f"{counted(found.b.only_right.total, 'item')} wrong that {b} gets right, and the "
            f"reverse holds for {found.a.only_right.total:,}."
        )
    lost = [one for one in found.classes if one.clearly_better == "b" and one.difference < 0]
    for one in lost[:_CLASSES_NAMED]:
        yield (
            f"{a} finds less of {quote(class_name(one))} in {quote(one.matrix.name)}: its F1 on "
            f"that class is {percent(one.a_f1)}, where {b} has {percent(one.b_f1)}."
        )
    if others := len(lost[_CLASSES_NAMED:]):
        yield f"{a} finds less of {counted(others, 'other class', 'other classes')} too."
