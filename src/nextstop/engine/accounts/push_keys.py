"""What comes from the server's own keys: its VAPID identity, and each user's ntfy topic."""

import base64
import hmac

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from nextstop.engine.accounts.notifications import Notifications, Recipient


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def vapid_key(notifications: Notifications) -> ec.EllipticCurvePrivateKey:
    # Halved and raised by one, any 32 bytes lie within the curve's order.
    number = int.from_bytes(notifications.server_key("vapid")) // 2 + 1
    return ec.derive_private_key(number, ec.SECP256R1())


def public_text(key: ec.EllipticCurvePrivateKey) -> str:
    """As browsers take it for `applicationServerKey`."""
    return base64url(key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint))


def ntfy_topic(notifications: Notifications, recipient: Recipient) -> str:
    """By the user's key, which is never reused: whoever next takes their id gets another topic."""
    changes = f" {recipient.topic_changes}" if recipient.topic_changes else ""
    name = f"{recipient.key}{changes}".encode()
    digest = hmac.digest(notifications.server_key("ntfy"), name, "sha256")
    return f"nextstop-{digest[:16].hex()}"
