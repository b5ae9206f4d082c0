"""The five steps of the Review tab, and how far a run has come in each."""

from collections.abc import Callable
from typing import Any, NamedTuple

from labelscore.analysis import catalog
from labelscore.analysis.review.unreviewed import has_unreviewed_rows, is_partly_reviewed
from labelscore.errors import InputError
from labelscore.report.estimates import accuracy_column
from labelscore.report.wording import counted, percent
from labelscore.scoring.scored_run import ScoredRun
from worker.web.computations import from_labels
from worker.web.pages.view import View
from worker.web.runner import StillRunningError

# Each step's title, by the name of its tab.
STEPS = {
    "sample": "Choose rows",
    "upload": "Upload the review",
    "estimate": "Read the estimate",
    "suspects": "Settle suspects",
    "export": "Download",
}
_PATIENCE_SECONDS = 0.5


class State(NamedTuple):
    """A few words on where a step stands."""

    words: str
    is_done: bool = False
    # The words are not known yet, so the page asks again.
    is_awaited: bool = False


def has_truth(scored_run: ScoredRun) -> bool:
    """Tell whether anything is reviewed. A reviewer's column may be blank throughout."""
    return any(len(matrix.count) for matrix in scored_run.counts.matrices)


def has_rows(scored_run: ScoredRun) -> bool:
    """Tell whether a run has questions, since spans can be neither sampled nor estimated."""
    return any(target.unit == "row" for target in scored_run.targets)


def next_step(scored_run: ScoredRun) -> str:
    """Name the step that the Review tab opens on: the first that has something to give."""
    if is_partly_reviewed(scored_run):
        return "estimate"
    if has_unreviewed_rows(scored_run):
        return "sample"
    can_doubt = has_truth(scored_run) and catalog.load("suspects").applies(scored_run)
    return "suspects" if can_doubt else "export"


def states(view: View) -> dict[str, State]:
    """Find each step's state under the view's filters, without waiting long for any."""
    finders = (_rows_left, _rows_reviewed, _estimate, _suspects_left, _final_labels)
    return {name: _state(finder, view) for name, finder in zip(STEPS, finders, strict=True)}


def _state(finder: Callable[[View], State], view: View) -> State:
    try:
        return finder(view)
    except StillRunningError:
        return State("Counting…", is_awaited=True)
    except InputError:
        # The step's own page gives the reason.
        return State("Nothing selected")


def _soon(view: View, name: str, **values: int) -> Any:
    analysis = catalog.load(name)
    computation = from_labels(analysis.run, view.scored_run, view.filters, analysis.parse(values))
    return view.runner.result_soon(computation, _PATIENCE_SECONDS)


def _rows_left(view: View) -> State:
    if not has_rows(view.scored_run):
        return State("Not for spans")
    if not has_unreviewed_rows(view.scored_run):
        return State("Every row is reviewed", is_done=True)
    sample = _soon(view, "sample", size=1, limit=0)
    words = f"{sample.rows - sample.reviewed:,} unreviewed"
    return State(words, is_done=sample.reviewed > 0)


def _rows_reviewed(view: View) -> State:
    if not has_unreviewed_rows(view.scored_run):
        is_done = has_truth(view.scored_run)
        return State("Only to correct it" if is_done else "Nothing is reviewed", is_done)
    sample = _soon(view, "sample", size=1, limit=0)
    words = f"{sample.reviewed:,} of {counted(sample.rows, 'row')} reviewed"
    return State(words, is_done=sample.reviewed > 0)


def _estimate(view: View) -> State:
    if not has_rows(view.scored_run):
        return State("Not for spans")
    if not has_truth(view.scored_run):
        return State("Needs a review")
    if not is_partly_reviewed(view.scored_run):
        return State("The scores are exact", is_done=True)
    found = _soon(view, "estimate")
    if len(found.labelers) != 1:
        return State(f"For {counted(len(found.labelers), 'labeler')}", is_done=True)
    [one] = found.labelers
    title = accuracy_column(found.section).title
    return State(f"{title} {percent(one.low)} to {percent(one.high)}", is_done=True)


def _suspects_left(view: View) -> State:
    if not has_truth(view.scored_run):
        return State("Needs a review")
    found = _soon(view, "suspects", limit=0)
    if not found.checked:
        return State("Nothing to check")
    if not found.total:
        return State("No suspect left", is_done=True)
    return State(f"{counted(found.total, 'suspect')} left")


def _final_labels(view: View) -> State:
    return State(counted(sum(_soon(view, "export", limit=0).by_origin.values()), "final label"))
