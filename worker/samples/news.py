"""A span project: business briefs about invented companies, marked up by three models.

news.txt has a document a line: id | text. `[ORG Quillon]` is a span of the reviewer's, and in
`[ORG Quillon~PRODUCT]` the text tempts a model to choose PRODUCT.
"""

import re
from importlib.resources import files
from random import Random
from typing import Any, NamedTuple

_LABEL_SETS = {
    "entities": ["ORG", "LOC", "PRODUCT", "EVENT"],
    "figures": ["MONEY", "PERCENT", "DATE", "QUANTITY"],
}
_LABEL_SET_OF = {label: id_ for id_, labels in _LABEL_SETS.items() for label in labels}
# What each class is mistaken for when nothing in the text is to blame.
_NEIGHBOUR = {
    "ORG": "PRODUCT",
    "LOC": "ORG",
    "PRODUCT": "ORG",
    "EVENT": "ORG",
    "MONEY": "QUANTITY",
    "PERCENT": "QUANTITY",
    "DATE": "QUANTITY",
    "QUANTITY": "MONEY",
}
_MARKED = re.compile(r"\[([A-Z]+) ([^]~]+)(?:~([A-Z]+))?]")
# Words that look like a span and are none.
_DECOYS = {
    "ORG": re.compile(r"\b(?:[Tt]he|Their) (?:company|airline|grocer|insurer|union|line)\b"),
    "DATE": re.compile(r"\b(?:a year|a month|daily|opening day|A night|per megawatt hour)\b"),
    "QUANTITY": re.compile(r"\b(?:a pair|a litre|a kilo|a pound|one lot)\b"),
    "PRODUCT": re.compile(r"\b(?:Olive oil|e-reader|e-bike|broadband|copper)\b"),
}


class _Model(NamedTuple):
    """How often it makes each kind of mistake."""

    missed: float
    tempted: float
    confused: float
    boundary: float
    spurious: float
    # Classes of which it misses most.
    weak: tuple[str, ...] = ()


_MODELS = {
    "large-model": _Model(missed=0.02, tempted=0.25, confused=0.01, boundary=0.06, spurious=0.25),
    "small-model": _Model(missed=0.07, tempted=0.6, confused=0.05, boundary=0.15, spurious=0.5),
    "gazetteer": _Model(0.15, 0.9, 0, boundary=0.08, spurious=0.05, weak=("PRODUCT", "EVENT")),
}
_MISSED_IF_WEAK = 0.7


class _Span(NamedTuple):
    start: int
    end: int
    label: str
    lure: str | None = None


def project() -> dict[str, Any]:
    """Build the project in the native format."""
    lines = (files("worker.samples") / "news.txt").read_text("utf-8").splitlines()
    return {
        "id": "news",
        "name": "Business briefs (generated)",
        "label_sets": [
            {"id": id_, "name": id_.title(), "classes": labels}
            for id_, labels in _LABEL_SETS.items()
        ],
        "documents": [_document(*line.split(" | ")) for line in lines],
    }


def _document(id_: str, marked: str) -> dict[str, Any]:
    text = _MARKED.sub(r"\2", marked)
    truth = []
    for found in _MARKED.finditer(marked):
        start = len(_MARKED.sub(r"\2", marked[: found.start()]))
        truth.append(_Span(start, start + len(found[2]), found[1], found[3]))
    labelers = {
        name: _version(_predict(model, text, truth, Random(f"{name} {id_}")))
        for name, model in _MODELS.items()
    }
    return {"id": id_, "text": text, "reviewer": _version(truth), "labelers": labelers}


def _version(spans: list[_Span]) -> dict[str, Any]:
    return {
        "spans": {
            id_: sorted([*span[:3]] for span in spans if _LABEL_SET_OF[span.label] == id_)
            for id_ in _LABEL_SETS
        }
    }


def _predict(model: _Model, text: str, truth: list[_Span], random: Random) -> list[_Span]:
    spans = []
    for start, end, label, lure in truth:
        if random.random() < (_MISSED_IF_WEAK if label in model.weak else model.missed):
            continue
        if lure and random.random() < model.tempted:
            label = lure
        elif random.random() < model.confused:
            label = _NEIGHBOUR[label]
        if random.random() < model.boundary:
            start, end = _off_by_a_word(text, start, end)
        spans.append(_Span(start, end, label))
    return spans + [
        _Span(*found.span(), label)
        for label, decoy in _DECOYS.items()
        for found in decoy.finditer(text)
        if random.random() < model.spurious
    ]


def _off_by_a_word(text: str, start: int, end: int) -> tuple[int, int]:
    """Take in a short word before the span, such as `the` or `in`, or else drop its last word."""
    if before := re.search(r"\b[a-z]{1,4} $", text[:start]):
        return before.start(), end
    last_space = text.rfind(" ", start, end)
    return start, end if last_space < 0 else last_space
