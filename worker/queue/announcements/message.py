"""An announcement's link to the page, and its wording for chat and e-mail."""

from typing import Literal, NamedTuple
from urllib.parse import quote

from labelscore.report.wording import in_sentence, metric_title
from schemas.events import Announcement, EvaluationCompleted, EvaluationFailed, MainScore
from worker.queue.announcements.inert import inert

_LONGEST_NAME = 80
_BASELINES_SHOWN = 3
# `quote` leaves these, and a chat would take them for emphasis or break the link to escape them.
_EMPHASIS_IN_LINKS = str.maketrans({"_": "%5F", "~": "%7E"})


class Message(NamedTuple):
    """An announcement as plain text, in which every name is inert."""

    title: str
    body: str
    tone: Literal["success", "warning", "failure"]


def with_link(announcement: Announcement, public_url: str | None) -> Announcement:
    """Add the address of the run's page, or of the dead job's, if the server's is known."""
    if not public_url:
        return announcement
    if isinstance(announcement, EvaluationFailed):
        path = f"/queue/{announcement.job_id}"
    else:
        project = quote(announcement.project_id, safe="").translate(_EMPHASIS_IN_LINKS)
        path = f"/projects/{project}?run={announcement.run_id}"
    return announcement.model_copy(update={"url": public_url + path})


def describe(announcement: Announcement) -> Message:
    """Put an announcement into words for chat or e-mail."""
    link = [announcement.url] if announcement.url else []
    if isinstance(announcement, EvaluationFailed):
        subject = _name(announcement.project_id or "An event")
        body = "\n".join([announcement.error, *link])
        return Message(f"{subject} could not be scored", body, "failure")
    project = _name(announcement.project_name or announcement.project_id)
    body = "\n".join([*_result_lines(announcement), *link])
    if announcement.gate and not announcement.gate.passed:
        return Message(f"{project} is scored, and failed its gate", body, "warning")
    return Message(f"{project} is scored", body, "success")


def _result_lines(result: EvaluationCompleted) -> list[str]:
    lines = [_headline(result)]
    if result.note:
        lines.append(inert(result.note))
    if gate := result.gate:
        lines.append(inert(gate.summary))
        tests = sorted(gate.baselines, key=lambda test: test.passed)
        lines += [inert(test.message) for test in tests[:_BASELINES_SHOWN]]
    if result.ranking:
        lines.append(f"Ranking by {in_sentence(result.ranked_by)}:")
        lines += [
            f"{placing.rank or '-'}. {_name(placing.name)}: {_score(placing.score)}"
            + ("" if placing.comparable else ", on items that few or no others had")
            for placing in result.ranking
        ]
        if others := max(result.labelers - len(result.ranking), 0):
            lines.append(f"and {others:,} more")
    return lines


def _headline(result: EvaluationCompleted) -> str:
    scores, main = result.scores, result.main_score
    if main and main.interval:
        on = "" if main.question is None else f" on {_name(main.question)}"
        return f"{main.text}{on} from {main.total:,} reviewed labels that are not like the rest."
    if main and main.question is not None:
        return f"{main.text} on {_name(main.question)}, over {main.total:,} labels."
    if not scores.total:
        return "No label was compared with a reviewer's."
    # An announcement that an earlier release queued may have no main score.
    main = main or MainScore(metric="f1", value=scores.f1, total=scores.total)
    # Precision and recall are averaged as the main score is.
    average = main.metric.removesuffix("f1")
    precision, recall = (getattr(scores, average + name) for name in ("precision", "recall"))
    return (
        f"{metric_title(main.metric)} {_score(main.value)}, with precision {_score(precision)} and "
        f"recall {_score(recall)}. Accuracy {_score(scores.accuracy)}, "
        f"over {scores.total:,} labels."
    )


def _score(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def _name(name: str) -> str:
    return inert(name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}...")
