"""Send one push through a real ntfy server on loopback, and press each of its buttons.

python -m benchmarks.pushes.ntfy PATH_OF_THE_NTFY_PROGRAM
"""

import argparse
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx

import nextstop

PATIENCE_S = 120


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as held:
        return int(held.getsockname()[1])


def awaited(get: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if found := get():
                return found
        time.sleep(0.5)
    sys.exit("Nothing came.")


@contextmanager
def running(*line: object) -> Iterator[None]:
    with subprocess.Popen(list(map(str, line)), stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def live(engine: nextstop.Engine) -> None:
    """Four weeks of one restaurant, at half an hour from now, and a good one round the corner."""
    lat, lon = 0.0, (11.5 - datetime.now(UTC).hour) * 15  # where it is about noon
    engine.add_place("usual", lat, lon, "Kulma", "restaurant")
    tags = {"rating": 4.6, "ratings": 120}
    engine.add_place("new", lat + 0.002, lon, "Yö & Päivä", "restaurant", False, "24/7", tags=tags)
    for day in range(1, 29):
        engine.add_visit("ann", "usual", datetime.now(UTC) + timedelta(-day, minutes=30))
    engine.change_notifications(
        "ann",
        enabled=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    ntfy_at, port = f"127.0.0.1:{free_port()}", free_port()
    url, client = f"http://127.0.0.1:{port}", httpx.Client(trust_env=False)
    with (
        tempfile.TemporaryDirectory() as home,
        nextstop.open(home) as engine,
        running(parser.parse_args().program, "serve", "--listen-http", ntfy_at),
    ):
        live(engine)
        token = {"Authorization": f"Bearer {engine.add_token('ann').secret}"}
        awaited(lambda: client.get(f"http://{ntfy_at}/v1/health").is_success)
        options = "--home", home, "--port", port, "--url", url, "--ntfy-url", f"http://{ntfy_at}"
        with running(sys.executable, "-m", "nextstop", "serve", "--no-browser", *options):
            settings = awaited(
                lambda: client.get(f"{url}/v1/users/ann/notifications", headers=token).json()
            )
            polled = f"{settings['ntfy_url']}/json?poll=1"
            push = awaited(lambda: (reply := client.get(polled)).text and reply.json())
            print(f"{push['title']} | {push['message']}")
            print("Its link:", client.get(push["click"]).status_code)
            for button in push["actions"]:  # as ntfy's apps do
                sent = {"headers": button["headers"], "content": button["body"]}
                client.request(button["method"], button["url"], **sent).raise_for_status()
                said = engine.feedback("ann") + engine.feedback("ann", "dismiss")
                print(f"{button['label']}: {[(x.kind, x.place.name) for x in said]}")


if __name__ == "__main__":
    main()
