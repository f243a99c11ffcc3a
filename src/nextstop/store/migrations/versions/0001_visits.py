"""Users, places and visits."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Key = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    state = op.create_table("state", sa.Column("revision", sa.BigInteger, nullable=False))
    op.bulk_insert(state, [{"revision": 0}])
    op.create_table(
        "users",
        sa.Column("key", Key, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "places",
        sa.Column("key", Key, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("name", sa.Text),
        sa.Column("category", sa.Text),
        sa.Column("lat", sa.Double, nullable=False),
        sa.Column("lon", sa.Double, nullable=False),
        sa.Column("zone", sa.Text, nullable=False),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "visits",
        sa.Column("key", Key, primary_key=True),
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), nullable=False),
        sa.Column("place_key", Key, sa.ForeignKey("places.key"), nullable=False, index=True),
        sa.Column("time_s", sa.BigInteger, nullable=False),
        sa.Column("offset_s", sa.Integer, nullable=False),
        sa.UniqueConstraint("user_key", "time_s", "place_key", name="one_visit"),
        sqlite_autoincrement=True,
    )
