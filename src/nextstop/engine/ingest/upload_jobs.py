"""Uploaded files, and the state of their imports."""

import re
import secrets
import shutil
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any, BinaryIO

from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.local_time import DAY_S
from nextstop.core.records.ingest import Job
from nextstop.engine.storage.data_folder import JOB_NAME
from nextstop.store.accounts import users
from nextstop.store.ingest import jobs
from nextstop.store.sql.database import Database

ABANDONED_AFTER_S = 120  # a live server renews its jobs far more often
MAX_DAILY_FETCHES = 15  # for one user, with those that failed or were undone
INTERRUPTED = "The import was interrupted. What it had stored is kept, and it is safe to run again."
CUT_OFF = "The upload was interrupted, so nothing was imported. Send the file again."
CANCELLED = "The import was cancelled."
NO_ROOM = "The server's disk is full. What was stored is kept, and the import is safe to run again."


class TooManyJobsError(InputError):
    pass


class Jobs:
    def __init__(self, database: Database, uploads: Path) -> None:
        self._database, self._uploads = database, uploads

    def create(
        self, user: str | None, most_unfinished: float = float("inf"), name: str | None = None
    ) -> Job:
        job = Job(secrets.token_hex(8), user, name=name)
        with self._database.write() as connection:
            jobs.remove_older(connection, int(time.time()) - 7 * DAY_S)
            key = None if user is None else users.ensure(connection, [user])[user]
            # Counted under the write lock, so that it holds when requests or servers race.
            _refuse_too_many(jobs.of_user(connection, key), most_unfinished)
            jobs.add(connection, job.id, key, int(time.time()), {"name": name})
        return job

    def create_fetch(
        self, user: str | None, box: str, stored: Collection[str], most_unfinished: int
    ) -> tuple[Job, bool]:
        """A job for the box, and whether it is new. One under way, or done and `stored`, serves."""
        job = Job(secrets.token_hex(8), user, box=box)
        with self._database.write() as connection:
            key = None if user is None else users.ensure(connection, [user])[user]
            own = jobs.of_user(connection, key)
            for old in map(job_of, own):
                if old.box == box and (not old.is_over or (not old.error and old.id in stored)):
                    return old, False
            _refuse_too_many(own, most_unfinished)
            today = [x for x in own if x.status.get("box") and time.time() - x.updated_s < DAY_S]
            if user is not None and len(today) >= MAX_DAILY_FETCHES:
                raise TooManyJobsError(f"Places can be fetched {MAX_DAILY_FETCHES} times a day.")
            jobs.add(connection, job.id, key, int(time.time()), {"box": box})
        return job, True

    def make_folder(self, job_id: str) -> None:
        self._uploads.mkdir(mode=0o700, exist_ok=True)
        self.folder(job_id).mkdir(mode=0o700)

    def open_upload(self, job_id: str, name: str) -> BinaryIO:
        """A new file in the job's folder."""
        self.make_folder(job_id)
        (path := self.folder(job_id) / name).touch(mode=0o600)
        return path.open("wb")

    def delete_upload(self, job_id: str) -> None:
        shutil.rmtree(self.folder(job_id), ignore_errors=True)

    def folder(self, job_id: str) -> Path:
        return self._uploads / job_id

    def get(self, job_id: str) -> Job:
        with self._database.read() as connection:
            for stored in jobs.listed(connection, job_id):
                return job_of(stored)
        raise NotFoundError(f"There is no import {job_id!r}.", "job_id")

    def unfinished(self) -> list[Job]:
        with self._database.read() as connection:
            return _unfinished(jobs.listed(connection))

    def unfinished_of(self, user: str | None) -> list[Job]:
        """With None, the operator's."""
        with self._database.read() as connection:
            key = None if user is None else users.key_of(connection, user) or 0
            return _unfinished(jobs.of_user(connection, key))

    def recent_of(self, user: str) -> list[Job]:
        """The user's unfinished jobs and those that ended within a day, oldest first."""
        with self._database.read() as connection:
            own = jobs.of_user(connection, users.key_of(connection, user) or 0)
        return [job_of(x) for x in own if time.time() - x.updated_s < DAY_S]

    def cancel(self, job_id: str, user: str | None = None) -> bool:
        """False unless it was unfinished and, with `user`, theirs."""
        with self._database.exclusive() as connection:
            for job in _unfinished(jobs.listed(connection, job_id)):
                if user in (None, job.user):
                    status = {
                        "state": "failed",
                        "error": CANCELLED,
                        "name": job.name,
                        "box": job.box,
                    }
                    return jobs.set_status(connection, job_id, int(time.time()), status)
        return False

    def is_cancelled(self, job_id: str) -> bool:
        with self._database.read() as connection:
            return any(job_of(x).error == CANCELLED for x in jobs.listed(connection, job_id))

    def update(self, job_id: str, **changes: Any) -> bool:
        """With no changes, just shows that the job lives. False if its user has been erased."""
        with self._database.exclusive() as connection:
            for stored in jobs.listed(connection, job_id):
                if stored.status.get("error") == CANCELLED:
                    if changes.get("state") == "running":
                        raise InputError(CANCELLED)  # which stops the import, on whatever server
                    return True
                return jobs.set_status(
                    connection, job_id, int(time.time()), stored.status | changes
                )
        return False

    def sweep(self) -> None:
        """Delete the uploads that no import needs any more."""
        folders = list(self._uploads.glob("*"))  # listed first: a job is stored before its folder
        needed = {job.id for job in self.unfinished()} if folders else set()
        for folder in folders:
            if re.fullmatch(JOB_NAME, folder.name) and folder.name not in needed:
                self.delete_upload(folder.name)


def _refuse_too_many(own: list[jobs.StoredJob], most_unfinished: float) -> None:
    if (count := len(_unfinished(own))) >= most_unfinished:
        raise TooManyJobsError(f"{count} imports are waiting. Let one finish, or cancel one.")


def _unfinished(stored: list[jobs.StoredJob]) -> list[Job]:
    return [job for job in map(job_of, stored) if not job.is_over]


def job_of(stored: jobs.StoredJob) -> Job:
    job = Job(stored.id, stored.user, **stored.status)
    if not job.is_over and time.time() - stored.updated_s > ABANDONED_AFTER_S:
        return Job(job.id, job.user, "failed", error=INTERRUPTED, name=job.name, box=job.box)
    return job
