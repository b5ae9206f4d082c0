"""Reading LABELSCORE_REDIS_URL once, so that it means the same to redis-py and to Celery."""

from typing import Any, NamedTuple
from urllib.parse import quote

from redis import ConnectionPool, RedisError
from redis.backoff import NoBackoff
from redis.connection import SSLConnection, parse_url
from redis.retry import Retry

from labelscore.errors import InputError

_TIMEOUT_SECONDS = 5
# A shorter timeout would cut off the commands that wait for an event or a message.
_SHORTEST_TIMEOUT_SECONDS = 2

_DEFAULTS = {
    "socket_timeout": _TIMEOUT_SECONDS,
    "socket_connect_timeout": _TIMEOUT_SECONDS,
    "health_check_interval": _TIMEOUT_SECONDS,
}
# The URL cannot change these. No command is repeated, since a repeated LPUSH is a second event.
_FIXED = {"retry": Retry(NoBackoff(), 0), "protocol": 2, "decode_responses": False}
# Kombu has transport options of the same names, and fails on finding them in a URL.
_TRANSPORT_OPTIONS = (*_DEFAULTS, "socket_keepalive", "client_name")


class KombuAddress(NamedTuple):
    """A Redis URL in the three pieces that kombu takes."""

    url: str
    ssl: dict[str, Any] | None
    transport_options: dict[str, Any]


def client_options(url: str) -> dict[str, Any]:
    """The arguments for a redis-py `ConnectionPool`. Errors never show the URL."""
    try:
        options: dict[str, Any] = _DEFAULTS | parse_url(url.strip()) | _FIXED  # type: ignore[no-untyped-call]
    except ValueError:
        raise _wrong("It looks like redis://HOST:6379/0.") from None
    options["socket_timeout"] = max(options["socket_timeout"], _SHORTEST_TIMEOUT_SECONDS)
    if options.get("connection_class") is SSLConnection:
        # Celery's documentation spells it CERT_REQUIRED, and kombu's default trusts anyone.
        required = options.get("ssl_cert_reqs", "required")
        options["ssl_cert_reqs"] = required.lower().removeprefix("cert_")
    try:
        ConnectionPool(**options).make_connection()
    except (TypeError, ValueError, RedisError):
        raise _wrong(
            f"After its ? it can have db, {', '.join(_TRANSPORT_OPTIONS)}, and with rediss:// "
            "the ssl_ options, such as ssl_cert_reqs=required."
        ) from None
    return options


def kombu_address(url: str) -> KombuAddress:
    """The same server, credentials and options as `client_options` gives, for Celery."""
    options = client_options(url)
    user, password = (quote(options.get(name, ""), safe="") for name in ("username", "password"))
    credentials = f"{user}:{password}@" if user or password else ""
    database = options.get("db", 0)
    if "path" in options:
        address = f"redis+socket://{credentials}{quote(options['path'])}?virtual_host={database}"
    else:
        host = options.get("host", "localhost")
        host = f"[{host}]" if ":" in host else host
        address = f"redis://{credentials}{host}:{options.get('port', 6379)}/{database}"
    return KombuAddress(
        address,
        {name: value for name, value in options.items() if name.startswith("ssl_")} or None,
        {name: options[name] for name in _TRANSPORT_OPTIONS if name in options},
    )


def _wrong(advice: str) -> InputError:
    return InputError(f"The setting LABELSCORE_REDIS_URL is wrong. {advice}")
