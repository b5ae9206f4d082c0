"""What a report of scores holds beside the result."""

from labelscore.models.contract import Contract
from labelscore.models.estimates import Estimates
from labelscore.models.findings import Gate, WeakSlice
from labelscore.models.results import Result, on_request


class Findings(Contract):
    """What a report of scores says beside the scores. A field with nothing to say is left out."""

    # The scores on all the items, where the reviewed rows are clearly not like the rest.
    estimates: Estimates | None = on_request()
    # The gate that was asked for with these scores, under their filters.
    gate: Gate | None = on_request()
    # The gate that was stored with the run. Filters do not change it.
    stored_gate: Gate | None = on_request()
    # The clearest comes first.
    weak_slices: list[WeakSlice] | None = on_request()
    # How well the people agree with each other, in a sentence for each question and label set.
    peoples_agreement: list[str] | None = on_request()
    # A sentence for each of the above that could not be worked out, with the reason.
    not_checked: list[str] | None = on_request()


class ResultWithFindings(Findings, Result):
    """The scores of one run under some filters, and what was found beside them."""
