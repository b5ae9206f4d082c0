"""Giving up on a PostgreSQL connection that stays open and never answers.

TCP keepalives notice a server that has vanished. They do not notice a proxy or a server that has
frozen, since its kernel goes on acknowledging, and libpq would wait for it for ever.
"""

import time
from typing import Any

import psycopg
from sqlalchemy import Engine, event


def limit_wait_for_answers(engine: Engine, seconds: float) -> None:
    """Make this engine close any connection that takes longer than `seconds` over one answer."""

    class Connection(psycopg.Connection[Any]):
        def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
            began = time.monotonic()
            try:
                return super().wait(gen, *arguments, **({"timeout": seconds} | options))
            except psycopg.OperationalError:
                if time.monotonic() - began < seconds:
                    raise
                self.close()
                raise psycopg.OperationalError(f"it gave no answer in {seconds:g} s") from None

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, arguments: Any, options: Any) -> Connection:
        return Connection.connect(*arguments, **options)
