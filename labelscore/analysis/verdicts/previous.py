"""Which version `previous` is: the latest earlier one that did not itself fail against its own.

It is worked out from the versions' labels, oldest first, under the gate's filters and margin. So it
holds whether or not anybody ran the gate on them, and against today's ground truth.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from labelscore.analysis.bootstrap.paired import Pairing
from labelscore.analysis.bootstrap.samples import Sampler
from labelscore.analysis.covered import coverage_of
from labelscore.analysis.review.unreviewed import is_uneven
from labelscore.analysis.scopes import Scope, scopes_of, scopes_with
from labelscore.analysis.verdicts.compare import compare
from labelscore.analysis.verdicts.regression import amount, drop_of, is_past
from labelscore.analysis.verdicts.thresholds import meets, parse_thresholds
from labelscore.errors import PredictionsError, quote
from labelscore.models.baselines import PassedOver
from labelscore.models.options import Options
from labelscore.models.results import Filters
from labelscore.options import DEFAULT_MARGIN, PREVIOUS
from labelscore.report.wording import p_value, percent
from labelscore.scoring.history import History, Version
from labelscore.scoring.scored_run import ScoredRun

# This many versions are in memory at a time.
_VERSIONS_AT_ONCE = 16
# The latest versions are always tested again. For those before them, a stored outcome will do.
_ALWAYS_TESTED = 32
# The test's p-value is an estimate, which moves by about 0.007 with the other labelers in the run.
# This limit is well over the gate's 0.05, so that a version that failed then cannot pass now.
_MAY_HAVE_FAILED = 0.08


class Terms(NamedTuple):
    """What each version is held to."""

    filters: Filters
    margin: float
    # The least coverage that the gate allows.
    coverage: float

    @property
    def is_filtered(self) -> bool:
        """Whether only some of the items or questions are selected."""
        return any(values for name, values in self.filters if name != "labeler")

    @classmethod
    def sent_with(cls, version: Version, project: Options) -> "Terms":
        """The terms of the gate that came with a version, or else with its project."""
        own = version.options
        margins = (own.margin, project.margin, DEFAULT_MARGIN)
        thresholds = parse_thresholds(own.fail_under or project.fail_under)
        margin = next(one for one in margins if one is not None)
        return cls(Filters(), margin, thresholds.get("coverage", 1))


@dataclass
class Chain:
    """What became of some versions, each tested against the last one before it that passed."""

    passed: list[Version] = field(default_factory=list)
    # The versions that were no use as a baseline, since the last one that passed.
    passed_over: list[PassedOver] = field(default_factory=list)
    # The best of those that passed, and the sum of the drops since then.
    best: Version | None = None
    _behind: float = 0

    @property
    def baseline(self) -> Version | None:
        return self.passed[-1] if self.passed else None

    def accept(self, version: Version, drop: float = 0) -> None:
        if self.passed:
            self.passed_over.clear()
        self.passed.append(version)
        self._behind = max(self._behind + drop, 0)
        if not self._behind:
            self.best = version

    def pass_over(self, version: Version, reason: str) -> None:
        self.passed_over.append(PassedOver(id=version.id, name=version.title, reason=reason))


def earlier_versions(versions: Sequence[Version], model: str) -> list[Version]:
    """List a model's versions before its current one, from the latest that was accepted.

    An event accepts a version by naming it in `no_worse_than`.
    """
    own = [version for version in versions if version.labeler == model]
    current = next((at for at, version in enumerate(own) if version.is_current), 0)
    first_with_name: dict[str | None, int] = {}
    start = 0
    for at, version in enumerate(own[: current + 1]):
        first_with_name.setdefault(version.by_name, at)
        first_with_name.setdefault(version.by_job, at)
        named = first_with_name.get(version.options.no_worse_than, 0)
        # A version that accepts itself is still no baseline of its own.
        start = max(start, named if named < current else 0)
    return own[start:current]


def walk(history: History, versions: Sequence[Version], terms: Terms) -> Chain:
    """Test versions of one model in order. The first that has any selected item passes untested."""
    chain, versions = _settled(history, versions, terms)
    for start in range(0, len(versions), _VERSIONS_AT_ONCE):
        batch = versions[start : start + _VERSIONS_AT_ONCE]
        loaded = _load_those_that_fit(history, [*chain.passed[-1:], *batch])
        testers = list(_testers(loaded, terms))
        for version in batch:
            if version.id not in loaded.counts.labelers:
                chain.pass_over(version, "Its predictions do not fit the project as it is now.")
            elif not any(tester.coverage[version.id] for tester in testers):
                chain.pass_over(version, "It has none of the selected items.")
            elif chain.baseline is None:
                chain.accept(version)
            elif is_uneven(loaded) and _failed_when_sent(history, version, chain.baseline, terms):
                # An estimate moves with the other versions in the run, so a new one might pass.
                chain.pass_over(version, f"It failed against {quote(chain.baseline.title)}.")
            else:
                tests = [tester.test(version, chain.baseline) for tester in testers]
                if reasons := [test.reason for test in tests if test.reason]:
                    chain.pass_over(version, reasons[0])
                else:
                    chain.accept(version, tests[0].drop)
    return chain


def _settled(
    history: History, versions: Sequence[Version], terms: Terms
) -> tuple[Chain, Sequence[Version]]:
    """Skip the old part of a long history, if a stored gate has been through it on these terms.

    This gives the chain so far, and the versions that are left to test.
    """
    chain, jobs = Chain(), [version.job_id for version in versions]
    if terms.is_filtered:
        return chain, versions
    for at in range(len(versions) - _ALWAYS_TESTED, 0, -1):
        if versions[at].options.no_worse_than != PREVIOUS:
            continue
        test = history.stored_test(versions[at])
        if test and test.margin == terms.margin and test.baseline_job_id in jobs[:at]:
            baseline = jobs.index(test.baseline_job_id)
            for version in versions[baseline + 1 : at]:
                chain.pass_over(version, "It failed against an earlier version.")
            return chain, [versions[baseline], *versions[at:]]
    return chain, versions


def _failed_when_sent(history: History, version: Version, baseline: Version, terms: Terms) -> bool:
    """Whether a stored gate failed the version against this baseline, on these terms."""
    if terms.is_filtered or not (test := history.stored_test(version)):
        return False
    return not test.passed and (test.baseline_job_id, test.margin) == (
        baseline.job_id,
        terms.margin,
    )


def _load_those_that_fit(history: History, versions: list[Version]) -> ScoredRun:
    """Score versions. One that was made for an earlier completion may no longer fit."""
    while True:
        try:
            return history.load(versions)
        except PredictionsError as error:
            if all(version.id != error.labeler for version in versions):
                raise
            versions = [version for version in versions if version.id != error.labeler]


class _Tested(NamedTuple):
    # Why the version fails, or None if it passes.
    reason: str | None
    drop: float = 0


class _VersionTester:
    """Tests pairs of versions on one scope, with no intervals, since a walk tests many."""

    def __init__(self, scored_run: ScoredRun, scope: Scope, terms: Terms) -> None:
        self._terms, self._metric = terms, scope.main_metric
        self._run, self._filters = scored_run, scope.filters
        self._pairing = Pairing(Sampler(scored_run, scope.selection), [scope.main_metric])
        self._codes = {id_: code for code, id_ in enumerate(scored_run.counts.labelers)}
        shares = coverage_of(scope.selection, scope.selection.matrices).tolist()
        self.coverage = dict(zip(self._codes, shares, strict=True))

    def test(self, version: Version, baseline: Version) -> _Tested:
        metric, margin, against = self._metric, self._terms.margin, quote(baseline.title)
        own, other = self.coverage[version.id], self.coverage[baseline.id]
        # Every old version lacks the items that were added since, so its baseline sets the bar.
        if not meets("coverage", own, min(self._terms.coverage, other)):
            return _Tested(f"It covers only {percent(own)} of the reviewed items.")
        paired = self._pairing.pair(self._codes[version.id], self._codes[baseline.id])
        difference, chance = paired.differences[metric], None
        if is_uneven(self._run):
            found = compare(self._run, self._filters, version.id, baseline.id, limit=0)
            metric, estimated = found.metric, found.differences[found.metric]
            difference, chance = estimated.difference, estimated.p_value
        # Where the selection itself is too small for the test, the margin decides alone.
        if difference is None or not (paired.tested.is_enough or min(own, other) == 1):
            return _Tested(f"It shares too few items with {against} to be tested.")
        drop = drop_of(metric, difference)
        behind = f"It is behind {against} by {amount(metric, difference, margin).lstrip('-')}"
        if is_past(margin, drop):
            return _Tested(f"{behind}, which is more than the margin.")
        if drop > 0 and (chance := chance or paired.p_value(metric) or 1) < _MAY_HAVE_FAILED:
            return _Tested(f"{behind}, which is unlikely to be chance (p {p_value(chance, '= ')}).")
        return _Tested(None, drop)


def _testers(scored_run: ScoredRun, terms: Terms) -> Iterator[_VersionTester]:
    selection = scored_run.selector.select(terms.filters.model_copy(update={"labeler": []}))
    for scope in scopes_with(scopes_of(scored_run, selection), None):
        yield _VersionTester(scored_run, scope, terms)
