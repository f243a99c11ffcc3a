"""Every list says whether its places are open, in the library and on the command line."""

from datetime import datetime

import nextstop

LONDON = 51.51, -0.12
CHRISTMAS = "2024-12-25T12:00:00+00:00"
UNTIL = datetime.fromisoformat("2024-12-25T17:00:00+00:00")


def test_each_result_says_whether_it_is_open(run, home):
    at = datetime.fromisoformat(CHRISTMAS)
    with nextstop.open(home) as engine:
        for i, hours in enumerate(["09:00-17:00", None, "09:00-17:00; PH off"]):
            engine.add_place(
                str(i), LONDON[0] + i / 1000, LONDON[1], f"P{i}", "Cafe", opening_hours=hours
            )
        asked = {"near": LONDON, "at": at}
        found = engine.search_places(**asked)
        assert found == [engine.place(x) for x in "012"] and engine.place("0").is_open is None
        assert [x.is_open for x in found] == [True, None, False]
        lists = engine.recommend("ann", **asked), engine.discover("ann", **asked), found[:2]
        for items in (*lists, engine.similar("2", at=at)):
            assert {x.name: (x.is_open, x.open_until, x.holiday) for x in items} == {
                "P0": (True, UNTIL, "Christmas Day"),
                "P1": (None, None, None),
            }
    for command in ("discover", "ann"), ("recommend", "ann"), ("places", "search"):
        asked = *command, "--near", "51.51,-0.12", "--at", CHRISTMAS, "--home", home
        shown = run(*asked).out
        assert all(x in shown for x in ("Open until Wed 17:00", "Christmas Day", "Unknown"))
        assert UNTIL.isoformat() in [x["open_until"] for x in run(*asked, "--json").json()]
