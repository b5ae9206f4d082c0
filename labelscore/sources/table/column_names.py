"""What a column's name says of it."""

import re
from collections.abc import Iterable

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
_PREDICTION = re.compile(r"(^|[\W_])pred(s|icted|ictions?)?($|[\W_])", re.IGNORECASE)
_MODEL = re.compile(
    r"(?<![a-z])(model|llm|classifier|clf|baseline|(chat)?gpt|[a-z]*berta?|claude|gemini|gemma"
    r"|llama|mistral|mixtral|qwen|deepseek|grok|sonnet|opus|haiku)(?![a-z])"
)
_LABELER = re.compile(r"(labell?er|annotator|worker|rater|coder)(_?id)?")
_CONFIDENCE = re.compile(r"(?:(.+)[\W_])?(confidence|conf|probability|proba?|score)")
_FIRST_WORD = re.compile(r"[^\W\d_]+(?=[\W\d_])")


def may_hold_answers(name: str) -> bool:
    return not _NOT_ANSWERS.search(name)


def is_prediction(name: str) -> bool:
    return bool(_PREDICTION.search(name))


def names_labelers(name: str) -> bool:
    """Whether it says that each cell is a labeler, as in a long table."""
    return bool(_LABELER.fullmatch(plain_name(name)))


def is_a_model(name: str, labelers: Iterable[str] = ()) -> bool:
    """Whether it is evidently a model's name, or is formed like one of these labelers' names."""
    plain = plain_name(name)
    if not may_hold_answers(name) or _ABOUT_A_MODEL.search(plain):
        return False
    if is_prediction(name) or _MODEL.search(plain):
        return True
    return any(_formed_alike(plain, plain_name(labeler)) for labeler in labelers)


def confidence_owner(name: str) -> str | None:
    """For `NAME_confidence` and the like, NAME, which is blank for a bare `confidence`."""
    found = _CONFIDENCE.fullmatch(plain_name(name))
    return (found[1] or "") if found else None


def _formed_alike(name: str, other: str) -> bool:
    """Whether two names have one stem, as `run1` and `run2` or `svm_label` and `cnn_label` do."""
    first, other_first = _FIRST_WORD.match(name), _FIRST_WORD.match(other)
    if first and first[0] == (other_first[0] if other_first else other):
        return True
    return "_" in name and "_" in other and name.rpartition("_")[2] == other.rpartition("_")[2]
