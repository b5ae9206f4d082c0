"""Browsers' sessions. They are kept here so that signing out ends one on every server."""

import hashlib
import secrets

from sqlalchemy import delete, insert, select

from tasks.store.clock import NOW
from tasks.store.database import Database
from tasks.store.tables import sessions


class Sessions:
    """Starts and ends sessions. Only digests are stored, so the table signs nobody in."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def start(self, seconds: float) -> str:
        """Open a session for this long, and give the secret that stands for it."""
        secret = secrets.token_urlsafe(32)
        with self._database.transaction() as connection:
            connection.execute(delete(sessions).where(sessions.c.expires_at < NOW))
            connection.execute(insert(sessions).values(key=_key(secret), expires_at=NOW + seconds))
        return secret

    def is_open(self, secret: str) -> bool:
        """Whether the session was started, and has neither been ended nor run out."""
        query = select(sessions).where(sessions.c.key == _key(secret), sessions.c.expires_at > NOW)
        return self._database.row(query) is not None

    def end(self, secret: str) -> None:
        """End a session, as when its user signs out."""
        self._database.write(delete(sessions).where(sessions.c.key == _key(secret)))


def _key(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
