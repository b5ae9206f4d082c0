"""Counting stored labels with the predictions that fit them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from labelscore.errors import PredictionsError
from labelscore.labels.block import Block
from labelscore.labels.predictions import Predictions
from labelscore.labels.warnings import WarningKind
from labelscore.models.options import Options
from labelscore.models.results import Filters
from labelscore.scoring.axes import axes_of
from labelscore.scoring.counts import Counts
from labelscore.scoring.scored_run import Scorer
from labelscore.scoring.selection import Selector
from labelscore.scoring.totals import score_selection
from tasks.jobs.context import Stopwatch
from tasks.store import codec
from tasks.store.changes import NewRun
from tasks.store.labels import Labels, StoredSource, Submission

UNFIT_PREDICTIONS = WarningKind(
    "unfit_predictions",
    "The latest predictions of {examples} do not fit the completed project, so earlier ones or "
    "none are used. Send new ones, or remove them.",
)

# For each labeler, the job that read the predictions.
Used = dict[str, int]


@dataclass
class Reading:
    """A copy to be scored, and any counting that was done while it was read."""

    copy: StoredSource
    # Encoded blocks, by position, that are not in the store yet.
    unsaved: dict[int, bytes] = field(default_factory=dict)
    counted_with: Used | None = None
    # A block's counts under `counted_with`, if it has any. Each is asked for once.
    counted: Callable[[int], Counts | None] = lambda _: None


def newest(submissions: Iterable[Submission]) -> dict[str, Submission]:
    """Each labeler's."""
    return {
        submission.labeler: submission
        for submission in sorted(submissions, key=lambda submission: submission.position)
    }


def used_of(chosen: Mapping[str, Submission]) -> Used:
    return {
        name: submission.position.job_id
        for name, submission in chosen.items()
        if submission.has_labels
    }


class Counter:
    """Counts for one job, which may take several tries. It loads each prediction once."""

    def __init__(self, labels: Labels, timing: Stopwatch) -> None:
        self._labels = labels
        self._timing = timing
        self._loaded: dict[tuple[str, int], Predictions] = {}

    def add(self, job_id: int, predictions: Predictions) -> None:
        """Predictions that were just read, and are not in the store."""
        self._loaded[predictions.labeler, job_id] = predictions

    def predictions(self, used: Used) -> list[Predictions]:
        with self._timing("store"):
            for key in used.items() - self._loaded.keys():
                self._loaded[key] = self._labels.predictions(*key)
        return [self._loaded[key] for key in sorted(used.items())]

    def new_run(
        self, reading: Reading, options: Options, submissions: list[Submission], job_id: int | None
    ) -> NewRun:
        """Predictions that do not fit are passed over, unless they are this job's own."""
        misfits: dict[Submission, str] = {}
        while True:
            chosen = newest(submission for submission in submissions if submission not in misfits)
            try:
                counts = self._count(reading, options, used_of(chosen))
                break
            except PredictionsError as error:
                if chosen[error.labeler].position.job_id == job_id:
                    raise
                misfits[chosen[error.labeler]] = error.problem
        unfit = {submission.labeler for submission in misfits}
        counts.warnings.add(UNFIT_PREDICTIONS, len(unfit), examples=unfit)
        with self._timing("score"):
            axes = axes_of(reading.copy.header)
            everything = Selector(counts, axes).select(Filters())
            scores = score_selection(counts, axes, everything, details=False)
        with self._timing("store"):
            encoded = codec.encode(counts)
        return NewRun(
            reading.copy,
            reading.unsaved,
            options,
            chosen,
            used_of(chosen),
            misfits,
            encoded,
            scores,
        )

    def _count(self, reading: Reading, options: Options, used: Used) -> Counts:
        copy, predictions = reading.copy, self.predictions(used)
        if not copy.has_text:
            # Their text would differ from the outline that stands for the source's.
            predictions = [Predictions(p.labeler, p.block.without_text()) for p in predictions]
        scorer = Scorer(copy.header, options, predictions)
        blocks = []
        for position in range(copy.blocks):
            with self._timing("store"):
                counts = reading.counted(position) if reading.counted_with == used else None
            if counts is None:
                block = self._block(reading, position)
                with self._timing("count"):
                    counts = scorer.count(block)
            blocks.append(counts)
        with self._timing("count"):
            return scorer.merge(blocks)

    def _block(self, reading: Reading, position: int) -> Block:
        with self._timing("store"):
            if position in reading.unsaved:
                return codec.decode(reading.unsaved[position], Block)
            return self._labels.block(reading.copy.job_id, position)
