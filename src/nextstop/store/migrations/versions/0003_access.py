"""Tokens, import jobs, and what users have dismissed or deleted."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Key = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column("state", sa.Column("erased", sa.BigInteger, nullable=False, server_default="0"))
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("hash", sa.Text, nullable=False, unique=True),
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), index=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("created_s", sa.BigInteger, nullable=False),
        sa.Column("expires_s", sa.BigInteger),
        sa.Column("reported_s", sa.BigInteger),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), index=True),
        sa.Column("updated_s", sa.BigInteger, nullable=False),
        sa.Column("status", sa.JSON, nullable=False),
    )
    op.create_table(
        "dismissals",
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), primary_key=True),
        sa.Column(
            "place_key",
            Key,
            sa.ForeignKey("places.key", ondelete="CASCADE"),
            primary_key=True,
            index=True,
        ),
    )
    op.create_table(
        "struck_moments",
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), primary_key=True),
        sa.Column("time_s", sa.BigInteger, primary_key=True, autoincrement=False),
    )
