"""The errors and warnings that need the whole project, and not just one block."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, PredictionsError, quote, quote_some, suggest
from labelscore.labels.arrays import Mask
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.labels.joining.matching import UNKNOWN_PREDICTIONS
from labelscore.labels.names import fold
from labelscore.labels.warnings import Advice, Decision, WarningKind
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.scoring.block_counter import (
    LOW_CONFIDENCE,
    UNREVIEWED_DOCUMENT,
    UNREVIEWED_ROWS,
)
from labelscore.scoring.counts import Counts, MatrixCounts
from labelscore.scoring.kinds.rows import UNREADABLE_ANSWER
from labelscore.scoring.reading.blank_cells import UNREVIEWED
from labelscore.scoring.reading.models import models_of, require_named
from labelscore.scoring.targets import Target

UNDECLARED_CLASS = WarningKind(
    "undeclared_class",
    "Classes that are used although the project does not declare them: {count} ({examples}).",
)
UNRECOGNIZED = Decision(
    "unrecognized",
    "Answers that are no class are wrong, and in no macro average: {count}, such as {examples}.",
)
MODELS_DO_NOT_VOTE = Decision("models_do_not_vote", "Models have no vote: {examples}.")
UNKNOWN_CLASS = WarningKind(
    "unknown_class",
    "--map or --ignore-class names classes that the project does not have: {examples}.",
)
BLANK_LABELER = WarningKind(
    "blank_labeler", "Labelers with no label in the whole project: {count} ({examples})."
)
MISSING_PREDICTIONS = WarningKind(
    "missing_predictions",
    "Reviewed rows or documents that the predictions of {examples} miss, which are not "
    "counted: {count}.",
)
UNSCORED_QUESTION = WarningKind(
    "unscored_question", "Questions that could not be scored, as `skipped` explains: {examples}."
)
MAJORITY_TRUTH = WarningKind(
    "majority_truth",
    "The ground truth is the labelers' vote, so those who voted are partly scored against "
    "themselves. A tie is not counted.",
)
NO_CONFIDENCES = WarningKind(
    "no_confidences", "No label has a confidence, so --min-confidence changes nothing."
)
NO_REVIEWER = WarningKind(
    "no_reviewer",
    "There is no reviewer, so there are no scores, only agreement among the labelers. "
    "--majority scores them against their own vote.",
)
NO_LABELERS = WarningKind(
    "no_labelers", "No labeler has a version of a reviewed document, so nothing is counted."
)
NOTHING_COMPARED = WarningKind("nothing_compared", "No label was compared, so there are no scores.")

_EXAMPLES = 3


def check_project(
    counts: Counts,
    targets: list[Target],
    header: Header,
    options: Options,
    offered: Mapping[str, int],
) -> None:
    """Refuse what cannot be scored, and warn of the rest.

    `offered` has the size of each labeler's predictions.
    """
    _check_documents(counts)
    for labeler, size in offered.items():
        _check_predictions(counts, labeler, size)
    _check_classes(counts, targets)
    check_positive(counts, targets, options)
    if options.majority and not counts.reading.as_written:
        _check_voters(counts, options)
    _drop_unanswered(counts, targets)

    warnings = counts.warnings
    blank = [name for id_, name in counts.labelers.items() if id_ not in counts.active]
    warnings.add(BLANK_LABELER, len(blank), examples=blank)
    warnings.add(MAJORITY_TRUTH, options.majority)
    warnings.add(NO_CONFIDENCES, options.min_confidence is not None and not counts.confident)
    if not any(len(matrix.count) for matrix in counts.matrices):
        _explain_nothing_compared(counts, header, options)


def check_positive(counts: Counts, targets: list[Target], options: Options) -> None:
    """Refuse a positive class that is neither declared nor in anybody's labels."""
    if (named := options.positive) is None:
        return
    if fold(named) in map(fold, options.ignore_class):
        raise InputError(f"--positive and --ignore-class both name {quote(named)}. Drop one.")
    found = [
        (target, matrix.found) for target, matrix in zip(targets, counts.matrices, strict=True)
    ]
    if all(target.positive(own) is None for target, own in found):
        known = (name for target, own in found for name in target.single_classes(own)[1][1:])
        raise InputError(
            f"--positive names {quote(named)}, which is no class of the project. "
            + suggest(named, known)
        )


def _check_documents(counts: Counts) -> None:
    if len(set(counts.documents)) < len(counts.documents):
        [(id_, times)] = Counter(counts.documents).most_common(1)
        raise InputError(f"{times} documents have the id {quote(id_)}. Give each its own.")


def _check_predictions(counts: Counts, labeler: str, size: int) -> None:
    joined = counts.joined.get(labeler, 0)
    if not joined:
        known = f" Its documents are {quote_some(counts.documents) or 'none'}."
        raise PredictionsError(
            labeler,
            "none of its ids is in the project. Spell the ids of documents, and of a table's "
            f"rows, as the project does.{known if counts.documents != [MADE_UP_DOCUMENT] else ''}",
        )
    if joined > size:
        raise PredictionsError(
            labeler, "its row ids repeat in the project's documents. Add a document column."
        )
    counts.warnings.add(UNKNOWN_PREDICTIONS, size - joined, examples=[labeler])
    # Answers that were dropped for their confidence have a warning of their own.
    if not counts.warnings.count(LOW_CONFIDENCE):
        own = counts.version_labeler == list(counts.labelers).index(labeler)
        counts.warnings.add(MISSING_PREDICTIONS, _missed(counts, own), examples=[labeler])


