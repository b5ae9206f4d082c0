"""Estimate the scores on all the items from a review of some."""

from labelscore.analysis.definition import Analysis, Parameters
from labelscore.analysis.review.estimating import estimate_scores
from labelscore.analysis.review.unreviewed import is_partly_reviewed
from labelscore.models.estimates import Estimates
from labelscore.models.results import Filters
from labelscore.report.estimates import estimate_parts
from labelscore.report.parts import Report
from labelscore.scoring.scored_run import ScoredRun


class EstimateParameters(Parameters):
    pass


def _run(scored_run: ScoredRun, filters: Filters, _: EstimateParameters) -> Estimates:
    return estimate_scores(scored_run, filters)


def _report(found: Estimates) -> Report:
    return Report("Estimate", estimate_parts(found), main="estimates")


ANALYSIS = Analysis("Estimate", EstimateParameters, _run, _report, applies=is_partly_reviewed)
