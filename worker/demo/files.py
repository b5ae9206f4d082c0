"""The demo's projects as files in the native format."""

import json
from pathlib import Path
from typing import Any

from labelscore.errors import InputError, quote
from worker.demo import news, tickets

TICKETS = "tickets.json"
TICKETS_AGENT = "tickets-agent.json"
NEWS = "news.json"


def save(folder: Path) -> None:
    """A file that is already there with other content is the user's, and stops the saving."""
    contents = {
        folder / TICKETS: _as_json(tickets.project()),
        folder / TICKETS_AGENT: _as_json(tickets.agent_predictions()),
        folder / NEWS: _as_json(news.project()),
    }
    try:
        for path, content in contents.items():
            if path.exists() and path.read_bytes() != content:
                raise InputError(f"{quote(str(path))} already exists. Name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            path.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"Cannot save into {quote(str(folder))}: {error.strerror}. Name another folder."
        ) from None


def _as_json(value: dict[str, Any]) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n"
