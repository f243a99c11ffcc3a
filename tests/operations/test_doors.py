"""Every operation gives the same result at each door, and refuses each role that may not ask."""

import dataclasses
import json
import shutil
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

import nextstop
from nextstop.operations.table import OPERATIONS
from tests.support.api import Api, ok
from tests.support.daily_life import GYM, START, WORK, life, write_track
from tests.support.push_receiver import Browser

NOW = START + timedelta(days=29, hours=12)
DAY = START + timedelta(days=1), START + timedelta(days=2)
VISIT = {"place_id": "cafe0", "time": START + timedelta(days=28, hours=15)}
T = NOW.isoformat()
RELEASED = Path(__file__).parents[1] / "support" / "released"
# Random, or from the clock.
VOLATILE = {"made", "created", "expires", "code", "secret", "link", "public_key", "ntfy_url"}
VOLATILE |= {"last_report", "made_by", "maker_label", "token_id", "server", "home"}
RANDOM_IDS = """add_token tokens invite_friend invitations look_up_invitation
sign_out_everywhere visits search_visits day preview_deletion edits add_public_key public_keys"""
WHO_MAY = {
    "operator": {"operator"},
    "monitor": {"operator", "monitor"},
    "user": {"operator", "user"},
    "public": {"operator", "user"},
    "device": {"operator", "user", "device"},
}


