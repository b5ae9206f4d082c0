"""Did it get worse? Labelers against another labeler, or against an earlier version of a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from labelscore.analysis.scopes import scopes_of, scopes_with
from labelscore.analysis.verdicts import regression
from labelscore.analysis.verdicts.compare import compare
from labelscore.analysis.verdicts.previous import Chain, Terms, earlier_versions, walk
from labelscore.errors import InputError, quote, quote_some
from labelscore.models.baselines import BaselineTest
from labelscore.models.findings import Check, PairedComparison
from labelscore.models.results import Named
from labelscore.options import PREVIOUS
from labelscore.report.columns import metric_column
from labelscore.report.wording import class_name, counted, in_sentence, percent
from labelscore.scoring.history import Version, why_no_version
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sentences import Sentence

_CLASSES_NAMED = 5
# Of the versions that were passed over, the notes name this many, and the data holds that many.
_VERSIONS_NAMED = 3
_VERSIONS_LISTED = 20


class _Baseline(NamedTuple):
    id: str
    # For a version of a model, how it was found.
    chain: Chain | None = None


@dataclass
class Tested:
    """What holding some labelers against their baselines found."""

    tests: list[BaselineTest] = field(default_factory=list)
    # What got worse beyond chance, and what else should be known. A sentence each.
    regressions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def against_baselines(
    scored_run: ScoredRun, labelers: Sequence[Named], asked: str, terms: Terms
) -> Tested:
    """Test each labeler who has a baseline and is not one.

    `asked` is a labeler, MODEL@VERSION, MODEL@previous, or "previous" for each model's own.
    """
    selection = scored_run.selector.select(terms.filters)
    scopes = scopes_with(scopes_of(scored_run, selection), None)
    for scope in scopes:
        regression.check_margin(terms.margin, scope.main_metric)
    versions = scored_run.history.versions() if scored_run.history else []
    baselines = _find_baselines(scored_run, versions, labelers, asked, terms)
    chains = [one.chain for one in baselines.values() if one.chain]
    if needed := {version for one in chains for version in (one.baseline, one.best) if version}:
        assert scored_run.history is not None
        scored_run = scored_run.history.load(sorted(needed, key=lambda version: version.id))

    tested = Tested()
    for labeler, (baseline, chain) in baselines.items():
        own = []
        for scope in scopes:
            found = compare(scored_run, scope.filters, labeler, baseline, limit=0)
            own.append(_test_of(found, scope.question, terms.margin, chain, len(scopes) > 1))
            tested.regressions += _regressions_of(found)
        tested.tests += own
        if not (chain and chain.baseline):
            continue
        tested.notes += _passed_over(chain)
        if chain.baseline.labeler != labeler:
            continue
        if not all(test.passed for test in own):
            tested.notes += _how_to_accept(versions, labeler, terms)
        elif chain.baseline.is_current:
            tested.notes.append(f"{quote(labeler)} is that version, so it was its own baseline.")
        elif chain.best and chain.best != chain.baseline:
            found = compare(scored_run, scopes[0].filters, labeler, chain.best.id, limit=0)
            tested.notes += _slide(found, terms.margin)
    tested.notes = list(dict.fromkeys(tested.notes))
    return tested


def check_of(test: BaselineTest) -> Check:
    """A test against a baseline, as one of the gate's checks."""
    return Check(
        labeler=test.labeler,
        metric=test.metric,
        found=test.score,
        required=test.baseline_score,
        message=test.message,
        passed=test.passed,
    )


def _find_baselines(
    scored_run: ScoredRun,
    versions: Sequence[Version],
    labelers: Sequence[Named],
    asked: str,
    terms: Terms,
) -> dict[str, _Baseline]:
    """Map each labeler's id to their baseline. Those who have none, or are one, are left out."""

    def last_to_pass(candidates: Sequence[Version]) -> _Baseline | None:
        chain = walk(scored_run.history, candidates, terms) if scored_run.history else Chain()
        return _Baseline(chain.baseline.id, chain) if chain.baseline else None

    names = scored_run.selector.labelers
    for model in scored_run.history.by_batch if scored_run.history else ():
        is_own = asked.casefold() == PREVIOUS and any(one.id == model for one in labelers)
        if names.find(asked) is None and (is_own or asked == f"{model}@{PREVIOUS}"):
            raise InputError(
                f"The newest predictions of {quote(model)} are for one batch, so they are no "
                "version and have no previous one. Send its predictions for all the batches in one "
                "file, with no --batch, or gate these with --fail-under."
            )
    if names.find(asked) is None and asked.casefold() == PREVIOUS:
        own = {one.id: last_to_pass(earlier_versions(versions, one.id)) for one in labelers}
        if not any(own.values()):
            raise _no_previous(labelers, versions, is_stored=scored_run.history is not None)
        return {id_: baseline for id_, baseline in own.items() if baseline}
    if names.find(asked) is None and (why := why_no_version(asked, versions)):
        if not (baseline := last_to_pass(candidates := _named(versions, asked))):
            unusable = f"The version {quote(asked)} has no label on any of the selected items."
            raise InputError(unusable if candidates else why)
    else:
        baseline = _Baseline(names.ids[names.require(asked)])
    return {labeler.id: baseline for labeler in labelers if labeler.id != baseline.id}


