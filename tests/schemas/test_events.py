import json
from datetime import UTC, datetime

import pytest

from labelscore.errors import InputError
from labelscore.models.options import Options
from schemas.events import AgentFinished, ProjectCompleted, parse_event

EVENT = {"type": "project.completed", "project_id": "p", "source": "p.json"}


def parsed(**changed):
    return parse_event(json.dumps(EVENT | changed).encode())


@pytest.mark.parametrize(
    "event",
    [
        ProjectCompleted(
            project_id="p", source="a", predictions={"m": "b"}, options=Options(trim=True)
        ),
        AgentFinished(id="e", project_id="p", labeler="m", occurred_at=datetime.now(UTC)),
    ],
)
def test_an_event_survives_the_queue(event):
    assert parse_event(event.to_bytes()) == event


def test_events_are_read_as_producers_write_them():
    assert parsed(project_id=12, id=7) == parsed(project_id="12", id="7")
    assert parsed(options=None, predictions=None, team="ours") == parsed()
    assert parse_event(b"\xef\xbb\xbf" + json.dumps(EVENT).encode()) == parsed()
    times = ["2026-01-01T12:00:00+02:00", "2026-01-01T10:00:00", 1767261600]
    assert {parsed(occurred_at=time).occurred_at for time in times} == {
        datetime(2026, 1, 1, 10, tzinfo=UTC)
    }


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"type": None}, 'no "type"'),
        ({"type": "project.complete"}, "Did you mean 'project.completed'"),
        ({"source": None}, "'source' is missing"),
        ({"source": "a\0"}, "holds the character"),
        ({"project_id": " "}, "blank"),
        ({"project_id": ".."}, "cannot be part of a URL"),
        ({"project_id": "p" * 256}, "at most 255"),
        ({"prediction": {"m": "m.json"}}, "did you mean 'predictions'"),
        ({"match": "overlap"}, 'move it into "options"'),
        ({"options": {"mach": "overlap"}}, "options.mach"),
        ({"occurred_at": "0001-01-01T00:00:00+02:00"}, "out of range"),
    ],
)
def test_an_invalid_event_is_told_what_to_change(changed, message):
    with pytest.raises(InputError, match=message):
        parsed(**changed)
