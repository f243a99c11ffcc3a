"""What lets a change to a few places cost little, however many there are."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    is_owned = sa.text("user_key IS NOT NULL")
    op.drop_index("ix_places_user_key", "places")
    op.create_index("ix_places_user_key", "places", ["user_key"], sqlite_where=is_owned)
    op.create_index("ix_places_sources", "places", ["sources"])
    op.create_table(
        "place_removals",
        sa.Column("revision", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("place_keys", sa.JSON(none_as_null=True)),
    )
