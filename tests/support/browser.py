"""A browser on a real server, which notes every console error and stops every outside request."""

import re
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx
from playwright.sync_api import expect

from tests.support import daily_life
from tests.support.serving import wait_for

SCREENS = {
    "next": "Today",
    "discover": "Discover",
    "discover/plan": "Discover",
    "discover/saved": "Discover",
    "place/cafe": "Corner Cafe",
    "start/likes": "What do you like?",
    "friends": "Friends",
    "routines": "Routines",
    "routines/week": "Routines",
    "history": "History",
    "history/areas": "History",
    "history/time": "History",
    "history/changes": "History",
    "collect": "Collect",
    "settings": "Settings",
}
PATIENCE_MS = 60_000  # only ever used up by a failure
DIRECT = {"trust_env": False, "verify": False, "timeout": 60}  # plain HTTP on loopback
# Timed by the page, so that a busy machine cannot put the app's own timers between the two taps.
SECOND_TAP = """([clientX, clientY]) => {
    const pause = () => new Promise(done => setTimeout(done, 200));
    const tap = () => document.elementFromPoint(clientX, clientY).dispatchEvent(
        new MouseEvent("click", {bubbles: true, cancelable: true, detail: 2, clientX, clientY}));
    const first = new Promise(done => addEventListener("click", done, {capture: true, once: true}));
    window.secondTap = first.then(pause).then(tap).then(pause);
}"""


class App:
    def __init__(self, context, url, engine):
        self.context, self.url, self.engine = context, url, engine
        self.errors, self.outside, self.expected = [], [], []
        self.user = self.new_user()
        context.set_default_timeout(PATIENCE_MS)
        context.route(lambda address: not address.startswith(f"{url}/"), self._stop)
        context.on("console", self._note)
        context.on("weberror", lambda thrown: self.errors.append(str(thrown.error)))
        self.page = context.new_page()

    def _note(self, said):
        if said.type == "error":
            self.errors.append(f"{said.text} at {said.location['url']}")

    def _stop(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def check(self):
        assert self.outside == []
        unexpected = [e for e in self.errors if not any(known in e for known in self.expected)]
        assert unexpected == [], unexpected

    @staticmethod
    def new_user():
        return f"ana/{uuid.uuid4().hex[:8]} é"  # an id that must be escaped in a path

    def live(self, folder, days):
        """Give the user a simulated life that runs up to last midnight."""
        today = datetime.now(daily_life.ZONE).replace(hour=0, minute=0, second=0, microsecond=0)
        life = daily_life.life(days, today - timedelta(days=days))
        self.engine.import_file(daily_life.write_track(folder / "life.csv", life), user=self.user)

    def visit(self, place, hours_ago):
        self.engine.add_visit(self.user, place, datetime.now(UTC) - timedelta(hours=hours_ago))

    def visited(self):
        return [visit.place_id for visit in self.engine.visits(self.user)]

    def fixes(self, user=None):
        return [
            (f.lat, f.lon)
            for f in self.engine._context.days.fixes(user or self.user, 0, 2**32, 1000)
        ]

    def link(self, user=None):
        return (
            f"{self.url}/#sign-in={self.engine._context.access.issue('link', user or self.user)[1]}"
        )

    def sign_in(self, screen="next"):
        self.page.goto(self.link())
        expect(self.page.get_by_role("navigation", name="Screens")).to_be_visible()
        self.open(screen)

    def paste(self, text):
        self.page.get_by_label("Sign-in link or code").fill(text)
        self.button("Sign in").click()

    def open(self, screen):
        self.page.evaluate(
            """hash => location.hash === hash || new Promise(done => {
                addEventListener("hashchange", () => setTimeout(done), {once: true});
                location.hash = hash;
            })""",
            f"#/{screen}",
        )
        expect(self.page.locator("h1")).to_have_text(SCREENS.get(screen, "History"))
        self.settle()

    def settle(self):
        expect(self.page.locator("[aria-busy=true], .placeholder")).to_have_count(0)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    @property
    def suggested(self):
        return self.page.locator(".suggestion h2")

    def ask(self, label, text):
        self.page.get_by_role("textbox", name=label).fill(text)
        self.page.keyboard.press("Enter")

    def card(self, name):
        heading = self.page.get_by_role("heading", name=name, exact=True)
        return self.page.locator(".suggestion").filter(has=heading)

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(re.compile(re.escape(text)))

    def double_tap(self, target):
        """Twice at one spot, 200 ms apart, whatever is there by then."""
        target.click(trial=True)
        box = target.bounding_box()
        spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.evaluate(SECOND_TAP, spot)
        self.page.mouse.click(*spot)
        self.page.evaluate("secondTap")

    def _intercept(self, method, pattern, handle):
        self.expected.append("ERR_FAILED")
        self.page.route(
            pattern, lambda x: handle(x) if x.request.method == method else x.fallback()
        )

    def lose_reply(self, method, pattern):
        """The next such request reaches the server, but neither its reply nor its cookie comes."""
        lost = []

        def lose(route):
            if lost:
                return route.fallback()
            lost.append(request := route.request)
            headers, body = request.all_headers(), request.post_data_buffer
            reply = httpx.request(method, request.url, headers=headers, content=body, **DIRECT)
            assert reply.is_success, reply.text
            return route.abort()

        self._intercept(method, pattern, lose)

    @contextmanager
    def stalled(self, method, pattern, then="fallback"):
        """Such requests wait until the block ends, and then go on, or else `abort`."""
        waiting = []
        self._intercept(method, pattern, lambda route: waiting.append(route))
        yield waiting
        for route in waiting:
            getattr(route, then)()
        self.page.unroute(pattern)

    @contextmanager
    def failing(self, method, pattern):
        error = {"error": {"code": "unavailable", "message": "Try again shortly.", "field": None}}
        self.expected.append("status of 503")
        self._intercept(method, pattern, lambda route: route.fulfill(status=503, json=error))
        yield
        self.page.unroute(pattern)

    def install_clock(self, time=None):
        """Away from the page, which would read 1970 while Playwright's clock goes in."""
        address = self.page.url
        self.page.goto("about:blank")
        self.page.clock.install(time=time)
        self.page.goto(address)

    def service_worker(self):
        self.page.evaluate("navigator.serviceWorker.ready")
        return wait_for(lambda: self.page.wait_for_timeout(20) or self.context.service_workers)[0]

    def comes_to_front(self):
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def record_at(self, lat, lon):
        self.context.grant_permissions(["geolocation"])
        self.context.set_geolocation({"latitude": lat, "longitude": lon, "accuracy": 12})

    def held(self):
        """What the browser keeps: the keys in local storage, and the number of queued fixes."""
        return self.page.evaluate(
            """() => new Promise(done => {
                indexedDB.open("nextstop").onsuccess = ({target: {result}}) => {
                    const count = result.transaction("fixes").objectStore("fixes").count();
                    count.onsuccess = () => done([Object.keys(localStorage), count.result]);
                };
            })"""
        )
