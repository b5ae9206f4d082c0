"""Whether a labeler's name says that it is a model, the ground truth or a vote."""

import re

from labelscore.models.fields import plain_name

_PREDICTION = re.compile(r"(^|[\W_])pred(s|icted|ictions?)?($|[\W_])", re.IGNORECASE)
_MODEL = re.compile(
    r"(?<![a-z])(model|llm|classifier|clf|baseline|(chat)?gpt|gemini|llama|mistral|mixtral|qwen"
    r"|deepseek|grok|sonnet|opus|haiku|nemotron|olmo|smollm|openai|anthropic|o\d[-_ ](mini|pro)"
    r"|(distil|de|modern|bio|sci|camem|xlm)(ro)?berta?|flan|t5|xlnet|setfit|gliner|spacy|fasttext"
    r"|xgb(oost)?|lightgbm|catboost|svm|logreg|random[-_ ]?forest|naive[-_ ]?bayes|lstm|cnn|crf"
    r"|resnet|yolo(v\d)?|zero[-_ ]?shot|few[-_ ]?shot|fine[-_ ]?tuned|instruct|prompt)(?![a-z])",
    re.IGNORECASE,
)
# People have these names too.
_MODEL_OR_PERSON = re.compile(
    r"(?<![a-z])([a-z]*berta?|claude|gemma|phi|bart|kimi|falcon|electra|flair)(?![a-z])",
    re.IGNORECASE,
)
_VERSION_OR_SIZE = re.compile(r"[-_ ](v?\d|(base|large|small|mini|tiny)(?![a-z]))", re.IGNORECASE)
# A person would write these with a capital and no more.
_AS_MODELS_ARE_WRITTEN = {"bert", "BERT", "roberta", "RoBERTa", "claude", "gemma"}
_TRUTH = re.compile(
    r"(y_|input\.)?(reviewer|gold|true|truth|ground_?truth)(_(label|answer|class|standard)s?)?"
    r"|(label|answer)_(gold|true)"
)
# Most of these words need the whole name, since `maria_final` and `gold_fish` may be people's.
_SUMMARY = re.compile(
    r"(.+_)?(majority|consensus)(_.+)?|((label|rating|score)_)?"
    r"(final|gold|adjudicat(ed|ion)|aggregated?|resolved|agreed|average|avg|mean|median)"
    r"(_(vote|label|answer|annotation|code|class|rating|score|decision)s?)?"
)


def names_a_summary(name: str) -> bool:
    """Whether it names what the labelers' answers came to, as `majority` and `mean` do."""
    return bool(_SUMMARY.fullmatch(plain_name(name))) and not may_be_a_model(name)


def names_a_ruling(name: str) -> bool:
    """Whether it names answers that somebody settled, as `final_label` does and `mean` does not."""
    return names_a_summary(name) and bool(re.search("final|adjudicat|resolved", plain_name(name)))


def names_truth(name: str) -> bool:
    """Whether it is a usual name of the ground truth, such as `gold` or `y_true`."""
    return bool(_TRUTH.fullmatch(plain_name(name)))


def is_prediction(name: str) -> bool:
    """Whether it has a word such as `pred` or `prediction`."""
    return bool(_PREDICTION.search(name))


def may_be_a_model(name: str) -> bool:
    """Whether a model could be called so, as `gpt-4o` and `Roberta` are."""
    return is_prediction(name) or bool(_MODEL.search(name) or _MODEL_OR_PERSON.search(name))


def is_surely_a_model(name: str) -> bool:
    """Whether no person would be called so: `claude-3` is a model, and `Claude` may not be."""
    if "@" in name:
        return False
    has_version = bool(_MODEL_OR_PERSON.search(name) and _VERSION_OR_SIZE.search(name))
    is_named = name in _AS_MODELS_ARE_WRITTEN or is_prediction(name) or bool(_MODEL.search(name))
    return has_version or is_named
