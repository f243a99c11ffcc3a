"""Places that are private until vetted, and what people said as it outlasts a place's row.

`store.migrate` then judges and links the places, with today's rules.
"""

import time

import sqlalchemy as sa
from alembic import op

from nextstop.store.places import private_marks

revision = "0015"
down_revision = "0014"

Key = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    _add_tables()
    _run("UPDATE feedback SET sources = ',0,'")
    _run(
        "INSERT INTO feedback (user_key, place_key, kind, made_s, sources) SELECT user_key, "
        "place_key, 'dismiss', :now, ',0,' FROM dismissals ORDER BY user_key, place_key",
        now=int(time.time()),
    )
    op.drop_table("dismissals")
    _note_catalogues()
    # Those with no source left were made private only by an undo that was interrupted.
    stated = "SELECT id FROM places WHERE private AND user_key IS NULL AND sources <> ','"
    private_marks.add(op.get_bind(), _run(stated).scalars().all())


def _run(sql: str, **values: object) -> sa.CursorResult:
    return op.get_bind().execute(sa.text(sql), values)


def _place_key() -> sa.Column:
    place = sa.ForeignKey("places.key", ondelete="CASCADE")
    return sa.Column("place_key", Key, place, primary_key=True, autoincrement=False)


def _add_tables() -> None:
    op.add_column("places", sa.Column("catalogues", sa.Text))
    op.create_index("ix_places_lat", "places", ["lat"])
    op.add_column("place_corrections", sa.Column("description", sa.JSON))
    op.add_column("feedback", sa.Column("sources", sa.Text))
    op.add_column("recorded_visits", sa.Column("check_in_id", sa.Text))
    op.add_column(
        "place_labels",
        sa.Column("is_base", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    op.create_table(
        "place_vetting",
        _place_key(),
        sa.Column("due_s", sa.BigInteger, index=True),
        sa.Column("is_lived_at", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    op.create_table(
        "former_tenants", _place_key(), sa.Column("place_id", sa.Text, nullable=False, index=True)
    )
    op.create_table(
        "place_copies",
        _place_key(),
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), nullable=False, index=True),
        sa.Column("lat", sa.Double, nullable=False, index=True),
        sa.Column("lon", sa.Double, nullable=False),
        *(
            sa.Column(name, Key, sa.ForeignKey("places.key", ondelete="SET NULL"), index=True)
            for name in ("same_key", "visited_key")
        ),
        sa.Column("description", sa.JSON),
        sa.Column("was_shared", sa.Boolean, nullable=False),
    )
    op.create_table(
        "ended_pairs",
        sa.Column("user_key", Key, sa.ForeignKey("users.key"), primary_key=True),
        sa.Column("digest", sa.Text, primary_key=True),
    )
    # Timelines now label Home and Work, for friends never to see.
    _run("INSERT INTO pending_changes (user_key) SELECT key FROM users WHERE is_derived")


def _note_catalogues() -> None:
    """Of each place's sources, those that are not logs of visits."""
    _run("UPDATE places SET catalogues = sources WHERE user_key IS NULL")
    linked = "EXISTS (SELECT 1 FROM import_users WHERE import_key = imports.key)"
    for key, has_users in _run(f"SELECT key, {linked} FROM imports WHERE is_shared").all():
        # A log's users may all have been erased, and a folder may hold a catalogue and a log.
        first_of_a_log = "origin = 'log' AND sources LIKE :first"
        later_log = "(origin IS NULL OR origin = 'log' OR catalogues <> :source)"
        _run(
            "UPDATE places SET catalogues = replace(catalogues, :source, ',') "
            f"WHERE catalogues LIKE :within AND {later_log if has_users else first_of_a_log}",
            source=f",{key},",
            within=f"%,{key},%",
            **({} if has_users else {"first": f",{key},%"}),
        )
    # Version 0.2 did not note where a place came from, so one with a check-in counts as a log's.
    _run("""
        UPDATE places SET catalogues = replace(catalogues, ',0,', ',')
        WHERE catalogues LIKE '%,0,%' AND (origin IS NULL OR origin = 'file')
        AND NOT EXISTS (
            SELECT 1 FROM place_listings WHERE place_key = places.key AND origin = 'call')
        AND (EXISTS (SELECT 1 FROM recorded_visits WHERE place_key = places.key)
            OR EXISTS (SELECT 1 FROM visits WHERE place_key = places.key AND sources IS NOT NULL))
    """)
