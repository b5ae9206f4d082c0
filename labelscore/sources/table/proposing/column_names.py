"""Every rule that looks at a column's name. docs/sources/tables.md lists them."""

import re
from collections.abc import Iterable, Iterator

from labelscore.labels.model_names import may_be_a_model
from labelscore.labels.probabilities import split_name
from labelscore.models.fields import plain_name
from labelscore.sources.table.grid import LEVELS

# A column that is derived from the answers, or comments on them. It holds none, whatever its cells.
_REMARK = re.compile(
    r"(^|[\W_])(conf|confidence|probability|proba?|correct|notes?|comments?|feedback)$|^unnamed:_\d+$"
)
# A fact about the work. Such a column holds answers only if its cells show that.
_BOOKKEEPING = re.compile(
    r"(^|[\W_])(timestamp|date|time|seconds|duration|latency|id|idx|index|fold|split|batch)$"
    r"|time_(spent|taken)$|_(at|name|version|no|number|count|size|cost|tokens|ms|temperature)$"
)
_MAYBE_SUMMARY = re.compile(
    r"(^|[\W_])(average|avg|mean|median|mode|vote|final|gold|truth|adjudicated|resolved|agreed)"
    r"($|[\W_])|^(label|answer|class|rating|score)$"
)
_CHECK = re.compile(r"(is_)?((dis)?agree(s|d|ment)?|(mis)?match(es)?|same|correct|error|wrong)")
_FEATURE = re.compile(r"(is|has)_")
# Endings that make a name such as `model_prompt` a fact about a model, and not the model.
_ABOUT_A_MODEL = re.compile(
    r"(^|_)(type|score|logits?|prompt|input|reason|reasoning|rationale|explanation)$"
)
_ROLE = r"(labell?er|annotator|ann|worker|rater|coder|judge|person|human|expert)"
_PERSONS_ROLE = r"(labell?er|annotator|worker|rater|coder|evaluator|assessor|grader)"
_PEOPLE = re.compile(rf"(.+:|_)?{_PERSONS_ROLE}(_?(id|name))?|(judge|expert)_?id")
_SUBJECTS = re.compile(r"(participant|subject|respondent|user)(_?id)?|reviewer_?(id|name)")
_MODELS = re.compile(r"model(_name)?")
_NUMBERED_PERSON = re.compile(rf"{_PERSONS_ROLE}(_?\d+|_[a-z])")
_LABELERS = re.compile(rf"(.+:|_)?({_ROLE}|{_PERSONS_ROLE}|user)(_?(id|name))?")
_ONE_PERSON = re.compile(rf"{_ROLE}_?(\d+|[a-z])|[arcjw]\d+|[a-e]|human|expert")
_TEXT = re.compile(
    r"(^|[\W_])(text|sentence|review|input|content|tweet|post|body|message|utterance|passage)$"
)
_ITEM = re.compile(r"(^|[\W_])(id|no|number|key)$|id$|^input:|^(item|task|question|unit)$")
_ANSWER_ENDING = re.compile(r"_(label|answer|class|pred|predicted|prediction)$")
_CONFIDENCE = re.compile(r"(?:(.+?)[\W_]+)?(confidence|conf|probability|prob[as]?|score)")
_PROBABILITY = re.compile(
    r"(?:(.+?)[\W_]+)?(?:probabilit(?:y|ies)|prob[as]?|p)|(y|pred|model)_score"
)
_P_VALUE = re.compile(r"(^|[\W_])p[\W_]val(ue)?s?($|[\W_])")
_SCORE = re.compile(r"(.+?)[\W_]+(?:probabilit(?:y|ies)|prob[as]?|scores?|logits?)")
_ANY_MODEL = re.compile(r"(y_)?(y|hat|model|pred|predict|predicted|prediction)")
_PREDICTION_FIRST = re.compile(r"(?:y_)?(?:y|pred|predicted|prediction)_(.+)")
_TARGET = re.compile(r"labels?|class|target|y|y_test|actual")
_NAMELESS = re.compile(r"\d+|unnamed:_\d+")
_FIRST_WORD = re.compile(r"[^\W\d_]+(?=[\W\d_])")
# Marks between two words, or the place before a closing number.
_SEPARATOR = re.compile(r"[\W_]+|(?<=[^\W\d_]{3})(?=\d+$)")


def is_remark(name: str) -> bool:
    """Whether a column is named for notes, a confidence or a mark of being correct."""
    return bool(_REMARK.search(plain_name(name)))


def may_hold_answers(name: str) -> bool:
    """Whether a column is named neither for a remark nor for a fact such as a date or a batch."""
    return not (is_remark(name) or _BOOKKEEPING.search(plain_name(name)))


def names_a_feature(name: str) -> bool:
    """Whether a column is named like a fact about the item, as `is_mobile` and `batch_no` are."""
    return not may_hold_answers(name) or bool(_FEATURE.match(plain_name(name)))


def may_name_a_summary(name: str) -> bool:
    """Whether a column such as `label` or `avg_fluency` could hold a vote or a mean."""
    return bool(_MAYBE_SUMMARY.search(plain_name(name)))


def answers_beside(name: str) -> set[str]:
    """The plain names that the answers of `annotator_1` could have, such as `label_1`."""
    ending = re.sub(_PERSONS_ROLE, "", plain_name(name)).strip("_")
    words = ("label", "answer", "annotation", "rating", "class", "choice", "response")
    return {f"{word}{gap}{ending}" for word in words for gap in ("", "_")}


