"""Break a real server in three ways, and time how long its open page takes to name each cause.

    unshare --user --map-root-user --mount python -m benchmarks.resilience.operators_page

`unshare` lets it mount a small tmpfs that no other process sees. It needs Chromium and `make web`.
It fails unless the page names each cause within a minute, and stops naming it once it is mended.
"""

import argparse
import errno
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

import nextstop
from benchmarks.common import table
from tests.support.serving import serving

TARGET_S = 60
PATIENCE_MS = 120_000
USER = "/v1/users/ada"


class PushService(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_: object) -> None: ...


@contextmanager
def small_disk() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", folder], check=True)


@contextmanager
def filled(disk: Path) -> Iterator[None]:
    try:
        with (disk / "filler").open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
    try:
        yield
    finally:
        (disk / "filler").unlink()


@contextmanager
def locked(file: Path) -> Iterator[None]:
    with closing(sqlite3.connect(file, timeout=30, isolation_level=None)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--screenshots", type=Path, help="a folder for a picture of each fault")
    options, rows = parser.parse_args(), []
    # Its port is held from the start, and refuses connections until the service listens.
    ntfy = HTTPServer(("127.0.0.1", 0), PushService, bind_and_activate=False)
    ntfy.server_bind()
    with small_disk() as disk, ntfy, sync_playwright() as playwright:
        with nextstop.open(home := disk / "data") as engine:
            engine.add_place("cafe", 40.73, -73.99, "Corner Cafe", "Café")
            monitor = engine._context.access.issue("monitor")[1]
            token = engine._context.access.issue("user", "ada")[1]
        flags = (
            "--ntfy-url",
            f"http://127.0.0.1:{ntfy.server_port}",
            "--processes",
            options.processes,
        )
        with serving(home, "--no-browser", *flags) as server, server.client(token) as ada:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(f"http://127.0.0.1:{server.port}/monitor/")
            page.get_by_label("Monitor key").fill(monitor)
            page.get_by_role("button", name="Open").click()
            expect(page.get_by_text("Nothing needs attention")).to_be_visible(timeout=PATIENCE_MS)

            @contextmanager
            def dead_push_service() -> Iterator[None]:
                ada.patch(f"{USER}/notifications", json={"enabled": True}).raise_for_status()
                ada.post(f"{USER}/notifications/test").raise_for_status()
                yield
                ntfy.server_activate()
                threading.Thread(target=ntfy.serve_forever, daemon=True).start()
                ada.post(f"{USER}/notifications/test").raise_for_status()

            faults = {
                "the disk is full": filled(disk),
                "the database is locked": locked(home / "nextstop.db"),
                "the push service cannot be reached": dead_push_service(),
            }
            for cause, fault in faults.items():
                with fault:
                    started = time.monotonic()
                    expect(page.get_by_text(cause)).to_be_visible(timeout=PATIENCE_MS)
                    named_s, health = time.monotonic() - started, ada.get("/health").status_code
                    if options.screenshots:
                        page.screenshot(path=options.screenshots / f"{len(rows)}.png")
                    fix = {"time": f"2024-03-0{len(rows) + 1}T12:00:00Z", "lat": 40.7, "lon": -74}
                    write = ada.post(f"{USER}/fixes", json=[fix]).status_code
                started = time.monotonic()
                expect(page.get_by_text(cause)).to_be_hidden(timeout=PATIENCE_MS)
                rows.append((cause, named_s, health, write, time.monotonic() - started))
            ntfy.shutdown()
    table(["The page says that", "After (s)", "/health", "A write", "Cleared after (s)"], rows)
    sys.exit(any(row[1] > TARGET_S for row in rows))


if __name__ == "__main__":
    main()
