"""Users' events, the operator's scenarios and experiments, and the secret for lists' ids."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

Key = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column("state", sa.Column("list_key", sa.Text))
    op.add_column(
        "state", sa.Column("scenarios_changed", sa.BigInteger, nullable=False, server_default="0")
    )
    op.execute(sa.text("UPDATE state SET list_key = :key").bindparams(key=secrets.token_hex(32)))
    place = sa.ForeignKey("places.key", ondelete="CASCADE")
    op.create_table(
        "events",
        sa.Column("key", Key, primary_key=True),
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), nullable=False),
        sa.Column("place_key", Key, place, nullable=False, index=True),
        sa.Column("kind", sa.Integer, nullable=False),
        sa.Column("time_s", sa.BigInteger, nullable=False),
        sa.Column("expires_s", sa.BigInteger, nullable=False, index=True),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("cited", sa.Text),
        sa.Column("sources", sa.Text, nullable=False),
        sa.UniqueConstraint("user_key", "id", name="one_event"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "scenarios",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("rules", sa.JSON, nullable=False),
    )
    op.create_table(
        "experiments",
        sa.Column("key", Key, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("scenario", sa.Text, nullable=False),
        sa.Column("variants", sa.JSON, nullable=False),
        sa.Column("started_s", sa.BigInteger, nullable=False),
        sa.Column("stopped_s", sa.BigInteger),
        sa.Column("totals", sa.JSON),
        sqlite_autoincrement=True,
    )
