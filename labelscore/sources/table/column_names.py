"""What a column's name says of it."""

import re
from collections.abc import Iterable

from labelscore.labels.model_names import may_be_a_model
from labelscore.models.fields import plain_name

# Last words of a column's name. Its values may look like answers: a confidence of 1, a fold of 0.
_NOT_ANSWERS = re.compile(
    r"(^|[\W_])(conf|confidence|probability|proba?|correct|notes?|comments?|timestamp|date|time"
    r"|seconds|duration|index|fold|split)$|^unnamed: \d+$",
    re.IGNORECASE,
)
# Last words that make a name such as `model_latency` a fact about a model, and not the model.
_ABOUT_A_MODEL = re.compile(
    r"_(id|name|version|type|size|score|logits?|cost|tokens|latency|ms|prompt|input|temperature"
    r"|reason|reasoning|rationale|explanation)$"
)
_LABELER = re.compile(r"(.+:)?(labell?er|annotator|worker|rater|coder)(_?(id|name))?")
_NUMBERED_LABELER = re.compile(r"(labell?er|annotator|worker|rater|coder|judge)_?(\d+|[a-z])")
_TEXT = re.compile(
    r"(^|_)(text|sentence|review|input|content|tweet|post|body|message|utterance|passage)$"
)
_ITEM = re.compile(r"id$|^input[.:]|^(item|task|question)$")
_ANSWER_ENDING = re.compile(r"_(label|answer|class|pred|predicted|prediction)$")
_CONFIDENCE = re.compile(r"(?:(.+)[\W_])?(confidence|conf|probability|proba?|score)")
_FIRST_WORD = re.compile(r"[^\W\d_]+(?=[\W\d_])")


def may_hold_answers(name: str) -> bool:
    return not _NOT_ANSWERS.search(name)


def names_items(name: str) -> bool:
    """Whether it says that each cell is an item's id, as `HITId` and `task` do."""
    return bool(_ITEM.search(plain_name(name)))


def names_texts(name: str) -> bool:
    """Whether it says that each cell is what was labelled, as `sentence` and `review_text` do."""
    return bool(_TEXT.search(plain_name(name)))


def names_labelers(name: str) -> bool:
    """Whether it says that each cell is a labeler, as in a long table."""
    return bool(_LABELER.fullmatch(plain_name(name)))


def is_a_model(name: str, labelers: Iterable[str] = ()) -> bool:
    """Whether it is evidently a model's name, or is formed like one of these labelers' names."""
    plain = plain_name(name)
    if not may_hold_answers(name) or _ABOUT_A_MODEL.search(plain):
        return False
    if may_be_a_model(name):
        return True
    return any(_formed_alike(plain, plain_name(labeler)) for labeler in labelers)


def names_one_labeler(name: str, labelers: Iterable[str] = ()) -> bool:
    """Whether it is a model's name or one such as `rater2`, or is formed like these labelers'."""
    return bool(_NUMBERED_LABELER.fullmatch(plain_name(name))) or is_a_model(name, labelers)


def confidence_owner(name: str) -> str | None:
    """For `NAME_confidence` and the like, NAME, which is blank for a bare `confidence`."""
    found = _CONFIDENCE.fullmatch(plain_name(name))
    return (found[1] or "") if found else None


def without_answer_ending(name: str) -> str:
    """`bert_label` as `bert`, which is what `bert_confidence` calls it."""
    return _ANSWER_ENDING.sub("", plain_name(name))


def _formed_alike(name: str, other: str) -> bool:
    """Whether two names have one stem, as `run1` and `run2` or `svm_label` and `cnn_label` do."""
    first, other_first = _FIRST_WORD.match(name), _FIRST_WORD.match(other)
    if first and first[0] == (other_first[0] if other_first else other):
        return True
    return "_" in name and "_" in other and name.rpartition("_")[2] == other.rpartition("_")[2]
