"""A list's id: what made the list, and a signature. Nothing is stored, and it holds no time."""

import hashlib
import hmac
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from nextstop.core import checks
from nextstop.core.errors import InputError

SEPARATOR = "~"
MAX_MODEL_NAME = 60


class Origin(NamedTuple):
    row: str
    scenario: str
    variant: str  # an experiment's key and then a or b, or empty
    model: str

    @classmethod
    def parse(cls, cited: str) -> "Origin":
        return cls(*cited.split(SEPARATOR, 3))


def make(key: bytes, user: str, origin: Origin, place_ids: Iterable[str]) -> str:
    digest = zlib.crc32("\0".join(place_ids).encode())
    said = SEPARATOR.join((*origin[:3], origin.model[:MAX_MODEL_NAME], f"{digest:08x}"))
    return f"{said}{SEPARATOR}{_signature(key, user, said)}"


def cited(key: bytes, user: str, request_id: object) -> str:
    """The origin, as text. A visitor's list may be cited once they have signed in."""
    said, _, given = checks.identifier("request_id", request_id).rpartition(SEPARATOR)
    for whose in user, "":
        if hmac.compare_digest(_signature(key, whose, said).encode(), given.encode()):
            return said.rpartition(SEPARATOR)[0]
    raise InputError("request_id is not that of a list that this user was given.", "request_id")


def _signature(key: bytes, user: str, said: str) -> str:
    return hashlib.blake2b(f"{user}\0{said}".encode(), key=key, digest_size=12).hexdigest()
