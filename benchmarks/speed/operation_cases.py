"""A simulated store of any size, and an example of each operation on it."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import nextstop
from nextstop.operations.table import OPERATIONS
from nextstop.simulation import simulate
from nextstop.simulation.names import person_id

PEOPLE, DAYS, PLACES = 40, 112, 20_000
USER = "ada"


def fill(home: Path, scale: int) -> None:
    """`USER` is the same at any scale. The town has so many times the people and further places."""
    town = simulate(people=PEOPLE, days=DAYS, until=datetime.now(UTC), companions=True)
    places, check_ins = town.place_table(), town.checkin_table()
    at_public = check_ins.filter(
        pl.col("place").is_in(places.filter(~pl.col("private"))["id"].implode())
    )
    others = [at_public.with_columns(pl.col("user") + f"-{x}") for x in range(1, scale)]
    rng = np.random.default_rng(0)
    more = places.filter(~pl.col("private")).sample(PLACES * scale, with_replacement=True, seed=0)
    shifts = rng.uniform(-0.1, 0.1, (2, more.height)) * scale**0.5
    more = more.with_row_index().with_columns(
        id="more-" + pl.col("index").cast(str),
        name=pl.col("name") + " " + pl.col("index").cast(str),
        lat=pl.col("lat") + shifts[0],
        lon=pl.col("lon") + shifts[1],
    )
    with nextstop.open(home) as engine:
        engine.import_frame(pl.concat([places, more.drop("index")]))
        engine.import_frame(pl.concat([check_ins, *others]))
        engine.import_frame(town.friend_table())
        engine.import_frame(town.fix_table([USER]))


class Scene:
    """Gives each example what it acts on, through the library and before the clock starts."""

    def __init__(self, engine: nextstop.Engine) -> None:
        self.engine, self._numbers = engine, count(1)
        self.friend = engine.friends(USER)[0].user
        self.stranger = person_id(PEOPLE - 1)
        self.area = engine.areas(USER)[0]
        self.near = self.area.lat, self.area.lon
        self.places = [x.place_id for x in engine.discover(USER, 60)]
        self.day = datetime.now(UTC) - timedelta(days=30)
        self.month = {"since": self.day, "until": self.day + timedelta(days=28)}

    def number(self) -> int:
        return next(self._numbers)

    def name(self) -> str:
        return f"new-{self.number()}"

    def place(self) -> str:
        return self.places[self.number() % len(self.places)]

    def moment(self) -> datetime:
        return datetime.now(UTC) - timedelta(seconds=self.number() % 600)

    def check_in(self) -> dict[str, Any]:
        return {"place_id": self.place(), "time": self.moment()}

    def visit_id(self) -> str:
        visits = self.engine.visits(USER, **self.month)
        return visits[self.number() % len(visits)].id

    def hour(self) -> dict[str, datetime]:
        since = self.day - timedelta(hours=5 * self.number() % 1500)
        return {"since": since, "until": since + timedelta(hours=1)}

    def stops(self) -> list[dict[str, Any]]:
        time = datetime.now(UTC) + timedelta(days=1, minutes=self.number())
        return [{"place_id": self.place(), "time": time, "stay_minutes": 30}]

    def done(self, name: str) -> tuple[dict[str, Any], Any]:
        """Do an operation, so that another can take it back. Gives its arguments and result."""
        arguments = EXAMPLES[name](self)
        return arguments, self.engine._perform(OPERATIONS[name], OPERATIONS[name].bound(arguments))

    def again(self, name: str, *kept: str) -> dict[str, Any]:
        arguments = self.done(name)[0]
        return {x: arguments[x] for x in kept}

    def with_check_in(self, user: str) -> dict[str, Any]:
        self.engine.add_visits(user, [visit := self.check_in()])
        return {"user": user, **visit}

    def small_import(self) -> str:
        rows = {"id": [self.name(), self.name()], "name": ["Oak", "Yew"], "category": "cafe"}
        far = np.array([-0.09, 0.09]) + self.number() / 1e4
        spots = {"lat": self.near[0] + far, "lon": self.near[1] + far}
        return self.engine.import_frame(pl.DataFrame(rows | spots)).id

    def last_edit(self) -> str:
        before = {x.id for x in self.engine.edits(USER)}
        self.done("delete_visit")
        return next(x.id for x in self.engine.edits(USER) if x.id not in before)

    def experiment(self) -> dict[str, Any]:
        scenario = self.again("set_scenario", "name")["name"]
        return {"name": self.name(), "b": {"kinds": ["food"]}, "scenario": scenario}


def _own(**arguments: Callable[[Scene], Any]) -> Callable[[Scene], dict[str, Any]]:
    return lambda s: {"user": USER} | {name: make(s) for name, make in arguments.items()}


_NO_ARGUMENTS = """users public_keys imports uploads status monitoring place_corrections scenarios
experiments click_rates get_place_language"""
_JUST_THE_USER = """add_token tokens sign_out_everywhere notification_settings change_ntfy_topic
push_subscriptions friends invitations shared_places hidden_from_friends shared_routines recommend
discover feedback dismissals areas routines forecast overview edits towns categories
category_labels saved_plans"""
_A_MONTH = "visits stays time_spent trips summary"
# These act on what only a phone or an upload can make.
WITHOUT_EXAMPLE = "end_push_subscription", "upload"
EXAMPLES: dict[str, Callable[[Scene], dict[str, Any]]] = {
    **dict.fromkeys(_NO_ARGUMENTS.split(), lambda s: {}),
    **dict.fromkeys(_JUST_THE_USER.split(), _own()),
    **dict.fromkeys(_A_MONTH.split(), lambda s: {"user": USER, **s.month}),
    "forget": lambda s: {"user": s.with_check_in(s.name())["user"]},
    "add_public_key": lambda s: {"origins": ["https://app.example.org"]},
    "revoke_public_key": lambda s: {"token_id": s.done("add_public_key")[1].token.id},
    "revoke_token": _own(token_id=lambda s: s.done("add_token")[1].token.id),
    "change_notifications": _own(enabled=lambda s: s.number() % 2 == 0),
    "add_events": _own(events=lambda s: [{"place_id": s.place(), "kind": "view"}]),
    "add_events_of_many": lambda s: {
        "events": [{"user": USER, "place_id": s.place(), "kind": "view"}]
    },
    "add_friend": lambda s: {"user": s.stranger, "other": s.with_check_in(s.name())["user"]},
    "remove_friend": lambda s: s.again("add_friend", "user", "other"),
    "invite_friend": lambda s: {"user": s.with_check_in(s.name())["user"]},
    "cancel_invitation": lambda s: {
        "user": (made := s.done("invite_friend"))[0]["user"],
        "invitation_id": made[1].id,
    },
    "look_up_invitation": _own(code=lambda s: s.done("invite_friend")[1].code),
    "accept_invitation": lambda s: {"user": s.name(), "code": s.done("invite_friend")[1].code},
    "hide_from_friends": _own(place_id=Scene.place),
    "friend_places": _own(friend=lambda s: s.friend),
    "similar": lambda s: {"place_id": s.place()},
    "add_feedback": _own(place_id=Scene.place, kind=lambda s: "like"),
    "remove_feedback": lambda s: s.again("add_feedback", "user", "place_id"),
    "edit_area": _own(area_id=lambda s: s.area.id, name=Scene.name),
    "add_visits": lambda s: {"user": s.stranger, "visits": [s.check_in()]},
    "add_visits_of_many": lambda s: {"visits": [{"user": s.stranger, **s.check_in()}]},
    "add_fixes": _own(fixes=lambda s: [{"time": s.moment(), "lat": s.near[0], "lon": s.near[1]}]),
    "search_visits": _own(text=lambda s: "cafe"),
    "visit_sources": _own(visit_id=Scene.visit_id),
    "fixes": _own(since=lambda s: s.day, until=lambda s: s.day + timedelta(days=1)),
    "day": _own(day=lambda s: s.day.date()),
    "correct_visit": _own(visit_id=Scene.visit_id, place_id=Scene.place, scope=lambda s: "visit"),
    "delete_visit": _own(visit_id=Scene.visit_id),
    "take_back_check_in": lambda s: s.with_check_in(USER),
    "preview_deletion": lambda s: {"user": USER, **s.hour()},
    "delete_history": lambda s: {"user": USER, **s.hour()},
    "undo_edit": _own(edit_id=Scene.last_edit),
    "undo_import": lambda s: {"import_id": s.small_import()},
    "add_places": lambda s: {
        "places": [{"id": s.name(), "lat": s.near[0] + 0.05, "lon": s.near[1] + s.number() / 1e4}]
    },
    "add_own_place": _own(name=Scene.name, lat=lambda s: s.near[0], lon=lambda s: s.near[1]),
    "place": lambda s: {"place_id": s.place()},
    "opening_days": lambda s: {"place_id": s.place()},
    "search_places": lambda s: {"text": "bakery", "near": s.near},
    "tag_counts": lambda s: {"near": s.near},
    "sample_places": lambda s: {"near": s.near, "radius_km": 3},
    "correct_place": lambda s: {"place_id": s.place(), "changes": {"name": s.name()}},
    "undo_place_correction": lambda s: s.again("correct_place", "place_id"),
    "withdraw_place": lambda s: {"place_id": f"more-{s.number()}"},
    "set_place_language": lambda s: {"language": ("en", "fi")[s.number() % 2]},
    "plan": _own(kinds=lambda s: ["cafe", "food"], start=lambda s: s.day.replace(hour=18)),
    "save_plan": lambda s: {"user": s.name(), "stops": s.stops()},
    "delete_plan": lambda s: {
        "user": (made := s.done("save_plan"))[0]["user"],
        "plan_id": made[1].id,
    },
    "trending": lambda s: {"near": s.near},
    "rows": _own(rows=lambda s: [{"row": "recommend"}, {"row": "discover"}]),
    "set_scenario": lambda s: {"name": s.name(), "kinds": ["cafe"]},
    "remove_scenario": lambda s: s.again("set_scenario", "name"),
    "start_experiment": Scene.experiment,
    "stop_experiment": lambda s: s.again("start_experiment", "name"),
    "journey": _own(origin=lambda s: "work", destination=lambda s: s.near),
    "correct_mode": _own(
        time=lambda s: s.engine.trips(USER, **s.month)[s.number() % 20].start,
        mode=lambda s: "bike",
    ),
}
# Whole commands, after `nextstop`.
COMMANDS = {
    name: f"{name.replace('_', '-')} {USER}"
    for name in """recommend discover routines forecast areas visits stays trips summary time_spent
    edits shared_routines""".split()  # noqa: SIM905
} | {
    "status": "status",
    "imports": "imports",
    "users": "users list",
    "similar": "similar more-1",
    "search_places": "places search bakery",
    "plan": f"plan {USER}",
    "add_feedback": f"feedback add {USER} more-1 like",
    "friends": f"friends list {USER}",
    "click_rates": "click-rates",
}
