"""The tables as they are now. Every change here needs a migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
    text,
)
from sqlalchemy.types import TypeEngine

from nextstop.core.fields import fields_of
from nextstop.core.history.timeline import EditRow
from nextstop.core.records.history import VisitRow
from nextstop.core.records.places import Place

VERSION = "0022"  # the latest migration

# SQLite numbers rows by itself only when the column is called INTEGER, which is 64 bits there.
Key = BigInteger().with_variant(Integer, "sqlite")
metadata = MetaData()
_TYPES = {str: Text, int: BigInteger, float: Double, bool: Boolean}


def _columns_of(
    record: type, without: tuple[str, ...] = (), **types: type[TypeEngine]
) -> list[Column]:
    return [
        Column(name, types.get(name) or _TYPES[kind], nullable=is_optional, unique=name == "id")
        for name, kind, is_optional in fields_of(record)
        if name not in without
    ]


def _place_key() -> Column:
    place = ForeignKey("places.key", ondelete="CASCADE")
    return Column("place_key", Key, place, primary_key=True, autoincrement=False)


# One row. Every write raises `revision`, which queues the writers and tells readers to look.
state = Table(
    "state",
    metadata,
    Column("revision", BigInteger, nullable=False),
    Column("erased", BigInteger, nullable=False, server_default="0"),  # the revision of the last
    # The revision at which a place that others may hold in memory last went, or changed its id.
    Column("places_removed", BigInteger, nullable=False, server_default="0"),
    Column("language", Text),  # of places' names, where they have one in it
    Column("snapshot", Text),  # see `store.snapshots`
    Column("scored_until", BigInteger),  # see `store.monitoring`
    Column("list_key", Text),  # the secret that signs lists' ids
    Column("scenarios_changed", BigInteger, nullable=False, server_default="0"),  # or experiments
)

# Keys are never reused, so a reader finds new rows by remembering the last key that it saw.
users = Table(
    "users",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    # The revisions at which the user's data last changed, and at which visits were last removed
    # or what is kept from their suggestions changed.
    Column("revision", BigInteger, nullable=False, server_default="0"),
    Column("pruned", BigInteger, nullable=False, server_default="0", index=True),
    # False while they have only check-ins at unowned places, which are their own timeline.
    Column("is_derived", Boolean, nullable=False, server_default=false()),
    # Rises when evidence is removed or derived data is stored. Work begun before is then void.
    Column("generation", BigInteger, nullable=False, server_default="0"),
    Column("friends_changed", BigInteger, nullable=False, server_default="0", index=True),
    sqlite_autoincrement=True,
)

places = Table(
    "places",
    metadata,
    Column("key", Key, primary_key=True),
    *_columns_of(Place, without=("names", "tags")),
    Column("names", Text),  # these two as JSON
    Column("tags", Text),
    Column("revision", BigInteger, nullable=False, index=True),
    Column("user_key", Key, ForeignKey("users.key")),  # its owner, if it has one
    Column("file_id", Text),  # for an owned place, the id that its file gave it
    # See `store.sources`. An owned place has none unless a list of places brought it, and then
    # lasts only while something refers to it. An unowned one with none is about to be deleted.
    Column("sources", Text),
    Column("origin", Text),  # of its first listing
    Column("catalogues", Text),  # those of an unowned place's sources that are no log of visits
    Index("ix_places_lat", "lat"),
    Index("ix_places_sources", "sources"),
    # Of the owned alone, or SQLite would look for a few unowned places by walking all of them.
    Index("ix_places_user_key", "user_key", sqlite_where=text("user_key IS NOT NULL")),
    sqlite_autoincrement=True,
)

# See `store.places.removals`.
place_removals = Table(
    "place_removals",
    metadata,
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    Column("place_keys", JSON(none_as_null=True)),
)

# See `core.places.listings` and `store.places.listings`.
place_listings = Table(
    "place_listings",
    metadata,
    _place_key(),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False, index=True),  # the place's, or a second catalogue's for it
    Column("origin", Text, nullable=False),
    Column("stated", JSON, nullable=False),
    Column("sources", Text, nullable=False),
)

# See `store.places.corrections`.
place_corrections = Table(
    "place_corrections",
    metadata,
    Column("place_id", Text, primary_key=True),
    Column("stated", JSON, nullable=False),
    Column("description", JSON(none_as_null=True)),  # while its place is gone
)


# See `store.places.vetting`.
place_vetting = Table(
    "place_vetting",
    metadata,
    _place_key(),
    Column("due_s", BigInteger, index=True),
    Column("is_lived_at", Boolean, nullable=False, server_default=false()),
)

# Places whose id a new tenant has taken. See `store.places.tenants`.
former_tenants = Table(
    "former_tenants", metadata, _place_key(), Column("place_id", Text, nullable=False, index=True)
)

# See `store.places.copies`.
place_copies = Table(
    "place_copies",
    metadata,
    _place_key(),
    Column("user_key", Key, ForeignKey("users.key"), nullable=False, index=True),
    Column("lat", Double, nullable=False, index=True),
    Column("lon", Double, nullable=False),
    # The place that it is, and the one that the user's timeline has in its stead.
    Column("same_key", Key, ForeignKey("places.key", ondelete="SET NULL"), index=True),
    Column("visited_key", Key, ForeignKey("places.key", ondelete="SET NULL"), index=True),
    Column("description", JSON(none_as_null=True)),  # of an anchor
    Column("was_shared", Boolean, nullable=False),
)

# See `store.places.private_marks`.
private_marks = Table("private_marks", metadata, Column("digest", Text, primary_key=True))

# Erasures that are not finished. See `store.accounts.erasure`.
erasures = Table(
    "erasures",
    metadata,
    Column("account", BigInteger, primary_key=True, autoincrement=False),
    Column("checksum", BigInteger, nullable=False),
    Column("stage", Integer, nullable=False),
)

# Every user's timeline. For a user who is not derived, it is their evidence too.
visits = Table(
    "visits",
    metadata,
    Column("key", Key, primary_key=True),
    Column("user_key", Key, ForeignKey("users.key"), nullable=False),
    Column("place_key", Key, ForeignKey("places.key"), nullable=False, index=True),
    *_columns_of(VisitRow, offset_s=Integer),
    Column("evidence", Integer, nullable=False, server_default="2"),  # its kinds, as bits
    Column("sources", Text),  # only where the row is evidence
    Column("first_key", BigInteger),  # the visit's id, unless that is the row's key
    Column("arrival_key", BigInteger),  # if it was derived again, the key of its first row
    UniqueConstraint("user_key", "time_s", "place_key", name="one_visit"),
    sqlite_autoincrement=True,
)

# The check-ins and exported visits of derived users. A check-in's end is its time.
recorded_visits = Table(
    "recorded_visits",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True),
    Column("time_s", BigInteger, primary_key=True),
    Column("end_s", BigInteger, primary_key=True),
    Column("place_key", Key, ForeignKey("places.key"), primary_key=True, index=True),
    Column("sources", Text, nullable=False),
    Column("check_in_id", Text),  # the one that its export gave it
)

# The ids that clients gave their check-ins.
client_ids = Table(
    "client_ids",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True),
    Column("id", Text, primary_key=True),
)

edits = Table(
    "edits",
    metadata,
    Column("key", Key, primary_key=True),
    Column("user_key", Key, ForeignKey("users.key"), nullable=False, index=True),
    *_columns_of(EditRow, kind=Text),
    Column("sources", Text, nullable=False),
    Column("id", Text),
    Index("ix_edits_place_key", "place_key"),
    sqlite_autoincrement=True,
)

imports = Table(
    "imports",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("made_s", BigInteger, nullable=False),
    Column("is_shared", Boolean, nullable=False),  # it brought a catalogue or a log of many users
    Column("added", BigInteger, nullable=False),
    Column("duplicate", BigInteger, nullable=False),
    Column("is_stopped", Boolean, nullable=False),  # its undoing has begun
    sqlite_autoincrement=True,
)

import_users = Table(
    "import_users",
    metadata,
    Column("import_key", Key, ForeignKey("imports.key"), primary_key=True),
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True, index=True),
)

# What has changed since a user's derived data was stored: a device's fixes in a span of time,
# other evidence in a span, or with no span, the edits or the catalogue.
pending_changes = Table(
    "pending_changes",
    metadata,
    Column("key", Key, primary_key=True),
    Column("user_key", Key, ForeignKey("users.key"), nullable=False, index=True),
    Column("device_key", Key),
    Column("from_ms", BigInteger),
    Column("until_ms", BigInteger),
    sqlite_autoincrement=True,
)

# A user's stops of two weeks, packed as `core.timeline.STOP`. Derived.
stop_blocks = Table(
    "stop_blocks",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True),
    Column("block", Integer, primary_key=True, autoincrement=False),
    Column("packed", LargeBinary, nullable=False),
)

# Visited places that show their area's name, lie at a hidden area, or are Home or Work. Derived.
place_labels = Table(
    "place_labels",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True),
    Column(
        "place_key", Key, ForeignKey("places.key", ondelete="CASCADE"), primary_key=True, index=True
    ),
    Column("name", Text),
    Column("hidden", Boolean, nullable=False),
    Column("is_base", Boolean, nullable=False, server_default=false()),
)

# A user's visits to public places as the crowd sees them until a boundary.
# See `store.history.delayed_visits`.
delayed_visits = Table(
    "held_visits",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True, autoincrement=False),
    Column("until_s", BigInteger, nullable=False, index=True),
    Column("revision", BigInteger, nullable=False, index=True),
    Column("packed", LargeBinary, nullable=False),
)

devices = Table(
    "devices",
    metadata,
    Column("key", Key, primary_key=True),
    Column("user_key", Key, ForeignKey("users.key"), nullable=False),
    Column("name", Text, nullable=False),
    UniqueConstraint("user_key", "name", name="one_device"),
)

# A user's fixes of one hour, packed (see `store.history.fixes`). A row for each fix would be many
# times larger and slower, and fixes are only ever read by spans of time. An hour whose fixes have
# expired keeps an empty row, which says that the user was tracked then.
fix_blocks = Table(
    "fix_blocks",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True),
    Column("hour", Integer, primary_key=True, autoincrement=False),  # since 1970, UTC
    Column("offset_s", Integer, nullable=False),
    Column("fixes", Integer, nullable=False),
    Column("packed", LargeBinary, nullable=False),
)

# Each fix holds the number of a row here, which lists every [source, device key] that brought it.
fix_origins = Table(
    "fix_origins",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("claims", Text, nullable=False),
)

stays = Table(
    "stays",
    metadata,
    Column("device_key", Key, ForeignKey("devices.key"), nullable=False),
    Column("start_ms", BigInteger, nullable=False),
    Column("end_ms", BigInteger, nullable=False),
    Column("lat", Double, nullable=False),
    Column("lon", Double, nullable=False),
    Column("fixes", Integer, nullable=False),
    Column("seen_s", BigInteger, nullable=False),
    Column("ongoing", Boolean, nullable=False),
    Column("kept", Boolean, nullable=False, server_default=false()),  # its fixes have expired
    Column("radius_m", Double, nullable=False, server_default="0"),
    Column("detour_m", Double, nullable=False, server_default="0"),
    Column("before_ms", BigInteger, nullable=False, server_default="0"),
    Column("after_ms", BigInteger, nullable=False, server_default="0"),
    Column("drift_m", Double, nullable=False, server_default="0"),
    Column("trend", Double, nullable=False, server_default="0"),
    Column("sources", Text),  # of a kept stay, which is evidence
    Index("ix_stays_device_start", "device_key", "start_ms"),
)

# See `core.history.legs`. Trips themselves are derived when asked for, and not stored.
legs = Table(
    "legs",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True),
    Column("start_s", BigInteger, primary_key=True),
    Column("end_s", BigInteger, primary_key=True),
    Column("way", Text, primary_key=True),
    Column("trip_s", BigInteger, primary_key=True),
    Column("distance_m", Double),
    Column("basis", Text),
    Column("is_straight", Boolean, nullable=False),
    Column("sources", Text, nullable=False),
)

# Areas are found afresh from visits. These rows give them lasting ids, and say whom a new place
# concerns.
areas = Table(
    "areas",
    metadata,
    Column("id", Text, primary_key=True),
    Column("user_key", Key, ForeignKey("users.key"), nullable=False, index=True),
    Column("lat", Double, nullable=False),
    Column("lon", Double, nullable=False),
    Column("cell", BigInteger, nullable=False, server_default="0", index=True),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("user_key", Key, ForeignKey("users.key"), index=True),  # null for an operator
    Column("kind", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("created_s", BigInteger, nullable=False),
    Column("expires_s", BigInteger),
    Column("reported_s", BigInteger),  # when a tracker last used it
    Column("problem", Text),  # with a tracker's latest report, or with a session's pushes
    Column("problem_s", BigInteger),
    Column("made_by", Text),  # the token that asked for it, which may have ended since
    Column("maker_label", Text),  # empty without a maker; null if from before makers were noted
    Column("ancestor", Text, index=True),  # the nearest of its line of makers that is still stored
    Column("limit_s", BigInteger),  # neither it nor anything that it makes lasts beyond this
    Column("origins", Text),  # of a public key, with spaces between
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("user_key", Key, ForeignKey("users.key"), index=True),
    Column("updated_s", BigInteger, nullable=False),
    Column("status", JSON, nullable=False),
)

# One side of a friendship. An ended one is kept, so that no import brings it back. Erasure finds
# the rows that name a user by the column `friend_id`.
friendships = Table(
    "friendships",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True),
    Column("friend_id", Text, primary_key=True, index=True),
    Column("is_ended", Boolean, nullable=False),
    Column("sources", Text, nullable=False),
)

# What is left of an ended friendship once the other user is erased: a keyed hash of the pair.
ended_pairs = Table(
    "ended_pairs",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True),
    Column("digest", Text, primary_key=True),
)

invitations = Table(
    "invitations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("user_key", Key, ForeignKey("users.key"), nullable=False, index=True),
    Column("expires_s", BigInteger, nullable=False),
    Column("friend_id", Text, index=True),  # who has accepted it
)

feedback = Table(
    "feedback",
    metadata,
    Column("key", Key, primary_key=True),
    Column("user_key", Key, ForeignKey("users.key"), nullable=False),
    Column(
        "place_key", Key, ForeignKey("places.key", ondelete="CASCADE"), nullable=False, index=True
    ),
    Column("kind", Text, nullable=False),
    Column("made_s", BigInteger, nullable=False),
    Column("sources", Text),
    Column("value", Double),  # of a rating
    UniqueConstraint("user_key", "place_key", "kind", name="one_feedback"),
)

# See `store.guide.events`.
events = Table(
    "events",
    metadata,
    Column("key", Key, primary_key=True),
    Column("user_key", Key, ForeignKey("users.key"), nullable=False),
    Column(
        "place_key", Key, ForeignKey("places.key", ondelete="CASCADE"), nullable=False, index=True
    ),
    Column("kind", Integer, nullable=False),  # its index in `core.events.KINDS`
    Column("time_s", BigInteger, nullable=False),
    Column("expires_s", BigInteger, nullable=False, index=True),
    Column("id", Text, nullable=False),  # the client's, or else made from the rest
    Column("cited", Text),  # what made the list that it cites
    Column("sources", Text, nullable=False),
    UniqueConstraint("user_key", "id", name="one_event"),
    sqlite_autoincrement=True,
)

# The next two are in `store.guide.scenarios`.
scenarios = Table(
    "scenarios",
    metadata,
    Column("name", Text, primary_key=True),
    Column("rules", JSON, nullable=False),
)

experiments = Table(
    "experiments",
    metadata,
    Column("key", Key, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("scenario", Text, nullable=False),
    Column("variants", JSON, nullable=False),
    Column("started_s", BigInteger, nullable=False),
    Column("stopped_s", BigInteger),
    Column("totals", JSON(none_as_null=True)),  # as they were when it stopped
    sqlite_autoincrement=True,
)

# See `store.guide.plans`.
plans = Table(
    "plans",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True),
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("made_s", BigInteger, nullable=False),
    Column("stops", JSON, nullable=False),
    Column("sources", Text, nullable=False),
)

notification_settings = Table(
    "notification_settings",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True),
    Column("enabled", Boolean, nullable=False),
    Column("quiet_from", Text, nullable=False),  # local time, as 22:00
    Column("quiet_until", Text, nullable=False),
    Column("daily_cap", Integer, nullable=False),
    Column("topic_changes", Integer, nullable=False, server_default="0"),  # of their ntfy topic
    Column("time_to_leave", Boolean, nullable=False, server_default=false()),
    Column("every_arrival", Boolean, nullable=False, server_default=false()),
)

push_subscriptions = Table(
    "push_subscriptions",
    metadata,
    Column("key", Key, primary_key=True),
    Column("user_key", Key, ForeignKey("users.key"), nullable=False, index=True),
    Column("endpoint", Text, nullable=False, unique=True),
    Column("p256dh", LargeBinary, nullable=False),
    Column("auth", LargeBinary, nullable=False),
    Column("token_id", Text, index=True),  # the token that sent it, if that is known
    Column("expires_s", BigInteger),
    Column("problem", Text),  # why the last push did not go
)

# Pushes that a server has taken on itself to send, written first. See `store.accounts.pushes`.
pushes = Table(
    "pushes",
    metadata,
    Column("key", Key, primary_key=True),
    Column("user_key", Key, ForeignKey("users.key"), nullable=False, index=True),
    Column("occasion", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("arrival_s", BigInteger, nullable=False),
    Column("claimed_s", BigInteger, nullable=False, index=True),
    Column("place_id", Text),
    Column("place_key", Key),  # no foreign key, since the push outlasts the place's row
    Column("place_name", Text),
    Column("link_hash", Text, unique=True),
    Column("content", JSON(none_as_null=True)),
    Column("shows_opens", Boolean, nullable=False, server_default=false()),
    Column("opened_s", BigInteger),
    Column("answer", Text),
    sqlite_autoincrement=True,
)

server_keys = Table(
    "server_keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("secret", LargeBinary, nullable=False),
)

# The next three are the operator's figures, and hold nothing of any user. See `store.monitoring`.
hourly_counts = Table(
    "hourly_counts",
    metadata,
    Column("hour", Integer, primary_key=True, autoincrement=False),  # since 1970, UTC
    Column("name", Text, primary_key=True),
    Column("count", BigInteger, nullable=False),
)

training_runs = Table(
    "training_runs",
    metadata,
    Column("key", Key, primary_key=True),
    Column("ended_s", BigInteger, nullable=False),
    Column("run", JSON, nullable=False),
)

# The latest round of each background task.
task_rounds = Table(
    "task_rounds",
    metadata,
    Column("task", Text, primary_key=True),
    Column("ended_s", BigInteger, nullable=False),
    Column("error", Text),  # the name of its class
)

FIGURES = hourly_counts, training_runs, task_rounds
