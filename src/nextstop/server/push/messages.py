"""A push as each channel's request. With no push, it is the test message."""

import hmac
import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec

from nextstop.engine.accounts.notifications import Subscription
from nextstop.server.push.vapid import Signer
from nextstop.server.push.wording import LABELS, Push
from nextstop.server.settings import Settings

ANSWER_PAGE, ANSWER_ROUTE = "/answer", "/v1/push-answers"
TEST = {
    "title": "Test from nextstop",
    "body": "Notifications reach this device.",
    "tag": "test",
    "url": "/#/settings",
}
MIN_TTL_S = 60


@dataclass(frozen=True, repr=False)
class Message:
    url: str
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)
    trusted: bool = False  # the operator chose the address, so it may be a private one


def content_of(push: Push | None) -> dict[str, Any]:
    if push is None:
        return dict(TEST)
    return {"title": push.title, "body": push.body, "tag": push.tag, "url": push.page}


def web_push(signer: Signer, to: Subscription, push: Push | None, now_s: float) -> Message:
    """Encrypted as in RFC 8291, and signed as in RFC 8292."""
    content = content_of(push)
    if push and push.code:
        content["code"] = push.code
        content["actions"] = [{"action": x, "title": LABELS[x]} for x in push.answers]
    body = http_ece.encrypt(
        _json(content),
        private_key=ec.generate_private_key(ec.SECP256R1()),
        dh=to.p256dh,
        auth_secret=to.auth,
    )
    left_s = int(push.expires_s - now_s) if push else 0
    headers = {
        "Authorization": signer.authorization(to.endpoint, now_s),
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(max(MIN_TTL_S, left_s)),  # stale once they are there
        "Urgency": "high",  # or Android holds it back until the phone wakes
    }
    return Message(to.endpoint, body, headers)


def ntfy(settings: Settings, topic: str, push: Push | None) -> Message:
    """In ntfy's JSON form, which keeps users' text out of headers."""
    said, base = content_of(push), _base(settings)
    body = {"topic": topic, "title": said["title"], "message": said["body"]}
    if base and push and push.code:
        body["click"] = _link(base, push.code)
        body["actions"] = [
            {
                "action": "http",
                "label": LABELS[answer],
                "url": base + ANSWER_ROUTE,
                "method": "POST",
                "headers": {"Content-Type": "application/json"},
                "body": json.dumps({"code": push.code, "answer": answer}),
                "clear": True,
            }
            for answer in push.answers
        ]
    elif base:
        body["click"] = base + said["url"]
    headers = {"Content-Type": "application/json"}
    if settings.push.ntfy_token:
        headers["Authorization"] = f"Bearer {settings.push.ntfy_token}"
    assert settings.push.ntfy_url is not None
    return Message(settings.push.ntfy_url, _json(body), headers, trusted=True)


def webhook(settings: Settings, user: str, push: Push | None, now_s: float) -> Message:
    said = {"user": user, **content_of(push)}
    said |= dict.fromkeys(("occasion", "arrival", "place", "link")) | {"answers": {}}
    if push:
        said["occasion"] = push.occasion
        said["arrival"], said["place"] = (x and asdict(x) for x in (push.arrival, push.place))
    if push and push.code:
        said["link"] = link = _link(_base(settings), push.code)
        said["answers"] = {answer: f"{link}/{answer}" for answer in push.answers}
    body, stamp = _json(said), str(int(now_s))
    secret = settings.push.webhook_secret.encode(errors="surrogateescape")
    signature = hmac.digest(secret, f"{stamp}.".encode() + body, "sha256").hex()
    headers = {
        "Content-Type": "application/json",
        "X-Nextstop-Timestamp": stamp,
        "X-Nextstop-Signature": f"sha256={signature}",
    }
    assert settings.push.webhook_url is not None
    return Message(settings.push.webhook_url, body, headers, trusted=True)


def _base(settings: Settings) -> str:
    return (settings.url or "").rstrip("/")


def _link(base: str, code: str) -> str:
    """A browser sends no fragment, so neither a proxy's log nor a link preview gets the code."""
    return f"{base}{ANSWER_PAGE}#{code}"


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=datetime.isoformat).encode()
