"""The demo's projects, and the events that send them.

A language model wrote their texts and the reviewer's labels. No labeler in them is a real person
or model: each one's labels are the reviewer's, with mistakes drawn by a seeded generator.
"""

import json
from typing import Any

from schemas.events import AgentFinished, Event, ProjectCompleted
from worker.samples import news, reviews, tickets

TICKETS = "tickets.json"
TICKETS_AGENT = "tickets-agent.json"
NEWS = "news.json"
REVIEWS = "reviews.json"
SENTIMENT = "sentiment.csv"
UNREVIEWED = "unreviewed.csv"
FILLED_SAMPLE = "filled-sample.csv"

# The agent reports before its project is completed, so its job has to wait.
EVENTS: list[Event] = [
    AgentFinished(
        id="demo-1", project_id="tickets", labeler=tickets.AGENT, predictions=TICKETS_AGENT
    ),
    ProjectCompleted(id="demo-2", project_id="tickets", source=TICKETS),
    ProjectCompleted(id="demo-3", project_id="news", source=NEWS),
    ProjectCompleted(id="demo-4", project_id="reviews", source=REVIEWS),
]


def files() -> dict[str, bytes]:
    """The content of each sample file, by its name."""
    unreviewed, filled_sample = reviews.unreviewed_tables()
    return {
        TICKETS: _as_json(tickets.project()),
        TICKETS_AGENT: _as_json(tickets.agent_predictions()),
        NEWS: _as_json(news.project()),
        REVIEWS: _as_json(reviews.project()),
        SENTIMENT: reviews.sentiment_table().encode(),
        UNREVIEWED: unreviewed.encode(),
        FILLED_SAMPLE: filled_sample.encode(),
    }


def _as_json(value: dict[str, Any]) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n"
