"""How the server names itself to Web Push services (RFC 8292)."""

import re

import httpx
from cryptography.hazmat.primitives.asymmetric import ec
from py_vapid import jwt

from nextstop.core.local_time import HOUR_S
from nextstop.engine.accounts.push_keys import public_text
from nextstop.server.push.addresses import LOCAL_SUFFIXES, NAME
from nextstop.server.settings import Settings

NO_CONTACT = "mailto:nextstop@example.org"  # Apple refuses a push that names nobody
RESERVED_SUFFIXES = (*LOCAL_SUFFIXES, ".invalid", ".test", ".example", ".corp", ".intranet")
CONTACT = re.compile(r"(?:mailto:[^@\s]+@|https://)(?P<host>[^/:?#\s]+)\S*")
VALID_S = 12 * HOUR_S  # services take at most a day
REUSED_S = 11 * HOUR_S  # Apple asks for no more than one new token an hour
MAX_SERVICES = 1000  # users choose the endpoints


def is_public_contact(contact: str) -> bool:
    """Apple answers 403 BadJwtToken to a contact on a name such as `localhost` or `pi.local`."""
    found = CONTACT.fullmatch(contact)
    host = found["host"].lower().rstrip(".") if found else ""
    return NAME.fullmatch(host) is not None and not host.endswith(RESERVED_SUFFIXES)


def contact_of(settings: Settings) -> str:
    offered = settings.push.contact, settings.url
    return next((one for one in offered if one and is_public_contact(one)), NO_CONTACT)


class Signer:
    """Keeps one token for each push service."""

    def __init__(self, key: ec.EllipticCurvePrivateKey, contact: str) -> None:
        self._key, self._contact = key, contact
        self._signed: dict[str, tuple[float, str]] = {}  # the least recently used first

    def authorization(self, endpoint: str, now_s: float) -> str:
        origin = f"https://{httpx.URL(endpoint).netloc.decode()}"
        signed = self._signed.pop(origin, None)
        if signed is None or not 0 <= now_s - signed[0] < REUSED_S:
            claims = {"aud": origin, "exp": int(now_s) + VALID_S, "sub": self._contact}
            signed = now_s, f"vapid t={jwt.sign(claims, self._key)}, k={public_text(self._key)}"
        if len(self._signed) >= MAX_SERVICES:
            del self._signed[next(iter(self._signed))]
        self._signed[origin] = signed
        return signed[1]
