"""`label-studio://PROJECT_ID`: a project's tasks and labeling configuration, through the API."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import Raw, Struct

from labelscore import limits
from labelscore.errors import InputError, OutageError, quote
from labelscore.labels.names import Names
from labelscore.sources.label_studio.records import Export, User
from labelscore.sources.remote.http import RefusedError, Session
from labelscore.sources.remote.settings import RemoteSettings

T = TypeVar("T")

_PAGE_SIZE = 200
# A request that is turned away this often in a row fails the fetch.
_RATE_LIMITS_IN_A_ROW = 10
_CHANGED = "Tasks were added or deleted in Label Studio while they were fetched. Try again."


class Progress(NamedTuple):
    """How far one person is with a project."""

    user_number: int
    # How many the person has annotated or skipped.
    tasks: int


class _Access(Struct):
    access: str


class _Project(Struct):
    label_config: str | None
    title: str | None = None


class _Page(Struct):
    total: int
    tasks: list[Raw]


def download(project_id: str, folder: Path, settings: RemoteSettings) -> Path:
    """Save the project as an export. Unlike the export endpoint, this gives whole predictions."""
    most = min(settings.download_bytes, limits.WHOLE_FILE_BYTES)
    with _connect(project_id, settings) as api:
        project = api.get(f"projects/{project_id}/", _Project)
        export = Export(
            label_config=project.label_config,
            title=project.title,
            users=_users(api),
            tasks=list(_within(most, _tasks(api, project_id))),
        )
    path = folder / f"label-studio-{project_id}.json"
    path.write_bytes(msgspec.json.encode(export))
    return path


def review_progress(project_id: str, reviewer: str, settings: RemoteSettings) -> Progress:
    """Ask how far the reviewer is. They are given by address, user number or name."""
    with _connect(project_id, settings) as api:
        number = int(reviewer) if reviewer.isdecimal() else _user_number(api, reviewer)
        theirs = {
            "filter": "filter:tasks:annotators",
            "operator": "contains",
            "type": "List",
            "value": number,
        }
        filters = {"conjunction": "and", "items": [theirs]}
        query = json.dumps({"filters": filters})
        page = api.get("tasks/", _Page, project=project_id, query=query, page_size=1)
    return Progress(number, page.total)


class _Api:
    def __init__(self, session: Session, url: str, token: str) -> None:
        self._session = session
        self._url = f"{url}/api"
        self._token = token
        # A personal access token is a JWT, and only buys short-lived tokens to send.
        self._is_personal = token.count(".") == 2
        self._authorization = None if self._is_personal else f"Token {token}"

    def get(self, path: str, kind: type[T], **params: object) -> T:
        """Ask, and sit out a rate limit, so that the pages fetched before it are not lost."""
        return self._session.retry(lambda: self._get(path, kind, params), _RATE_LIMITS_IN_A_ROW)

    def _get(self, path: str, kind: type[T], params: dict[str, object]) -> T:
        def send() -> T:
            headers = {"Authorization": self._authorization or self._refresh()}
            url = f"{self._url}/{path}"
            return self._session.json("GET", url, kind, headers=headers, params=params)

        may_have_expired = self._is_personal and self._authorization is not None
        try:
            return send()
        except RefusedError as error:
            if error.status != HTTPStatus.UNAUTHORIZED or not may_have_expired:
                raise
        self._authorization = None
        return send()

    def _refresh(self) -> str:
        url = f"{self._url}/token/refresh/"
        reply = self._session.json("POST", url, _Access, json={"refresh": self._token})
        self._authorization = f"Bearer {reply.access}"
        return self._authorization


@contextmanager
def _connect(project_id: str, settings: RemoteSettings) -> Iterator[_Api]:
    url, token = settings.label_studio_url, settings.label_studio_token
    if not url or not token:
        raise InputError(
            "To fetch from Label Studio, set LABELSCORE_LABEL_STUDIO_URL and "
            "LABELSCORE_LABEL_STUDIO_TOKEN."
        )
    if not project_id.isdecimal():
        raise InputError(
            f"{quote(project_id)} is not a Label Studio project id. Give the number that follows "
            "/projects/ in the project's address."
        )
    with Session(settings) as session:
        try:
            yield _Api(session, url, token.get_secret_value())
        except RefusedError as error:
            raise InputError(f"{error} {_advice(error, project_id)}") from None


def _user_number(api: _Api, typed: str) -> int:
    users = [user for user in _users(api) if user.id is not None]
    numbers = [str(user.id) for user in users]
    people = Names("reviewer", numbers, (one.email for one in users), (one.name for one in users))
    return int(numbers[people.require(typed)])


def _users(api: _Api) -> list[User]:
    """Fetch the users. If the token's owner may not list them, people go by their numbers."""
    try:
        return api.get("users/", list[User])
    except RefusedError as error:
        if error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            return []
        raise


def _tasks(api: _Api, project_id: str) -> Iterator[Raw]:
    """Fetch every task. If the total changes between pages, one may have been missed."""
    fetched, total = 0, None
    for number in count(1):
        try:
            page = api.get(
                "tasks/",
                _Page,
                project=project_id,
                fields="all",
                # Resolved, links to cloud storage would be presigned.
                resolve_uri=False,
                page=number,
                page_size=_PAGE_SIZE,
            )
        except RefusedError as error:
            if fetched and error.status == HTTPStatus.NOT_FOUND:
                raise OutageError(_CHANGED) from None
            raise
        if total not in (None, page.total) or (page.total and not page.tasks):
            raise OutageError(_CHANGED)
        yield from page.tasks
        # The server may allow fewer on a page than were asked for.
        fetched, total = fetched + len(page.tasks), page.total
        if fetched >= total:
            return


def _within(most: int, tasks: Iterator[Raw]) -> Iterator[Raw]:
    size = 0
    for task in tasks:
        if (size := size + len(task)) > most:
            raise InputError(
                f"The project's tasks are larger than the limit of {most:,} bytes. "
                "Export them in parts, and score each file."
            )
        yield task


def _advice(error: RefusedError, project_id: str) -> str:
    if error.status == HTTPStatus.UNAUTHORIZED and b"legacy" in error.body.lower():
        return (
            "This organisation has legacy tokens switched off. Put a personal access token in "
            "LABELSCORE_LABEL_STUDIO_TOKEN."
        )
    if error.status == HTTPStatus.UNAUTHORIZED:
        return "Check LABELSCORE_LABEL_STUDIO_TOKEN; it may have expired or been revoked."
    return (
        f"Check LABELSCORE_LABEL_STUDIO_URL, and that project {project_id} is there and the "
        "token's owner may see it."
    )