def steps(engine, seen):
    """A day's work: each operation, its arguments by name, and its command if it has one.

    `seen` has the results so far, by operation.
    """
    ann, at = {"user": "ann"}, f"{WORK[0]},{WORK[1]}"
    cafe, span = ann | {"place_id": "cafe1"}, ann | dict(zip(("since", "until"), DAY, strict=True))
    dates = f"--since {DAY[0].isoformat()} --until {DAY[1].isoformat()}"
    yield "users", {}, "users list"
    yield "status", {}, "status"
    yield "monitoring", {}, None
    yield "add_places", {"places": [{"id": "gym", "lat": GYM[0], "lon": GYM[1], "name": "Ö"}]}, None
    yield "correct_place", {"place_id": "gym", "name": "Gym"}, "places correct gym --name Gym"
    yield "place_corrections", {}, "places corrections"
    yield "withdraw_place", {"place_id": "cafe5"}, "places withdraw cafe5"
    yield "undo_place_correction", {"place_id": "gym"}, "places correct gym --undo"
    yield "set_place_language", {"language": "en"}, None
    yield "get_place_language", {}, None
    yield "place", {"place_id": "gym"}, "places show gym"
    yield "opening_days", {"place_id": "gym", "at": NOW}, None
    yield "search_places", ann | {"text": "cafe", "n": 3}, "places search cafe -n 3 --user ann"
    yield "sample_places", {"near": WORK, "radius_km": 5}, None
    yield "tag_counts", ann | {"near": "work"}, "places tags work --user ann"
    yield "add_own_place", ann | {"name": "Den", "lat": 34.1, "lon": -118.2}, None
    yield "categories", ann, None
    yield "category_labels", ann, None
    yield "towns", ann, None
    yield "add_visits", ann | {"visits": [VISIT]}, None
    yield "add_visits_of_many", {"visits": [VISIT | {"user": "cat"}]}, None
    yield "add_fixes", ann | {"fixes": [{"time": NOW, "lat": 34.0, "lon": -118.0}]}, None
    yield "overview", ann, None
    yield "visits", ann, "visits ann"
    yield "search_visits", ann | {"text": "work", "n": 2}, None
    visit = ann | {"visit_id": seen["visits"][1].id}
    yield "visit_sources", visit, f"visits ann --sources {visit['visit_id']}"
    yield "stays", span, f"stays ann {dates}"
    yield "fixes", ann, None
    yield "day", ann | {"day": date(2024, 2, 6)}, None
    yield "time_spent", span, f"time-spent ann {dates}"
    yield "trips", span, f"trips ann {dates}"
    yield "summary", span, f"summary ann {dates}"
    yield "correct_mode", ann | {"time": DAY[0] + timedelta(hours=8.95), "mode": "bus"}, None
    route = ann | {"origin": "home", "destination": WORK, "at": NOW}
    yield "journey", route, f"journey ann home {at} --at {T}"
    yield "areas", ann, "areas ann"
    yield "edit_area", ann | {"area_id": seen["areas"][2].id, "name": "Pool"}, None
    yield "routines", ann | {"now": NOW}, f"routines ann --now {T}"
    yield "forecast", ann | {"now": NOW}, f"forecast ann --now {T}"
    yield "recommend", ann | {"now": NOW}, f"recommend ann --now {T}"
    new = ann | {"now": NOW, "near": WORK, "text": "cafe", "where": {"indoor": {"not": "no"}}}
    yield "discover", new, f"discover ann --now {T} --near {at} --text cafe --where indoor!=no"
    yield "trending", {"near": WORK, "now": NOW}, f"trending {at} --now {T}"
    wanted = [{"row": "recommend", "n": 2}, {"row": "discover", "kinds": ["cafe"]}]
    yield "rows", ann | {"rows": wanted, "now": NOW}, None
    boost = [{"kinds": ["cafe"], "times": 2.0}]
    yield "set_scenario", {"name": "front", "radius_km": 50.0, "boost": boost}, None
    yield "scenarios", {}, "scenarios list"
    yield "start_experiment", {"name": "x", "b": {"model": "counting"}, "scenario": "front"}, None
    shown = {"place_id": "cafe2", "kind": "shown", "request_id": seen["rows"][1].request_id}
    yield "add_events", ann | {"events": [shown, shown | {"place_id": "nowhere"}]}, None
    yield "add_events_of_many", {"events": [ann | shown | {"kind": "click", "time": NOW}]}, None
    yield "click_rates", {}, "click-rates"
    yield "stop_experiment", {"name": "x"}, None
    yield "experiments", {}, "experiments list"
    yield "remove_scenario", {"name": "front"}, None
    yield "similar", cafe, "similar cafe1 --user ann"
    yield "plan", ann | {"kinds": ["cafe"], "now": NOW}, f"plan ann cafe --now {T}"
    yield "save_plan", ann | {"stops": [VISIT | {"stay_minutes": 30}], "name": "Out"}, None
    yield "saved_plans", ann, "plans list ann"
    yield "delete_plan", ann | {"plan_id": seen["save_plan"].id}, None
    yield "add_feedback", cafe | {"kind": "dismiss"}, None
    yield "dismissals", ann, None
    yield "feedback", ann | {"kind": "dismiss"}, "feedback list ann --kind dismiss"
    yield "remove_feedback", cafe | {"kind": "dismiss"}, None
    yield "invite_friend", ann, "friends invite ann"
    yield "invitations", ann, "friends invitations ann"
    yield "cancel_invitation", ann | {"invitation_id": seen["invitations"][0].id}, None
    code = ann | {"code": engine.invite_friend("bob").code}
    yield "look_up_invitation", code, None
    yield "accept_invitation", code, f"friends accept ann {code['code']}"
    engine.add_friend("bob", "ann")
    yield "add_friend", ann | {"other": "bob"}, None
    yield "friends", ann, "friends list ann"
    yield "friend_places", ann | {"friend": "bob"}, "friends places ann --of bob"
    yield "shared_places", ann, "friends places ann"
    yield "hide_from_friends", cafe, None
    yield "hidden_from_friends", ann, "friends hide ann"
    yield "shared_routines", ann | {"now": NOW}, f"shared-routines ann --now {T}"
    yield "remove_friend", ann | {"other": "bob"}, None
    yield "correct_visit", visit | {"place_id": "cafe0"}, None
    yield "delete_visit", visit, None
    yield "take_back_check_in", ann | VISIT, None
    yield "preview_deletion", span, None
    yield "delete_history", span, None
    yield "edits", ann, "edits ann"
    yield "undo_edit", ann | {"edit_id": seen["edits"][0].id}, None
    yield "imports", ann, "imports ann"
    yield "uploads", ann | {"with_ended": True}, None
    yield "upload", {"job_id": seen["uploads"][0].id}, None
    yield "undo_import", {"import_id": seen["imports"][0].id}, None
    yield "change_notifications", ann | {"time_to_leave": True}, "notifications ann --time-to-leave"
    yield "change_ntfy_topic", ann, None
    yield "notification_settings", ann, "notifications ann"
    yield "push_subscriptions", ann, None
    subscription = {"subscription_id": seen["push_subscriptions"][0].id}
    yield "end_push_subscription", ann | subscription, None
    yield "add_token", ann | {"label": "spare"}, None
    yield "tokens", ann, "tokens list --user ann"
    yield "revoke_token", ann | {"token_id": seen["add_token"].token.id}, None
    yield "add_public_key", {"origins": ["https://app.example"]}, None
    yield "public_keys", {}, None
    yield "revoke_public_key", {"token_id": seen["add_public_key"].token.id}, None
    yield "sign_out_everywhere", ann, None
    yield "forget", ann, None


def plain(value, dropped=frozenset()):
    def as_json(x):
        return x.isoformat() if isinstance(x, date) else dataclasses.asdict(x)

    def steady(row):
        # A time near the clock's is when the step was run.
        recent = str(datetime.now(UTC).year), str(datetime.now(UTC).year - 1)
        kept = {x: y for x, y in row.items() if x not in dropped | VOLATILE}
        return {x: y for x, y in kept.items() if not str(y).startswith(recent)}

    return json.loads(json.dumps(value, default=as_json), object_hook=steady)


def client_of(api, secret):
    client = nextstop.connect("http://testserver", secret)
    client._transport._http = api.client(secret)
    return client


