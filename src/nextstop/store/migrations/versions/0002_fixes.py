"""Fixes, stays and areas."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Key = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column("users", sa.Column("revision", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column(
        "users", sa.Column("pruned", sa.BigInteger, nullable=False, server_default="0", index=True)
    )
    op.add_column("users", sa.Column("mine_from_ms", sa.BigInteger, index=True))
    op.add_column("visits", sa.Column("end_s", sa.BigInteger))
    op.add_column(
        "visits", sa.Column("mined", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.create_table(
        "devices",
        sa.Column("key", Key, primary_key=True),
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.UniqueConstraint("user_key", "name", name="one_device"),
    )
    op.create_table(
        "fix_blocks",
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), primary_key=True),
        sa.Column("hour", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("offset_s", sa.Integer, nullable=False),
        sa.Column("fixes", sa.Integer, nullable=False),
        sa.Column("packed", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "stays",
        sa.Column("device_key", Key, sa.ForeignKey("devices.key"), nullable=False, index=True),
        sa.Column("start_ms", sa.BigInteger, nullable=False),
        sa.Column("end_ms", sa.BigInteger, nullable=False),
        sa.Column("lat", sa.Double, nullable=False),
        sa.Column("lon", sa.Double, nullable=False),
        sa.Column("fixes", sa.Integer, nullable=False),
        sa.Column("seen_s", sa.BigInteger, nullable=False),
        sa.Column("ongoing", sa.Boolean, nullable=False),
    )
    op.create_table(
        "areas",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), nullable=False, index=True),
        sa.Column("lat", sa.Double, nullable=False),
        sa.Column("lon", sa.Double, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("hidden", sa.Boolean, nullable=False),
    )
