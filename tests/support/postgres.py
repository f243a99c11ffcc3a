"""A PostgreSQL server of one's own, for benchmarks and tests. It listens on a private socket.

Given an address on a private network, it listens there too.
"""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

PASSWORD = "telltale-password"


def binaries() -> Path | None:
    """The folder of the server's programs. Debian keeps them off the PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((path.resolve().parent for path in found), default=None)


def _signal(pids: list[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


class Postgres:
    def __init__(self, folder: Path, address: str = "") -> None:
        self._folder, self._address, self._programs = folder, address, binaries()
        self._names = (f"store_{i}" for i in itertools.count())
        self._process: subprocess.Popen | None = None
        self._how: dict = {"cwd": folder}
        if os.geteuid() == 0:  # which the server refuses
            shutil.chown(folder, "postgres")
            self._how |= {"user": "postgres", "group": "postgres", "extra_groups": []}

    def create(self) -> None:
        options = "-D", "data", "-U", "admin", "-E", "UTF8", "--no-locale", "--no-sync"
        subprocess.run(
            [self._programs / "initdb", *options], check=True, capture_output=True, **self._how
        )
        # nextstop gets what it would in production: a password, and no superuser.
        # MD5 is as good here as SCRAM, which is slow on purpose.
        rules = "local all admin trust\nlocal all all md5\nhost all nextstop samenet md5\n"
        (self._folder / "data/pg_hba.conf").write_text(rules)
        with (self._folder / "data/postgresql.conf").open("a") as settings:
            settings.write("password_encryption = md5\n")
        self.start()
        self.administer(f"CREATE ROLE nextstop LOGIN PASSWORD '{PASSWORD}'")

    def start(self) -> None:
        import psycopg

        # Without fsync, what is committed still survives the server's death, if not the machine's.
        options = "-D", "data", "-k", self._folder, "-p", "5432", "-c", "fsync=off"
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                [self._programs / "postgres", *options, "-h", self._address],
                stdout=log,
                stderr=log,
                **self._how,
            )
        deadline = time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                return self.administer("SELECT 1")
            except psycopg.OperationalError:
                time.sleep(0.05)
        raise RuntimeError(f"PostgreSQL did not start:\n{(self._folder / 'log').read_text()}")

    def crash(self) -> None:
        """Stop at once, with no checkpoint, so that the next start has to recover."""
        if self._process is not None:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait(120)

    def administer(self, statement: str) -> None:
        import psycopg

        where = {"host": str(self._folder), "port": 5432, "user": "admin", "dbname": "postgres"}
        with psycopg.connect(**where, autocommit=True) as connection:
            connection.execute(statement)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Stop the server and its sessions with SIGSTOP, so that they neither answer nor refuse."""
        import psycopg

        assert self._process is not None
        where = {"host": str(self._folder), "port": 5432, "user": "admin", "dbname": "postgres"}
        stopped = [self._process.pid]
        try:
            with psycopg.connect(**where, autocommit=True) as connection:
                self._process.send_signal(signal.SIGSTOP)  # first, so that no session is added
                others = "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
                stopped += [pid for (pid,) in connection.execute(others)]
            _signal(stopped, signal.SIGSTOP)
            yield
        finally:
            _signal(stopped, signal.SIGCONT)

    def table_files(self) -> list[Path]:
        return list(self._folder.glob("data/base/*/*"))

    @contextmanager
    def database(self, copy_of: str | None = None) -> Iterator[str]:
        """The URL of a new database, which is empty or a copy of the one at another URL."""
        name, template = next(self._names), urlsplit(copy_of).path[1:] if copy_of else "template1"
        self.administer(f"CREATE DATABASE {name} OWNER nextstop TEMPLATE {template}")
        try:
            host = self._address or self._folder
            yield f"postgresql://nextstop:{PASSWORD}@/{name}?host={host}&port=5432"
        finally:
            self.administer(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def running(address: str = "") -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory(prefix="nextstop-pg-") as folder:
        server = Postgres(Path(folder), address)
        try:
            server.create()
            yield server
        finally:
            server.crash()
