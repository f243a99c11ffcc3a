"""Notification settings, push subscriptions, what has been announced, and the server's keys."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Key = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "notification_settings",
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), primary_key=True),
        sa.Column("enabled", sa.Boolean, nullable=False),
        sa.Column("quiet_from", sa.Text, nullable=False),
        sa.Column("quiet_until", sa.Text, nullable=False),
        sa.Column("daily_cap", sa.Integer, nullable=False),
    )
    op.create_table(
        "push_subscriptions",
        sa.Column("key", Key, primary_key=True),
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), nullable=False, index=True),
        sa.Column("endpoint", sa.Text, nullable=False, unique=True),
        sa.Column("p256dh", sa.LargeBinary, nullable=False),
        sa.Column("auth", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "announcements",
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), primary_key=True),
        sa.Column("area_id", sa.Text, primary_key=True),
        sa.Column("arrival_s", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("claimed_s", sa.BigInteger, nullable=False, index=True),
    )
    op.create_table(
        "server_keys",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("secret", sa.LargeBinary, nullable=False),
    )
