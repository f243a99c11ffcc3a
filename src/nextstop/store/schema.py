"""The tables as they are now. Every change here needs a migration."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

VERSION = "0001"  # the latest migration

# SQLite numbers rows by itself only when the column is called INTEGER, which is 64 bits there.
Key = BigInteger().with_variant(Integer, "sqlite")
metadata = MetaData()

# One row. Every write raises `revision`, which queues the writers and tells readers to look.
state = Table("state", metadata, Column("revision", BigInteger, nullable=False))

# Keys are never reused, so a reader finds new rows by remembering the last key that it saw.
users = Table(
    "users",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    sqlite_autoincrement=True,
)

places = Table(
    "places",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text),
    Column("category", Text),
    Column("lat", Double, nullable=False),
    Column("lon", Double, nullable=False),
    Column("zone", Text, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("revision", BigInteger, nullable=False, index=True),
    sqlite_autoincrement=True,
)

visits = Table(
    "visits",
    metadata,
    Column("key", Key, primary_key=True),
    Column("user_key", Key, ForeignKey("users.key"), nullable=False),
    Column("place_key", Key, ForeignKey("places.key"), nullable=False, index=True),
    Column("time_s", BigInteger, nullable=False),
    Column("offset_s", Integer, nullable=False),
    UniqueConstraint("user_key", "time_s", "place_key", name="one_visit"),
    sqlite_autoincrement=True,
)
