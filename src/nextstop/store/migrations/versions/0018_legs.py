"""The modes of travel that sources name, and the legs of trips whose fixes have expired."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

Key = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "legs",
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), primary_key=True),
        sa.Column("start_s", sa.BigInteger, primary_key=True),
        sa.Column("end_s", sa.BigInteger, primary_key=True),
        sa.Column("way", sa.Text, primary_key=True),
        sa.Column("trip_s", sa.BigInteger, primary_key=True),
        sa.Column("distance_m", sa.Double),
        sa.Column("basis", sa.Text),
        sa.Column("is_straight", sa.Boolean, nullable=False),
        sa.Column("sources", sa.Text, nullable=False),
    )
