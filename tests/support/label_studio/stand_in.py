"""A local server that answers as Label Studio did when `recorded/` was made."""

import json
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl

from tests.support.http_server import Reply, serve

RECORDED = Path(__file__).parent / "recorded"

LEGACY_TOKEN = "0123456789abcdef0123456789abcdef01234567"
PERSONAL_TOKEN = "personal.refresh.token"

_LARGEST_PAGE = 4


def recorded(name):
    return json.loads((RECORDED / f"{name}.json").read_text())


class StandIn:
    def __init__(self):
        self.tasks = recorded("tasks")
        self.legacy_tokens = True
        # How many requests an access token is good for.
        self.token_life = 100
        # Called with each request first. If it gives a reply, that is sent.
        self.intercept = lambda request: None
        self._uses_left = {}

    def answer(self, request):
        if reply := self.intercept(request):
            return reply
        if request.path == "/api/token/refresh/":
            return self._refresh(request)
        if refusal := self._refusal(request.headers.get("Authorization", "")):
            return Reply({"detail": refusal}, 401)
        query = dict(parse_qsl(request.query))
        if request.path == "/api/tasks/" and query["project"] == "1":
            return self._page(query)
        if name := {"/api/projects/1/": "project", "/api/users/": "users"}.get(request.path):
            return Reply(recorded(name))
        return Reply({"detail": "Not found."}, 404)

    def _refresh(self, request):
        if json.loads(request.body) != {"refresh": PERSONAL_TOKEN}:
            return Reply({"detail": "Token is invalid"}, 401)
        access = f"access.number.{len(self._uses_left)}"
        self._uses_left[f"Bearer {access}"] = self.token_life
        return Reply({"access": access})

    def _refusal(self, authorization):
        if authorization == f"Token {LEGACY_TOKEN}":
            return not self.legacy_tokens and "legacy token authentication has been disabled"
        self._uses_left[authorization] = self._uses_left.get(authorization, 0) - 1
        return self._uses_left[authorization] < 0 and "Invalid token."

    def _page(self, query):
        tasks = self.tasks
        if "query" in query:
            (condition,) = json.loads(query["query"])["filters"]["items"]
            tasks = [task for task in tasks if condition["value"] in task["annotators"]]
        if query.get("fields") != "all":
            tasks = [{key: task[key] for key in ("id", "data", "updated_at")} for task in tasks]
        size = min(int(query["page_size"]), _LARGEST_PAGE)
        first = (int(query.get("page", 1)) - 1) * size
        if first and first >= len(tasks):
            return Reply({"detail": "Invalid page."}, 404)
        return Reply({"total": len(tasks), "tasks": tasks[first : first + size]})


@contextmanager
def standing_in(monkeypatch):
    """A stand-in that the settings point to, with its `requests` so far."""
    stand_in = StandIn()
    with serve(stand_in.answer) as server:
        stand_in.requests = server.requests
        monkeypatch.setenv("LABELSCORE_LABEL_STUDIO_URL", server.url)
        monkeypatch.setenv("LABELSCORE_LABEL_STUDIO_TOKEN", PERSONAL_TOKEN)
        yield stand_in
