"""Whether a labeler's name says that it is a model."""

import re

_PREDICTION = re.compile(r"(^|[\W_])pred(s|icted|ictions?)?($|[\W_])", re.IGNORECASE)
_MODEL = re.compile(
    r"(?<![a-z])(model|llm|classifier|clf|baseline|(chat)?gpt|gemini|llama|mistral|mixtral|qwen"
    r"|deepseek|grok|sonnet|opus|haiku)(?![a-z])",
    re.IGNORECASE,
)
# People have these names too.
_MODEL_OR_PERSON = re.compile(r"(?<![a-z])([a-z]*berta?|claude|gemma)(?![a-z])", re.IGNORECASE)


def is_prediction(name: str) -> bool:
    """Whether it has a word such as `pred` or `prediction`."""
    return bool(_PREDICTION.search(name))


def may_be_a_model(name: str) -> bool:
    """Whether a model could be called so, as `gpt-4o` and `roberta` are."""
    return is_prediction(name) or bool(_MODEL.search(name) or _MODEL_OR_PERSON.search(name))


def is_surely_a_model(name: str) -> bool:
    """Whether no person would be called so: `claude-3` is a model, and `Claude` may not be."""
    has_version = bool(_MODEL_OR_PERSON.search(name) and re.search(r"[-_ ]v?\d", name))
    return "@" not in name and (has_version or is_prediction(name) or bool(_MODEL.search(name)))
