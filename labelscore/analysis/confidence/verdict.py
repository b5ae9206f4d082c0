"""The advice on accepting a model's labels unseen, in words."""

from labelscore.analysis.confidence import acceptance
from labelscore.analysis.confidence.losses import are_bearable
from labelscore.errors import quote
from labelscore.models.confidence import Confidence, Loss
from labelscore.report.wording import class_name, counted, percent

_LOSSES_NAMED = 3
HOW_TO_GIVE_THEM = (
    "Give probabilities as the answers, or confidences in a table's NAME_confidence column, as a "
    'pipeline\'s score, or as the native "confidence".'
)


def without_confidences(name: str, labels: int) -> str:
    """Say why nothing can be accepted of a labeler who has so many reviewed labels."""
    if not labels:
        return f"{name} has no reviewed label in this selection, so nothing was checked."
    return f"{name} has no confidences, so no label can be accepted unseen. {HOW_TO_GIVE_THEM}"


def verdict(found: Confidence) -> str:
    """Say which labels can be accepted, or why none can."""
    target = f"{100 * found.target:.10g}%"
    if found.accept and not found.recommended:
        mostly_lost = [one for one in found.losses if not are_bearable([one])]
        return (
            f"Do not accept these labels unseen: that would lose {_lost(mostly_lost, found)}. At "
            f"least {target} of the labels at {found.accept.threshold} or above are right, but "
            "only because such rows are rare. A higher precision may keep more of them."
        )
    if accept := found.accept:
        lost = f" It loses {_lost(found.losses, found)}." if found.losses else ""
        recall = f" They find {percent(accept.recall)} of the reviewer's spans."
        return (
            f"Accept at {accept.threshold} or above: that is {percent(accept.share)} of the "
            f"labels, and with 95% confidence at least {target} of them are right."
            + (recall if accept.recall is not None else "")
            + lost
        )
    refusal = f"No threshold can promise {target} on {counted(found.total, 'reviewed label')}."
    if found.more_labels:
        return f"{refusal} About {found.more_labels:,} more might settle it; that is an estimate."
    if found.total < (fewest := acceptance.fewest_labels(found.target)):
        return f"{refusal} It takes at least {fewest:,}, even if none of them is wrong."
    return (
        f"{refusal} More are unlikely to help, since even the most confident labels are not "
        "clearly right that often. Ask for a lower precision."
    )


def _lost(losses: list[Loss], found: Confidence) -> str:
    """Write a phrase such as `12 of the 12 rows of 'fraud'`."""
    is_one_matrix = len({one.matrix.id for one in found.by_class}) == 1
    phrases = [
        f"{one.lost:,} of the {counted(one.support, 'row')} of {quote(class_name(one))}"
        + ("" if is_one_matrix else f" in {quote(one.matrix.name)}")
        for one in losses[:_LOSSES_NAMED]
    ]
    return ", ".join(phrases) + (" and more" if losses[_LOSSES_NAMED:] else "")
