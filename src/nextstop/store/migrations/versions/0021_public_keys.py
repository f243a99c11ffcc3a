"""A public key names the origins whose pages may use it."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column("tokens", sa.Column("origins", sa.Text))
