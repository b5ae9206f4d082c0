"""What a report of scores finds without being asked: estimates, weak slices and agreement.

The analyses behind these can run here or on a server. Either way, this module decides which of
them are needed and puts them into words. Each is imported only when it is needed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from labelscore.analysis.review.unreviewed import leading_estimates
from labelscore.errors import InputError
from labelscore.models.agreement import LabelerAgreement
from labelscore.models.estimates import Estimates
from labelscore.models.findings import WeakSlice
from labelscore.models.remarks import Findings
from labelscore.models.results import Filters
from labelscore.report.agreement import agreement_sentences
from labelscore.report.parts import Bullets, Paragraph, Part, Section
from labelscore.report.slices import weak_slices_part
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sentences import Sentence

_DISPUTED_SHOWN = 3


class SelectedRun(Protocol):
    """A run under some filters, which can be asked for the analyses behind the remarks."""

    def has_reviewer(self) -> bool:
        """Tell whether the run has any ground truth."""

    def people_beside_models(self) -> list[str]:
        """List the ids of all the run's people, or none if no selected labeler is a model."""

    def estimates(self) -> Estimates | None:
        """Estimate the scores on all the items, if the reviewed rows are not like the rest."""

    def weak_slices(self) -> list[WeakSlice]:
        """Test every slice of the metadata."""

    def agreement(self, people: list[str], limit: int) -> LabelerAgreement:
        """Measure the agreement of these people, or else of the selected labelers.

        `limit` is the number of disputed items to list.
        """


class LocalRun(NamedTuple):
    """A `SelectedRun` whose analyses run in this process."""

    scored_run: ScoredRun
    filters: Filters

    def has_reviewer(self) -> bool:
        return self.scored_run.has_reviewer

    def people_beside_models(self) -> list[str]:
        everyone, models = self.scored_run.counts.labelers, self.scored_run.models
        selected = self.scored_run.selector.select(self.filters).filters.labeler or everyone
        return [] if models.isdisjoint(selected) else [one for one in everyone if one not in models]

    def estimates(self) -> Estimates | None:
        return leading_estimates(self.scored_run, self.filters)

    def weak_slices(self) -> list[WeakSlice]:
        if not self.scored_run.metadata_fields:
            return []
        from labelscore.analysis.slices import weak_slices

        return weak_slices(self.scored_run, self.filters).weak

    def agreement(self, people: list[str], limit: int) -> LabelerAgreement:
        from labelscore.analysis.agreement.measure import measure_agreement

        filters = self.filters.model_copy(update={"labeler": people or self.filters.labeler})
        return measure_agreement(self.scored_run, filters, limit=limit)


class Remarks(NamedTuple):
    """The same remarks as parts for a report, and as fields for JSON."""

    parts: list[Part]
    findings: Findings


def find_remarks(run: SelectedRun) -> Remarks:
    """Find the weak slices and the people's agreement. With no reviewer there is only agreement."""
    weak: list[WeakSlice] = []
    agreed: list[str] = []
    failures: list[str] = []
    parts: list[Part] = []
    if has_reviewer := run.has_reviewer():
        with _noting_failure("No slice was tested.", failures):
            if weak := run.weak_slices():
                parts.append(weak_slices_part(weak))
    with _noting_failure("Agreement was not measured.", failures):
        if not has_reviewer:
            found = run.agreement([], limit=_DISPUTED_SHOWN)
            agreed, parts = agreement_sentences(found), _in_full(found)
        elif len(people := run.people_beside_models()) > 1:
            agreed = agreement_sentences(run.agreement(people, limit=0))
            if agreed:
                parts.append(Bullets("How well the people agree", agreed))
    parts += [Paragraph(failure, "note") for failure in failures]
    key, title = ("remarks", "") if has_reviewer else ("agreement", "Agreement")
    findings = Findings(
        estimates=run.estimates(),
        weak_slices=weak or None,
        peoples_agreement=agreed or None,
        not_checked=failures or None,
    )
    return Remarks([Section(key, title, parts)] if parts else [], findings)


@contextmanager
def _noting_failure(consequence: str, failures: list[str]) -> Iterator[None]:
    """Turn an error into a sentence, since an analysis nobody asked for must not stop a report."""
    try:
        yield
    except InputError as error:
        failures.append(Sentence(f"{consequence} ", str(error)))


def _in_full(found: LabelerAgreement) -> list[Part]:
    """Give the whole report of agreement, less the warnings that the scores' report has already."""
    from labelscore.analysis.catalog.agreement import ANALYSIS

    return list(ANALYSIS.report(found.model_copy(update={"warnings": []})).parts)
