"""Names stay text in the requests that Apprise makes for each chat, under its default address."""

import json
import re
from datetime import UTC, datetime
from urllib.parse import parse_qsl

import pytest
import requests
from apprise import URLBase
from markdown_it import MarkdownIt

from labelscore.models.findings import Gate
from schemas.events import EvaluationCompleted, EvaluationFailed, MainScore, Placing
from schemas.settings import Settings
from worker.queue.announcements.inert import inert
from worker.queue.announcements.message import with_link
from worker.queue.announcements.receivers import configured_receivers

MARKDOWN = MarkdownIt().enable(["strikethrough", "table"])
CHATS = [
    f"discord://{'1' * 18}/{'t' * 64}",
    f"discord://{'1' * 18}/{'t' * 64}?format=markdown",
    "gchat://workspace/key/token",
    "mmost://chat.invalid/token",
    "rocket://id/token@chat.invalid",
    "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
    "tgram://123456789:abcdefg_hijklmnop/12345",
    f"wxteams://{'t' * 80}",
    "workflows://teams.invalid/workflow/signature",
    f"zulip://bot@organisation/{'t' * 32}",
]
# Each name has the word "bait", and is given with the part of it that some chat would act on.
ACTIVE = {
    "[bait](http://b.example)": "](",
    "![bait](//b.example)": "](",
    "<http://b.example|bait>": "://b",
    "bait www.b.example": "www.",
    "bait b.example/path": "b.example",
    "bait 192.0.2.1/path": "192.0.2.1",
    "www.b.example@bait.example": "www.",
    "<a href='x'>bait</a>": "<a ",
    "<at>bait</at>": "<at>",
    "<!channel> bait": "<!",
    "<@123> bait": "@123",
    "bait@everyone.example": "@everyone",
    "@**bait**": "@*",
    "@bait": "@bait",
    "&#64;bait &commat;": "&#64",
    "#bait ~town-square": "#bait",
    "*bait* ~~a~~ ||b|| `c` $$d$$": "*bait*",
    "_bait_ a__b__c": "_bait",
    ":bait:": ":bait:",
    "/bait": "/bait",
    "> bait": "> bait",
    "- bait": ". - bait",
    "12. bait": ". 12. bait",
    "bait\nGate passed.": "\nGate passed",
}


@pytest.fixture
def texts_sent(url, monkeypatch):
    """Gives every text in the requests for an announcement. None of them leaves the process."""
    bodies = []

    def record(_session, request, **_):
        bodies.append(request.body)
        answer = requests.Response()
        answer.status_code, answer._content = 200, b"ok"
        return answer

    monkeypatch.setattr(requests.Session, "send", record)
    monkeypatch.setattr(URLBase, "throttle", lambda *_, **__: None)
    [receiver] = configured_receivers(Settings(notify_urls=url))

    def send(announcement):
        bodies.clear()
        receiver.send(announcement)
        [body] = bodies
        return list(texts_in(json.loads(body) if body.startswith("{") else dict(parse_qsl(body))))

    return send


def texts_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)


def result_naming(name):
    """A result with this name in each place that a user's text can take."""
    return EvaluationCompleted.model_construct(
        **dict(failure_naming(name)) | {"type": "evaluation.completed"},
        run_id=1,
        project_name=name,
        scores=None,
        main_score=MainScore(metric="mae", value=0.5, total=4, question=name),
        ranking=[Placing(id=name, name=name, rank=1, score=0.5)],
        gate=Gate.model_construct(passed=False, summary=f"Gate failed for '{name}'."),
    )


def failure_naming(name):
    return EvaluationFailed(
        id="1",
        occurred_at=datetime.now(UTC),
        event_id=None,
        project_id=name,
        job_id=1,
        kind="bad_input",
        error="The labels could not be read.",
    )


def elements(texts):
    """The tags that Markdown makes of the texts."""
    return [re.findall(r"<(\w+)", MARKDOWN.render(text)) for text in texts]


@pytest.mark.parametrize("naming", [result_naming, failure_naming])
@pytest.mark.parametrize("url", CHATS, ids=lambda url: url.partition(":")[0])
def test_no_name_makes_a_link_a_mention_or_markup(naming, texts_sent):
    plain = texts_sent(naming("bait"))
    assert any("bait" in text for text in plain)

    for name, active in ACTIVE.items():
        texts = texts_sent(naming(name))

        assert elements(texts) == elements(plain), name
        assert "".join(texts).count("bait") == "".join(plain).count("bait"), name
        assert "".join(texts).count(active) == "".join(plain).count(active), name


@pytest.mark.parametrize(
    "name",
    [
        "ann_lee+qa@mail.example.org",
        "Gate failed for 'ann@example.org', 'bo@example.org'.",
        "meta-llama/Llama-3.1-8B (zero_shot), v2.0.1",
        "Q&A: Zoë O'Neil's 50% sample?",
        "山田 太郎",
    ],
)
def test_an_ordinary_name_is_left_as_it_is(name):
    assert inert(name) == name


def test_a_projects_id_cannot_break_its_link():
    linked = with_link(result_naming("_a_ ~b~ [c](d)"), "https://scores.example")

    assert re.fullmatch(r"https://scores\.example/projects/[a-zA-Z0-9%]+\?run=1", linked.url)
