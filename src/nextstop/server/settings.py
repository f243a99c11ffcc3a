"""What the operator can set, and the limits that they cannot."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from nextstop.core.errors import InputError

MAX_BODY_BYTES = 2**20
MAX_BATCH_BYTES = 16 * 2**20  # for fixes and places; Overland's largest batch is under 1 MiB
MAX_UPLOAD_BYTES = 8 * 2**30
SMALL_BODY_BYTES = 2**16  # the most that is held without a token, or before the caller's turn
MAX_QUESTIONS = 1000  # in a batch
MAX_BATCH_PLACES = 20_000  # the sum of their `n`, which bounds the reply
MAX_FIELDS = 100  # in one record; Overland's have about 25
MAX_VALUES = 5000  # in a JSON body that is not a batch
MAX_BATCH_VALUES = 500_000
MAX_WAITING_REQUESTS = 500  # of one kind, for one user
STALL_S = 30.0  # the longest pause in a body, coming or going
UPLOAD_CHECK_EVERY_S = 1.0  # whether it has been cancelled, or its token revoked
# A slow request has the database probed this often. With the probe's patience, it is under 15 s.
PROBE_EVERY_S = 2.0
DATABASE_PATIENCE_S = 8.0
MAX_IMPORT_PROCESSES = 3  # and one for each user
MAX_WAITING_IMPORTS = 5  # for one user
TEST_PUSH_EVERY_S = 5  # for one user, after the first few
# With a public key: the size of a body, and the most that an argument may be or hold.
MAX_VISITORS_BODY_BYTES = 2**14
VISITORS_MOST = {
    "n": 30,
    "limit": 100,
    "offset": 300,
    "radius_km": 50,
    "rows": 5,
    "boost": 5,
    "among": 200,
    "exclude": 200,
}


@dataclass(frozen=True)
class PushSettings:
    lead_s: float = 45 * 60  # how long before an arrival; 12 hours at most
    min_probability: float = 0.5
    contact: str | None = None  # for push services: a mailto: or https: address
    ntfy_url: str | None = None  # the ntfy server, with no topic
    ntfy_token: str | None = field(default=None, repr=False)
    webhook_url: str | None = field(default=None, repr=False)
    webhook_secret: str = field(default="", repr=False)


@dataclass(frozen=True)
class Tiles:
    """Where the web app gets street tiles, once a user asks for them."""

    url: str = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
    credit: str = "© OpenStreetMap contributors"

    def __post_init__(self) -> None:
        # The origin goes into the content security policy, so it must be one plain host.
        is_plain = re.fullmatch(r"https?://[A-Za-z0-9.-]+(:[0-9]{1,5})?/\S+", self.url)
        if not is_plain or set(re.findall(r"\{(.*?)\}", self.url)) - {"r"} != {"z", "x", "y"}:
            raise InputError("--tiles takes an address like https://example.org/{z}/{x}/{y}.png.")

    @property
    def origin(self) -> str:
        return "/".join(self.url.split("/")[:3])


@dataclass(frozen=True)
class Settings:
    url: str | None = None  # as users reach the server; by default, as each request did
    requests_per_s: float = 200  # for each user; an operator key gets ten times as many
    mine_every_s: float = 15
    retrain: bool = True
    retrain_every_s: float = 600  # at most
    push: PushSettings = PushSettings()
    tiles: Tiles = Tiles()
    keep_fixes_days: int | None = None  # None: for good
    overpass_url: str | None = field(default=None, repr=False)  # None: no places can be fetched
    basemap: Path | None = None
    cors_origins: tuple[str, ...] = ()
    visitor_requests_per_s: float = 5  # for each address that uses a public key