def _missed(counts: Counts, versions: Mask) -> int:
    """Count the reviewed items that these versions lack, in the question where they lack most."""
    return max(
        (
            int(matrix.reviewed.sum()) - given
            for matrix in counts.matrices
            if matrix.reviewed is not None and matrix.given is not None
            if (given := int(matrix.given[versions].sum()))
        ),
        default=int(counts.items.sum() - counts.version_items[versions].sum()),
    )


def _check_classes(counts: Counts, targets: list[Target]) -> None:
    warnings = counts.warnings
    warnings.add(UNKNOWN_CLASS, len(counts.unknown_classes), examples=counts.unknown_classes)
    for target, matrix in zip(targets, counts.matrices, strict=True):
        undeclared = target.undeclared(matrix.found)
        warnings.add(UNDECLARED_CLASS, len(undeclared), examples=undeclared)
        if not all(spelling.is_class for spelling in matrix.found):
            times = np.bincount(matrix.predicted, matrix.count, target.size(matrix.found))
            times *= target.unrecognized(matrix.found)
            commonest = (-times).argsort(kind="stable")[: min(np.count_nonzero(times), _EXAMPLES)]
            texts = [
                text for code in commonest for text in target.non_classes_in(matrix.found, code)
            ]
            warnings.decide(UNRECOGNIZED, times.sum(), examples=texts)


def _check_voters(counts: Counts, options: Options) -> None:
    """Record that models have no vote. If nobody else is left, raise a question."""
    require_named(counts.labelers, options)
    models = sorted(models_of(counts, options))
    in_source = [id_ for id_ in models if id_ not in counts.joined]
    as_people = {"person": [*options.person, *(in_source or models)]}
    if models and len(models) == len(counts.labelers):
        raise InputError(
            f"Models do not vote, and every labeler is taken for one: {quote_some(models)}.",
            [] if options.model else [Choice("Let them vote", as_people)],
        )
    guessed = [id_ for id_ in in_source if id_ not in counts.models and not options.model]
    decision = replace(
        MODELS_DO_NOT_VOTE,
        undo=as_people if guessed else {},
        confirm={"model": guessed} if guessed else {},
    )
    counts.warnings.decide(decision, len(models), examples=map(counts.labelers.__getitem__, models))


def _drop_unanswered(counts: Counts, targets: list[Target]) -> None:
    """Leave out a rating or multi-answer question that the reviewer never answered.

    A source that was stored in format 1 kept no answers to such questions, and two sides that
    are empty throughout would score 100%.
    """
    # Before any review, every question must stay, so that it can be sampled.
    is_reviewed = any(len(matrix.count) for matrix in counts.matrices)
    for index, (target, matrix) in enumerate(zip(targets, counts.matrices, strict=True)):
        counts.warnings.add(UNSCORED_QUESTION, bool(matrix.fault), examples=[target.name])
        is_unanswered = all(spelling.only_labelers for spelling in matrix.found)
        if is_reviewed and is_unanswered and not (target.in_headline or matrix.fault):
            counts.matrices[index] = MatrixCounts.unscored("the reviewer answered it on no row.")


def _explain_nothing_compared(counts: Counts, header: Header, options: Options) -> None:
    warnings = counts.warnings
    if options.agreement and not counts.has_reviewer:
        warnings.tallies.pop(UNREVIEWED_DOCUMENT.code, None)
        kind, reason = NO_REVIEWER, ""
    elif len(counts.version_labeler):
        kind, reason = NOTHING_COMPARED, _why_no_pairs(counts)
    else:
        kind, reason = NO_LABELERS, _why_no_versions(counts, header)
    suggested = {"majority": True} if kind is NO_REVIEWER else {}
    warnings.add(kind, advice=Advice(reason, suggested, changes_conclusion=True))


def _why_no_versions(counts: Counts, header: Header) -> str:
    if not counts.documents:
        return "The source has no documents."
    columns = [skipped.id for skipped in header.skipped if skipped.column]
    if columns and not counts.labelers:
        return (
            f"Every other column was skipped: {quote_some(columns)}. Name a labeler's column "
            "with --score-column, or give its file with --predictions NAME=FILE."
        )
    if not counts.labelers:
        return "The source has no labeler. Give a model's labels with --predictions NAME=FILE."
    if not counts.has_reviewer:
        return (
            "No document has a reviewer's labels. Name the ground truth with --reviewer or "
            "--truth, or use --majority or `labelscore agreement`."
        )
    return "The reviewer and the labelers worked on different documents."


def _why_no_pairs(counts: Counts) -> str:
    if not counts.matrices:
        return "The project has no question or label set that can be scored."
    if counts.warnings.count(UNREADABLE_ANSWER):
        return "The answers are not of their question's kind."
    if counts.warnings.count(LOW_CONFIDENCE):
        return "No label reaches --min-confidence."
    if counts.warnings.count(UNREVIEWED_ROWS) or counts.warnings.count(UNREVIEWED):
        return "No row that a labeler answered has ground truth."
    return "The reviewed documents have no span, and no row with ground truth and an answer."
