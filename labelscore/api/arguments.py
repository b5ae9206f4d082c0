"""Checking the scoring functions' arguments, which may come in many forms."""

import os
from collections.abc import Mapping
from typing import Any

from labelscore.addresses import scheme_of
from labelscore.errors import InputError, quote
from labelscore.models.contract import validated
from labelscore.models.fields import plain_name
from labelscore.models.header import as_text
from labelscore.models.options import Options
from labelscore.models.results import Filters
from labelscore.sources.in_memory.probabilities import is_frame_of_probabilities
from labelscore.sources.in_memory.sequences import as_list, index_of, refuse_shuffled

# What a labeler is called if the caller gives no name.
_ONLY_LABELER = "model"
_VIEW_KEYWORDS = (*Filters.model_fields, "by", "intervals")
# What takes the place of each of scikit-learn's keywords.
_OF_SCIKIT_LEARN = {
    "average": "The scores have `f1`, which is macro, and `micro_f1`.",
    "labels": "Leave classes out with ignore_class, or read tables['classes'].",
    "pos_label": "Each class's scores are in tables['classes'].",
    "target_names": "Rename classes with map={0: 'cat'}.",
    "sample_weight": "Every label weighs the same.",
    "zero_division": "0/0 is averaged as 0.",
}


def sort_keywords(
    keywords: dict[str, Any], *, has_truth: bool = True
) -> tuple[Options, dict[str, Any]]:
    """Split keywords into the options, and those that `Evaluation.filter` takes."""
    for name in keywords.keys() & _OF_SCIKIT_LEARN:
        raise InputError(f"Unknown keyword {quote(name)}. {_OF_SCIKIT_LEARN[name]}")
    view = {name: value for name, value in keywords.items() if name in _VIEW_KEYWORDS}
    options = {name: value for name, value in keywords.items() if name not in view}
    if not has_truth:
        options["agreement"] = True
    return as_options(options), view


def as_options(keywords: Mapping[str, Any]) -> Options:
    """The options that these keywords set. One that is None sets nothing."""
    return validated(Options, {name: one for name, one in keywords.items() if one is not None})


def has_names(given: Any) -> bool:
    """Whether it is a mapping or a DataFrame."""
    return isinstance(given, Mapping) or hasattr(given, "columns")


def by_labeler(predictions: Any, truth: Any = None) -> dict[str, Any]:
    """Each labeler's answers by name.

    Where the truth has a column for each class, so has a DataFrame of predictions, which is then
    one labeler's.
    """
    if hasattr(predictions, "columns") and _columns(predictions).keys() == {"label", "score"}:
        # This is a frame of one pipeline's outputs, and not of two labelers.
        pairs = zip(*map(as_list, (predictions["label"], predictions["score"])), strict=True)
        refuse_shuffled({"the truth": truth, "the predictions": predictions})
        return {_ONLY_LABELER: [{"label": label, "score": score} for label, score in pairs]}
    is_by_class = has_names(truth) and len(_columns(truth)) > 1
    if truth is not None and is_frame_of_probabilities(predictions):
        return {_ONLY_LABELER: predictions}
    if not has_names(predictions) or (is_by_class and not isinstance(predictions, Mapping)):
        return {_ONLY_LABELER: predictions}
    if not (labelers := _columns(predictions)):
        raise InputError('There is nobody to score. Give predictions as {"name": ...}.')
    return labelers


def metadata_fields(meta: Any) -> dict[str, Any]:
    """Each field's values by name. A Series is one field."""
    if meta is None:
        return {}
    if has_names(meta):
        return _columns(meta)
    if name := getattr(meta, "name", None):
        return {str(name): meta}
    raise InputError('Give each field of the metadata a name, as in meta={"lang": [...]}.')


def named_predictions(predictions: Any) -> dict[str, Any]:
    """What `score` was given as predictions, by labeler."""
    if predictions is None:
        return {}
    if not isinstance(predictions, Mapping):
        return {_ONLY_LABELER: predictions}
    if "id" in predictions:
        raise InputError(
            "The predictions have the key 'id', which would be a labeler's name. Give a model's "
            'columns under its name, as in {"model": {"id": [...], "prediction": [...]}}.'
        )
    return _columns(predictions)


def are_paths(given: Any) -> bool:
    """Whether it is a list of files or addresses. A missing one is reported as it is opened."""
    if not isinstance(given, list | tuple):
        return False
    return all(isinstance(one, str | os.PathLike) for one in given) and any(
        isinstance(one, os.PathLike) or scheme_of(one) or os.path.lexists(one) for one in given
    )


def check_joins(source: Any, predictions: Mapping[str, Any], truth: Any, options: Options) -> None:
    """Refuse a list of answers as the source, and labels that would be joined out of order."""
    if _is_list_of_answers(source) and not are_paths(source):
        raise InputError(
            "The source is a list of answers, and not a table or files that exist. Give lists to "
            "labelscore.score_answers(truth, predictions)."
        )
    joined = {f"the predictions of {quote(name)}": one for name, one in predictions.items()}
    joined["the truth"] = truth
    check_order(index_of(source), joined, options)


def check_order(source_index: Any, joined: Mapping[str, Any], options: Options) -> None:
    """Refuse labels that are joined by position, but have the source's index in another order.

    The rows of a source that has no index, such as a file, count as numbered from 0.
    """
    in_order = {what: one for what, one in joined.items() if _joins_in_order(one, options)}
    if in_order and source_index is None:
        # It is loaded already, since one of its objects is at hand.
        import pandas as pd

        source_index = pd.RangeIndex(len(index_of(next(iter(in_order.values())))))
    refuse_shuffled({"the source": source_index} | in_order)


def _columns(given: Any) -> dict[str, Any]:
    """A mapping's entries or a DataFrame's columns, by name."""
    names = getattr(given, "column_names", getattr(given, "columns", given))
    return {str(name): given[name] for name in names}


def _is_list_of_answers(given: Any) -> bool:
    if hasattr(given, "iloc") and given.index.name:
        return False
    is_list = isinstance(given, list | tuple) or getattr(given, "ndim", None) == 1
    return is_list and isinstance(as_text(next(iter(given), None)), str)


def _joins_in_order(given: Any, options: Options) -> bool:
    """Whether it is a pandas object, or a dict of Series, with nothing to find its items by."""
    if (index := index_of(given)) is None or options.join == "text":
        return False
    # A table takes a named index as a column. A dict's Series lose theirs.
    is_dict = isinstance(given, Mapping)
    if not is_dict and set(index.names) - {None, options.text_column or "text"}:
        return False
    names = given if is_dict else getattr(given, "columns", ())
    columns = {plain_name(str(name)): name for name in names}

    def find(role: str, option: str | None) -> Any:
        return columns.get(plain_name(option or role), columns.get(role))

    if find("id", options.id_column) is not None:
        return False
    if (document := find("document", options.document_column)) is None:
        return True
    # The rows of one document and question are joined in order.
    question = find("question", options.question_column)
    keys = [given[key] for key in (document, question) if key is not None]
    return len(set(zip(*keys, strict=False))) < len(index)
