"""The four ways to score from Python. Each returns an `Evaluation`."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import Any

from labelscore.api.arguments import (
    by_labeler,
    check_joins,
    has_names,
    metadata_fields,
    named_predictions,
    sort_keywords,
)
from labelscore.api.evaluation import Evaluation
from labelscore.errors import NoReviewerError, naming_keywords
from labelscore.labels.joining.predictions import AnyPredictions
from labelscore.local import open_with_predictions, read_corrections, score_source
from labelscore.models.corrections import Lines
from labelscore.models.options import Options
from labelscore.sources.source import Source


@naming_keywords()
def score(
    source: Any, predictions: Any = None, *, truth: Any = None, processes: int = 1, **keywords: Any
) -> Evaluation:
    """Score every labeler in a file, a table or a project, as `labelscore score` does.

    Args:
        source: A path, an address, a pandas, Polars or Arrow table, a list of records, or a
            native project as a dict. Several files are given as a list of paths or addresses.
        predictions: Models' predictions by name. Each is one file, or data in any of those forms,
            or a list of outputs in the source's order.
        truth: The ground truth, as one file or as data, if the source does not hold it.
        processes: How many processes may count a large file. With 1, none is started, and the
            call is safe in threads.
        **keywords: Any of the options, such as `reviewer="gold"`, `trim=False` or
            `map={"PER": "person"}`, and the keywords of `Evaluation.filter`, such as `labeler="m"`.
            They are the command's flags with underscores, and their values are checked.
            `corrections` takes a file, a table with `id` and `answer`, or a dict from ids to
            answers.

    Returns:
        The evaluation. It holds the labels, so it outlives the source. Where nothing was
        compared, its scores are None and a warning says why.

    Raises:
        InputError: The input or a keyword is bad, and the message says what to change. Or the
            input can be read in several ways: then each of its `choices` has the keywords for one.
        OutageError: A remote source cannot be reached just now.

    Example:
        >>> rows = [
        ...     {"gold": "cat", "model": "cat"},
        ...     {"gold": "cat", "model": "dog"},
        ...     {"gold": "dog", "model": "dog"},
        ...     {"gold": "dog", "model": "dog"},
        ... ]
        >>> labelscore.score(rows, reviewer="gold").scores.accuracy
        0.75
    """
    if isinstance(truth, str | PathLike):
        keywords["truth"], truth = fspath(truth), None
    options, view, corrections = _sorted(keywords)
    predictions = named_predictions(predictions)
    check_joins(source, predictions, truth, options)
    opening = open_with_predictions(source, predictions, options, truth, corrections)
    try:
        with opening as (opened, loaded):
            return _evaluate(opened, options, view, corrections, loaded, processes)
    except NoReviewerError as error:
        advice = "To call sample() or export() with no reviewer, give agreement=True."
        raise NoReviewerError(f"{error.message} {advice}", error.choices) from None


@naming_keywords()
def score_answers(
    truth: Any,
    predictions: Any,
    *,
    confidence: Any = None,
    texts: Any = None,
    meta: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> Evaluation:
    """Score answers to one question, matched by position as in scikit-learn.

    Args:
        truth: The reviewer's answer for each item, as a list, an array or a Series. None means
            that there is no reviewer, for `agreement` or `majority=True`.
        predictions: Each labeler's answers by name, or the answers of one, called "model". They
            may be the outputs of a transformers pipeline, whose scores are then the confidences:
            `{"label": ..., "score": ...}`, a list of those, or the dicts of zero-shot
            classification. The likeliest class is the answer, or where the truth has several
            answers, each class with a score of at least 0.5.
        confidence: Each answer's confidence, in the same form as `predictions`.
        texts: Each item's text, which `errors` and `suspects` show.
        meta: A value for each item by field, for `by` and `where`. A DataFrame will do.
        **keywords: As for `score`. `ratings=True` scores numbers by their error.

    Returns:
        The evaluation. None and NaN are blanks, which are read as in a table: `result.reading` says
        how, and `blank="empty"` makes them a class like any other.
        Answers that differ only in letter case or surrounding space are one
        class, and so are 1, 1.0 and "1". Lists or sets of answers, or a matrix or DataFrame of 0
        and 1, are scored under `result.multi_answer`, and ratings under `result.ratings`.

    Raises:
        InputError: The lengths differ, or two Series have one index in different orders.

    Example:
        >>> truth = ["spam", "ham", "ham", "spam"]
        >>> evaluation = labelscore.score_answers(truth, {"m": ["spam", "ham", "spam", "spam"]})
        >>> evaluation.scores.accuracy, round(evaluation.scores.f1, 3)
        (0.75, 0.733)
    """
    from labelscore.sources.in_memory.answer_lists import open_answers

    options, view, corrections = _sorted(keywords, has_truth=truth is not None)
    labelers = by_labeler(predictions, truth)
    if confidence is not None and len(labelers) == 1 and not has_names(confidence):
        confidence = dict.fromkeys(labelers, confidence)
    confidence = {} if confidence is None else by_labeler(confidence)
    source = open_answers(
        truth, labelers, options, confidence=confidence, texts=texts, meta=metadata_fields(meta)
    )
    return _evaluate(source, options, view, corrections)


@naming_keywords()
def score_tags(truth: Any, predictions: Any, *, tokens: Any = None, **keywords: Any) -> Evaluation:
    """Score the spans that lists of tags mark, as seqeval does in its default mode.

    Args:
        truth: The reviewer's tags, as a list for each sentence, in BIO, BIOES or BILOU.
        predictions: Each labeler's tags by name, or the tags of one, called "model".
        tokens: The words, as a list for each sentence, which `errors` shows.
        **keywords: As for `score`.

    Returns:
        The evaluation. `scores.micro_f1` is the figure that papers report. An `I-` tag that
        continues nothing starts a span.

    Raises:
        InputError: Something is not a tag, or a sentence's lengths differ.

    Example:
        >>> truth = [["B-PER", "I-PER", "O", "B-LOC"]]
        >>> evaluation = labelscore.score_tags(truth, {"m": [["B-PER", "I-PER", "O", "O"]]})
        >>> evaluation.scores.micro_precision, evaluation.scores.micro_recall
        (1.0, 0.5)
    """
    from labelscore.sources.in_memory.tag_lists import open_tags

    options, view, corrections = _sorted(keywords)
    return _evaluate(open_tags(truth, by_labeler(predictions), tokens), options, view, corrections)


@naming_keywords()
def score_spans(
    texts: Any,
    truth: Any,
    predictions: Any,
    *,
    meta: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> Evaluation:
    """Score spans of text.

    Args:
        texts: The texts. None will do if every span has positions, or comes in a `Doc`.
        truth: The reviewer's spans, as a list for each text. A span is `(start, end, class)` in
            code points with the end excluded, an object such as a transformers pipeline gives,
            spaCy's `Span`, or `{"text": ..., "label": ...}`, which is sought in the text. A fourth
            element or a `score` is its confidence. spaCy's `Doc` stands for its `ents`, or if
            those were never set, for its one group of `spans`.
        predictions: Each labeler's spans by name, or the spans of one, called "model".
        meta: A value for each text by field, for `by` and `where`.
        **keywords: As for `score`. `match="overlap"` forgives boundaries.

    Returns:
        The evaluation. An empty list says that a text has no spans. None in its place says that
        the text was not reviewed, or not given to that labeler.

    Raises:
        InputError: The lengths differ, or a span has no class or ends before it starts.

    Example:
        >>> evaluation = labelscore.score_spans(
        ...     ["Tove lives in Oslo"],
        ...     [[(0, 4, "PER"), (14, 18, "LOC")]],
        ...     {"llm": [[{"text": "Oslo", "label": "LOC"}]]},
        ... )
        >>> evaluation.scores.correct, evaluation.scores.total
        (1, 2)
    """
    from labelscore.sources.in_memory.span_lists import open_spans

    options, view, corrections = _sorted(keywords, has_truth=truth is not None)
    return _evaluate(
        open_spans(texts, truth, by_labeler(predictions), metadata_fields(meta)),
        options,
        view,
        corrections,
    )


def _sorted(
    keywords: dict[str, Any], *, has_truth: bool = True
) -> tuple[Options, dict[str, Any], Lines | None]:
    """Sort keywords into the options, those of `Evaluation.filter`, and the corrections."""
    given = keywords.pop("corrections", None)
    if isinstance(given, str | PathLike):
        keywords["corrections"] = fspath(given)
    options, view = sort_keywords(keywords, has_truth=has_truth)
    return options, view, read_corrections(given, options)


def _evaluate(
    source: Source,
    options: Options,
    view: dict[str, Any],
    corrections: Lines | None,
    predictions: Sequence[AnyPredictions] = (),
    processes: int = 1,
) -> Evaluation:
    scored_run = score_source(
        source, predictions, options, corrections=corrections, processes=processes
    )
    return Evaluation(scored_run).filter(**view)
