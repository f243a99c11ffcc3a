"""A browser's Web Push subscription, and test messages."""

import base64
from typing import Annotated

from cryptography.hazmat.primitives.asymmetric import ec
from fastapi import APIRouter, HTTPException, Request
from pydantic import AfterValidator, BaseModel, Field

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.engine.accounts.notifications import Subscription
from nextstop.server import settings
from nextstop.server.http import auth
from nextstop.server.http.schemas import Body, Items, PathId
from nextstop.server.push.addresses import MAX_ENDPOINT_LENGTH, checked_host
from nextstop.server.push.pusher import PushResult
from nextstop.server.service import TheService

router = APIRouter(prefix="/v1/users/{user}", tags=["Accounts"])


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


Endpoint = Annotated[
    str,
    Field(max_length=MAX_ENDPOINT_LENGTH),
    AfterValidator(lambda v: checks.text("it", v, MAX_ENDPOINT_LENGTH)),
]


# Not `Body`: browsers send `expirationTime`, and may come to send more.
class PushKeys(BaseModel):
    p256dh: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{87}=?$"), AfterValidator(_on_curve)]
    auth: str = Field(pattern=r"^[A-Za-z0-9_-]{22}(==)?$")


class PushSubscription(BaseModel):
    endpoint: Annotated[Endpoint, AfterValidator(_public)]
    keys: PushKeys


class PushRemoval(Body):
    endpoint: Endpoint


@router.post("/notifications/test")
def send_test_notification(
    user: PathId, _: auth.User, service: TheService, request: Request
) -> Items[PushResult]:
    """Send a message on each channel now, whatever the settings, and say what became of it."""
    if not service.rate_limit.allows((user, "test push"), 1 / settings.TEST_PUSH_EVERY_S):
        wait = {"Retry-After": str(settings.TEST_PUSH_EVERY_S)}
        raise HTTPException(429, "That is many tests. Wait a few seconds.", wait)
    return Items(items=request.app.state.pusher.send_test(user))


@router.post("/push-subscriptions", status_code=204)
def add_push_subscription(
    user: PathId, caller: auth.User, service: TheService, sent: PushSubscription
) -> None:
    """Takes a browser's `PushSubscription.toJSON()`. It ends with the token that sends it."""
    secrets = _bytes(sent.keys.p256dh), _bytes(sent.keys.auth)
    service.context.notifications.subscribe(
        user, Subscription(sent.endpoint, *secrets), caller.token
    )


@router.post("/push-subscriptions/removal", status_code=204)
def remove_push_subscription(
    user: PathId, caller: auth.User, service: TheService, removal: PushRemoval
) -> None:
    """End a subscription. Its endpoint goes in the body, because proxies log URLs."""
    service.context.notifications.unsubscribe(user, removal.endpoint)
