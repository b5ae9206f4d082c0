"""A run on a server, whose report is put together from the answers of its API."""

from contextlib import suppress
from functools import cached_property

from labelscore.analysis.remarks import find_remarks
from labelscore.client import Client, Job
from labelscore.errors import InputError, OutageError
from labelscore.models.agreement import LabelerAgreement
from labelscore.models.estimates import Estimates
from labelscore.models.findings import Gate, Ranking, Slices, WeakSlice
from labelscore.models.remarks import ResultWithFindings
from labelscore.models.results import Filters, Result
from labelscore.report.scores import Overview
from worker.cli.report_flags import ReportFlags


class ServedRun:
    """A job's run under some filters. It is a `SelectedRun` whose analyses run on the server."""

    def __init__(self, client: Client, job: Job, filters: Filters, report: ReportFlags) -> None:
        self._client, self._job, self._filters, self._report = client, job, filters, report
        self._result = ResultWithFindings.model_validate(
            self._get("metrics", by=report.by, intervals=report.intervals)
        )

    def overview(self) -> Overview:
        """Gather all that the report of the scores holds."""
        ranking = gate = None
        if self._report.intervals and self._result.matrices and not self._result.estimates:
            ranking = Ranking.model_validate(self._get("ranking"))
        if asked := self._report.gate_options:
            found = self._get("gate", **asked)
            # The scores have the run's warnings already.
            gate = Gate.model_validate(found).model_copy(update={"warnings": None})
        parts, findings = find_remarks(self)
        stored_gate = None if gate else self._stored_gate()
        # The findings have the estimates now.
        result = self._result.model_copy(update={"estimates": None})
        return Overview(result, ranking, gate, stored_gate, parts, findings, self._metadata())

    def has_reviewer(self) -> bool:
        return all(warning.code != "no_reviewer" for warning in self._result.warnings)

    def people_beside_models(self) -> list[str]:
        if not any(labeler.is_model for labeler in self._result.by_labeler):
            return []
        whole = Result.model_validate(self._get_unasked("metrics", **dict(Filters())))
        return [labeler.id for labeler in whole.by_labeler if not labeler.is_model]

    def estimates(self) -> Estimates | None:
        return self._result.estimates

    def weak_slices(self) -> list[WeakSlice]:
        return self._slices.weak

    def agreement(self, people: list[str], limit: int) -> LabelerAgreement:
        found = self._get_unasked("agreement", labeler=people or self._filters.labeler, limit=limit)
        return LabelerAgreement.model_validate(found)

    @cached_property
    def _slices(self) -> Slices:
        return Slices.model_validate(self._get_unasked("slices"))

    def _metadata(self) -> set[str]:
        """Name the metadata fields, if any skipped column could be one."""
        with suppress(InputError):
            if self._result.skipped:
                return {one.field for one in self._slices.by_slice}
        return set()

    def _stored_gate(self) -> Gate | None:
        """Find the run's own gate. The run was just made, so it is on the first page of runs."""
        runs = self._client.get(self._job.project_id, "runs")["items"]
        gate = next((run["gate"] for run in runs if run["id"] == self._job.run_id), None)
        return Gate.model_validate(gate) if gate else None

    def _get(self, route: str, **query: object) -> object:
        query = dict(self._filters) | query
        return self._client.get(self._job.project_id, route, run=self._job.run_id, **query)

    def _get_unasked(self, route: str, **query: object) -> object:
        """Request what only a remark needs. A busy server then costs the remark, not the scores."""
        try:
            return self._get(route, **query)
        except OutageError as error:
            raise InputError(str(error)) from None
