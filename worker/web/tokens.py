"""The server's tokens, and the browsers' sessions that stand in for them."""

import hashlib
import hmac
from contextlib import suppress

from itsdangerous import BadSignature, Signer
from pydantic import SecretStr
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
from tasks.store.sessions import Sessions
from worker.web.access import Access

COOKIE = "labelscore_session"
SESSION_SECONDS = 12 * 60 * 60


class _Token:
    def __init__(self, secret: str, access: Access) -> None:
        self.access = access
        # A secret that is read from a file often ends in a newline, which no header can hold.
        self._secret = secret.strip().encode()
        # A cookie's signature tells which token opened its session, and a new token voids it.
        self.signer = Signer(
            self._secret, salt=COOKIE, key_derivation="hmac", digest_method=hashlib.sha256
        )

    def matches(self, offered: bytes) -> bool:
        return hmac.compare_digest(offered.strip(), self._secret)


class Tokens:
    """LABELSCORE_API_TOKEN allows everything, and LABELSCORE_READ_TOKEN only reading."""

    def __init__(self, settings: Settings, sessions: Sessions) -> None:
        if settings.api_token and not settings.api_token.get_secret_value().strip():
            raise InputError("The setting LABELSCORE_API_TOKEN is blank. Set it, or unset it.")
        secrets: dict[Access, SecretStr | None] = {
            "write": settings.api_token,
            "read": settings.read_token,
        }
        self._tokens = [
            _Token(secret.get_secret_value(), access)
            for access, secret in secrets.items()
            if secret
        ]
        self._sessions = sessions

    @property
    def are_required(self) -> bool:
        """Whether any token is set. With none, only this machine is served."""
        return bool(self._tokens)

    async def access_for(self, request: Request) -> Access | None:
        """Return the access level of the request's bearer token, or else of its session."""
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and (token := self._matching(offered.encode("latin-1"))):
            return token.access
        if (session := self._session_of(request)) is None:
            return None
        token, secret = session
        try:
            return token.access if await run_in_threadpool(self._sessions.is_open, secret) else None
        except OutageError:
            # Whoever asks may have signed out, so the database's address is not shown.
            raise OutageError("The database is unavailable.") from None

    def start_session(self, offered: str) -> str | None:
        """Start a session and return its cookie, or return None if the token is wrong."""
        if (token := self._matching(offered.encode())) is None:
            return None
        return token.signer.sign(self._sessions.start(SESSION_SECONDS)).decode()

    def end_session(self, request: Request) -> None:
        """End the request's session, for every copy of its cookie."""
        if session := self._session_of(request):
            _, secret = session
            self._sessions.end(secret)

    def _matching(self, offered: bytes) -> _Token | None:
        return next((token for token in self._tokens if token.matches(offered)), None)

    def _session_of(self, request: Request) -> tuple[_Token, str] | None:
        for token in self._tokens:
            with suppress(BadSignature):
                return token, token.signer.unsign(request.cookies.get(COOKIE, "")).decode()
        return None
