"""When a catalogue gives a place's id to a new tenant, the former one is kept under another.

That id says whom it gave way to and when, so a timeline can tell the two apart from the ids alone.
"""

import hashlib
import re

from nextstop.core.records.places import Place

_FORMER = re.compile(r"former:([0-9a-f]{12}):([0-9]{1,12})")


def former_id(place_id: str, until_s: int) -> str:
    return f"former:{_digest(place_id)}:{until_s}"


def is_former(place_id: str) -> bool:
    return bool(_FORMER.fullmatch(place_id))


def gave_way_s(former: Place, successor: Place) -> int | None:
    """When the one gave way to the other, if it did."""
    found = _FORMER.fullmatch(former.id)
    return int(found[2]) if found and found[1] == _digest(successor.id) else None


def _digest(place_id: str) -> str:
    return hashlib.sha256(place_id.encode()).hexdigest()[:12]