def ask(door, name, arguments):
    method = getattr(door, name.removeprefix("get_"))
    if isinstance(door, nextstop.UserView):
        arguments = {x: y for x, y in arguments.items() if x != "user"}
    return method(**arguments)


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("doors")
    cafes = [
        {"id": f"cafe{i}", "name": f"Cafe {i}", "category": "Cafe"}
        | {"lat": WORK[0] + 0.003 * (i + 1), "lon": WORK[1]}
        for i in range(6)
    ]
    with nextstop.open(folder / "home") as engine:
        engine.import_frame(pl.DataFrame(cafes))
        engine.add_visit("bob", "cafe2", START)
        track = write_track(folder / "gps.csv", life(28))
        api = Api(engine)
        secrets = {x: engine.add_key(x).secret for x in ("operator", "monitor")}
        for role in "user", "device":
            secrets[role] = engine._context.access.issue(role, "ann", "")[1]
        secrets |= {"stranger": engine.add_token("eve").secret, "anonymous": ""}
        assert client_of(api, secrets["user"]).import_file(track, user="ann").added == 28 * 288
        browser = Browser("https://push.test/ann")
        engine._context.notifications.subscribe("ann", browser.subscription)
    return SimpleNamespace(home=folder / "home", secrets=secrets)


@pytest.fixture
def copy_of(town, tmp_path):
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(
            nextstop.open(shutil.copytree(town.home, tmp_path / name))
        )


def results(engine, answer):
    seen, found = {}, {}
    for name, arguments, command in steps(engine, seen):
        seen[name] = answer(name, arguments, command)
        found[name] = plain(seen[name], {"id"} if name in RANDOM_IDS.split() else set())
    assert found.keys() == OPERATIONS.keys()
    return found


def test_the_library_the_client_and_the_command_line_agree(town, copy_of, run):
    library, served, typed = map(copy_of, ("library", "served", "typed"))
    client = client_of(Api(served), town.secrets["operator"])

    def on_the_command_line(name, arguments, command):
        if command is None:
            return ask(typed, name, arguments)
        printed = run(*command.split(), "--json", "--home", typed.home).json()
        if name in ("visits", "areas", "invitations", "edits", "imports"):  # later steps use ids
            records = ask(typed, name, arguments)
            assert plain(records) == plain(printed)
            return records
        return printed

    expected = results(library, lambda name, arguments, _: ask(library, name, arguments))
    assert sum(x == [] for x in expected.values()) <= 3
    over_http = results(served, lambda name, arguments, _: ask(client, name, arguments))
    # The one difference: others see a visit that was posted on a user's route only tomorrow.
    assert (over_http["shared_places"], len(expected["shared_places"])) == ([], 1)
    over_http["shared_places"] = expected["shared_places"]
    for found in over_http, results(typed, on_the_command_line):
        for name in OPERATIONS:
            assert found[name] == expected[name], name


def test_as_user_is_the_users_token_and_other_roles_are_refused(town, copy_of):
    library, served = copy_of("library"), copy_of("served")
    api = Api(served)
    clients = {role: client_of(api, secret) for role, secret in town.secrets.items()}

    def in_the_library(name, arguments, _):
        if "user" in WHO_MAY[OPERATIONS[name].role]:
            return ask(library.as_user("ann"), name, arguments)
        with pytest.raises(nextstop.ForbiddenError):
            ask(library.as_user("ann"), name, arguments)
        return ask(library, name, arguments)

    def with_a_token(name, arguments, _):
        allowed = WHO_MAY[OPERATIONS[name].role]
        for role in clients.keys() - allowed:
            if role != "stranger" or "user" not in allowed or "user" in arguments:
                with pytest.raises(nextstop.ForbiddenError):
                    ask(clients[role], name, arguments)
            elif name in ("upload", "undo_import"):  # as if it were not there
                with pytest.raises(nextstop.NotFoundError):
                    ask(clients[role], name, arguments)
        door = clients["user"].as_user("ann") if "user" in allowed else clients["operator"]
        return ask(door, name, arguments)

    expected, found = results(library, in_the_library), results(served, with_a_token)
    # It lists the tokens that are left, other than the one that asks.
    found["sign_out_everywhere"] += [
        x for x in found["tokens"] if x["label"] == "" and x["kind"] == "user"
    ]
    for each in found, expected:
        each["sign_out_everywhere"].sort(key=str)
    for name in OPERATIONS:
        assert found[name] == expected[name], name


def test_each_operation_of_a_user_is_on_their_view():
    theirs = {x.removeprefix("get_") for x, y in OPERATIONS.items() if y.role in ("user", "device")}
    assert theirs <= set(dir(nextstop.UserView))


def test_the_released_paths_are_all_there(engine):
    schema = ok(Api(engine).operator.get("/openapi.json"))
    released = (RELEASED / "openapi_paths.txt").read_text().splitlines()
    paths = schema["paths"]
    today = {
        f"{x.upper()} {path} {y['operationId']}" for path in paths for x, y in paths[path].items()
    }
    assert len(released) > 80 and set(released) - today == set()
