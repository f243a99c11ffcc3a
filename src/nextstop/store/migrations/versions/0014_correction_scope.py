"""A correction says whether it is about one visit or its spot."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("edits", sa.Column("scope", sa.Text))