def names_a_check(name: str) -> bool:
    """Whether it is a word for two answers being equal, such as `match`."""
    return bool(_CHECK.fullmatch(plain_name(name)))


def names_items(name: str) -> bool:
    """Whether the name says that each cell is an item's id, as `HITId` and `task` do."""
    return bool(_ITEM.search(plain_name(name)))


def names_texts(name: str) -> bool:
    """Whether the name says that each cell is what was labelled, as `review_text` does."""
    return bool(_TEXT.search(plain_name(name)))


def names_labelers(name: str) -> bool:
    """Whether the name says that each cell is a labeler, as `annotator` and `WorkerId` do."""
    return bool(_LABELERS.fullmatch(plain_name(name))) or names_models(name)


def names_people(name: str) -> bool:
    """Whether each cell is surely a person who labelled. A `human` may hold answers."""
    return bool(_PEOPLE.fullmatch(plain_name(name)))


def may_name_people(name: str) -> bool:
    """Whether each cell could be a person who labelled, as in `judge` and `participant`."""
    return any(pattern.fullmatch(plain_name(name)) for pattern in (_LABELERS, _SUBJECTS))


def may_name_subjects(name: str) -> bool:
    """Whether each cell could as well be who wrote the item, or whom it is about."""
    return bool(_SUBJECTS.fullmatch(plain_name(name)))


def names_models(name: str) -> bool:
    """Whether each cell could be a model's name."""
    return bool(_MODELS.fullmatch(plain_name(name)))


def names_a_person(name: str) -> bool:
    """Whether it is a name such as `rater2`, `r2` or `human`."""
    return bool(_ONE_PERSON.fullmatch(plain_name(name)))


def surely_names_a_person(name: str) -> bool:
    """Whether it is a name such as `rater2`. A file called `w2` may be a week's."""
    return bool(_NUMBERED_PERSON.fullmatch(plain_name(name)))


def names_a_model(name: str, labelers: Iterable[str] = ()) -> bool:
    """Whether it is evidently a model's name, or is formed like one of these labelers' names."""
    plain = plain_name(name)
    if not may_hold_answers(name) or _ABOUT_A_MODEL.search(plain):
        return False
    return may_be_a_model(name) or any(_formed_alike(plain, plain_name(one)) for one in labelers)


def names_a_labeler(name: str, labelers: Iterable[str] = ()) -> bool:
    """Whether it is a person's or a model's name, or is formed like these labelers' names."""
    return names_a_person(without_answer_ending(name)) or names_a_model(name, labelers)


def confidence_owner(name: str) -> str | None:
    """For `NAME_confidence` and the like, NAME, which is blank for a bare `confidence`."""
    found = _CONFIDENCE.fullmatch(plain_name(name))
    return (found[1] or "") if found else None


def probability_owner(name: str) -> str | None:
    """For `NAME_prob` and the like, NAME, which is blank for a bare `probability`."""
    found = _PROBABILITY.fullmatch(plain_name(name))
    return (found[1] or found[2] or "") if found else None


def names_a_probability(name: str) -> bool:
    """Whether it is a name such as `y_prob`, `y_score` or `p_spam`."""
    if _P_VALUE.search(plain_name(name)):
        return False
    return split_name(name).says_probability or probability_owner(name) is not None


def score_owner(name: str) -> str | None:
    """For `NAME_prob`, `NAME_score` and `NAME_logit`, NAME."""
    found = _SCORE.fullmatch(plain_name(name))
    return found[1] if found else None


def names_any_model(name: str) -> bool:
    """Whether it is a word such as `y` or `pred`, which stands for whichever model there is."""
    return bool(_ANY_MODEL.fullmatch(plain_name(name)))


def predictor(name: str) -> str | None:
    """For `pred_NAME` and the like, NAME, whose probabilities are in `proba_NAME`."""
    found = _PREDICTION_FIRST.fullmatch(plain_name(name))
    return found[1] if found else None


def is_output_of(name: str, model: str) -> bool:
    """Whether a column is named for this model, as `svm_pred`, `pred_svm` and `svm_prob` are."""
    owners = filter(None, (name, predictor(name), score_owner(name)))
    return without_answer_ending(model) in map(without_answer_ending, owners)


def names_a_target(name: str) -> bool:
    """Whether it is what a data set calls its ground truth, and a model may call its answers."""
    return bool(_TARGET.fullmatch(plain_name(name)))


def names_nothing(name: str) -> bool:
    """Whether it is what pandas calls a column that has no name, such as `0`."""
    return bool(_NAMELESS.fullmatch(plain_name(name)))


def without_answer_ending(name: str) -> str:
    """`bert_label` as `bert`, which is what `bert_confidence` calls it."""
    return _ANSWER_ENDING.sub("", plain_name(name))


def splits(name: str) -> Iterator[tuple[str, str]]:
    """Each way to part a name in two, and last the whole name beside a blank half."""
    if LEVELS in name:
        first, _, second = name.partition(LEVELS)
        yield first, second
        return
    for found in _SEPARATOR.finditer(name):
        if found.start() and found.end() < len(name):
            yield name[: found.start()].lstrip("(["), name[found.end() :].rstrip(")]")
    yield from [(name, ""), ("", name)]


def _formed_alike(name: str, other: str) -> bool:
    """Whether two names have one stem, as `run1` and `run2` or `svm_label` and `cnn_label` do."""
    first, other_first = _FIRST_WORD.match(name), _FIRST_WORD.match(other)
    if first and first[0] == (other_first[0] if other_first else other):
        return True
    return "_" in name and "_" in other and name.rpartition("_")[2] == other.rpartition("_")[2]
