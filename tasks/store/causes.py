"""General wording for why a job died, for receivers that must not see the text of any label."""

from schemas.events import Announcement, EvaluationFailed, FailureKind

_CAUSES: dict[FailureKind, str] = {
    "bad_event": "The event is not valid.",
    "bad_input": "The labels could not be read, or do not fit the project.",
    "future_date": "An event of this project is dated in the future.",
    "outage": "Something that the job needs stayed unavailable.",
    "crashed": "The job's process died at each attempt.",
    "out_of_memory": "The job ran out of memory.",
    "time_limit": "The job ran past its time limit.",
    "unexpected": "The job met an error in labelscore.",
}
_QUESTION = "The labels raise a question, which needs an answer."


def without_label_text(announcement: Announcement) -> Announcement:
    """Give only a dead job's general cause. Its error and choices may quote a label or a text.

    Doing this again changes nothing.
    """
    if not isinstance(announcement, EvaluationFailed):
        return announcement
    where = f"Job {announcement.job_id} on the Queue has the details."
    asks = announcement.choices or announcement.error == f"{_QUESTION} {where}"
    cause = _QUESTION if asks else _CAUSES[announcement.kind]
    return announcement.model_copy(update={"error": f"{cause} {where}", "choices": []})
