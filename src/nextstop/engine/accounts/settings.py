"""Answering for users, their tokens and their notification settings."""

import re

from nextstop.core import checks
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.records.accounts import Issued, NotificationSettings, Subscribed, Token
from nextstop.engine.accounts.access import sign_in_link
from nextstop.engine.accounts.notifications import Preferences
from nextstop.engine.dispatch import performs
from nextstop.engine.services import Context
from nextstop.operations.accounts import AccountOperations
from nextstop.operations.arguments import CLOCK, MAX_DAILY_CAP
from nextstop.operations.caller import Caller
from nextstop.operations.table import Request


@performs(AccountOperations.users)
def users(context: Context, caller: Caller, request: Request) -> list[str]:
    offset, limit = request.window or (0, None)
    return context.access.users(limit, offset)


@performs(AccountOperations.forget)
def forget(context: Context, caller: Caller, request: Request) -> None:
    """A server goes on scrubbing its files after it has answered."""
    (context.erasures.accept if caller.server else context.erasures.forget)(request.user)


@performs(AccountOperations.add_token)
def add_token(context: Context, caller: Caller, request: Request) -> Issued:
    if request.kind not in ("user", "device", "link"):
        raise InputError('kind must be "user", "device" or "link".', "kind")
    asked = request.kind, request.user, request.label, caller.token, request.expires_in_s
    token, secret = context.access.issue(*asked)
    server = caller.server if request.kind == "link" else None
    return Issued(token, secret, sign_in_link(server.url, secret) if server else None)


@performs(AccountOperations.add_public_key)
def add_public_key(context: Context, caller: Caller, request: Request) -> Issued:
    asked = request.label, caller.token, request.expires_in_s, request.origins
    return Issued(*context.access.issue("public", None, *asked), None)


@performs(AccountOperations.public_keys)
def public_keys(context: Context, caller: Caller, request: Request) -> list[Token]:
    keys = context.access.keys()
    return [key for key in keys if key.kind == "public"]


@performs(AccountOperations.revoke_public_key)
def revoke_public_key(context: Context, caller: Caller, request: Request) -> None:
    if request.token_id not in {key.id for key in public_keys(context, caller, request)}:
        raise NotFoundError(f"There is no public key {request.token_id!r}.", "token_id")
    context.access.revoke(request.token_id, by=caller.token)


@performs(AccountOperations.tokens)
def tokens(context: Context, caller: Caller, request: Request) -> list[Token]:
    return context.access.tokens(request.user, request.made_by, caller.token)


@performs(AccountOperations.revoke_token)
def revoke_token(context: Context, caller: Caller, request: Request) -> None:
    context.access.revoke(request.token_id, request.user, request.with_made, caller.token)


@performs(AccountOperations.sign_out_everywhere)
def sign_out_everywhere(context: Context, caller: Caller, request: Request) -> list[Token]:
    return context.access.sign_out(request.user, request.with_made, caller.token)


@performs(AccountOperations.notification_settings)
def notification_settings(
    context: Context, caller: Caller, request: Request
) -> NotificationSettings:
    notifications, ntfy = context.notifications, caller.server and caller.server.ntfy_url
    found = notifications.recipient(request.user)
    from nextstop.engine.accounts import push_keys  # its cryptography is slow to import

    topic = push_keys.ntfy_topic(notifications, found) if ntfy and found else None
    return NotificationSettings(
        **(found.preferences if found else Preferences())._asdict(),
        public_key=push_keys.public_text(push_keys.vapid_key(notifications)),
        subscriptions=found.subscriptions if found else 0,
        ntfy_url=f"{ntfy.rstrip('/')}/{topic}" if ntfy and topic else None,
    )


@performs(AccountOperations.change_notifications)
def change_notifications(
    context: Context, caller: Caller, request: Request
) -> NotificationSettings:
    given = {x: value for x in Preferences._fields if (value := getattr(request, x)) is not None}
    for name in given.keys() & {"quiet_from", "quiet_until"}:
        if not re.fullmatch(CLOCK, checks.text(name, given[name])):
            raise InputError(f"{name} must be a time of day, such as 22:00.", name)
    for name in given.keys() & {"enabled", "time_to_leave", "every_arrival"}:
        if not isinstance(given[name], bool):
            raise InputError(f"{name} must be true or false.", name)
    checks.count("daily_cap", given.get("daily_cap", 1), MAX_DAILY_CAP)
    context.notifications.change_preferences(request.user, **given)
    return notification_settings(context, caller, request)


@performs(AccountOperations.change_ntfy_topic)
def change_ntfy_topic(context: Context, caller: Caller, request: Request) -> NotificationSettings:
    context.notifications.change_topic(request.user)
    return notification_settings(context, caller, request)


@performs(AccountOperations.push_subscriptions)
def push_subscriptions(context: Context, caller: Caller, request: Request) -> list[Subscribed]:
    return context.notifications.subscribed(request.user)


@performs(AccountOperations.end_push_subscription)
def end_push_subscription(context: Context, caller: Caller, request: Request) -> None:
    context.notifications.end_subscription(request.user, request.subscription_id)
