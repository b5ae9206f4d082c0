"""Delivering announcements to the receivers in the settings: a webhook, and Apprise's services.

A receiver's address holds its credentials. So no name, error or log line here has any part of it.
"""

import hashlib
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING, NamedTuple

import structlog
from pydantic import SecretStr

from labelscore.errors import InputError
from labelscore.sources.remote.retries import retry_after
from schemas.events import Announcement
from schemas.settings import Settings
from worker.queue.announcements.message import describe, with_link

if TYPE_CHECKING:
    import httpx
    from apprise import Apprise

    from tasks.store.deliveries import Pause
    from tasks.store.store import Store

TIMEOUT_SECONDS = 15

# Standard Webhooks takes these as signs of load, even without a Retry-After.
_OVERLOADED = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)

log = structlog.get_logger()


class DeliveryError(Exception):
    """A receiver did not accept an announcement. The message is safe to show and to log."""

    def __init__(self, message: str, pause: "Pause | None" = None) -> None:
        super().__init__(message)
        self.pause = pause


class Receiver(NamedTuple):
    """A webhook, or one chat or e-mail address, that announcements are sent to."""

    # This stands for the receiver in the ledger, the logs and the Queue.
    name: str
    # A digest of its address, so that a new address does not inherit the old one's pause.
    address: str
    # This raises `DeliveryError` unless the receiver accepts the announcement.
    send: Callable[[Announcement], None]


def configured_receivers(settings: Settings) -> list[Receiver]:
    """Every receiver in the settings. Raises `InputError` for an address that cannot be used."""
    receivers = []
    if settings.webhook_url and settings.webhook_secret:
        post = partial(_post, settings.webhook_url, settings.webhook_secret)
        address = _digest(settings.webhook_url.get_secret_value())
        receivers.append(Receiver("webhook", address, post))
    if settings.notify_urls:
        receivers += _apprise_receivers(settings.notify_urls)
    return receivers


def deliver_due(
    settings: Settings, store: "Store", receiver: Receiver, go_on: Callable[[], bool]
) -> None:
    """Send the receiver its due deliveries while `go_on()`. Those that fail are due again later."""
    while go_on() and (delivery := store.deliveries.take(receiver.name, receiver.address)):
        announcement = with_link(delivery.announcement, settings.public_url)
        try:
            receiver.send(announcement)
        except DeliveryError as error:
            log.warning("delivery failed", receiver=receiver.name, error=str(error))
            if pause := error.pause:
                store.deliveries.pause(receiver.name, receiver.address, pause, delivery.attempts)
                log.warning("receiver paused", receiver=receiver.name, **pause._asdict())
            store.deliveries.fail(delivery.id, str(error))
        else:
            store.deliveries.succeed(delivery.id)


def _post(url: SecretStr, secret: SecretStr, announcement: Announcement) -> None:
    """Post the announcement as JSON, signed as Standard Webhooks lays down."""
    # Imported here, like Apprise, so that a worker without receivers is spared the memory.
    import httpx
    from standardwebhooks.webhooks import Webhook

    body, now = announcement.model_dump_json(), datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": announcement.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret.get_secret_value()).sign(announcement.id, now, body),
    }
    try:
        # Streaming leaves the answer's body unread. A redirect is not followed.
        with httpx.stream(
            "POST", url.get_secret_value(), content=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as answer:
            if not answer.is_success:
                message = f"The webhook answered with the status {answer.status_code}."
                raise DeliveryError(message, _pause_asked_by(answer))
    except httpx.TimeoutException:
        raise DeliveryError(f"The webhook gave no answer in {TIMEOUT_SECONDS} s.") from None
    except httpx.HTTPError:
        raise DeliveryError(
            "The webhook could not be reached. Check its address, its certificate and any proxy."
        ) from None
    except (httpx.InvalidURL, ImportError, OSError, ValueError):
        raise DeliveryError(
            "The webhook was not called: its address, a proxy variable or SSL_CERT_FILE is wrong."
        ) from None


def _pause_asked_by(answer: "httpx.Response") -> "Pause | None":
    # Imported here, since the supervisor checks the receivers and needs no SQL.
    from tasks.store.deliveries import Pause

    if answer.status_code == HTTPStatus.GONE:
        return Pause(is_gone=True)
    if (seconds := retry_after(answer.headers.get("Retry-After"))) > 0:
        return Pause(seconds)
    return Pause() if answer.status_code in _OVERLOADED else None


def _digest(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()


def _apprise_receivers(urls: SecretStr) -> list[Receiver]:
    from apprise import Apprise, AppriseAsset
    from apprise.utils.parse import parse_urls

    asset = AppriseAsset(app_id="labelscore", app_desc="labelscore")
    receivers = {}
    addresses = parse_urls(urls.get_secret_value())  # type: ignore[no-untyped-call]
    for number, url in enumerate(addresses, 1):
        client = Apprise(asset=asset)
        if not client.add(url):
            raise InputError(
                "The setting LABELSCORE_NOTIFY_URLS is wrong: Apprise cannot use its address "
                f"{number}. `apprise --details` lists the forms that it knows."
            )
        # The digest tells two addresses of one service apart, whatever their order in the setting.
        name = f"{client[0].service_name} {_digest(url)[:6]}"
        receivers[name] = Receiver(name, _digest(url), partial(_notify, client))
    return list(receivers.values())


def _notify(client: "Apprise", announcement: Announcement) -> None:
    title, body, tone = describe(announcement)
    if not client.notify(body, title, tone, body_format="text", timeout=TIMEOUT_SECONDS):
        raise DeliveryError(
            "The service refused the message, or gave no answer. "
            "`apprise -v -b test ADDRESS` shows why."
        )
