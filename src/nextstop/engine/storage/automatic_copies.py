"""Letting the copies that nextstop makes by itself expire, so that deleted history leaves them."""

import logging
import time
from functools import partial
from pathlib import Path

from nextstop.core.errors import StoreError
from nextstop.core.local_time import DAY_S
from nextstop.engine.ingest.upload_jobs import Jobs
from nextstop.engine.storage import data_folder
from nextstop.engine.storage.schema_upgrade import delete_automatic_backups
from nextstop.engine.storage.snapshot import Snapshot
from nextstop.store.sql.database import Database

KEPT_DAYS = 3  # time enough to see that an upgrade went wrong, even over a weekend


def expire(home: Path, database: Database, snapshot: Snapshot) -> None:
    """A failure is logged, and keeps neither the other copies nor the store from anyone."""
    made_before_s = time.time() - KEPT_DAYS * DAY_S
    for step in (
        partial(delete_automatic_backups, home, made_before_s),
        partial(snapshot.expire, made_before_s),
        Jobs(database, home / data_folder.UPLOADS).sweep,  # those that a killed server has left
    ):
        try:
            step()
        except StoreError as error:
            logging.getLogger("nextstop").warning("A copy may still hold deleted data. %s", error)