def _named(versions: Sequence[Version], asked: str) -> list[Version]:
    """List the versions that MODEL@VERSION may stand for.

    A name can be sent again with other labels, which must not displace those that it had.
    """
    model, _, name = asked.rpartition("@")
    if name == PREVIOUS:
        return earlier_versions(versions, model)
    named = [version for version in versions if version.answers_to(asked)]
    return [version for version in named if not version.is_current] or named


def _no_previous(
    labelers: Sequence[Named], versions: Sequence[Version], *, is_stored: bool
) -> InputError:
    if not is_stored:
        return InputError(
            "No selected labeler has a previous version, since only a stored project keeps "
            "versions. Name the other labeler with --no-worse-than."
        )
    names = f" That is so for {quote_some(one.name for one in labelers)}." if labelers else ""
    # A mistyped name makes a new model.
    others = sorted({one.labeler for one in versions} - {one.id for one in labelers})
    return InputError(
        f"No selected labeler has a previous version, so nothing was compared.{names} Send a "
        "model's first predictions without --no-worse-than."
        + (f" The project has versions of {quote_some(others)}." if others else "")
    )


def _test_of(
    found: PairedComparison,
    question: Named | None,
    margin: float,
    chain: Chain | None,
    is_one_of_several: bool,
) -> BaselineTest:
    named = question.name if question and is_one_of_several else None
    return BaselineTest(
        labeler=Named(id=found.a.id, name=found.a.name),
        baseline=Named(id=found.b.id, name=found.b.name),
        baseline_job_id=chain.baseline.job_id if chain and chain.baseline else None,
        question=question,
        metric=found.metric,
        score=getattr(found.a.scores, found.metric),
        baseline_score=getattr(found.b.scores, found.metric),
        **dict(found.differences[found.metric]),
        margin=margin,
        passed=regression.failure_in(found, margin) is None,
        message=regression.in_words(found, margin, named),
        passed_over=chain.passed_over[-_VERSIONS_LISTED:] if chain else [],
    )


def _passed_over(chain: Chain) -> Iterator[str]:
    for one in chain.passed_over[-_VERSIONS_NAMED:]:
        yield f"{quote(one.name)} was passed over as the baseline. {one.reason}"
    if others := len(chain.passed_over[:-_VERSIONS_NAMED]):
        yield f"So {'was' if others == 1 else 'were'} {counted(others, 'earlier version')}."


def _how_to_accept(versions: Sequence[Version], model: str, terms: Terms) -> Iterator[str]:
    for current in (one for one in versions if one.labeler == model and one.is_current):
        is_shared = sum(version.by_name == current.by_name for version in versions) > 1
        # Under filters, `notify` keeps the gate out of the event.
        how = ", without filters, and" if terms.is_filtered else ""
        yield Sentence(
            f"To accept this version as it is, send it once more{how} "
            f"with {quote(current.by_job if is_shared else current.by_name)} for --no-worse-than. "
            f"From then on, {quote(PREVIOUS)} starts from it."
        )


def _slide(found: PairedComparison, margin: float) -> Iterator[str]:
    """Tell of small drops that each passed, and that add up to one that would not."""
    if regression.failure_in(found, margin) in ("worse", "past_margin"):
        yield Sentence(
            f"Small drops have added up: the {in_sentence(found.metric, [found.main_metric])} of "
            f"{quote(found.a.name)} differs from that of its best version, {quote(found.b.name)}, "
            f"by {regression.difference_in_words(found, margin)}. To stop the slide, name that "
            "version for --no-worse-than."
        )


def _regressions_of(found: PairedComparison) -> Iterator[str]:
    """Say what got worse beyond chance. A class can, although the whole did not."""
    a, b = quote(found.a.name), quote(found.b.name)
    if found.outcome == "b_better":
        name, column = in_sentence(found.metric, [found.main_metric]), metric_column(found.metric)
        new, old = (column.show(getattr(side.scores, found.metric)) for side in (found.a, found.b))
        sentence = f"{a} has {name} {new}, where {b} has {old}."
        # Fine ratings are never exactly right, so they have no such items.
        if found.b.only_right.total:
            sentence += (
                f" It gets {counted(found.b.only_right.total, 'item')} wrong that {b} gets right, "
                f"and the reverse holds for {found.a.only_right.total:,}."
            )
        yield sentence
    lost = [one for one in found.classes if one.clearly_better == "b" and one.difference < 0]
    for one in lost[:_CLASSES_NAMED]:
        yield (
            f"{a} finds less of {quote(class_name(one))} in {quote(one.matrix.name)}: its F1 on "
            f"that class is {percent(one.a_f1)}, where {b} has {percent(one.b_f1)}."
        )
    if others := len(lost[_CLASSES_NAMED:]):
        yield f"{a} finds less of {counted(others, 'other class', 'other classes')} too."
