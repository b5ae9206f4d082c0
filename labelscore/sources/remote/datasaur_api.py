"""Datasaur's GraphQL API, with OAuth client credentials."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, Generic, TypeVar

import msgspec
import pydantic
from msgspec import Struct

from labelscore.addresses import without_link_secrets
from labelscore.errors import InputError, OutageError, quote
from labelscore.sources.remote.http import RefusedError, Session
from labelscore.sources.remote.settings import RemoteSettings

T = TypeVar("T")

COMPLETE = "COMPLETE"

_PAGE_SIZE = 100
_TIME = pydantic.TypeAdapter(datetime)
_PASSING_CODES = ("INTERNAL_SERVER_ERROR", "TOO_MANY_REQUESTS")
_CREDENTIALS = "LABELSCORE_DATASAUR_CLIENT_ID and LABELSCORE_DATASAUR_CLIENT_SECRET"

_PROJECT = """query ($input: GetProjectInput!) {
  result: getProject(input: $input) { id status completedDate updatedDate }
}"""
_PROJECTS = """query ($input: GetProjectsPaginatedInput!) {
  result: getProjects(input: $input) {
    nodes { id status completedDate updatedDate }
    pageInfo { nextCursor }
  }
}"""


class Record(Struct, rename="camel"):
    pass


class Project(Record):
    id: str
    status: str
    completed_date: str | int | None = None
    updated_date: str | int | None = None

    @property
    def completed_at(self) -> datetime:
        """The API's dates are text, which may be ISO 8601 or milliseconds since 1970."""
        written = self.completed_date or self.updated_date
        try:
            time = _TIME.validate_python(written)
        except pydantic.ValidationError:
            raise InputError(
                f"Datasaur gives {quote(written)} as the time that {quote(self.id)} was completed."
            ) from None
        return time if time.tzinfo else time.replace(tzinfo=UTC)


class _PageInfo(Record):
    next_cursor: str | None = None


class _Page(Record):
    nodes: list[Project]
    page_info: _PageInfo


class _Token(Struct):
    access_token: str


class _Error(Struct):
    message: str = ""
    extensions: dict[str, Any] | None = None

    @property
    def is_expiry(self) -> bool:
        kind = (self.extensions or {}).get("type")
        return self.message == "Unauthorized" or kind == "AuthenticationError"


class _Data(Struct, Generic[T]):
    result: T | None = None


class _Reply(Struct, Generic[T]):
    data: _Data[T] | None = None
    errors: list[_Error] | None = None


class Api:
    """Datasaur's GraphQL API, with a token that is fetched when it is needed."""

    def __init__(self, session: Session, settings: RemoteSettings) -> None:
        if not settings.datasaur_client_id or not settings.datasaur_client_secret:
            raise InputError(f"To fetch from Datasaur, set {_CREDENTIALS}.")
        self.session = session
        self._url = settings.datasaur_url
        self._id = settings.datasaur_client_id.get_secret_value()
        self._secret = settings.datasaur_client_secret.get_secret_value()
        self._token = ""

    def project(self, project_id: str) -> Project:
        """Fetch one project's name and status."""
        return self.query(_PROJECT, Project, input={"projectId": project_id})

    def completed_projects(self, team_id: str) -> Iterator[Project]:
        """Fetch a team's completed projects, from every page."""
        wanted = {"filter": {"teamId": team_id, "statuses": [COMPLETE]}}
        place: dict[str, object] = {"page": {"skip": 0, "take": _PAGE_SIZE}}
        while True:
            page = self.query(_PROJECTS, _Page, input=wanted | place)
            yield from (project for project in page.nodes if project.status == COMPLETE)
            if not page.page_info.next_cursor:
                return
            place = {"cursor": page.page_info.next_cursor}

    def query(self, query: str, kind: type[T], **variables: object) -> T:
        """Run a query whose one field is named `result`. An expired token is replaced once."""
        for renew in (not self._token, True):
            if renew:
                self._sign_in()
            reply = self._post({"query": query, "variables": variables}, kind)
            if not any(error.is_expiry for error in reply.errors or ()):
                break
        else:
            raise InputError(f"Datasaur refuses the token that it gave. Check {_CREDENTIALS}.")
        if reply.errors:
            raise self._failure(reply.errors[0])
        if reply.data is None or reply.data.result is None:
            raise InputError("Datasaur has nothing under that id. Check it.")
        return reply.data.result

    def _sign_in(self) -> None:
        form = {
            "grant_type": "client_credentials",
            "client_id": self._id,
            "client_secret": self._secret,
        }
        try:
            token = self.session.json("POST", f"{self._url}/api/oauth/token", _Token, data=form)
        except RefusedError as error:
            raise InputError(f"{error} Check LABELSCORE_DATASAUR_URL, {_CREDENTIALS}.") from None
        self._token = token.access_token

    def _post(self, body: dict[str, object], kind: type[T]) -> _Reply[T]:
        url, headers = f"{self._url}/graphql", {"Authorization": f"Bearer {self._token}"}
        reply: type[_Reply[T]] = _Reply[kind]  # type: ignore[valid-type]
        try:
            return self.session.json("POST", url, reply, json=body, headers=headers)
        except RefusedError as error:
            if error.status == HTTPStatus.UNAUTHORIZED:
                return _Reply(errors=[_Error("Unauthorized")])
            if errors := _errors_in(error.body):
                return _Reply(errors=errors)
            raise InputError(f"{error} Check LABELSCORE_DATASAUR_URL.") from None

    def _failure(self, error: _Error) -> Exception:
        said = without_link_secrets(error.message)
        # GraphQL repeats the request's variables in such a message.
        if said.startswith("Variable "):
            return InputError(
                "Datasaur does not accept the request's values. Check the project's id and "
                "LABELSCORE_DATASAUR_TEAM_ID."
            )
        for secret in (self._token, self._secret, self._id):
            said = said.replace(secret, "...")
        if (error.extensions or {}).get("code") in _PASSING_CODES:
            return OutageError(f"Datasaur answered {quote(said)}. Try again later.")
        return InputError(
            f"Datasaur answered {quote(said)}. Check the id, and that the owner of the "
            "credentials may see it."
        )


def _errors_in(body: bytes) -> list[_Error] | None:
    try:
        return msgspec.json.decode(body, type=_Reply[Any]).errors
    except (ValueError, RecursionError):
        return None


@contextmanager
def connect(settings: RemoteSettings) -> Iterator[Api]:
    """Open the API for one fetch, within its time limit."""
    with Session(settings) as session:
        yield Api(session, settings)
