"""A row project: an outdoor shop's support tickets, sorted by four models.

tickets.txt has a document after each `#`, then a row a line: team | topic | tone | urgent | text.
`-` is the empty answer. In `a~b` the reviewer chose a, and the text tempts a model to choose b.
In `a!b` the reviewer slipped, and b is right.
"""

import re
from collections.abc import Iterator
from importlib.resources import files
from random import Random
from typing import Any, NamedTuple

AGENT = "triage-agent"

_TOPICS = {
    "Billing": {"refund": "Refund", "wrong-charge": "Wrong charge", "billing-other": "Other"},
    "Shipping": {"late": "Late", "damaged": "Damaged", "shipping-other": "Other"},
    "Account": {"sign-in": "Sign-in", "privacy": "Privacy"},
    "Product": {"sizing": "Sizing", "fault": "Fault"},
}
_TEAMS = {"finance": "Finance", "warehouse": "Warehouse", "tech": "Tech", "care": "Product care"}
_SCORED = ("team", "topic", "tone", "urgent")
_FALLBACKS = {"team": "-", "topic": "shipping-other", "tone": "calm", "urgent": "no"}
# What each answer is mistaken for when nothing in the text is to blame.
_NEIGHBOURS = {
    "-": ["care", "warehouse"],
    "finance": ["care"],
    "warehouse": ["care", "finance"],
    "tech": ["care", "finance"],
    "care": ["warehouse", "tech"],
    "refund": ["wrong-charge", "billing-other"],
    "wrong-charge": ["refund", "billing-other"],
    "billing-other": ["wrong-charge", "shipping-other"],
    "late": ["shipping-other"],
    "damaged": ["fault"],
    "shipping-other": ["late", "billing-other"],
    "sign-in": ["privacy"],
    "privacy": ["sign-in"],
    "sizing": ["fault"],
    "fault": ["damaged"],
    "calm": ["annoyed"],
    "annoyed": ["calm", "angry"],
    "angry": ["annoyed"],
    "yes": ["no"],
    "no": ["yes"],
}
_ANSWERS = {"-": None, "yes": True, "no": False}


class _Model(NamedTuple):
    """How often it takes a tempting answer, a neighbouring one, and its fallback."""

    tempted: float
    confused: float
    stumped: float = 0


_MODELS = {
    "large-model": _Model(tempted=0.3, confused=0.02),
    "small-model": _Model(tempted=0.65, confused=0.11),
    "keyword-rules": _Model(tempted=0.9, confused=0.12, stumped=0.3),
    AGENT: _Model(tempted=0.3, confused=0.02),
}


def project() -> dict[str, Any]:
    """The project in the native format, without the agent."""
    documents = [
        {
            "id": document,
            "rows": [row[-1] for row in rows],
            "reviewer": {"answers": _reviewed(rows)},
            "labelers": {
                name: {"answers": _predicted(name, document, rows)}
                for name in _MODELS
                if name != AGENT
            },
        }
        for document, rows in _documents()
    ]
    name = "Support tickets (generated)"
    return {"id": "tickets", "name": name, "questions": _questions(), "documents": documents}


def agent_predictions() -> dict[str, Any]:
    """The agent's answers, as a native predictions file."""
    documents = [{"id": id_, "answers": _predicted(AGENT, id_, rows)} for id_, rows in _documents()]
    return {"documents": documents}


def _questions() -> list[dict[str, Any]]:
    teams = [{"id": id_, "name": name} for id_, name in _TEAMS.items()]
    topics = []
    for parent, children in _TOPICS.items():
        topics.append({"id": parent.lower(), "name": parent})
        topics += [{"id": k, "name": v, "parent": parent.lower()} for k, v in children.items()]
    tones = ["calm", "annoyed", "angry"]
    return [
        {"id": "team", "name": "Team", "type": "dropdown", "options": teams},
        {"id": "topic", "name": "Topic", "type": "hierarchical_dropdown", "options": topics},
        {"id": "tone", "name": "Tone", "type": "single_choice", "options": tones, "required": True},
        {"id": "urgent", "name": "Urgent", "type": "true_false"},
        {"id": "reply", "name": "Reply", "type": "text"},
    ]


def _documents() -> Iterator[tuple[str, list[list[str]]]]:
    for section in (files("worker.samples") / "tickets.txt").read_text("utf-8").split("# ")[1:]:
        document, *lines = section.splitlines()
        yield document, [line.split(" | ") for line in lines]


def _reviewed(rows: list[list[str]]) -> dict[str, list[object]]:
    return {
        question: [_as_answer(re.split("[~!]", row[column])[0]) for row in rows]
        for column, question in enumerate(_SCORED)
    }


def _predicted(name: str, document: str, rows: list[list[str]]) -> dict[str, list[object]]:
    random = Random(f"{name} {document}")
    return {
        question: [
            _as_answer(_choose(_MODELS[name], question, row[column], random)) for row in rows
        ]
        for column, question in enumerate(_SCORED)
    }


def _choose(model: _Model, question: str, cell: str, random: Random) -> str:
    right, _, lure = cell.rpartition("!")[2].partition("~")
    if random.random() < model.stumped:
        return _FALLBACKS[question]
    if lure and random.random() < model.tempted:
        return lure
    if random.random() < model.confused:
        return random.choice(_NEIGHBOURS[right])
    return right


def _as_answer(word: str) -> object:
    return _ANSWERS.get(word, word)
