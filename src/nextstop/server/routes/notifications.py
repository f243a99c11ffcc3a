"""Notification settings and Web Push subscriptions."""

import base64
from typing import Annotated

from cryptography.hazmat.primitives.asymmetric import ec
from fastapi import APIRouter, HTTPException, Request
from pydantic import AfterValidator, BaseModel, Field

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.records.accounts import Subscribed
from nextstop.engine.accounts.notifications import Preferences, Subscription
from nextstop.server import settings
from nextstop.server.http import auth
from nextstop.server.http.schemas import Body, Flag, Items, Page, Paged, PathId
from nextstop.server.push import keys
from nextstop.server.push.addresses import MAX_ENDPOINT_LENGTH, checked_host
from nextstop.server.push.pusher import PushResult
from nextstop.server.service import TheEngine, TheService

router = APIRouter(prefix="/v1/users/{user}", tags=["Notifications"])


def _bytes(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def _on_curve(text: str) -> str:
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), _bytes(text))
    except ValueError:
        raise InputError("it must be a P-256 public key.") from None
    return text


def _public(endpoint: str) -> str:
    checked_host(endpoint)
    return endpoint


Clock = Annotated[str, Field(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$")]
DailyCap = Annotated[int, Field(ge=1, le=settings.MAX_DAILY_CAP, strict=True)]
Endpoint = Annotated[
    str,
    Field(max_length=MAX_ENDPOINT_LENGTH),
    AfterValidator(lambda v: checks.text("it", v, MAX_ENDPOINT_LENGTH)),
]


class NotificationChoices(Body):
    enabled: Flag
    quiet_from: Clock = Field(description="Local time where the user is.")
    quiet_until: Clock = Field(description="The same as `quiet_from` for no quiet hours.")
    daily_cap: DailyCap


class NotificationChanges(Body):
    enabled: Flag | None = None
    quiet_from: Clock | None = None
    quiet_until: Clock | None = None
    daily_cap: DailyCap | None = None


class NotificationSettings(NotificationChoices):
    public_key: str = Field(description="The server's VAPID key, in base64url.")
    subscriptions: int
    ntfy_url: str | None = Field(description="The user's own topic. Keep it secret.")


# Not `Body`: browsers send `expirationTime`, and may come to send more.
class PushKeys(BaseModel):
    p256dh: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{87}=?$"), AfterValidator(_on_curve)]
    auth: str = Field(pattern=r"^[A-Za-z0-9_-]{22}(==)?$")


class PushSubscription(BaseModel):
    endpoint: Annotated[Endpoint, AfterValidator(_public)]
    keys: PushKeys


class PushRemoval(Body):
    endpoint: Endpoint


@router.get("/notifications")
def get_notifications(user: auth.User, service: TheService) -> NotificationSettings:
    notifications, ntfy = service.engine.notifications, service.settings.push.ntfy_url
    found = notifications.recipient(user.id)
    return NotificationSettings(
        **(found.preferences if found else Preferences())._asdict(),
        public_key=keys.public_text(keys.vapid_key(notifications)),
        subscriptions=found.subscriptions if found else 0,
        ntfy_url=(
            f"{ntfy.rstrip('/')}/{keys.ntfy_topic(notifications, found)}"
            if ntfy and found
            else None
        ),
    )


@router.put("/notifications")
def set_notifications(
    user: auth.User, service: TheService, choices: NotificationChoices
) -> NotificationSettings:
    """No arrival is announced, on any channel, until `enabled` is set."""
    service.engine.notifications.set_preferences(user.id, Preferences(**vars(choices)))
    return get_notifications(user, service)


@router.patch("/notifications")
def change_notifications(
    user: auth.User, service: TheService, changes: NotificationChanges
) -> NotificationSettings:
    """Change just the settings that are given."""
    given = changes.model_dump(exclude_none=True)
    service.engine.notifications.change_preferences(user.id, **given)
    return get_notifications(user, service)


@router.post("/notifications/test")
def send_test_notification(
    user: auth.User, service: TheService, request: Request
) -> Items[PushResult]:
    """Send a message on each channel now, whatever the settings, and say what became of it."""
    if not service.rate_limit.allows((user.id, "test push"), 1 / settings.TEST_PUSH_EVERY_S):
        wait = {"Retry-After": str(settings.TEST_PUSH_EVERY_S)}
        raise HTTPException(429, "That is many tests. Wait a few seconds.", wait)
    return Items(items=request.app.state.pusher.send_test(user.id))


@router.post("/notifications/ntfy-topic")
def change_ntfy_topic(user: auth.User, service: TheService) -> NotificationSettings:
    """Move to a new topic. Whoever knows the old one gets nothing more."""
    service.engine.notifications.change_topic(user.id)
    return get_notifications(user, service)


@router.get("/push-subscriptions")
def list_push_subscriptions(user: auth.User, engine: TheEngine, paging: Paged) -> Page[Subscribed]:
    """Each with the token that sent it, and with why its latest push did not go."""
    return paging.of(engine.notifications.subscribed(user.id))


@router.delete("/push-subscriptions/{subscription_id}", status_code=204)
def end_push_subscription(user: auth.User, engine: TheEngine, subscription_id: PathId) -> None:
    engine.notifications.end_subscription(user.id, subscription_id)


@router.post("/push-subscriptions", status_code=204)
def add_push_subscription(user: auth.User, engine: TheEngine, sent: PushSubscription) -> None:
    """Takes a browser's `PushSubscription.toJSON()`. It ends with the token that sends it."""
    secrets = _bytes(sent.keys.p256dh), _bytes(sent.keys.auth)
    engine.notifications.subscribe(user.id, Subscription(sent.endpoint, *secrets), user.token)


@router.post("/push-subscriptions/removal", status_code=204)
def remove_push_subscription(user: auth.User, engine: TheEngine, removal: PushRemoval) -> None:
    """The endpoint goes in the body, because proxies log URLs."""
    engine.notifications.unsubscribe(user.id, removal.endpoint)
