"""An arrival as a message, and that message as each channel's request."""

import hashlib
import hmac
import json
from dataclasses import asdict, dataclass, field
from datetime import datetime

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec

from nextstop.core.records.habits import Arrival
from nextstop.core.text import one_line
from nextstop.engine.accounts.notifications import Subscription
from nextstop.mining.areas import area_title
from nextstop.server.push.vapid import Signer
from nextstop.server.settings import Settings

PAGE = "/#/routines"
MAX_NAME_LENGTH = 80  # keeps any message well within the 4 KB that push services take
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


def content_of(arrival: Arrival | None) -> dict[str, str]:
    """With no arrival, the test message."""
    if arrival is None:
        return TEST
    name = area_title(_line(arrival.area_name))
    places = [_line(place.name or place.label or place.place_id) for place in arrival.places]
    identity = f"{arrival.area_id} {arrival.time.isoformat()}"
    return {
        "title": f"{name} around {arrival.time:%H:%M}",
        "body": f"Nearby: {', '.join(places)}" if places else "You are usually there then.",
        "tag": hashlib.sha256(identity.encode()).hexdigest()[:24],
        "url": PAGE,
    }


def web_push(signer: Signer, to: Subscription, arrival: Arrival | None, now_s: float) -> Message:
    """Encrypted as in RFC 8291, and signed as in RFC 8292."""
    body = http_ece.encrypt(
        _json(content_of(arrival)),
        private_key=ec.generate_private_key(ec.SECP256R1()),
        dh=to.p256dh,
        auth_secret=to.auth,
    )
    left_s = int(arrival.time.timestamp() - now_s) if arrival else 0
    headers = {
        "Authorization": signer.authorization(to.endpoint, now_s),
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(max(MIN_TTL_S, left_s)),  # stale once they are there
        "Urgency": "high",  # or Android holds it back until the phone wakes
    }
    return Message(to.endpoint, body, headers)


def ntfy(settings: Settings, topic: str, arrival: Arrival | None) -> Message:
    """In ntfy's JSON form, which keeps users' text out of headers."""
    said = content_of(arrival)
    body = {"topic": topic, "title": said["title"], "message": said["body"]}
    if settings.url:
        body["click"] = settings.url.rstrip("/") + said["url"]
    headers = {"Content-Type": "application/json"}
    if settings.push.ntfy_token:
        headers["Authorization"] = f"Bearer {settings.push.ntfy_token}"
    assert settings.push.ntfy_url is not None
    return Message(settings.push.ntfy_url, _json(body), headers, trusted=True)


def webhook(settings: Settings, user: str, arrival: Arrival | None, now_s: float) -> Message:
    details = arrival and asdict(arrival)
    body, stamp = _json({"user": user, **content_of(arrival), "arrival": details}), str(int(now_s))
    secret = settings.push.webhook_secret.encode(errors="surrogateescape")
    signature = hmac.digest(secret, f"{stamp}.".encode() + body, "sha256").hex()
    headers = {
        "Content-Type": "application/json",
        "X-Nextstop-Timestamp": stamp,
        "X-Nextstop-Signature": f"sha256={signature}",
    }
    assert settings.push.webhook_url is not None
    return Message(settings.push.webhook_url, body, headers, trusted=True)


def _line(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= MAX_NAME_LENGTH else f"{line[: MAX_NAME_LENGTH - 1]}…"


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=datetime.isoformat).encode()
