"""Places have tags and an outline, and feedback can have a value."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    for name in "tags", "outline":
        op.add_column("places", sa.Column(name, sa.Text))
    op.add_column("feedback", sa.Column("value", sa.Double))
