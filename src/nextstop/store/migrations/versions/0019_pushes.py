"""Each push is kept with its place and its answer, and users have two more choices."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

Key = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    for name in "time_to_leave", "every_arrival":
        choice = sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())
        op.add_column("notification_settings", choice)
    op.create_table(
        "pushes",
        sa.Column("key", Key, primary_key=True),
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), nullable=False, index=True),
        sa.Column("occasion", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("arrival_s", sa.BigInteger, nullable=False),
        sa.Column("claimed_s", sa.BigInteger, nullable=False, index=True),
        sa.Column("place_id", sa.Text),
        sa.Column("place_key", Key),
        sa.Column("place_name", sa.Text),
        sa.Column("link_hash", sa.Text, unique=True),
        sa.Column("content", sa.JSON),
        sa.Column("shows_opens", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("opened_s", sa.BigInteger),
        sa.Column("answer", sa.Text),
        sqlite_autoincrement=True,
    )
    op.execute(
        "INSERT INTO pushes (user_key, occasion, subject, arrival_s, claimed_s) "
        "SELECT user_key, 'arrival', area_id, arrival_s, claimed_s FROM announcements "
        "ORDER BY claimed_s"
    )
    op.drop_table("announcements")
